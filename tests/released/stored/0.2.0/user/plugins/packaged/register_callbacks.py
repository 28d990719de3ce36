"""Runs in an environment of its own."""

import sys

from hookpoint_agent import register_command

register_command(lambda: sys.prefix, name="environment")
