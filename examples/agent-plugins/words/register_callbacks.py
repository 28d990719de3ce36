"""A tool for the model, and a command for the user."""

from hookpoint_agent import register_command, register_tool


@register_tool(harmless=True)
def count_words(text: str, at_least: int = 1) -> int:
    """Counts the words of a text.

    Args:
        text: The text.
        at_least: Shorter words are not counted.
    """
    return sum(len(word) >= at_least for word in text.split())


@register_command
def count(text: str) -> str:
    """Count the words on this line"""
    return f"{count_words(text)} words"
