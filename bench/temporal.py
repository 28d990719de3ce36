"""Task runs per minute on Temporal with 1, 2 and 4 workers, compared with the embedded scheduler at equal slots."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Thread
from typing import Any

from agent_server import ANSWER, Server, reading
from common import ROOT, TARGET, run, table, verdict

HOOKPOINT = TARGET / "release/hookpoint"
ON_TEMPORAL = TARGET / "release/hookpoint-temporal"
SLOTS_OF_A_WORKER = 2
# Enough tasks, due often enough, that a free slot always finds one waiting.
TASKS_FOR_A_SLOT = 5
CRON = "*/3 * * * * *"
WARM_UP_SECONDS = 8
SECONDS = 30


class SlowModel(Server):
    """Takes a second to answer."""

    def reply(self, messages: list[dict[str, Any]]) -> tuple[dict[str, Any], str]:
        time.sleep(1)
        return {"content": ANSWER}, "stop"

    def handle_error(self, request: object, client_address: object) -> None:
        """Ignores errors, since unfinished runs disconnect when a case ends. Any other failure shows in the log."""


@contextmanager
def process(*command: str | Path, folder: Path, variables: dict[str, str]) -> Iterator[None]:
    """Runs a command for the length of the block, and adds what it logs to the folder's log."""
    with (
        (folder / "log").open("a") as log,
        subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=log, stderr=log) as running,
    ):
        try:
            yield
        finally:
            running.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def runs_a_minute(model: Server, workers: int, temporal: str | None) -> float:
    """Counts the runs that are logged as answered. Without `temporal`, the embedded scheduler does them."""
    slots = workers * SLOTS_OF_A_WORKER
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        variables = {"HOME": str(folder), "HOOKPOINT_HOME": str(folder), "TEMPORAL_ADDRESS": f"127.0.0.1:{port}"}
        settings = {"model": "openai/x", "base_url": model.url, "max_parallel_tasks": slots}
        (folder / "settings.toml").write_text("".join(f"{key} = {json.dumps(it)}\n" for key, it in settings.items()))

        def start(*command: str | Path) -> None:
            stack.enter_context(process(*command, folder=folder, variables=variables))

        if temporal:
            start(temporal, "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}")
            probe, deadline = [str(ON_TEMPORAL), "task", "list"], time.monotonic() + 60
            while subprocess.run(probe, env=os.environ | variables, capture_output=True).returncode:
                assert time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.2)
        for task in range(slots * TASKS_FOR_A_SLOT):
            options = [f"t{task}", "--prompt=go", "--fresh", f"--cron={CRON}", "--tz=UTC"]
            run(ON_TEMPORAL if temporal else HOOKPOINT, "task", "add", *options, cwd=folder, **variables)
        if temporal:
            for _ in range(workers):
                start(ON_TEMPORAL, "worker", "--folder=.", f"--parallel={SLOTS_OF_A_WORKER}", f"--binary={HOOKPOINT}")
        else:
            start(HOOKPOINT, "scheduler")

        def answered_after(seconds: int) -> int:
            time.sleep(seconds)
            log = (folder / "log").read_text()
            assert " failed: " not in log, log
            return log.count(f"answered: {ANSWER}")

        before = answered_after(WARM_UP_SECONDS)
        return (answered_after(SECONDS) - before) * 60 / SECONDS


def main() -> None:
    run("cargo", "build", "-q", "--release", "-p", "hookpoint-cli")
    run("cargo", "build", "-q", "--release", "--manifest-path=agents/temporal/Cargo.toml", f"--target-dir={TARGET}")
    temporal = run(ROOT / "scripts/temporal.sh").strip()
    with SlowModel(turns=0, script=reading, calls_per_turn=1) as model:
        Thread(target=model.serve_forever, daemon=True).start()
        rates = {count: [runs_a_minute(model, count, engine) for engine in (temporal, None)] for count in (1, 2, 4)}
        model.shutdown()
    rows = []
    for count, (rate, embedded) in rates.items():
        growth, target = rate / rates[1][0], 0.85 * count
        goal = verdict(f"{target:.1f}", growth >= target) if count > 1 else ""
        rows.append([count, f"{rate:.0f}", f"{growth:.2f}", goal, f"{embedded:.0f}", f"{rate / embedded:.2f}"])
    table(["Workers", "Runs a minute", "Beside 1 worker", "At least", "The embedded scheduler", "Ratio"], rows)
