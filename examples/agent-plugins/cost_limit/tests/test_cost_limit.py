from pathlib import Path

import pytest
from hookpoint import testing
from hookpoint_agent import Stop

plugin = testing.load(Path(__file__).parent.parent / "register_callbacks.py")


def check(output_tokens):
    usage = {"input_tokens": 0, "output_tokens": output_tokens}
    with testing.fake_host(settings={"limit": 15}, functions={"context": lambda _: {"usage": usage}}):
        plugin.check_cost()


def test_it_stops_at_the_limit_and_not_before():
    check(999_999)
    with pytest.raises(Stop, match="has cost .15.00"):
        check(1_000_000)
