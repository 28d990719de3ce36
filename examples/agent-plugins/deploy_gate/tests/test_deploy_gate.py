from pathlib import Path

import pytest
from hookpoint import testing
from hookpoint_agent import Allow, Deny

plugin = testing.load(Path(__file__).parent.parent / "register_callbacks.py")


@pytest.mark.parametrize(("answer", "kind"), [(True, Allow), (False, Deny), (None, Deny)])
def test_only_a_yes_lets_a_deployment_run(answer, kind):
    with testing.fake_host(functions={"confirm": lambda _: answer}):
        assert isinstance(plugin.gate("shell", {"command": "make deploy"}), kind)
        assert plugin.gate("shell", {"command": "make"}) is None
