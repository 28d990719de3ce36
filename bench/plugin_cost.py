"""What plugins cost: a call, and start-up."""

import os
import sys
import tempfile

from common import ROOT, TARGET, run, table, verdict


def main() -> None:
    run("cargo", "build", "-q", "--release", "-p", "hookpoint-bench", "--features", "plugins", "--bin", "plugins")
    # Put the real interpreter first on the PATH, since a version manager's shim would dominate the start-up time.
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as folder:
        lines = run(TARGET / "release/plugins", folder, PATH=path).splitlines()
    us = {name: float(time) for name, time in map(str.split, lines)}
    us["pluggy"] = float(run(sys.executable, ROOT / "bench/peers/pluggy_calls.py").split()[1]) / 1000

    def row(label: str, ours: str, beside: str, peer: str, most: float = 0) -> list[str]:
        ratio = us[ours] / us[peer]
        target = verdict(f"{most:g}", ratio <= most) if most else ""
        return [label, figure(us[ours]), beside, figure(us[peer]), f"{ratio:.3g}", target]

    table(
        ["Case", "µs", "Beside", "µs", "Ratio", "At most"],
        [
            row("a Python extension", "python", "a JSON line to a live `python3` and back", "bare-line", 3),
            row("a Luau extension", "luau", "the Python one", "python", 1 / 25),
            row("the same", "luau", "a bare `mlua` call that passes a number", "mlua", 4),
            row("the same", "luau", "a bare `mlua` call that passes a table of arguments", "mlua-table"),
            row("one in Luau at start and one at end", "luau-pair", "pluggy's 1+1", "pluggy", 1),
            row("a Luau guard beside a 1 MB argument", "guard-large", "beside an empty one", "guard-small", 1.2),
            row("ten `async def` calls at once, of 20 ms each", "sleep-10", "one", "sleep-1", 1.5),
            row("loading no plugins", "load-0", "starting `python3`", "python-start"),
            row("loading 1 Python plugin", "load-1", "starting `python3`", "python-start"),
            row("loading 20", "load-20", "starting `python3`", "python-start"),
            row("loading 20 Luau plugins", "luau-load-20", "starting `python3`", "python-start", 1),
        ],
    )


def figure(microseconds: float) -> str:
    return f"{microseconds:,.0f}" if microseconds >= 10 else f"{microseconds:.2f}"
