"""Installing into opencode: one file in its plugins folder. Its settings are left alone."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from firsthand.errors import UsageError
from firsthand.events import PROBE_SESSION
from firsthand.hosts import shim
from firsthand.hosts.opencode import settings
from firsthand.hosts.opencode.adapter import BEFORE
from firsthand.hosts.setup import git
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.parts import OwnFile, Part
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, shown

NAME = "opencode"
TITLE = "opencode"


def detected() -> bool:
    return bool(shutil.which("opencode")) or os.path.isdir(settings.folder(None))


def parts(site: Site) -> list[Part]:
    path = settings.plugin(site.root)
    return [
        OwnFile(path, "plugin", shim.source(NAME, "plugin.js", _command(site))),
        *(git.exclusion(path) if site.root else ()),
    ]


def next_steps(site: Site) -> list[str]:
    steps = ["Restart opencode."]
    if _is_shared(site):
        steps.append(f"{shown(settings.plugin(site.root))} is committed, so it looks for `firsthand` on the PATH.")
    return steps


def obstacles(root: str | None) -> Iterator[str]:
    switches = ["OPENCODE_PURE"] + ["OPENCODE_DISABLE_PROJECT_CONFIG"] * (not os.path.exists(settings.plugin(None)))
    for name in switches:
        if os.environ.get(name, "").lower() in ("1", "true"):
            yield f"{name} is set, so opencode does not load firsthand's plugin. Unset it."
    merged: dict[str, Any] = {}
    source: dict[str, str] = {}
    for path in settings.settings_files(root):
        with suppress(UsageError, OSError):
            rules = settings.rules(settings.parsed(read(path) or ""))
            merged |= rules
            source |= dict.fromkeys(rules, path)
    if pattern := settings.denying(merged):
        allowed = ", ".join(f'"{tool}": "allow"' for tool in settings.VITAL_TOOLS)
        yield (
            f"{shown(source[pattern])} denies firsthand's tools with `{pattern}`, so an agent cannot declare its work. "
            f"Put {allowed} last under `permission`."
        )


def installed_program(site: Site) -> tuple[str, ...] | None:
    return shim.program_in(read(settings.plugin(site.root)))


def probes(site: Site, cwd: str) -> list[Probe]:
    call = {"tool": "bash", "sessionID": PROBE_SESSION, "callID": PROBE_SESSION}
    payload = {"hook": BEFORE, "input": call, "output": {"args": {"command": "true"}}}
    return [Probe("resident server", [*_command(site), "serve"], {"host": NAME, "payload": payload, "cwd": cwd}, True)]


def _is_shared(site: Site) -> bool:
    return site.root is not None and git.is_shared(settings.plugin(site.root))


def _command(site: Site) -> tuple[str, ...]:
    return ("firsthand",) if _is_shared(site) else site.program
