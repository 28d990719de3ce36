"""Testing a plugin with no host.

brand = testing.load("_functions/site/render/start/_50_brand.py").brand

def test_it_adds_the_brand():
    page = {"title": "Hello"}
    with testing.fake_host(settings={"brand": " | Tea"}, functions={"slugify": str.lower}):
        brand(page)
    assert page["title"] == "hello | Tea"
"""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import sys
import tempfile
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hookpoint import Fail, _link

__all__ = ["FakeHost", "fake_host", "load"]

_numbers = itertools.count()


class FakeHost:
    """The object that `fake_host` yields, for a test to inspect afterwards."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        """What `hookpoint.data_dir()` returns."""
        self.calls: list[tuple[str, Any]] = []
        """The name and argument of each host function that was called."""


def _through_json(value: object) -> Any:
    """Converts to JSON and back, so that a set is refused and a tuple becomes a list, as with a real host."""
    return json.loads(json.dumps(value, allow_nan=False))


@contextlib.contextmanager
def fake_host(
    *,
    settings: object = None,
    functions: Mapping[str, Callable[[Any], object]] | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    points: Iterable[str] = (),
) -> Iterator[FakeHost]:
    """Stands in for the host within a `with` block.

    Each of `functions` takes one argument, and what it raises reaches the plugin as a `HostError`. Unless it is given,
    the data folder is a new one, which is removed afterwards. `points` are the keys that `has_point` finds.
    """

    def stand_in(name: str, function: Callable[[Any], object]) -> Callable[[Any], Any]:
        def call(value: object) -> Any:
            fake.calls.append((name, _through_json(value)))
            try:
                return _through_json(function(_through_json(value)))
            except AssertionError:
                raise
            except (Exception, Fail) as error:
                raise _link.HostError(str(error)) from error

        return call

    with tempfile.TemporaryDirectory() as temporary:
        fake, outer = FakeHost(Path(data_dir or temporary)), _link.link
        stand_ins = {name: stand_in(name, function) for name, function in (functions or {}).items()}
        settings = {} if settings is None else _through_json(settings)
        _link.link = _link.Link(settings, str(fake.data_dir), stand_ins, points)
        try:
            yield fake
        finally:
            _link.link = outer


def load(path: str | os.PathLike[str]) -> types.ModuleType:
    """Imports one of a plugin's files, as its host would, and returns the module.

    The plugin's helpers can then be imported too. If the file uses the host as it loads, load it within `fake_host`.
    """
    file = Path(path).resolve()
    root = next((folder.parent for folder in file.parents if folder.name.lower() == "_functions"), file.parent)
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    name = f"_plugin_file_{next(_numbers)}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(file)
    # Compile from the source each time, so that no `__pycache__` is left in the plugin.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module
