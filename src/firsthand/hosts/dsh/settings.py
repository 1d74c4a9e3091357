"""Where dsh keeps what loads firsthand, as a `SettingsGuard`. Every hook imports this."""

import os

from firsthand.hosts.dsh import PATCH, PLUGIN


def in_home(*names: str) -> str:
    given = os.environ.get("DSH_HOME", "")
    return os.path.abspath(os.path.join(os.path.expanduser(given if given.strip() else "~/.dsh"), *names))


def files(root: str) -> list[str]:
    """A profile's own patch file is applied before this one, and so cannot reach our entry."""
    return [in_home(PATCH), in_home(PLUGIN)]


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.dsh import patch
    from firsthand.hosts.setup.entries import verb_for

    if os.path.basename(path) == PLUGIN:
        return f"{verb_for(after)} firsthand's dsh plugin" if before else None
    if not patch.mentions_us(before):
        return None
    if after is None:
        return "may change firsthand's entry"
    if not patch.mentions_us(after):
        return "removes firsthand's entry"
    if patch.has_entry(before) and not patch.has_entry(after):
        return "changes firsthand's entry"
    return "overrides firsthand's entry" if len(patch.overrides(after)) > len(patch.overrides(before)) else None
