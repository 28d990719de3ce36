"""Shows a notice on the desktop when a question waits."""

import subprocess

from hookpoint import register_callback, settings


def announce(question: str) -> None:
    subprocess.run([*settings().get("command", ["notify-send", "--", "Hookpoint"]), question], check=True)


register_callback("waiting_for_user", announce)
