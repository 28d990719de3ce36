"""The types of the host's values. Only a type checker sees their fields, in the SDK. At run time each is `dict`."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return dict
