"""A tool with which the model asks the user a question."""

from __future__ import annotations

from hookpoint_agent import ask, register_tool, select

OTHER = "Something else"


@register_tool(harmless=True)
def ask_user(question: str, choices: list[str] | None = None) -> str:
    """Asks the user a question that you cannot answer by looking, and waits for the answer.

    Args:
        question: The question.
        choices: The likely answers, if there are few. The user can still give another.
    """
    answer = select(question, [*choices, OTHER]) if choices else OTHER
    if answer == OTHER:
        answer = ask(question)
    return answer or "There is no answer. Choose what seems best, and say what you chose."
