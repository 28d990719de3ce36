"""Runs both agents against the scripted server. `agent.py` starts this in a network namespace."""

import json
import os
import resource
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agent_server import ANSWER, Script, Server, file_name, file_text, reading, serve
from common import TARGET, WORK, run

HOOKPOINT = TARGET / "release/hookpoint"
PUPPY_VERSION = "0.0.946"
PUPPY_VENV = WORK / f"code-puppy-{PUPPY_VERSION}"
PROMPT = "Read the notes."

# Configures an agent in a home folder, and returns its command.
Agent = Callable[[Path, Server], list[str | Path]]


class Cost(NamedTuple):
    cpu_ms: float
    peak_mib: float


def hookpoint(_home: Path, server: Server) -> list[str | Path]:
    settings = ["--set", f"max_iterations={server.turns + 1}", "--set", "compact_at_percent=0"]
    return [HOOKPOINT, "-p", PROMPT, "--model", "openai/x", "--base-url", server.url, *settings]


def code_puppy(home: Path, server: Server) -> list[str | Path]:
    folder = home / ".code_puppy"
    folder.mkdir(exist_ok=True)
    settings = f"puppy_name = Rex\nowner_name = Ann\nmodel = x\nmessage_limit = {server.turns + 1}\n"
    (folder / "puppy.cfg").write_text(f"[puppy]\n{settings}")
    endpoint = {"url": server.url, "api_key": "none"}
    # The context is long enough that nothing is compacted.
    model = {"type": "custom_openai", "name": "x", "context_length": 10_000_000, "custom_endpoint": endpoint}
    (folder / "extra_models.json").write_text(json.dumps({"x": model}))
    return [PUPPY_VENV / "bin/code-puppy", "-p", PROMPT, "--model", "x"]


def cpu_ms_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def run_once(
    agent: Agent, turns: int, home: Path, project: Path, script: Script = reading, calls_per_turn: int = 1
) -> Cost:
    peak = home / "peak"
    with serve(turns, script, calls_per_turn) as server:
        # A child's peak memory starts at its parent's size, so the parent is GNU time, which is smaller than Python.
        command: list[str | Path] = ["time", "-f", "%M", "-o", peak, *agent(home, server)]
        variables = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "NO_VERSION_UPDATE": "1"}
        before = cpu_ms_of_children()
        ended = subprocess.run(
            command, cwd=project, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        cpu_ms = cpu_ms_of_children() - before
    if ended.returncode != 0 or server.requests != turns + 1 or ANSWER not in ended.stdout:
        sys.exit(
            f"{agent.__name__} did not get through {turns} turns: status {ended.returncode} after "
            f"{server.requests} requests\n{ended.stdout[-2000:]}{ended.stderr[-2000:]}"
        )
    return Cost(cpu_ms, int(peak.read_text()) / 1024)


def measure(agent: Agent, repeats: dict[int, int]) -> dict[int, Cost]:
    """Returns the median cost of a run for each number of turns in `repeats`."""
    with TemporaryDirectory() as home, TemporaryDirectory() as project:
        for turn in range(max(repeats)):
            Path(project, file_name(turn)).write_text(file_text(turn))
        # The first run sets up the home folder and warms the file cache.
        run_once(agent, 0, Path(home), Path(project))
        medians = {}
        for turns, count in repeats.items():
            costs = [run_once(agent, turns, Path(home), Path(project)) for _ in range(count)]
            medians[turns] = Cost(median(cost.cpu_ms for cost in costs), median(cost.peak_mib for cost in costs))
        return medians


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Code Puppy calls out at start, so it runs only where loopback is the one network interface")
    run("ip", "link", "set", "lo", "up")
    ours = measure(hookpoint, {0: 21, 100: 9, 1000: 3})
    puppy = measure(code_puppy, {0: 3, 100: 3})
    print(json.dumps([list(ours.items()), list(puppy.items())]))


if __name__ == "__main__":
    main()
