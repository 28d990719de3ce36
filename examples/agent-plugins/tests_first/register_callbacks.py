"""Runs the tests before the agent stops, and sends it back to work if they fail."""

from __future__ import annotations

import subprocess

from hookpoint import register_callback, settings
from hookpoint_agent import Continue, context, notify

MOST_TRIES = 3


def run_tests(continuations: int) -> Continue | None:
    if context()["depth"] > 0:
        return None
    command = settings().get("command", ["cargo", "test"])
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if run.returncode == 0:
        return None
    if continuations >= MOST_TRIES:
        notify("The tests still fail.")
        return None
    return Continue(f"The tests fail. Fix them before you stop.\n{run.stdout[-4000:]}")


register_callback("before_stop", run_tests, timeout=600)
