"""An MCP server that misbehaves on demand. Usage: server.py NAME [QUIRK...]

It adds a line to NAME.journal for all that happens, and does not start while NAME.broken exists.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

NAME, *QUIRKS = sys.argv[1:]
TOOLS = ["echo", "fail", "die", "hang", "ignore", "env", "flood", "picture", "huge"]
ODD_TOOLS = ["file", "a.b", "a b", "x" * 80, "x" * 81]
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAQAAAAA3bvkkAAAACklEQVR4AWNgAAAAAgABc3UBGAAAAABJRU5ErkJggg=="
PICTURES = ["AAAA", *[PNG] * 9]


def note(event: str) -> None:
    with open(f"{NAME}.journal", "a") as journal:
        journal.write(event + "\n")


def text(content: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": content}]}


def call(tool: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    if tool == "die":
        print("dying with", os.environ.get("TOKEN"), file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    if tool == "hang":
        time.sleep(600)
    if tool == "flood":
        sys.stderr.write("noise\n" * 100_000 + "x" * 1_000_000 + "\n")
        return text("é" * 100_000)
    if tool == "huge":
        return text("x" * (17 << 20))
    return {
        "ignore": None,
        "fail": {**text("no such row"), "isError": True},
        "env": text(json.dumps(dict(os.environ))),
        "picture": {"content": [{"type": "image", "data": data, "mimeType": "image/png"} for data in PICTURES]},
    }.get(tool, text(f"{tool} {json.dumps(arguments)}"))


def page(cursor: int) -> dict[str, Any]:
    names = ODD_TOOLS if "odd" in QUIRKS else TOOLS
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names[cursor : cursor + 2]]
    has_more = cursor + 2 < len(names) or "endless" in QUIRKS
    return {"tools": tools, **({"nextCursor": str(cursor + 2)} if has_more else {})}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any] | None:
    if method == "initialize":
        info = {"name": NAME, "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return page(int(params.get("cursor", 0)))
    if method == "tools/call":
        return call(params["name"], params["arguments"])
    return None if "deaf" in QUIRKS else {}


note("start")
if "stubborn" in QUIRKS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    note(f"pid {os.getpid()}")
    note(f"pid {subprocess.Popen(['/bin/sleep', '600']).pid}")
if Path(f"{NAME}.broken").exists():
    sys.exit("the database is missing")
if "mute" in QUIRKS:
    time.sleep(600)
while "sociable" in QUIRKS and len(list(Path().glob("*.journal"))) < 2:
    time.sleep(0.01)

for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    note(f"{request['method']} {params.get('name', '')}".strip())
    result = answer(request["method"], params) if "id" in request else None
    if result is not None:
        if "chatty" in QUIRKS:
            sys.stdout.buffer.write(b'Listening \xff\n\n{"level": "info"}\nworking... ')
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), end="\r\n", flush=True)

note("end")
if "stubborn" in QUIRKS:
    time.sleep(600)
