"""`firsthand demo`."""

import os
import sys
import tempfile
from unittest.mock import patch

import click

from firsthand.cli.common import json_option, print_json
from firsthand.cli.demo import story, turns
from firsthand.cli.demo.agent import ScriptedAgent
from firsthand.errors import FirsthandError
from firsthand.git import launcher


@click.command()
@click.option("--short", is_flag=True, help="Only four turns, as you would see them.")
@json_option
def demo(short: bool, as_json: bool) -> int:
    """Watch a scripted agent meet the gates in a scratch repository. Needs no host or key."""
    if not launcher.program():
        raise FirsthandError("The demo makes a git repository, and git is not on PATH. Install git.")
    with tempfile.TemporaryDirectory(prefix="firsthand-demo-", ignore_cleanup_errors=True) as scratch:
        root = os.path.join(os.path.realpath(scratch), "shop")
        os.mkdir(root)
        environment = {
            "HOME": scratch,
            "FIRSTHAND_HOME": os.path.join(scratch, "state"),
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        agent = ScriptedAgent(root, quiet=as_json)  # Its console needs the user's own variables.
        with patch.dict(os.environ, environment, clear=True):
            ok = turns.play(agent) if short else story.play(agent)
    if as_json:
        print_json({"ok": ok, "steps": agent.steps})
    return 0 if ok else 1
