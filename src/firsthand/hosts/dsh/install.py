"""Installing into dsh: a plugin in its home folder, and an entry in the patch file there.

dsh loads nothing from a project. So projects share one install, and a list of them says when it can go.
"""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from firsthand.config import CONFIG_NAME, config_path
from firsthand.events import PROBE_SESSION
from firsthand.hosts import shim
from firsthand.hosts.dsh import PATCH, PLUGIN, PROJECTS, patch
from firsthand.hosts.dsh.settings import in_home
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.parts import Lines, Memo, OwnFile, Part
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, shown

NAME = "dsh"
TITLE = "dsh"
EVERY_PROJECT = "*"  # in the list, for `--user`


def detected() -> bool:
    return bool(shutil.which("dsh")) or os.path.isdir(in_home())


def parts(site: Site) -> list[Part]:
    shared: list[Part] = [
        patch.PatchEntry(in_home(PATCH), "loads the plugin"),
        OwnFile(in_home(PLUGIN), "plugin", shim.source(NAME, "plugin.js", site.program)),
    ]
    if site.root is not None:
        shared = [Borrowed(part.path, part.what, part, site.root) for part in shared]
    return [*shared, Listing(in_home(PROJECTS), "who uses the plugin", _line(site.root), site.root)]


def next_steps(site: Site) -> list[str]:
    if site.root is None:
        return ["Restart dsh."]
    return [
        "Restart dsh.",
        f"dsh has no project settings, so the plugin is in {shown(in_home())}. It acts in each project that has a "
        f"{CONFIG_NAME}, and goes when you uninstall it from the last one.",
    ]


def obstacles(root: str | None) -> Iterator[str]:
    text = read(in_home(PATCH)) or ""
    for line in patch.overrides(text) if patch.has_entry(text) else ():
        yield f"{shown(in_home(PATCH))}, line {line}, overrides firsthand's entry. Remove that patch."


def installed_program(site: Site) -> tuple[str, ...] | None:
    return shim.program_in(read(in_home(PLUGIN)))


def probes(site: Site, cwd: str) -> list[Probe]:
    agent = {"id": PROBE_SESSION, "header": {"cwd": cwd}}
    call = {"name": "bash", "callId": PROBE_SESSION, "arguments": {"command": "true"}, "agent": agent}
    message = {"host": NAME, "payload": {"hook": "tools/pre-execute", "exec": call}}
    return [Probe("resident server", [*site.program, "serve"], message, resident=True)]


@dataclass
class Borrowed:
    """A part of the user's own settings that was asked for in a project."""

    path: str
    what: str
    part: Part
    root: str

    def present(self, text: str | None) -> bool:
        return False  # It counts once, as the user's.

    def put(self, text: str | None, memo: Memo) -> str:
        return self.part.put(text, memo)

    def take(self, text: str | None, memo: Memo) -> str | None:
        return self.part.take(text, memo) if _is_last(self.root, read(in_home(PROJECTS))) else text


@dataclass
class Listing(Lines):
    """One project's line in the list."""

    root: str | None

    def take(self, text: str | None, memo: Memo) -> str | None:
        if text is None or self.root is None or _is_last(self.root, text):
            return None
        return text.replace(self.lines, "")


def _line(root: str | None) -> str:
    return json.dumps(root or EVERY_PROJECT) + "\n"


def _is_last(root: str, listing: str | None) -> bool:
    """Whether this project is listed, and each of the others has since been deleted."""
    try:
        users = {str(json.loads(line)) for line in (listing or "").splitlines()}
    except (ValueError, RecursionError):
        return False
    return root in users and not any(
        other == EVERY_PROJECT or os.path.exists(config_path(other)) for other in users - {root}
    )
