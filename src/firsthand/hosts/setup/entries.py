"""Telling firsthand's entries from the rest of a host's settings, and what a change did to them."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from firsthand.hosts.setup.jsonedit import Path, lookup, loose_line, object_in

SERVER = "firsthand"
MARK = "Written by `firsthand install`"
INVALID_JSON = "leaves the file without valid JSON, so that the host ignores it"
Comparable = tuple[str, str]  # an entry's kind and canonical text, so that layout and order do not matter


def is_our_hook(handler: Any) -> bool:
    if lookup(handler, "type") == "mcp_tool":
        return bool(handler.get("server") == SERVER and handler.get("tool") == "hook")
    return re.search(r"""\bfirsthand['"]? hook [a-z]+\s*$""", str(lookup(handler, "command"))) is not None


def is_our_server(server: Any) -> bool:
    words = [lookup(server, "command"), *listed(server, "args")]
    return len(words) > 1 and words[-1] == "serve" and os.path.basename(str(words[-2])) == "firsthand"


def listed(data: Any, *path: str | int) -> list[Any]:
    value = lookup(data, *path)
    return value if isinstance(value, list) else []


def members(data: Any, *path: str | int) -> dict[str, Any]:
    value = lookup(data, *path)
    return value if isinstance(value, dict) else {}


def our_hooks(data: Any) -> Iterator[tuple[Path, Any, dict[str, Any]]]:
    """The path, the matcher and the handler of each of our hooks."""
    for event in members(data, "hooks"):
        for row, group in enumerate(listed(data, "hooks", event)):
            for column, handler in enumerate(listed(group, "hooks")):
                if is_our_hook(handler):
                    yield ("hooks", event, row, "hooks", column), group.get("matcher"), handler


def our_hook_paths(data: Any) -> list[Path]:
    """Our groups, and our handlers in groups that also hold the user's."""
    paths = (path for path, _, _ in our_hooks(data))
    return [path[:3] if all(map(is_our_hook, listed(data, *path[:4]))) else path for path in paths]


def comparable(kind: str, value: Any) -> Comparable:
    return kind, json.dumps(value, sort_keys=True)


def comparable_hooks(data: Any) -> set[Comparable]:
    return {
        comparable("hooks", [path[1], "" if matcher in (None, "*") else matcher, handler])
        for path, matcher, handler in our_hooks(data)
    }


def difference(old: set[Comparable], new: set[Comparable]) -> str | None:
    """What was done to our entries, if some are gone."""
    lost, gained = {kind for kind, _ in old - new}, {kind for kind, _ in new - old}
    for kind in ("hooks", "MCP server", "tool permissions"):
        if kind in lost:
            return f"{'changes' if kind in gained else 'removes'} firsthand's {kind}"
    return None


def verb_for(after: str | None) -> str:
    """What a write does to a file. None is a shell command's, whose result is not known."""
    if after is None:
        return "may change"
    return "changes" if after else "removes"


def breaks_json(before: str, after: str) -> bool:
    """For a host that reads strict JSON."""
    if object_in(after) is None:
        return object_in(before) is not None
    return bool(loose_line(after)) and not loose_line(before)
