"""Loads one plugin and answers the host's calls. Usage: _worker.py PLUGIN_FOLDER WORKING_DIRECTORY

`_pipe.py` describes what the two sides say to each other. The first call of all loads the plugin.
"""

from __future__ import annotations

import atexit
import functools
import importlib
import os
import select
import signal
import sys
import threading
import time

sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))

from hookpoint import _link  # noqa: E402
from hookpoint._pipe import Pipe, encode  # noqa: E402
from hookpoint._plugin import ErrorStream, Plugin  # noqa: E402
from hookpoint._scheduler import Call, Scheduler, Unfinished  # noqa: E402
from hookpoint._verdicts import Made  # noqa: E402


class Worker:
    def __init__(self, pipe: Pipe) -> None:
        self.plugin = Plugin()
        self.scheduler = Scheduler(pipe, self.answer)

    def answer(self, call: Call) -> bytes | Unfinished:
        return self.plugin.answer(call.request, call.made) if "id" in call.request else self.load(call)

    def load(self, call: Call) -> bytes:
        request = call.request
        if request["requirements"] is not None:
            missing = importlib.import_module("hookpoint._requirements").first_missing(request["requirements"])
            if missing:
                return encode({"missing": missing}).encode(errors="replace")
        functions = {name: functools.partial(self.scheduler.call_host, name) for name in request["functions"]}
        _link.link = _link.Link(request["settings"], os.environ["HOOKPOINT_DATA_DIR"], functions)
        _link.on_verdict = self.note_verdict
        return encode({"manifest": self.plugin.load(request, call.made)}).encode(errors="replace")

    def note_verdict(self, verdict: object) -> None:
        if call := self.scheduler.current_call():
            call.made.append(Made(verdict))


def end_with_host(pipe: Pipe) -> None:
    """Ends this process and its children once the host is gone, even in the middle of a call."""
    if sys.platform == "win32":
        # There the host's job object does that.
        return

    def watch() -> None:
        closing = select.poll()
        closing.register(pipe.input, select.POLLHUP)
        closing.poll()
        time.sleep(0.5)
        os.killpg(0, signal.SIGKILL)

    def end_children() -> None:
        # This process has yet to flush the plugin's open files.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)

    # Registered first, so that it runs after the plugin's own `atexit` functions.
    atexit.register(end_children)
    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    pipe = Pipe()
    sys.stderr = ErrorStream(open(2, "wb", 0, closefd=False), "utf-8", "backslashreplace", write_through=True)
    os.chdir(sys.argv[2])
    end_with_host(pipe)
    Worker(pipe).scheduler.run()


if __name__ == "__main__":
    main()
