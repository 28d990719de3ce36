"""What a scheduler costs while it waits. Needs Linux."""

import json
import os
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from common import TARGET, run, table

HOOKPOINT = TARGET / "release/hookpoint"
SECONDS = 8


def fill(home: str, count: int) -> None:
    """Adds one task with the binary, and copies its row."""
    run(HOOKPOINT, "task", "add", "t0", "--prompt", "go", "--at", "2999-01-01 00:00", HOOKPOINT_HOME=home)
    store = sqlite3.connect(Path(home, "hookpoint.db"))
    due, text = store.execute("SELECT due_ms, task FROM tasks").fetchone()
    rows = (
        (f"t{n}", due + n, json.dumps(json.loads(text) | {"id": f"t{n}", "name": f"t{n}"})) for n in range(1, count)
    )
    store.executemany("INSERT INTO tasks VALUES (?1, ?1, 0, ?2, ?3)", rows)
    store.commit()
    store.close()
    assert len(json.loads(run(HOOKPOINT, "task", "list", "--json", HOOKPOINT_HOME=home))) == count


def cpu_ns(pid: int) -> int:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def microseconds_per_look(count: int) -> float:
    """A scheduler looks for due tasks once a second, and does nothing else while none is due."""
    with tempfile.TemporaryDirectory() as home:
        fill(home, count)
        with subprocess.Popen([HOOKPOINT, "scheduler"], env=os.environ | {"HOOKPOINT_HOME": home}) as scheduler:
            time.sleep(0.5)
            before = cpu_ns(scheduler.pid)
            time.sleep(SECONDS)
            used = cpu_ns(scheduler.pid) - before
            scheduler.terminate()
        assert scheduler.returncode == 0
        return used / SECONDS / 1000


def main() -> None:
    run("cargo", "build", "-q", "--release", "-p", "hookpoint-cli")
    looks = {count: microseconds_per_look(count) for count in (1, 1_000, 10_000)}
    table(
        ["Tasks", "CPU to wake and look for due ones, µs", "Beside 1 task", "Share of one core while idle"],
        [[f"{count:,}", f"{us:.0f}", f"{us / looks[1]:.2f}", f"{us / 1e6:.3%}"] for count, us in looks.items()],
    )
