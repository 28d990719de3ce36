"""Deciding which call runs next, and on which thread.

One plain `def` runs at a time: the one that has the turn. Calls run on the main thread, and on another only while the
main one is held up by a host function, which may itself be waiting for such a call.
"""

from __future__ import annotations

import contextvars
import importlib
import os
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any

from hookpoint import HostError
from hookpoint._pipe import WORKER, Json, Pipe, encode
from hookpoint._verdicts import Made

# How long a host function may hold up calls that are not nested in it. Most return sooner, and so interleave nothing.
PATIENCE = 0.1
MOST_OVERLAPPING = 128
CURRENT: contextvars.ContextVar[Call] = contextvars.ContextVar("call")
Unfinished = Coroutine[Any, Any, bytes]


class Call:
    """A request, from its arrival to its answer."""

    is_cancelled = False
    is_asking = False
    reply: Json | None = None
    thread: int | None = None
    cancel_task: Callable[[], object] | None = None

    def __init__(self, number: int, kind: str, request: Json) -> None:
        self.number, self.kind, self.request = number, kind, request
        self.made: list[Made] = []


class Scheduler:
    def __init__(self, pipe: Pipe, answer: Callable[[Call], bytes | Unfinished]) -> None:
        self.pipe, self.answer = pipe, answer
        # It guards everything below.
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self.calls: dict[int, Call] = {}
        self.queued: dict[int, Call] = {}
        self.nested: dict[int, Call] = {}
        self.has_turn: Call | None = None
        self.on_main_thread: Call | None = None
        self.overlapping = 0
        # When each host function that is still running was called, and when a call last began beyond the limit.
        self.asked_at: list[float] = []
        self.exceeded_at = 0.0
        self.is_closed = False
        # The main thread reads the pipe itself, which is faster, until there is something else to wait for.
        self.listener: threading.Thread | None = None
        # Created for the first `async def`, since importing asyncio would double the start-up time.
        self.loop: Any = None

    def run(self) -> None:
        while not self.is_closed:
            if not (self.listener or self.queued or self.nested):
                self.receive()
            with self.lock:
                call = self.next_call(self.overlapping < MOST_OVERLAPPING)
                if not (call or self.loop or self.is_closed) and self.listener:
                    self.changed.wait()
                if self.queued or self.nested:
                    # They may be cancelled while this one runs.
                    self.listen()
            if call:
                self.on_main_thread = call
                self.serve(call, self.begin_task)
                self.on_main_thread = None
            if self.loop and not self.is_closed:
                if call:
                    # The loop then runs only what is ready.
                    self.loop.stop()
                self.loop.run_forever()

    def next_call(self, takes_queued: bool) -> Call | None:
        """Gives the turn to the call that is next, if the turn is free."""
        waiting = self.nested or (takes_queued and self.queued)
        if self.has_turn or not waiting:
            return None
        self.has_turn = waiting.pop(next(iter(waiting)))
        return self.has_turn

    def wake(self) -> None:
        if self.listener:
            self.changed.notify_all()
            if self.loop:
                self.loop.call_soon_threadsafe(self.loop.stop)

    def listen(self) -> None:
        def receive_all() -> None:
            try:
                while not self.is_closed:
                    self.receive()
            except BaseException:
                os._exit(1)

        if not self.listener:
            self.listener = threading.Thread(target=receive_all, daemon=True)
            self.listener.start()

    def receive(self) -> None:
        messages = self.pipe.receive()
        with self.lock:
            self.is_closed = not messages
            for number, kind, payload in messages:
                if kind not in ("reply", "cancel"):
                    waiting = self.nested if kind == "nest" else self.queued
                    waiting[number] = self.calls[number] = Call(number, kind, payload)
                elif call := self.calls.get(number):
                    if kind == "reply":
                        call.reply = payload
                    else:
                        self.cancel(call)
            self.wake()

    def cancel(self, call: Call) -> None:
        call.is_cancelled = True
        if self.queued.pop(call.number, None) or self.nested.pop(call.number, None):
            self.finish(call)
        elif call.cancel_task:
            call.cancel_task()

    def finish(self, call: Call, answer: bytes = b"null") -> None:
        with self.lock:
            if self.calls.pop(call.number, None):
                self.pipe.send(call.number, b"answer", answer)
                self.wake()

    def serve(self, call: Call, begin: Callable[[Call, Unfinished], object]) -> None:
        """Runs a call that has the turn."""
        if call.kind != "call":
            self.pipe.send(call.number, b"running")
        call.thread = threading.get_ident()
        token = CURRENT.set(call)
        answer = self.answer(call)
        with self.lock:
            self.has_turn = None
            if isinstance(answer, bytes):
                self.finish(call, answer)
            else:
                self.overlapping += 1
                self.listen()
                self.wake()
        if not isinstance(answer, bytes):
            begin(call, answer)
        CURRENT.reset(token)

    def begin_task(self, call: Call, coroutine: Unfinished) -> None:
        self.loop = self.loop or importlib.import_module("asyncio").new_event_loop()
        self.start_on(self.loop, call, coroutine)

    def run_alone(self, call: Call, coroutine: Unfinished) -> None:
        """Runs an `async def` on this thread, with an event loop of its own."""

        async def main() -> None:
            await asyncio.wait([self.start_on(asyncio.get_running_loop(), call, coroutine)])

        asyncio = importlib.import_module("asyncio")
        asyncio.run(main())

    def start_on(self, loop: Any, call: Call, coroutine: Unfinished) -> Any:
        def on_done(task: Any) -> None:
            with self.lock:
                self.overlapping -= 1
                self.finish(call, b"null" if task.cancelled() else task.result())
                self.wake()

        def cancel() -> None:
            task.cancel()
            self.finish(call)

        task = loop.create_task(coroutine)
        task.add_done_callback(on_done)
        # This comes after the task's first step, so that a task that never awaits is stopped as a `def` is.
        loop.call_soon(lambda: None if task.done() else self.pipe.send(call.number, b"suspended"))
        with self.lock:
            call.cancel_task = lambda: loop.call_soon_threadsafe(cancel)
            if call.is_cancelled:
                cancel()
        return task

    def current_call(self) -> Call | None:
        # A thread that the plugin starts itself has no context, and is taken to work for the running `def`.
        call = CURRENT.get(self.on_main_thread)
        return call if call and call.number in self.calls else None

    def call_host(self, function: str, argument: object) -> Any:
        line = encode({"function": function, "argument": argument}).encode()
        call = self.current_call()
        if os.getpid() != WORKER:
            raise HostError("only the plugin's own process can call the host")
        if call is None:
            raise HostError("a host function can be called only during a call, or while the plugin loads")
        with self.lock:
            # The plugin's threads may each call a function, but the host runs one at a time for a call.
            self.changed.wait_for(lambda: not call.is_asking)
            had_turn = self.has_turn is call and call.thread == threading.get_ident()
            if had_turn:
                self.has_turn = None
            reply = self.ask(call, line)
            if had_turn:
                self.take_turn_back(call)
        if "error" in reply:
            raise HostError(reply["error"])
        return reply["value"]

    def ask(self, call: Call, line: bytes) -> Json:
        def is_wanted() -> bool:
            return call.number in self.calls and not (call.is_cancelled or self.is_closed)

        call.is_asking, call.reply, asked_at = True, None, time.monotonic()
        self.asked_at.append(asked_at)
        self.listen()
        self.wake()
        self.pipe.send(call.number, b"function", line)
        while call.reply is None and is_wanted():
            self.relieve_main_thread()
            self.changed.wait(PATIENCE / 4 if self.queued else None)
        self.asked_at.remove(asked_at)
        call.is_asking = False
        self.changed.notify_all()
        return call.reply or {"error": "the call was cancelled"}

    def take_turn_back(self, call: Call) -> None:
        if self.has_turn:
            self.pipe.send(call.number, b"waiting")
            self.changed.wait_for(lambda: not self.has_turn)
            self.pipe.send(call.number, b"running")
        self.has_turn = call

    def relieve_main_thread(self) -> None:
        """Begins a call on a new thread, if the main thread cannot begin it while this one waits for the host."""
        is_full = self.overlapping >= MOST_OVERLAPPING
        if not is_full and threading.current_thread() is not threading.main_thread():
            return
        now = time.monotonic()
        if call := self.next_call(now - max(self.exceeded_at, *self.asked_at) >= PATIENCE):
            if is_full:
                self.exceeded_at = now
            threading.Thread(target=self.serve, args=[call, self.run_alone], daemon=True).start()
