"""Finding what, in a host's JSON settings, keeps an install from working."""

from collections.abc import Iterator

from firsthand.errors import UsageError
from firsthand.hosts.setup import entries, jsonedit
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.parts import parse
from firsthand.hosts.setup.site import shown


def in_settings(path: str, title: str, project: str | None = None) -> Iterator[str]:
    """For a host that reads strict JSON. `project` names a section of the file that applies too."""
    try:
        text = read(path) or ""
        data = parse(path, text)
    except (UsageError, OSError):
        return  # The host skips such a file, so it switches nothing off.
    if line := jsonedit.loose_line(text):
        if any(entries.our_hooks(data)) or "mcpServers" in text:
            yield f"{title} ignores {shown(path)}: line {line} has a comment or a trailing comma. Remove it."
        return
    for scope in (data, entries.members(data, "projects").get(project or "")):
        for switch in entries.switches(scope, path):
            if " in `env`" not in switch:  # The user may well point FIRSTHAND_HOME elsewhere.
                yield f"{shown(path)} {switch}. Remove that setting."
