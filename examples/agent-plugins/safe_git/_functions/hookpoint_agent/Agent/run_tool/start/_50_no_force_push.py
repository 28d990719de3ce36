"""A guard. It sees the final arguments of every tool call, and may refuse it."""

from typing import Any

from hookpoint import Fail, extension


@extension(guard=True)
def no_force_push(tool_name: str, tool_args: dict[str, Any]) -> None:
    if tool_name == "shell" and "--force" in tool_args["command"]:
        raise Fail("force pushes are not allowed here")
