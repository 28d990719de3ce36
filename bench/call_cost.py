"""What one call costs: time, instructions and allocations."""

import re
import sys

from common import ROOT, TARGET, WORK, run, table, verdict

CALLS = TARGET / "release/calls"
PEERS = ROOT / "bench/peers"

# Each row has our case's label and name, its peer's label and name, and the highest acceptable ratio.
ROWS: list[tuple[str, str, str, str, float | None]] = [
    ("no extension", "idle", "the bare function", "bare", 1.5),
    ("no extension", "idle", "`tracing::instrument`, no subscriber", "instrument", None),
    ("no extension, async", "async-idle", "the bare async function", "async-bare", None),
    ("1+1 linked", "linked-1", "`Vec<Box<dyn Hook>>`", "list-1", 1.2),
    ("5+5 linked", "linked-5", "`Vec<Box<dyn Hook>>`", "list-5", 1.2),
    ("1+1 in a tree", "tree-1", "`Vec<Box<dyn Hook>>`", "list-1", None),
    ("5+5 in a tree", "tree-5", "`Vec<Box<dyn Hook>>`", "list-5", 0.4),
    ("1+1 in a tree", "tree-1", "tapable", "tapable/sync-1", 1.3),
    ("5+5 in a tree", "tree-5", "tapable, five of one function", "tapable/sync-5", 1),
    ("5+5 in a tree", "tree-5", "tapable, five functions", "tapable-distinct/sync-5", 1),
    ("1+1 linked", "linked-1", "pluggy", "pluggy-1", 1 / 150),
    ("1+1 on an async point", "async-1", "the list with async-trait", "async-list-1", 0.5),
    ("5+5 on an async point", "async-5", "the list with async-trait", "async-list-5", 0.2),
    ("1+1 on an async point", "async-1", "tapable, async", "tapable/async-1", None),
    ("a wrapper", "wrapped", "a hand-written `dyn` wrapper", "dyn-wrapper", 1.5),
    ("a wrapper on an async point", "async-wrapped", "a boxed tower layer", "tower", 1.5),
    ("an instance with an empty scope", "empty-instance", "no extension", "idle", None),
    ("1+1 registered", "registered-1", "linked", "linked-1", 3),
    ("1+1 in a scope", "scoped-1", "linked", "linked-1", 3),
]
# These cases also run on two threads at once. The others are compared with the first.
ON_TWO_THREADS = [("the 1+1 list", "list-1"), ("1+1 linked", "linked-1"), ("1+1 registered", "registered-1")]
COUNTED = ["idle", "instrument", "linked-1", "tree-1", "list-1", "linked-5", "tree-5", "list-5"]
COUNTED += [
    "async-bare",
    "async-idle",
    "async-1",
    "async-list-1",
    "async-5",
    "async-list-5",
    "scoped-1",
    "registered-1",
]
COUNTED += ["empty-instance", "wrapped", "dyn-wrapper", "async-wrapped", "tower"]
# The cases that may allocate: the peers, and the only case of ours that boxes a non-empty future.
MAY_ALLOCATE = re.compile("instrument|list|bare|dyn|tower|async-wrapped")


def per_call(case: str, pattern: str, *valgrind: str) -> float:
    """Takes valgrind's count for two numbers of calls and subtracts them, so that start-up cancels out."""

    def count(calls: int) -> int:
        found = re.search(pattern, run("valgrind", "--log-fd=1", *valgrind, CALLS, case, str(calls)))
        assert found, f"valgrind did not print {pattern}"
        return int(found[1].replace(",", ""))

    return (count(200_000) - count(100_000)) / 100_000


def instructions(case: str) -> int:
    return round(per_call(case, r"Collected : (\d+)", "--tool=callgrind", f"--callgrind-out-file={WORK}/callgrind.out"))


def allocations(case: str) -> float:
    return per_call(case, r"total heap usage: ([\d,]+) allocs")


def ratio(value: float) -> str:
    return f"1/{1 / value:,.0f}" if value < 0.1 else f"{value:.2f}"


def main() -> None:
    run("cargo", "build", "-q", "--release", "-p", "hookpoint-bench", "--bin", "calls")
    run("npm", "install", "--silent", "--no-save", "--prefix", WORK, "tapable@2.3.6")
    lines = (
        run(CALLS)
        + run(sys.executable, PEERS / "pluggy_calls.py")
        + run("node", PEERS / "tapable.js", NODE_PATH=str(WORK / "node_modules"))
    )
    ns = {name: float(time) for name, time in map(str.split, lines.splitlines())}

    rows = []
    for label, ours, beside, peer, most in ROWS:
        measured = ns[ours] / ns[peer]
        target = verdict(ratio(most), measured <= most) if most else ""
        rows.append([label, f"{ns[ours]:.1f}", beside, f"{ns[peer]:,.1f}", ratio(measured), target])
    table(["Case", "ns", "Beside", "ns", "Ratio", "At most"], rows)

    slowdowns = [ns[f"{case}-two-threads"] / ns[case] for _, case in ON_TWO_THREADS]
    rows = []
    for (label, case), slowdown in zip(ON_TWO_THREADS, slowdowns, strict=True):
        measured = slowdown / slowdowns[0]
        target = verdict("1.20", measured <= 1.2) if case != "list-1" else ""
        rows.append([label, f"{ns[f'{case}-two-threads']:.1f}", ratio(slowdown), ratio(measured), target])
    table(["On two threads", "ns", "Times its time on one", "Ratio to the list's", "At most"], rows)

    bare = instructions("bare")
    rows = []
    for case in COUNTED:
        more, allocated = instructions(case) - bare, allocations(case)
        target = ""
        if case == "idle":
            target = verdict("3 instructions", more <= 3)
        elif case == "async-idle":
            target = verdict("60 instructions", more <= 60)
        elif not MAY_ALLOCATE.search(case):
            target = verdict("no allocation", allocated == 0)
        rows.append([f"`{case}`", str(more), f"{allocated:g}", target])
    table(["Case", "Instructions more than bare", "Allocations", "At most"], rows)

    plain, instrumented, ours_size = map(int, run(CALLS, "sizes").split())
    grown = ours_size / instrumented
    row = [plain, instrumented, ours_size, ratio(grown), verdict("1.60", grown <= 1.6)]
    table(["Bytes of a future with a 1 KiB argument: plain", "`instrument`", "A point", "Ratio", "At most"], [row])
