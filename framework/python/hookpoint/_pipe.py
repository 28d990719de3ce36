"""The pipe to the host. It carries lines of JSON, each of the form `[call number, kind, payload]`.

| The host sends   | Payload                | Meaning                                                              |
| call             | a request              | No other call is open, so this one counts as running at once.        |
| queue, nest      | a request              | Other calls are open. One of them may be waiting for a nested call.  |
| reply            | a value or an error    | The outcome of a host function.                                      |
| cancel           |                        | The answer is no longer wanted, but shows that the worker responds.  |

| The worker sends | Payload                | Meaning                                                              |
| running, waiting |                        | The call's time limit runs, or stands still while another call runs. |
| suspended        |                        | An `async def` awaits something, and so can be cancelled.            |
| function         | a name and an argument | The call needs a host function.                                      |
| answer           | the answer             | The call is over.                                                    |
"""

from __future__ import annotations

import json
import os
import threading
from typing import Any

Json = dict[str, Any]
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode
decode = json.JSONDecoder().raw_decode
WORKER = os.getpid()


class Pipe:
    """Takes over standard input and output, so that neither the plugin nor its children can reach them."""

    def __init__(self) -> None:
        self.input, self.output = os.dup(0), os.dup(1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.dup2(2, 1)
        if hasattr(os, "register_at_fork"):
            # A forked child would otherwise keep the host from seeing that this process has ended.
            os.register_at_fork(after_in_child=lambda: os.dup2(nothing, self.output))
        self.writing = threading.Lock()
        self.unfinished: list[bytes] = []
        # This ends whatever was printed while Python started. The host skips that.
        os.write(self.output, b"\n")

    def receive(self) -> list[Any]:
        """Waits for messages, and returns all that have arrived. There are none once the host has closed the pipe."""
        while chunk := os.read(self.input, 1 << 16):
            self.unfinished.append(chunk)
            if b"\n" in chunk:
                *lines, rest = b"".join(self.unfinished).split(b"\n")
                self.unfinished = [rest]
                return [decode(line.decode())[0] for line in lines]
        return []

    def send(self, number: int, kind: bytes, payload: bytes = b"null") -> None:
        if os.getpid() != WORKER:
            # This is a child that the plugin has forked, and that has returned from the extension.
            os._exit(0)
        unsent = memoryview(b'[%d,"%b",%b]\n' % (number, kind, payload))
        with self.writing:
            try:
                while unsent:
                    unsent = unsent[os.write(self.output, unsent) :]
            except OSError:
                pass
