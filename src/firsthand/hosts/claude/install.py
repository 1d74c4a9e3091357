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

from firsthand.errors import UsageError
from firsthand.git.finding import main_top
from firsthand.hosts import presence
from firsthand.hosts.claude import readers, status_line
from firsthand.hosts.claude.adapter import COMMAND_EVENTS, HOOK_INPUT, RESIDENT_EVENTS
from firsthand.hosts.claude.settings import claude_folder, files, state_file
from firsthand.hosts.claude.tampering import allow_rules, switches
from firsthand.hosts.setup.changes import read_json, read_or_empty
from firsthand.hosts.setup.entries import MARK, SERVER, is_our_server, our_hook_paths, our_hooks
from firsthand.hosts.setup.jsonedit import Path, lookup, loose_line, object_in
from firsthand.hosts.setup.parts import Entry, JsonEntries, OwnFile, Part, hook_entry
from firsthand.hosts.setup.probe import Probe, shell_call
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
    if site.installing and (old := readers.rejecting_any_hook()):
        raise UsageError(
            f"{old} would ignore a settings file with firsthand's hooks, and your own rules in it. "
            "Update it and try again, or name only your other agents: `firsthand install HOST...`."
        )
    settings, servers = _settings_file(site), _servers_path(site)
    wanted = _hooks(site) + [Entry(("permissions", "allow"), None, rule) for rule in allow_rules()]
    wanted += status_line.entries(site, settings)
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

    def find_settings(data: Any) -> list[Path]:
        return our_hook_paths(data) + status_line.paths(data)

    def find_server(data: Any) -> list[Path]:
        return [(*servers, SERVER)] if is_our_server(lookup(data, *servers, SERVER)) else []

    return [
        JsonEntries(settings, "hooks and tool permissions", wanted, find_settings),
        JsonEntries(state_file(), "MCP server", [Entry(servers, SERVER, server)], find_server),
        *commands,
        *site.exclusions(settings, folder),
    ]


def lacks_status_line(site: Site) -> bool:
    """Whether firsthand's could be added."""
    settings = _settings_file(site)
    shown_already = any(status_line.is_ours(status_line.current(path)) for path in files(site.root))
    return status_line.has_room(site, settings) and not shown_already


def next_steps(site: Site) -> list[str]:
    steps = ["Restart Claude Code."]
    if site.status_line and not status_line.has_room(site, _settings_file(site)):
        steps.append("The status line was left as it is. Your own can call `firsthand status --line`.")
    if site.is_committed(_settings_file(site)):
        steps.append(f"{shown(_settings_file(site))} is committed, so its hooks look for `firsthand` on the PATH.")
        steps.append("Accept Claude Code's trust dialog: until then it ignores that file's tool permissions.")
    elif reason := readers.why_commands():
        steps.append(f"Claude Code's hooks are commands, which is a little slower, because {reason}.")
    return steps


def obstacles(root: str | None) -> Iterator[str]:
    forms = set()
    for path in files(root):
        text = read_or_empty(path)
        data = object_in(text)
        if data is None or path.endswith(".mcp.json"):
            continue
        if line := loose_line(text):
            if any(our_hooks(data)) or "mcpServers" in text:
                yield f"{TITLE} ignores {shown(path)}: line {line} has a comment or a trailing comma. Remove it."
            continue
        for scope in (data, lookup(data, "projects", main_top(root) if root else "")):
            for switch in switches(scope):
                if " in `env`" not in switch:  # The user may well point FIRSTHAND_HOME elsewhere.
                    yield f"{shown(path)} {switch}. Remove that setting."
        if any(our_hooks(data)) and (old := readers.rejecting_any_hook()):
            yield (
                f"{old} ignores {shown(path)}, with your own rules in it, because of firsthand's hooks. "
                "Update it, or run `firsthand uninstall claude` (with --user for your own settings)."
            )
        elif _has_mcp_hooks(data) and (rejecting := readers.rejecting_mcp_hooks()):
            yield (
                f"{shown(path)} has `mcp_tool` hooks, so the whole file, with your own rules in it, may be ignored by "
                f"{' and '.join(rejecting)}. Run `firsthand install claude`, which makes them commands."
            )
        if any(hook.get("command") != SHARED_COMMAND for _, _, hook in our_hooks(data)):
            forms.add(_has_mcp_hooks(data))
    if len(forms) > 1:
        yield "Your hooks and the project's differ in type, so both run. Run `firsthand install claude`."
    for pid, running in presence.unserved(root) if root else ():
        if running:
            yield (
                f"{TITLE} (process {pid}) runs without firsthand's server, so its tool calls may go unchecked. "
                "Reconnect `firsthand` in /mcp, or restart it without --strict-mcp-config."
            )
        else:
            yield (
                f"The last {TITLE} session here had no firsthand server, so its tool calls may have gone unchecked. "
                "Send a prompt in a new one, without --strict-mcp-config and with `firsthand` enabled in /mcp."
            )


def installed_program(site: Site) -> tuple[str, ...] | None:
    server = lookup(read_json(state_file()), *_servers_path(site), SERVER)
    return server_program(server)


def probes(site: Site, cwd: str) -> list[Probe]:
    payload = shell_call(cwd)

    def field(found: re.Match[str]) -> str:
        value = payload.get(found[1], "")
        return value if isinstance(value, str) else json.dumps(value)

    # The server carries our tools, whichever type the hooks have.
    found = {"server": Probe("resident server", [*site.program, "serve"], {"host": NAME, **payload}, resident=True)}
    for _, _, handler in our_hooks(read_json(_settings_file(site))):
        if handler["type"] == "mcp_tool":
            arguments = {name: re.sub(r"\$\{(\w+)\}", field, text) for name, text in handler["input"].items()}
            found["server"] = found["server"]._replace(message=arguments)
        else:
            found["hook"] = Probe("hook command", ["/bin/sh", "-c", handler["command"]], payload)
    return list(found.values())


def _hooks(site: Site) -> list[Entry]:
    line = f"test -x {shlex.quote(site.program[0])} || exit 0; exec {shlex.join(site.program)} hook claude"
    committed = site.is_committed(_settings_file(site))
    command = {"type": "command", "command": SHARED_COMMAND if committed else line}
    frequent: dict[str, Any] = command
    # In a committed file, a hook on a server that a teammate lacks would warn them at every call.
    if not committed and _takes_mcp_hooks(site):
        frequent = {"type": "mcp_tool", "server": SERVER, "tool": "hook", "input": dict(HOOK_INPUT)}
    hooks = [hook_entry(event, frequent, matcher) for event, matcher in RESIDENT_EVENTS.items()]
    return hooks + [hook_entry(event, command) for event in COMMAND_EVENTS]


def _takes_mcp_hooks(site: Site) -> bool:
    if site.installing:
        return readers.why_commands() is None
    return _has_mcp_hooks(object_in(read_or_empty(_settings_file(site))))


def _has_mcp_hooks(settings: Any) -> bool:
    return any(handler.get("type") == "mcp_tool" for _, _, handler in our_hooks(settings))


def _settings_file(site: Site) -> str:
    if site.root is None:
        return os.path.join(claude_folder(), "settings.json")
    top = main_top(site.root)
    return os.path.join(site.root if is_home(top) else top, ".claude", "settings.local.json")


def _servers_path(site: Site) -> tuple[str, ...]:
    return ("mcpServers",) if site.root is None else ("projects", main_top(site.root), "mcpServers")
