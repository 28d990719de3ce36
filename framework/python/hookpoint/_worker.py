"""Loads one plugin and answers the host's calls. Usage: _worker.py PLUGIN_FOLDER WORKING_DIRECTORY

`_pipe.py` describes what the two sides say to each other. The first call of all loads the plugin. The worker exits
when the pipe closes. If it is busy then, its process group or job object ends it.
"""

from __future__ import annotations

import functools
import importlib
import os
import sys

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
        _link.link = _link.Link(request["settings"], os.environ["HOOKPOINT_DATA_DIR"], functions, request["points"])
        _link.on_verdict = self.note_verdict
        return encode({"manifest": self.plugin.load(request, call.made)}).encode(errors="replace")

    def note_verdict(self, verdict: object) -> None:
        if call := self.scheduler.current_call():
            call.made.append(Made(verdict))


def main() -> None:
    pipe = Pipe()
    sys.stderr = ErrorStream(open(2, "wb", 0, closefd=False), "utf-8", "backslashreplace", write_through=True)
    os.chdir(sys.argv[2])
    Worker(pipe).scheduler.run()


if __name__ == "__main__":
    main()
