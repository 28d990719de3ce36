from pathlib import Path

from hookpoint import testing
from hookpoint_agent import Continue

plugin = testing.load(Path(__file__).parent.parent / "register_callbacks.py")


def outcome(script, continuations):
    functions = {"context": lambda _: {"depth": 0}, "notify": lambda _: None}
    with testing.fake_host(settings={"command": ["sh", "-c", script]}, functions=functions):
        return plugin.run_tests(continuations)


def test_failing_tests_keep_the_agent_going_but_not_for_ever():
    assert outcome("echo broken; exit 1", 0) == Continue("The tests fail. Fix them before you stop.\nbroken\n")
    assert outcome("exit 1", plugin.MOST_TRIES) is None


def test_passing_tests_let_it_stop():
    assert outcome("true", 0) is None
