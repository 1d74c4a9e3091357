"""Installing into Codex: hooks in hooks.json, and the MCP server in config.toml.

Every hook is a command. Codex never restarts a dead server, and would let each later call run without a word.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import Any

from firsthand.engine import TOOLS
from firsthand.git import finding
from firsthand.hosts.codex.adapter import EVENTS
from firsthand.hosts.codex.entries import SERVER_PATH, USERS_HOOK, approvals_needed, config_of, hooks_of, switches
from firsthand.hosts.codex.server import ServerTables
from firsthand.hosts.codex.settings import CONFIG, HOOKS, codex_folder, files
from firsthand.hosts.folders import project_folders
from firsthand.hosts.setup import git
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.entries import is_our_server, members, our_hook_paths
from firsthand.hosts.setup.jsonedit import lookup
from firsthand.hosts.setup.parts import JsonEntries, Part, hook_entry
from firsthand.hosts.setup.probe import Probe, shell_call
from firsthand.hosts.setup.site import Site, is_home, server_entry, server_program, shown

NAME = "codex"
TITLE = "Codex"

# Codex empties a server's environment of all but the basics. These say where our state is, and what a check runs with.
FORWARDED = ("FIRSTHAND_HOME", "XDG_STATE_HOME", "CODEX_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH")
TOOL_SECONDS = 660  # `check` and `job` may wait for 600


def detected() -> bool:
    return bool(shutil.which("codex")) or os.path.isdir(codex_folder())


def parts(site: Site) -> list[Part]:
    hooks, config = _hooks_file(site.root), _config_file(site.root)
    handler = {"type": "command", "command": _command(site)}
    server = server_entry(site)
    # Otherwise the model finds our tools only by searching for them.
    options = {"env_vars": list(FORWARDED), "tool_timeout_sec": TOOL_SECONDS, "omit_tools_from": ["deferred"]}
    approved = [tool.name for tool in TOOLS if tool.preapproved]
    local = [path for path in (hooks, config) if os.path.dirname(path) != codex_folder()]
    return [
        JsonEntries(hooks, "hooks", [hook_entry(event, handler) for event in EVENTS], our_hook_paths),
        ServerTables(config, "MCP server and tool approvals", server | options, approved, site.root or ""),
        *(lines for path in local for lines in git.exclusion(path)),
    ]


def next_steps(site: Site) -> list[str]:
    steps = ["Restart Codex. `/hooks` there shows whether firsthand's hooks are approved."]
    if _is_shared(site):
        steps.append(
            f"{shown(_hooks_file(site.root))} is committed, so its hooks look for `firsthand` on the PATH, "
            "and Codex offers them to your teammates for review. `--user` avoids both."
        )
    return steps


def obstacles(root: str | None) -> Iterator[str]:
    for path in files(root):
        text = read(path)
        if path.endswith(HOOKS):
            if re.search(USERS_HOOK, text or "") and hooks_of(text) is None:
                yield (
                    f"Codex ignores {shown(path)}: it must be plain JSON, with no comment, trailing comma, byte order "
                    "mark or key beside `hooks` and `description`."
                )
        elif (config := config_of(text)) is None:
            yield f"{shown(path)} is not valid TOML, so Codex does not start. Fix it."
        else:
            yield from (f"{shown(path)} {switch}. Remove that setting." for switch in switches(config))
    users = config_of(read(_config_file(None)))
    path = _hooks_file(None if _user_has_hooks() else root)
    if root and path != _hooks_file(None) and os.path.exists(path) and not _is_trusted(users, root):
        yield f"Codex reads {shown(os.path.dirname(path))} only in a trusted project. Start it here and trust this one."
    needed = approvals_needed(path, hooks_of(read(path)))
    states = [members(users, "hooks", "state", key) for key in needed]
    if any(state.get("enabled") is False for state in states):
        yield "Some of firsthand's hooks are switched off in Codex. Enable them with `/hooks` there."
    if [state.get("trusted_hash") for state in states] != list(needed.values()):
        yield (
            "Codex skips hooks, without a warning, until you approve them. "
            f"Start Codex, type `/hooks` and trust firsthand's {len(needed)} hooks."
        )


def installed_program(site: Site) -> tuple[str, ...] | None:
    return server_program(_server_in(_config_file(site.root)))


def probes(site: Site, cwd: str) -> list[Probe]:
    payload = shell_call(cwd)
    found = [Probe("MCP server", [*site.program, "serve"], {"host": NAME, **payload}, resident=True)]
    if site.root is None or not _user_has_hooks():
        found.append(Probe("hook command", ["/bin/sh", "-c", _command(site)], payload))
    return found


def _command(site: Site) -> str:
    """Codex hands this to the user's shell, which may not be a POSIX one. Any change to it needs a new approval."""
    script = 'command -v "$1" >/dev/null || exit 0; '
    if site.root:
        script += f'grep -qs "{USERS_HOOK}" "${{CODEX_HOME:-$HOME/.codex}}/{HOOKS}" && exit 0; '
    program = ("firsthand",) if _is_shared(site) else site.program
    return shlex.join(["sh", "-c", f'{script}exec "$@"', "sh", *program, "hook", NAME])


def _hooks_file(root: str | None) -> str:
    """In a linked worktree, Codex reads the hooks of the main checkout."""
    return os.path.join(_folder(root, finding.main_top(root)) if root else codex_folder(), HOOKS)


def _config_file(root: str | None) -> str:
    """A server in a committed file would fail at each start of a teammate's Codex, so it goes in the user's."""
    if root:
        path = os.path.join(_folder(root, finding.top(root) or root), CONFIG)
        if is_our_server(_server_in(path)) or not (git.is_shared(path) or git.is_shared(_hooks_file(root))):
            return path
    return os.path.join(codex_folder(), CONFIG)


def _folder(root: str, top: str) -> str:
    return os.path.join(root if is_home(top) else top, ".codex")


def _server_in(path: str) -> Any:
    return lookup(config_of(read(path)), *SERVER_PATH)


def _is_shared(site: Site) -> bool:
    return site.is_committed(_hooks_file(site.root))


def _user_has_hooks() -> bool:
    return re.search(USERS_HOOK, read(_hooks_file(None)) or "") is not None


def _is_trusted(config: Any, root: str) -> bool:
    levels = (lookup(config, "projects", top, "trust_level") for top in project_folders(root))
    return next(filter(None, levels), None) == "trusted"
