"""Whether a Python that was not made for a plugin has the plugin's packages anyway."""

from __future__ import annotations

import importlib.metadata
import re

# A name that ends where a version, an extra or a URL begins, and so is no path.
NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?=\s*(?:$|[\[(<>=!~@]|--))")
OTHER_REQUIREMENTS = ("-r", "-e", "--requirement", "--editable")


def first_missing(requirements: str) -> str | None:
    """Only `pip` can judge a version or a marker, so those pass. What has no plain name counts as missing."""
    for line in re.sub(r"\\\r?\n", " ", requirements.lstrip("\ufeff")).splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if not line or ";" in line or (line.startswith("-") and not line.startswith(OTHER_REQUIREMENTS)):
            continue
        name = NAME.match(line)
        if not name:
            # A URL may hold a password.
            return line.split()[-1].rsplit("/", 1)[-1] or line
        try:
            importlib.metadata.distribution(name[0])
        except importlib.metadata.PackageNotFoundError:
            return name[0]
    return None
