"""Has the model pick out what is worth keeping from each message, and tells later sessions of it."""

from hookpoint import data_dir, register_callback
from hookpoint_agent import add_note, complete

QUESTION = "If this message states a lasting preference, give it in one line. If not, answer NONE.\n\n"


def remember(message: str) -> None:
    fact = complete(QUESTION + message).strip()
    if fact != "NONE":
        with (data_dir() / "memory.md").open("a", encoding="utf-8") as file:
            print(f"- {fact}", file=file)


def recall(resumed: bool) -> None:
    file = data_dir() / "memory.md"
    if file.exists() and not resumed:
        add_note("In earlier sessions the user has said:\n" + file.read_text(encoding="utf-8"))


register_callback("after_response", remember, optional=True)
register_callback("session_start", recall)
