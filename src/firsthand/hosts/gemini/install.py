"""Installing into Gemini CLI: hooks and the server in its settings, and our tools' approval in a policy file.

Gemini CLI runs identical hooks once, however many files hold them, so a user and a project install can stand together.
"""

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from typing import Any

from firsthand.engine import TOOLS
from firsthand.errors import UsageError
from firsthand.events import PROBE_SESSION
from firsthand.hosts.gemini import places
from firsthand.hosts.gemini.adapter import EVENTS, SLASH_PROMPT
from firsthand.hosts.gemini.calls import SHELL, TOOL_PREFIX
from firsthand.hosts.gemini.switches import switches, unreadable
from firsthand.hosts.setup.changes import read, read_json
from firsthand.hosts.setup.entries import MARK, SERVER, is_our_server, our_hook_paths, our_hooks
from firsthand.hosts.setup.jsonedit import Path, lookup
from firsthand.hosts.setup.parts import Entry, JsonEntries, OwnFile, Part, hook_entry, parse
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, server_entry, server_program, shown
from firsthand.hosts.slash import VERBS

NAME = "gemini"
TITLE = "Gemini CLI"

# Gemini CLI reads a status over 1 as a refusal, and a broken interpreter or shim gives 126 or 127.
# On a timeout it signals only the shell, and then waits for whatever that started.
EXIT_ZERO = "trap 'kill $(jobs -p) 2>/dev/null; exit 0' EXIT"
# For a committed file: silent without firsthand, and where the user's own settings already call it.
SHARED_COMMAND = (
    "command -v firsthand >/dev/null || exit 0; "
    "grep -qs 'firsthand.* hook gemini' \"${GEMINI_CLI_HOME:-$HOME}/.gemini/settings.json\" && exit 0; "
    f"{EXIT_ZERO}; firsthand hook gemini"
)
HEADING = f"# {MARK}, which replaces any edit.\n"
# Not `tools.allowed`: a project's list would replace the user's, and with it the commands that it rules out.
# The lowest priority lets each of the user's own rules win, and plan mode stays as strict as it is.
POLICY = """[[rule]]
toolName = {tools}
decision = "allow"
priority = 0
modes = ["default", "autoEdit", "yolo"]
"""


def detected() -> bool:
    return bool(shutil.which("gemini")) or os.path.isdir(places.folder())


def parts(site: Site) -> list[Part]:
    settings, commands, shared = places.settings_file(site.root), places.commands_folder(site.root), _is_shared(site)
    own = f"test -x {shlex.quote(site.program[0])} || exit 0; {EXIT_ZERO}; {shlex.join(site.program)} hook gemini"
    handler = {"name": SERVER, "type": "command", "command": SHARED_COMMAND if shared else own}
    wanted = [hook_entry(event, handler, matcher) for event, matcher in EVENTS.items()]
    server = server_entry(site)
    if not shared:
        wanted.append(Entry(("mcpServers",), SERVER, server))
    approved = json.dumps([TOOL_PREFIX + tool.name for tool in TOOLS if tool.preapproved])
    policy = HEADING + POLICY.format(tools=approved)
    found: list[Part] = [
        JsonEntries(settings, "hooks" if shared else "hooks and MCP server", wanted, _find),
        OwnFile(places.policy_file(site.root), "tool permissions", policy),
        *(OwnFile(os.path.join(commands, f"{verb}.toml"), "slash command", _slash_command(verb)) for verb in VERBS),
    ]
    if site.root and (shared or os.path.exists(places.extension_file(site.root))):
        # In the committed file, a server that a teammate lacks would warn them at every start.
        about = {"description": f"{MARK} in {site.root}", "name": places.label(site.root), "version": "1.0.0"}
        manifest = json.dumps(about | {"mcpServers": {SERVER: server}}, indent=2)
        found.append(OwnFile(places.extension_file(site.root), "MCP server", f"{manifest}\n"))
    return [*found, *site.exclusions(settings, commands)]


def next_steps(site: Site) -> list[str]:
    steps = ["Restart Gemini CLI and trust the project's folder: it runs no hook in one that is not trusted."]
    if site.root:
        steps.append("Start Gemini CLI in this folder: in a subfolder it reads only the settings that --user writes.")
    if _is_shared(site):
        settings = shown(places.settings_file(site.root))
        steps.append(f"{settings} is committed, so its hooks look for `firsthand` on the PATH.")
        steps.append("Gemini CLI tells each teammate once about a project's new hooks. --user leaves that file alone.")
    return steps


def obstacles(root: str | None) -> Iterator[str]:
    lists = (os.path.join(places.folder(), name) for name in (places.SERVER_SWITCHES, places.TRUSTED_FOLDERS))
    for path in dict.fromkeys((places.settings_file(), places.settings_file(root), *lists)):
        try:
            text = read(path)
        except (UsageError, OSError):
            continue  # Reading our own entries reports it.
        if text is not None and (why := unreadable(text)):
            yield f"{TITLE} cannot read {shown(path)}: {why}. Fix that."
        else:
            yield from (f"{shown(path)} {switch}. Change that." for switch in switches(path, parse(path, text), root))


def installed_program(site: Site) -> tuple[str, ...] | None:
    path = places.extension_file(site.root) if site.root and _is_shared(site) else places.settings_file(site.root)
    server = lookup(read_json(path), "mcpServers", SERVER)
    return server_program(server)


def probes(site: Site, cwd: str) -> list[Probe]:
    payload = {"hook_event_name": "BeforeTool", "session_id": PROBE_SESSION, "cwd": cwd}
    call = payload | {"tool_name": SHELL, "tool_input": {"command": "true"}}
    commands = {handler["command"] for _, _, handler in our_hooks(read_json(places.settings_file(site.root)))}
    return [
        *(Probe("hook command", ["bash", "-c", command], call) for command in commands),
        Probe("MCP server", [*site.program, "serve"], call | {"host": NAME}, resident=True),
    ]


def _slash_command(verb: str) -> str:
    """Without `{{args}}` or `!{...}` in the prompt, Gemini CLI only appends what the user typed."""
    return f"{HEADING}description = {json.dumps(VERBS[verb])}\nprompt = {json.dumps(SLASH_PROMPT.format(verb=verb))}\n"


def _find(data: Any) -> list[Path]:
    server: list[Path] = [("mcpServers", SERVER)] if is_our_server(lookup(data, "mcpServers", SERVER)) else []
    return our_hook_paths(data) + server


def _is_shared(site: Site) -> bool:
    return site.is_committed(places.settings_file(site.root))
