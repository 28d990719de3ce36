"""The host's functions: `host.NAME(value)` calls one, and raises `HostError` if it fails.

A call blocks. In an `async def`, let other calls go on with `await asyncio.to_thread(host.NAME, value)`.
"""

# A public name in this module would hide the host's function of that name.
from collections.abc import Callable as _Callable
from typing import Any as _Any

from hookpoint import _link


def _unknown(name: str) -> str:
    return f"the host has no function `{name}`; it has: {', '.join(_link.current().functions) or 'none'}"


def __getattr__(name: str) -> _Callable[..., _Any]:
    # With no host yet, as when a test imports a plugin, any name may turn out to be right.
    if name.startswith("_") or (_link.link and name not in _link.link.functions):
        raise AttributeError(name if name.startswith("_") else _unknown(name))

    def function(value: object = None, /) -> _Any:
        if name not in _link.current().functions:
            raise _link.HostError(_unknown(name))
        return _link.current().functions[name](value)

    function.__name__ = name
    return function
