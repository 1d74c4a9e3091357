"""Which lines of which files a command line would show. `leases.proof` holds that against the real output."""

import re

from firsthand.shell.views.model import Output, View

__all__ = ["Output", "View", "outputs", "views"]

_NAMES_A_VIEWER = re.compile(
    r"\b(?:g?(?:cat|head|tail|sed)|[gmn]?awk|[efg]?grep|rg|nl|tac|bat|batcat|less|more|sort|uniq|cut|od|xxd|hexdump|rtk)\b"
)


def views(command: str) -> tuple[View, ...]:
    """Empty if the command can show no file's lines. Never raises."""
    return tuple(output.what for output in outputs(command) if isinstance(output.what, View))


def outputs(command: str) -> tuple[Output, ...]:
    """Everything that the command may print, in order. Empty if none of it is a view."""
    if not _NAMES_A_VIEWER.search(command):
        return ()
    from firsthand.shell.views.pipelines import outputs_of

    try:
        found = outputs_of(command)
    except Exception:  # Syntax that is not understood earns no lease, and neither does a fault of ours.
        return ()
    return found if any(isinstance(output.what, View) for output in found) else ()
