"""A plugin's link to its host. The worker makes one, and so does `hookpoint.testing`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any


class HostError(Exception):
    """One of the host's functions has failed, or could not be called."""


class Link:
    def __init__(
        self, settings: Any, data_dir: str, functions: Mapping[str, Callable[[Any], Any]], points: Iterable[str]
    ) -> None:
        self.settings, self.data_dir, self.functions = settings, data_dir, functions
        self.points = frozenset(points)


link: Link | None = None
# The worker sets this, to learn of each `Set`, `Return` and `Fail` as it is made.
on_verdict: Callable[[object], None] | None = None


def announce(verdict: object) -> None:
    if on_verdict:
        on_verdict(verdict)


def current() -> Link:
    if link is None:
        raise RuntimeError("there is no host; in a test, use `with hookpoint.testing.fake_host():`")
    return link
