"""Checks whether the host's Python has a plugin's packages, for a plugin that has no environment of its own."""

from __future__ import annotations

import importlib.metadata
import operator
import re

# A package name. It must be followed by a version, an extra, a URL or nothing, which rules out a path.
NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?=\s*(?:$|[\[(<>=!~@]|--))")
OTHER_REQUIREMENTS = ("-r", "-e", "--requirement", "--editable")
CLAUSE = re.compile(r"(===|[=!~<>]=|[<>])\s*([^\s,)]+)")
RELEASE = re.compile(r"[0-9]+(\.[0-9]+)*")
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def first_missing(requirements: str) -> str | None:
    """Returns the first requirement that is not installed, or not in a version that is known to fit.

    Only `pip` can evaluate a marker, so the package of a line that has one may be absent. A requirement that has no
    plain name, or that names a URL, counts as missing.
    """
    for line in re.sub(r"\\\r?\n", " ", requirements.lstrip("\ufeff")).splitlines():
        line, has_marker, _ = re.sub(r"(^|\s)#.*", "", line).strip().partition(";")
        if not line or (line.startswith("-") and not line.startswith(OTHER_REQUIREMENTS)):
            continue
        name = NAME.match(line)
        if not name or "@" in line:
            if has_marker:
                continue
            # Report only the last part, since a URL may hold a password.
            return name[0] if name else line.split()[-1].rsplit("/", 1)[-1] or line
        try:
            installed = importlib.metadata.version(name[0])
        except importlib.metadata.PackageNotFoundError:
            if has_marker:
                continue
            return name[0]
        for sign, wanted in CLAUSE.findall(line.partition(" --")[0]):
            if not fits(installed, sign, wanted):
                return f"{name[0]}{sign}{wanted}"
    return None


def fits(installed: str, sign: str, wanted: str) -> bool:
    """Whether a version meets one clause. Only plain numbers are compared; `pip` must judge one such as `2.0rc1`."""
    if sign == "===" or installed == wanted:
        return installed == wanted and "=" in sign and sign != "!="
    is_prefix, wanted = wanted.endswith(".*"), wanted.removesuffix(".*")
    if not (RELEASE.fullmatch(installed) and RELEASE.fullmatch(wanted)):
        return False
    have, want = ([int(part) for part in version.split(".")] for version in (installed, wanted))
    given = len(want)
    have += [0] * (len(want) - len(have))
    want += [0] * (len(have) - len(want))
    if sign == "~=":
        return have >= want and have[: given - 1] == want[: given - 1]
    compared = given if is_prefix else None
    return bool(COMPARISONS[sign](have[:compared], want[:compared]))
