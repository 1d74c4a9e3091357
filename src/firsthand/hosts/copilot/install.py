"""Installing into Copilot CLI: a file of hooks that is ours alone, and the server in a list of MCP servers.

Copilot CLI runs the user's hooks and then the project's, even identical ones, so the project's give way.
"""

import json
import os
import shlex
import shutil
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from firsthand.engine import TOOLS
from firsthand.events import PROBE_SESSION
from firsthand.git.finding import main_top
from firsthand.hosts.copilot import places
from firsthand.hosts.copilot.adapter import EVENTS
from firsthand.hosts.copilot.tampering import switches
from firsthand.hosts.setup.changes import read_json, read_or_empty
from firsthand.hosts.setup.entries import MARK, SERVER, is_our_server, listed
from firsthand.hosts.setup.jsonedit import Path, lookup, object_in
from firsthand.hosts.setup.parts import Entry, JsonEntries, Memo, OwnFile, Part
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, server_entry, server_program, shown

NAME = "copilot"
TITLE = "Copilot CLI"

GIVE_WAY = 'test -f "${COPILOT_HOME:-$HOME/.copilot}/hooks/firsthand.json" && exit 0; '
HOOK_SECONDS = 60  # more than `STOP_SECONDS`
TOOL_MILLISECONDS = 3_600_000  # `check` and `job wait` answer when they are done.


@dataclass
class UsersServer(JsonEntries):
    """The one entry in the user's list, which stays while another install has a claim on it."""

    claim: str

    def take(self, text: str | None, memo: Memo) -> str | None:
        folder, name = os.path.split(self.claim)
        if os.path.isdir(folder) and set(os.listdir(folder)) - {name}:
            return text
        return super().take(text, memo)


def detected() -> bool:
    return bool(shutil.which("copilot")) or os.path.isdir(places.copilot_folder())


def parts(site: Site) -> list[Part]:
    hooks, own_list = places.hooks_file(site.root), places.servers_file(site.root)
    handler = {"type": "command", "bash": _command(site), "timeoutSec": HOOK_SECONDS}
    content = {
        "description": f"{MARK}, which replaces any edit.",
        "version": 1,
        "hooks": {event: [handler] for event in EVENTS.values()},
    }
    found: list[Part] = [OwnFile(hooks, "hooks", json.dumps(content, indent=2) + "\n"), *site.exclusions(hooks)]
    server = [Entry(("mcpServers",), SERVER, server_entry(site) | {"tools": ["*"], "timeout": TOOL_MILLISECONDS})]
    in_users_list = _needs_users_list(site)
    if in_users_list:
        found.append(UsersServer(places.servers_file(None), "MCP server", server, _find, _claim(site)))
        found.append(OwnFile(_claim(site), "claim on the MCP server", f"{MARK} for {site.root or 'every project'}\n"))
    if site.root and (not in_users_list or _find(object_in(read_or_empty(own_list)))):
        found += [JsonEntries(own_list, "MCP server", server, _find), *site.exclusions(own_list)]
    if site.root:
        found.append(_approvals(site.root))
    return found


def next_steps(site: Site) -> list[str]:
    if site.root is None:
        return ["Restart Copilot CLI. It asks about firsthand's tools once in each project."]
    steps = ["Restart Copilot CLI and trust the project's folder: until then it runs none of the project's hooks."]
    if _is_shared(site):
        steps.append(f"{shown(places.hooks_file(site.root))} is committed, so it looks for `firsthand` on the PATH.")
    return steps


def obstacles(root: str | None) -> Iterator[str]:
    if sys.platform == "win32":
        yield f"firsthand's hooks for {TITLE} are written for bash, which it does not use on Windows. Run it in WSL."
    for path in places.settings_files(root):
        for switch in switches(object_in(read_or_empty(path))):
            yield f"{shown(path)} {switch}. Remove that setting."


def installed_program(site: Site) -> tuple[str, ...] | None:
    path = places.servers_file(None if _needs_users_list(site) else site.root)
    return server_program(lookup(read_json(path), "mcpServers", SERVER))


def probes(site: Site, cwd: str) -> list[Probe]:
    call = {"sessionId": PROBE_SESSION, "cwd": cwd, "toolName": "bash", "toolArgs": {"command": "true"}}
    found = [Probe("MCP server", [*site.program, "serve"], call | {"host": NAME}, resident=True)]
    gives_way = site.root and os.path.isfile(places.hooks_file(None))
    if not (gives_way and MARK in read_or_empty(places.hooks_file(None))):
        found.insert(0, Probe("hook command", ["bash", "-c", _command(site)], call))
    return found


def _command(site: Site) -> str:
    """Copilot CLI refuses the call if its hook exits with anything but 0."""
    run = f"test -x {shlex.quote(site.program[0])} && {shlex.join(site.program)} hook copilot; exit 0"
    if _is_shared(site):
        run = "command -v firsthand >/dev/null && firsthand hook copilot; exit 0"
    return GIVE_WAY + run if site.root else run


def _approvals(root: str) -> JsonEntries:
    """Copilot CLI keeps them by repository. A hook's `allow` would hold everywhere, but beats the user's own denial."""
    place = ("locations", main_top(root), "tool_approvals")
    ours = [{"kind": "mcp", "serverName": SERVER, "toolName": tool.name} for tool in TOOLS if tool.preapproved]

    def find(data: Any) -> list[Path]:
        return [(*place, index) for index, approval in enumerate(listed(data, *place)) if approval in ours]

    path = os.path.join(places.copilot_folder(), "permissions-config.json")
    return JsonEntries(path, "tool permissions", [Entry(place, None, approval) for approval in ours], find)


def _needs_users_list(site: Site) -> bool:
    """A committed list is no place for a local path, and Copilot CLI does not read ours beside a `.mcp.json`."""
    if site.root is None or os.path.exists(_claim(site)):
        return True
    rival = os.path.join(os.path.dirname(places.folder(site.root)), ".mcp.json")
    return os.path.exists(rival) or site.is_committed(places.servers_file(site.root))


def _claim(site: Site) -> str:
    name = f"{zlib.crc32(os.fsencode(site.root)):08x}" if site.root else "user"
    return os.path.join(places.copilot_folder(), "firsthand", name)


def _find(data: Any) -> list[Path]:
    return [("mcpServers", SERVER)] if is_our_server(lookup(data, "mcpServers", SERVER)) else []


def _is_shared(site: Site) -> bool:
    return site.is_committed(places.hooks_file(site.root))
