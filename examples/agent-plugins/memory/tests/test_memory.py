from pathlib import Path

from hookpoint import testing

plugin = testing.load(Path(__file__).parent.parent / "register_callbacks.py")


def test_a_new_session_hears_of_what_was_worth_keeping():
    answers = iter(["NONE", "Prefers tabs."])
    with testing.fake_host(functions={"complete": lambda _: next(answers), "add_note": lambda _: None}) as host:
        plugin.remember("Hello")
        plugin.remember("Always use tabs")
        plugin.recall(resumed=True)
        plugin.recall(resumed=False)
    assert host.calls[2:] == [("add_note", "In earlier sessions the user has said:\n- Prefers tabs.\n")]
