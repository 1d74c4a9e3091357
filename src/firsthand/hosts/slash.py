"""The user's verbs that become slash commands, where a host has those."""

import os
import sys

from firsthand.text import decode

VERBS = {
    "status": "Show the declaration, the tasks and the evidence",
    "gates": "Show the gates, or set one: on|warn|off GATE",
    "allow": "Let a gate's next refusal through: GATE",
    "accept": "Adopt today's tests and earlier failures as the baseline",
    "models": "Show or set the subagents' models",
    "promote": "Hand tracked work to a spec-driven flow: SLUG",
}


def run(verb: str, text: str, session: str, cwd: str) -> str:
    """Run a verb that the user typed, with no shell in between, and return what it printed."""
    import subprocess

    # The host's own session variables would make this look like a script of the agent's.
    env = {name: value for name, value in os.environ.items() if not name.endswith("_SESSION_ID")}
    command = [sys.executable, "-P", "-m", "firsthand", verb, *text.replace("\0", "").split()]
    done = subprocess.run(
        command, cwd=cwd, env=env | {"FIRSTHAND_SESSION": session}, stdin=subprocess.DEVNULL, capture_output=True
    )
    return decode(done.stdout + done.stderr).rstrip()
