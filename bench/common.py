"""What the benchmarks share."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
WORK = TARGET / "bench"


def run(*command: str | Path, cwd: Path = ROOT, **variables: str) -> str:
    """Returns standard output."""
    return subprocess.run(
        command, cwd=cwd, env=os.environ | variables, check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"
