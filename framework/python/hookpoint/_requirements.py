"""Checks whether the host's Python has a plugin's packages, for a plugin that has no environment of its own."""

from __future__ import annotations

import importlib.metadata
import re

# A package name. It must be followed by a version, an extra, a URL or nothing, which rules out a path.
NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?=\s*(?:$|[\[(<>=!~@]|--))")
OTHER_REQUIREMENTS = ("-r", "-e", "--requirement", "--editable")


def first_missing(requirements: str) -> str | None:
    """Returns the first requirement that is not installed.

    Only `pip` can evaluate a version or a marker, so versions are ignored and a line with a marker is skipped. A
    requirement that has no plain name counts as missing.
    """
    for line in re.sub(r"\\\r?\n", " ", requirements.lstrip("\ufeff")).splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if not line or ";" in line or (line.startswith("-") and not line.startswith(OTHER_REQUIREMENTS)):
            continue
        name = NAME.match(line)
        if not name:
            # Report only the last part, since a URL may hold a password.
            return line.split()[-1].rsplit("/", 1)[-1] or line
        try:
            importlib.metadata.distribution(name[0])
        except importlib.metadata.PackageNotFoundError:
            return name[0]
    return None
