from pathlib import Path

from hookpoint import testing

plugin = testing.load(Path(__file__).parent.parent / "register_callbacks.py")


def test_the_question_is_one_argument(tmp_path):
    with testing.fake_host(settings={"command": ["sh", "-c", 'printf %s "$1" > "$0"', str(tmp_path / "said")]}):
        plugin.announce("shell wants to run $(x)")
    assert (tmp_path / "said").read_text() == "shell wants to run $(x)"
