"""Has the user confirm each command that deploys, even under --yes. With no terminal it denies them."""

from __future__ import annotations

from typing import Any

from hookpoint import register_callback
from hookpoint_agent import Allow, Deny, confirm


def gate(tool_name: str, tool_args: dict[str, Any]) -> Allow | Deny | None:
    if tool_name != "shell" or "deploy" not in tool_args["command"]:
        return None
    return Allow() if confirm(f"Really run `{tool_args['command']}`?") else Deny("the user has not confirmed it")


register_callback("approve", gate)
