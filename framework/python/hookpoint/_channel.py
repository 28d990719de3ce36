"""A socket to the host that carries one call at a time, as lines of JSON."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

from hookpoint import HostError
from hookpoint._verdicts import Made

Json = dict[str, Any]
encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode
WORKER = os.getpid()


class Channel:
    def __init__(self, number: int, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self.number, self.socket = number, socket.socket(fileno=descriptor)
        self.lines = self.socket.makefile("rb")
        # Held from a call of a host function to its reply, since a plugin's threads may each make one.
        self.asking = threading.Lock()
        self.writing = threading.Lock()
        self.call: Call | None = None

    def read(self) -> bytes:
        """The next line, or nothing once either side has closed the channel."""
        with contextlib.suppress(OSError):
            line = self.lines.readline()
            if line.endswith(b"\n"):
                return line
        return b""

    def write(self, line: bytes) -> None:
        # A second answer, from a process that the plugin forked, would be taken for the next call's.
        if os.getpid() != WORKER:
            os._exit(0)
        with self.writing, contextlib.suppress(OSError):
            self.socket.sendall(line + b"\n")

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)


class Call:
    """A request, from its arrival to its answer."""

    def __init__(self, channel: Channel, line: bytes) -> None:
        self.channel, self.is_urgent, self.request = channel, line.startswith(b"!"), json.loads(line.lstrip(b"!"))
        self.cancel: Callable[[], object] = lambda: None
        self.made: list[Made] = []
        channel.call = self

    def ask(self, function: str, argument: object, read: Callable[[Channel], bytes]) -> Any:
        """Calls a host function. `read` waits for the reply."""
        line = encode({"function": function, "argument": argument}).encode()
        if os.getpid() != WORKER:
            raise HostError("only the plugin's own process can call the host")
        with self.channel.asking:
            if self.channel.call is not self:
                raise HostError("the call that this belongs to is over")
            self.channel.write(line)
            reply = json.loads(read(self.channel) or '{"error": "the call was cancelled"}')
        if "error" in reply:
            raise HostError(reply["error"])
        return reply["value"]

    def answer(self, line: bytes) -> None:
        with self.channel.asking:
            self.channel.call = None
            self.channel.write(line)
