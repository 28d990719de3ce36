"""Loads one plugin and answers the host's calls. Usage: _worker.py PLUGIN_FOLDER WORKING_DIRECTORY

Standard input is the control socket to the host. It is moved to another descriptor before any of the plugin's code
runs. Each message on it is a channel's number, in eight bytes. A message that carries a socket opens that channel, and
a message without one cancels the channel's call.

A request on a channel gets one answer. Before that the worker may call host functions, which each get a reply, and
say "suspended" once an `async def` waits. The first request of all loads the plugin. A request that begins with "!" is
urgent: a host function that this plugin is waiting for may itself be waiting for that request.
"""

from __future__ import annotations

import atexit
import contextvars
import functools
import importlib
import os
import select
import selectors
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any

sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))

from hookpoint import HostError, _link  # noqa: E402
from hookpoint._channel import Call, Channel, encode  # noqa: E402
from hookpoint._plugin import ErrorStream, Plugin  # noqa: E402
from hookpoint._verdicts import Made  # noqa: E402

# How long a call that is not urgent waits for the main thread, while that thread waits for a host function.
PATIENCE = 0.1
CURRENT: contextvars.ContextVar[Call] = contextvars.ContextVar("call")


class Worker:
    """Runs calls on the main thread, and on another only if the main one is held up by a host function."""

    def __init__(self, control: socket.socket) -> None:
        self.control, self.plugin = control, Plugin()
        self.channels: dict[int, Channel] = {}
        # It watches the control socket, idle channels, and the channel on which the main thread awaits a reply.
        self.selector = selectors.DefaultSelector()
        self.selector.register(control, selectors.EVENT_READ)
        self.arrived: list[Call] = []
        self.on_main_thread: Call | None = None
        # Created for the first `async def`, since importing asyncio would double the start-up time.
        self.loop: Any = None

    def run(self) -> None:
        while True:
            while self.arrived:
                self.on_main_thread = self.arrived.pop(0)
                self.serve(self.on_main_thread, self.begin_task)
                self.on_main_thread = None
            if self.loop:
                self.loop.run_forever()
            if not self.arrived:
                self.listen(0 if self.loop else None)

    def listen(self, timeout: float | None, awaited: Channel | None = None) -> bool:
        """Takes in what the host has sent, and tells whether `awaited` has something to read."""
        is_readable = False
        for key, _ in self.selector.select(timeout):
            channel = key.data
            if channel is None:
                self.obey()
            elif channel is awaited:
                is_readable = True
            elif channel.call is None and channel.number in self.channels:
                self.selector.unregister(channel.socket)
                if line := channel.read():
                    self.arrived.append(Call(channel, line))
                else:
                    del self.channels[channel.number]
        return is_readable

    def obey(self) -> None:
        message, descriptors, _, _ = socket.recv_fds(self.control, 8, 1)
        if not message:
            self.end()
        number = int.from_bytes(message, "big")
        if descriptors:
            self.channels[number] = Channel(number, descriptors[0])
            self.watch(self.channels[number])
        elif channel := self.channels.get(number):
            if channel.call:
                channel.call.cancel()
            # The host takes this as the sign that the worker still responds.
            channel.hang_up()

    def end(self) -> None:
        if self.on_main_thread or (self.loop and self.loop.is_running()):
            # The plugin's code is beneath this on the stack, and would catch a `SystemExit`.
            os._exit(0)
        sys.exit()

    def watch(self, channel: Channel) -> None:
        self.selector.register(channel.socket, selectors.EVENT_READ, channel)

    def serve(self, call: Call, begin: Callable[[Call, Coroutine[Any, Any, bytes]], None]) -> None:
        token = CURRENT.set(call)
        try:
            answer = self.plugin.answer(call.request, call.made) if "id" in call.request else self.load(call)
            if isinstance(answer, bytes):
                self.finish(call, answer)
            else:
                begin(call, answer)
        finally:
            CURRENT.reset(token)

    def load(self, call: Call) -> bytes:
        request = call.request
        if request["requirements"] is not None:
            missing = importlib.import_module("hookpoint._requirements").first_missing(request["requirements"])
            if missing:
                return encode({"missing": missing}).encode(errors="replace")
        functions = {name: functools.partial(self.call_host, name) for name in request["functions"]}
        _link.link = _link.Link(request["settings"], os.environ["HOOKPOINT_DATA_DIR"], functions)
        _link.on_verdict = self.note_verdict
        return encode({"manifest": self.plugin.load(request, call.made)}).encode(errors="replace")

    def finish(self, call: Call, answer: bytes) -> None:
        call.answer(answer)
        self.watch(call.channel)

    def begin_task(self, call: Call, coroutine: Coroutine[Any, Any, bytes]) -> None:
        if self.loop is None:
            self.loop = importlib.import_module("asyncio").new_event_loop()
            self.loop.add_reader(self.selector, self.loop.stop)
        task = self.start_on(self.loop, call, coroutine)
        call.cancel = task.cancel

    def run_alone(self, call: Call, coroutine: Coroutine[Any, Any, bytes]) -> None:
        """Runs an `async def` on this thread, with an event loop of its own."""

        async def main() -> None:
            loop = asyncio.get_running_loop()
            task = self.start_on(loop, call, coroutine)
            call.cancel = lambda: task.done() or loop.call_soon_threadsafe(task.cancel)
            await asyncio.wait([task])

        asyncio = importlib.import_module("asyncio")
        asyncio.run(main())

    def start_on(self, loop: Any, call: Call, coroutine: Coroutine[Any, Any, bytes]) -> Any:
        task = loop.create_task(coroutine)
        task.add_done_callback(lambda _: self.finish(call, b"" if task.cancelled() else task.result()))
        # Report this after the task's first step, so that a task that never awaits keeps its turn, as a `def` does.
        loop.call_soon(lambda: None if task.done() else call.channel.write(b'"suspended"'))
        return task

    def current_call(self) -> Call | None:
        # A thread that the plugin starts itself has no context, and is taken to work for the running `def`.
        return CURRENT.get(self.on_main_thread)

    def note_verdict(self, verdict: object) -> None:
        call = self.current_call()
        if call and call.channel.call is call:
            call.made.append(Made(verdict))

    def call_host(self, function: str, argument: object) -> Any:
        call = self.current_call()
        if call is None:
            raise HostError("a host function can be called only during a call, or while the plugin loads")
        is_main = threading.current_thread() is threading.main_thread()
        return call.ask(function, argument, self.read_and_listen if is_main else Channel.read)

    def read_and_listen(self, channel: Channel) -> bytes:
        """Waits for a reply on the main thread, and hands the calls that cannot wait to other threads."""
        self.watch(channel)
        patience_ends = time.monotonic() + PATIENCE
        try:
            while not self.listen(PATIENCE if self.arrived else None, channel):
                is_late = time.monotonic() >= patience_ends
                for call in [call for call in self.arrived if call.is_urgent or is_late]:
                    self.arrived.remove(call)
                    threading.Thread(target=self.serve, args=[call, self.run_alone], daemon=True).start()
        finally:
            self.selector.unregister(channel.socket)
        if self.arrived and self.loop and self.loop.is_running():
            self.loop.stop()
        return channel.read()


def end_with_host(control: int) -> None:
    """Ends this process and its children once the host is gone, even in the middle of a call."""
    watch = select.poll()
    watch.register(control, select.POLLHUP)
    watch.poll()
    time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def end_children() -> None:
    """Ends the child processes, but not this one, which has yet to flush the plugin's open files."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)


def main() -> None:
    control = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stderr = ErrorStream(open(2, "wb", 0, closefd=False), "utf-8", "backslashreplace", write_through=True)
    os.chdir(sys.argv[2])
    # Registered first, so that it runs after the plugin's own `atexit` functions.
    atexit.register(end_children)
    threading.Thread(target=end_with_host, args=[control], daemon=True).start()
    Worker(socket.socket(fileno=os.dup(control))).run()


if __name__ == "__main__":
    main()
