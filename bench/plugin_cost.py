"""What plugins cost: a call, and start-up."""

import os
import sys
import tempfile

from common import TARGET, run, table, verdict


def main() -> None:
    run("cargo", "build", "-q", "--release", "-p", "hookpoint-bench", "--features", "plugins", "--bin", "plugins")
    # The interpreter itself, since a version manager's shim would be most of what start-up measures.
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as folder:
        lines = run(TARGET / "release/plugins", folder, PATH=path).splitlines()
    us = {name: float(time) for name, time in map(str.split, lines)}

    def row(label: str, ours: str, beside: str, peer: str, most: int = 0) -> list[str]:
        ratio = us[ours] / us[peer]
        target = verdict(str(most), ratio <= most) if most else ""
        return [label, f"{us[ours]:,.0f}", beside, f"{us[peer]:,.0f}", f"{ratio:.3g}", target]

    table(
        ["Case", "µs", "Beside", "µs", "Ratio", "At most"],
        [
            row(
                "a call of a Python extension", "extension", "a JSON line to a live `python3` and back", "bare-line", 3
            ),
            row("loading no plugins", "load-0", "starting `python3`", "python-start"),
            row("loading 1 Python plugin", "load-1", "starting `python3`", "python-start"),
            row("loading 20", "load-20", "starting `python3`", "python-start"),
        ],
    )
