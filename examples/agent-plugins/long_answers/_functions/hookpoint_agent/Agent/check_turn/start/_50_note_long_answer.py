"""An extension with typed parameters and a test. `hookpoint plugins sdk DIR` writes the packages that both import."""

from hookpoint import data_dir, extension, settings, shapes


@extension(optional=True)
def note_long_answer(turn: shapes.Turn) -> None:
    """Keeps each answer that is longer than the setting `words`."""
    if not turn["calls"] and len(turn["text"].split()) > settings().get("words", 500):
        with open(data_dir() / "long.md", "a", encoding="utf-8") as file:
            file.write(turn["text"] + "\n")
