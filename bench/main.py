"""Runs the named benchmarks, or all of them, and prints their tables as Markdown."""

import sys

import agent
import build_cost
import call_cost
import plugin_cost
import scale
import scheduler_cost
import temporal

BENCHMARKS = {
    "calls": call_cost.main,
    "build": build_cost.main,
    "scale": scale.main,
    "scheduler": scheduler_cost.main,
    "plugins": plugin_cost.main,
    "agent": agent.main,
    "temporal": temporal.main,
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"unknown benchmark {unknown.pop()}; there are: {', '.join(BENCHMARKS)}")
for name in sys.argv[1:] or BENCHMARKS:
    BENCHMARKS[name]()
