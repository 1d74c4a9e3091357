"""Installing into Claude Code: hooks and tool permissions in its settings, and the server in `.claude.json`.

Claude Code applies the main checkout's local settings and servers to its subfolders and worktrees. It runs identical
hooks once, however many files hold them, so a user install and a project install can stand together.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import Any

from firsthand.engine import TOOLS
from firsthand.events import PROBE_SESSION
from firsthand.hosts.claude.adapter import COMMAND_EVENTS, HOOK_INPUT, RESIDENT_EVENTS
from firsthand.hosts.guard import claude_files, claude_folder, claude_state_file, main_top
from firsthand.hosts.setup import git
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.entries import MARK, RULE_PREFIX, SERVER, is_our_server, our_hook_paths, our_hooks
from firsthand.hosts.setup.jsonedit import Path, lookup
from firsthand.hosts.setup.obstacles import in_settings
from firsthand.hosts.setup.parts import Entry, JsonEntries, OwnFile, Part, parse
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, is_home, server_entry, server_program, shown
from firsthand.hosts.slash import VERBS

NAME = "claude"
TITLE = "Claude Code"

# For a committed file: silent without firsthand, and where the user's own settings already call it.
SHARED_COMMAND = (
    "command -v firsthand >/dev/null || exit 0; "
    "grep -qs 'firsthand.* hook claude' \"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json\" && exit 0; "
    "exec firsthand hook claude"
)
SLASH_COMMAND = """---
# {mark}, which replaces any edit.
description: {description}
disable-model-invocation: true
---
firsthand's hook did not answer. Tell the user to run `firsthand {verb}` in a terminal, and do nothing else.
"""


def detected() -> bool:
    return bool(shutil.which("claude")) or os.path.isdir(claude_folder())


def parts(site: Site) -> list[Part]:
    settings, servers = _settings_file(site), _servers_path(site)
    wanted = [
        Entry(("hooks", event), None, ({} if matcher is None else {"matcher": matcher}) | {"hooks": [handler]})
        for event, matcher, handler in _hooks(site)
    ]
    wanted += [Entry(("permissions", "allow"), None, RULE_PREFIX + tool.name) for tool in TOOLS if tool.preapproved]
    server = {"type": "stdio", **server_entry(site), "alwaysLoad": True}

    folder = os.path.join(os.path.dirname(settings), "commands", "firsthand")
    commands = [
        OwnFile(
            f"{folder}/{verb}.md",
            "slash command",
            SLASH_COMMAND.format(mark=MARK, verb=verb, description=json.dumps(description)),
        )
        for verb, description in VERBS.items()
    ]

    def find_server(data: Any) -> list[Path]:
        return [(*servers, SERVER)] if is_our_server(lookup(data, *servers, SERVER)) else []

    return [
        JsonEntries(settings, "hooks and tool permissions", wanted, our_hook_paths),
        JsonEntries(claude_state_file(), "MCP server", [Entry(servers, SERVER, server)], find_server),
        *(git.exclusion(settings) if site.root else ()),
        *commands,
        *(git.exclusion(folder) if site.root else ()),
    ]


def next_steps(site: Site) -> list[str]:
    steps = ["Restart Claude Code."]
    if _is_shared(site):
        steps.append(f"{shown(_settings_file(site))} is committed, so its hooks look for `firsthand` on the PATH.")
        steps.append("Accept Claude Code's trust dialog: until then it ignores that file's tool permissions.")
    return steps


def obstacles(root: str | None) -> Iterator[str]:
    for path in claude_files(root):
        if not path.endswith(".mcp.json"):
            yield from in_settings(path, TITLE, root and main_top(root))


def installed_program(site: Site) -> tuple[str, ...] | None:
    server = lookup(_load(claude_state_file()), *_servers_path(site), SERVER)
    return server_program(server)


def probes(site: Site, cwd: str) -> list[Probe]:
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": PROBE_SESSION,
        "cwd": cwd,
        "permission_mode": "default",
        "tool_name": "Bash",
        "tool_use_id": PROBE_SESSION,
        "tool_input": {"command": "true"},
    }

    def field(found: re.Match[str]) -> str:
        value = payload.get(found[1], "")
        return value if isinstance(value, str) else json.dumps(value)

    found = {}
    for _, _, handler in our_hooks(_load(_settings_file(site))):
        if handler["type"] == "mcp_tool":
            arguments = {name: re.sub(r"\$\{(\w+)\}", field, text) for name, text in handler["input"].items()}
            found["server"] = Probe("resident server", [*site.program, "serve"], arguments, resident=True)
        else:
            found["hook"] = Probe("hook command", ["/bin/sh", "-c", handler["command"]], payload)
    return list(found.values())


def _hooks(site: Site) -> Iterator[tuple[str, str | None, dict[str, Any]]]:
    resident: dict[str, Any]
    if _is_shared(site):
        # A hook on a server that a teammate lacks would warn them at every call.
        resident = command = {"type": "command", "command": SHARED_COMMAND}
    else:
        line = f"test -x {shlex.quote(site.program[0])} || exit 0; exec {shlex.join(site.program)} hook claude"
        command = {"type": "command", "command": line}
        resident = {"type": "mcp_tool", "server": SERVER, "tool": "hook", "input": dict(HOOK_INPUT)}
    yield from ((event, matcher, resident) for event, matcher in RESIDENT_EVENTS.items())
    yield from ((event, matcher, command) for event, matcher in COMMAND_EVENTS.items())


def _settings_file(site: Site) -> str:
    if site.root is None:
        return os.path.join(claude_folder(), "settings.json")
    top = main_top(site.root)
    return os.path.join(site.root if is_home(top) else top, ".claude", "settings.local.json")


def _servers_path(site: Site) -> tuple[str, ...]:
    return ("mcpServers",) if site.root is None else ("projects", main_top(site.root), "mcpServers")


def _is_shared(site: Site) -> bool:
    return site.root is not None and git.is_shared(_settings_file(site))


def _load(path: str) -> dict[str, Any]:
    return parse(path, read(path))
