"""Reading Codex's settings: our entries, the user's approval of our hooks, and the switches that turn them off."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from firsthand.hosts.setup.entries import SERVER, members, our_hooks
from firsthand.hosts.setup.jsonedit import lookup

SERVER_PATH = ("mcp_servers", SERVER)
# A project's hooks give way when the user's hooks.json matches this, since Codex would run both.
USERS_HOOK = "firsthand.* hook codex"
DEFAULT_TIMEOUT = 600


def config_of(text: str | None) -> dict[str, Any] | None:
    try:
        return tomllib.loads((text or "").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def hooks_of(text: str | None) -> dict[str, Any] | None:
    """None if Codex would skip the file: it takes no comment, no byte order mark and no other key."""
    try:
        data = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) and data.keys() <= {"hooks", "description"} else None


def approvals_needed(path: str, data: Any) -> dict[str, str]:
    """For each of our hooks, the key under `[hooks.state]` and the hash that Codex's `/hooks` records there."""
    needed = {}
    for (_, event, row, _, column), matcher, handler in our_hooks(data):
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", str(event)).lower()
        identity = {"event_name": name, "hooks": [{"timeout": DEFAULT_TIMEOUT, "async": False, **handler}]}
        identity |= {} if matcher is None else {"matcher": matcher}
        canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = hashlib.sha256(canonical.encode(errors="replace")).hexdigest()
        needed[f"{path}:{name}:{row}:{column}"] = f"sha256:{digest}"
    return needed


def switches(config: Any) -> Iterator[str]:
    """Each setting that turns firsthand off, as a phrase."""
    for name in ("hooks", "codex_hooks"):
        if lookup(config, "features", name) is False:
            yield f"sets `{name} = false` under [features]"
    server = members(config, *SERVER_PATH)
    if server.get("enabled") is False:
        yield "disables firsthand's MCP server"
    for name, hides in (("disabled_tools", True), ("enabled_tools", False)):
        if isinstance(server.get(name), list) and ("declare" in server[name]) == hides:
            yield f"hides firsthand's `declare` tool with `{name}`"
