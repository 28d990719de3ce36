"""Ends the run once the session has cost too much. Prices are in dollars for a million tokens."""

from hookpoint import register_callback, settings
from hookpoint_agent import Stop, context


def check_cost() -> None:
    usage, given = context()["usage"], {"limit": 5.0, "input_price": 3.0, "output_price": 15.0, **settings()}
    cost = (usage["input_tokens"] * given["input_price"] + usage["output_tokens"] * given["output_price"]) / 1e6
    if cost >= given["limit"]:
        raise Stop(f"this session has cost ${cost:.2f}, and its limit is ${given['limit']:.2f}")


register_callback("hookpoint_agent::Agent::call_model/start", check_cost, guard=True)
