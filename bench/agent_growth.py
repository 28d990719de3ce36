"""How the agent's CPU time grows with the edits of a session, and with the number of permission rules.

`bench/run agent` includes these cases. To run only them: python3 -B bench/agent_growth.py [BINARY]
"""

import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from agent_runs import HOOKPOINT, hookpoint, run_once
from agent_server import Call, Script, Server, file_mark, file_name, file_text, reading
from common import run, table, verdict

REPEATS = 5
CALLS_UNDER_RULES = 100
# These allow the calls that are measured. They come last, so that every other rule is tried first.
NEEDED_RULES = ["edit(note-*.txt)", "shell(echo *)"]
OTHER_RULES = ["read(data{}/**/*.csv)", "shell(tool{} run *)", "edit(src/part{}/**)", "shell(git verb{} * --flag)"]


def editing(turn: int) -> Call:
    edited = f"Note {turn:04} is edited."
    replacement = {"old_str": file_mark(turn), "new_str": edited}
    return Call("replace_in_file", {"file_path": file_name(turn), "replacements": [replacement]}, f"+{edited}")


def running(turn: int) -> Call:
    return Call("shell", {"command": f"echo turn {turn}"}, f"turn {turn}\n[Exit status 0.]")


def settings_with(rule_count: int) -> str:
    """Path and shell rules, spread evenly over deny, ask and allow."""
    others = [OTHER_RULES[n % len(OTHER_RULES)].format(n) for n in range(rule_count - len(NEEDED_RULES))]
    lists = {"deny": others[0::3], "ask": others[1::3], "allow": others[2::3] + NEEDED_RULES}
    return "[permissions]\n" + "".join(f"{name} = {json.dumps(rules)}\n" for name, rules in lists.items())


def cpu_ms_of_calls(binary: Path, scratch: Path, script: Script, calls: int, rules: int, per_turn: int = 1) -> float:
    """The median CPU time of a run that makes the calls, less that of a run that makes none."""

    def agent(home: Path, server: Server) -> list[str | Path]:
        return [binary, *hookpoint(home, server)[1:]]

    costs = []
    for _ in range(REPEATS):
        home, project = Path(mkdtemp(dir=scratch)), Path(mkdtemp(dir=scratch))
        (home / ".hookpoint").mkdir()
        (home / ".hookpoint/settings.toml").write_text(settings_with(rules))
        for number in range(calls):
            (project / file_name(number)).write_text(file_text(number))
        # The first run sets up the home folder.
        runs = [run_once(agent, turns, home, project, script, per_turn) for turns in [0, 0, calls // per_turn]]
        costs.append(runs[2].cpu_ms - runs[1].cpu_ms)
    return median(costs)


def row(label: str, small: float, large: float, most: int) -> list[str]:
    ratio = large / small
    return [label, f"{small:,.2f}", f"{large:,.2f}", f"{ratio:.2f}", verdict(str(most), ratio <= most)]


def measure(binary: Path) -> None:
    # The files are in memory. On ext4, the kernel's search of recently deleted files would swamp the agent's own cost.
    with TemporaryDirectory(dir="/dev/shm") as scratch:
        measure_edits(binary, Path(scratch))
        measure_rules(binary, Path(scratch))


def measure_edits(binary: Path, scratch: Path) -> None:
    """Each request carries the whole history. With ten edits to a turn, that is a smaller part of the cost."""
    rows = []
    for label, per_turn in [("one", 1), ("ten", 10)]:
        few, many = (cpu_ms_of_calls(binary, scratch, editing, edits, 10, per_turn) for edits in [100, 1000])
        rows.append(row(f"CPU of all edits, {label} to a turn, ms", few, many, 12))
    table(["Edits in a session", "100", "1,000", "Ratio", "At most"], rows)


def measure_rules(binary: Path, scratch: Path) -> None:
    rows = []
    for label, script in [("a read", reading), ("an edit", editing), ("a command", running)]:
        few, many = (cpu_ms_of_calls(binary, scratch, script, CALLS_UNDER_RULES, rules) for rules in [10, 1000])
        rows.append(row(f"CPU of {label}, ms", few / CALLS_UNDER_RULES, many / CALLS_UNDER_RULES, 2))
    table(["Permission rules", "10", "1,000", "Ratio", "At most"], rows)


def main() -> None:
    run("cargo", "build", "-q", "--release", "-p", "hookpoint-cli")
    measure(HOOKPOINT)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(Path(sys.argv[1]).resolve())
    else:
        main()
