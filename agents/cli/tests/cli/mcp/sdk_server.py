"""An MCP server on the official SDK. Usage: sdk_server.py all|newest [PORT]

With `newest` it takes only revision 2026-07-28. With a port it speaks HTTP, and else stdio.
"""

import sys

import anyio
import uvicorn
from mcp import types
from mcp.server import runner
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, TypeAdapter
from starlette.responses import JSONResponse

REVISIONS, *PORT = sys.argv[1:]
NEWEST = "2026-07-28"


class ById(BaseModel, strict=True):
    id: int


class ByTitle(BaseModel):
    title: str


QUERY = TypeAdapter(ById | ByTitle)
SCHEMAS = {"find": {"type": "object", **QUERY.json_schema()}, "unlock": {"type": "object"}}


async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name=name, input_schema=schema) for name, schema in SCHEMAS.items()])


async def call_tool(context, params):
    text, structured = context.session.protocol_version, None
    if params.name == "find":
        text, structured = "1 item", {"items": [QUERY.validate_python(params.arguments).model_dump()]}
    if params.name == "unlock":
        text, SCHEMAS["revision"] = "unlocked", {"type": "object"}
        await context.session.send_tool_list_changed()
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=structured)


server = Server("shop", instructions="Unlock the shop first.", on_list_tools=list_tools, on_call_tool=call_tool)


async def over_stdio():
    async with stdio_server() as streams:
        if REVISIONS == "newest":
            await runner._serve_modern_stream(server, *streams, lifespan_state={}, raise_exceptions=False)
        else:
            await server.run(*streams, server.create_initialization_options(NotificationOptions(tools_changed=True)))


def over_http():
    app = server.streamable_http_app()

    async def gate(scope, receive, send):
        is_older = scope["type"] == "http" and (b"mcp-protocol-version", NEWEST.encode()) not in scope["headers"]
        error = {"code": -32022, "message": "Unsupported protocol version", "data": {"supported": [NEWEST]}}
        refusal = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)
        await (refusal if REVISIONS == "newest" and is_older else app)(scope, receive, send)

    uvicorn.run(gate, host="127.0.0.1", port=int(PORT[0]))


over_http() if PORT else anyio.run(over_stdio)
