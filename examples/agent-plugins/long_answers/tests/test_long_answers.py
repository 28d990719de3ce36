from pathlib import Path

from hookpoint import testing

FILE = Path(__file__).parent.parent / "_functions/hookpoint_agent/Agent/check_turn/start/_50_note_long_answer.py"
note_long_answer = testing.load(FILE).note_long_answer


def test_only_an_answer_above_the_limit_is_kept():
    with testing.fake_host(settings={"words": 2}) as host:
        for text in ["one two", "one two three"]:
            note_long_answer({"text": text, "calls": []})
        assert (host.data_dir / "long.md").read_text() == "one two three\n"


def test_a_turn_with_calls_is_no_answer():
    with testing.fake_host(settings={"words": 0}) as host:
        note_long_answer({"text": "Let me look.", "calls": [{"id": "1", "name": "list_files", "arguments": {}}]})
        assert not list(host.data_dir.iterdir())
