"""A to-do list that the model keeps for each session, and the command /todo, which shows it."""

from hashlib import sha256
from pathlib import Path
from typing import Literal, TypedDict

from hookpoint import data_dir
from hookpoint_agent import context, register_command, register_tool

MARKS = {"open": " ", "active": ">", "done": "x"}


class Item(TypedDict):
    text: str
    state: Literal["open", "active", "done"]


def list_file() -> Path:
    # A session's name may hold any character, so it cannot be the file's name.
    return data_dir() / sha256(context()["session"].encode()).hexdigest()


@register_tool(harmless=True)
def write_todos(items: list[Item]) -> str:
    """Replaces your to-do list. Use it to plan work of several steps, and update it as you finish each one.

    Args:
        items: The whole list, in order.
    """
    text = "\n".join(f"[{MARKS[item['state']]}] {item['text']}" for item in items)
    # A sub-agent works in its caller's session, and must not replace its caller's list.
    if context()["depth"] == 0:
        draft = list_file().with_suffix(".new")
        draft.write_text(text, encoding="utf-8")
        draft.replace(list_file())
    return text or "The list is empty."


@register_command
def todo() -> str:
    """Show the model's to-do list"""
    text = list_file().read_text(encoding="utf-8") if list_file().exists() else ""
    return text or "The list is empty."
