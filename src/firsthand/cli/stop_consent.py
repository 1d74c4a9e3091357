"""The part of `firsthand install` that asks whether checks may run at the end of a turn."""

from collections.abc import Callable

import click

from firsthand import config
from firsthand.config.editing import set_personal
from firsthand.config.loading import USER_RULES, open_settings
from firsthand.hosts.setup.site import shown

OFFER = """
When an agent ends a turn on untested changes, firsthand can run the checks that you approved, but no slow one.
They then run outside the host's sandbox and permission rules, on code that the agent has just written."""


def offer_runs_at_stop(say: Callable[[str], None]) -> None:
    """The answer holds for all of the user's projects, so they are asked once."""
    path = config.user_config_path()
    if "run" in open_settings(path, USER_RULES).data.get("stop", {}):
        return
    say(OFFER)
    agreed = click.confirm("Allow that, in all your projects?", default=False)
    set_personal(("stop",), {"run": agreed})
    say(f"To change that, edit `run` under [stop] in {shown(path)}.")
