"""A section of the system prompt."""

from hookpoint import register_callback


def house_style() -> str:
    return "Use British spelling."


register_callback("load_prompt", house_style)
