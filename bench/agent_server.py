"""A scripted OpenAI chat server: each turn it makes calls, by default one for the next file, and then it answers."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple

ANSWER = "Finished."


def file_name(turn: int) -> str:
    return f"note-{turn:04}.txt"


def file_mark(turn: int) -> str:
    return f"This is note {turn:04}."


def file_text(turn: int) -> str:
    return f"{file_mark(turn)}\n" + "A line of the kind that a small file has.\n" * 4


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    # A text that the result has only if the call succeeded.
    mark: str


# Gives the call that has this number.
Script = Callable[[int], Call]


def reading(turn: int) -> Call:
    return Call("read_file", {"file_path": file_name(turn)}, file_mark(turn))


class Server(ThreadingHTTPServer):
    # Many runs may connect at once.
    request_queue_size = 64

    def __init__(self, turns: int, script: Script, calls_per_turn: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.turns = turns
        self.calls_per_turn = calls_per_turn
        self.calls = [script(number) for number in range(turns * calls_per_turn)]
        self.requests = 0

    def reply(self, messages: list[dict[str, Any]]) -> tuple[dict[str, Any], str]:
        """Returns a delta and a finish reason. Raises unless the history has every result so far, once and in order."""
        turn = self.requests
        self.requests += 1
        results = [str(message["content"]) for message in messages if message["role"] == "tool"]
        if len(results) != turn * self.calls_per_turn:
            raise ValueError(f"request {turn + 1} has {len(results)} tool results")
        for number, result in enumerate(results):
            if self.calls[number].mark not in result:
                raise ValueError(f"request {turn + 1} has this for call {number + 1}: {result}")
        if turn == self.turns:
            return {"content": ANSWER}, "stop"
        calls = []
        for index, call in enumerate(self.calls[len(results) :][: self.calls_per_turn]):
            function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
            number = len(results) + index
            calls.append({"index": index, "id": f"call_{number:04}", "type": "function", "function": function})
        return {"tool_calls": calls}, "tool_calls"


class Handler(BaseHTTPRequestHandler):
    server: Server
    # Connections stay open, as a provider's do.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            delta, reason = self.server.reply(request["messages"])
        except ValueError as fault:
            self.send(400, "application/json", json.dumps({"error": {"message": str(fault)}}))
            return
        head = {"id": f"chat-{self.server.requests}", "object": "chat.completion.chunk", "created": 1, "model": "x"}
        frames: list[dict[str, Any]] = [
            {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
            {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}},
        ]
        events = [json.dumps(head | frame) for frame in frames] + ["[DONE]"]
        self.send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def send(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


@contextmanager
def serve(turns: int, script: Script = reading, calls_per_turn: int = 1) -> Iterator[Server]:
    with Server(turns, script, calls_per_turn) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
