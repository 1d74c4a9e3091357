"""Installing into opencode: one file in its plugins folder. Its settings are left alone."""

import os
import shutil
from collections.abc import Iterator
from typing import Any

from firsthand.events import PROBE_SESSION
from firsthand.hosts import shim
from firsthand.hosts.opencode import settings
from firsthand.hosts.opencode.adapter import BEFORE
from firsthand.hosts.setup.changes import read, read_or_empty
from firsthand.hosts.setup.parts import Part
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, shown

NAME = "opencode"
TITLE = "opencode"


def detected() -> bool:
    return bool(shutil.which("opencode")) or os.path.isdir(settings.folder(None))


def parts(site: Site) -> list[Part]:
    return shim.parts(site, settings.plugin(site.root), NAME, "plugin")


def next_steps(site: Site) -> list[str]:
    return ["Restart opencode.", *shim.next_steps(site, settings.plugin(site.root))]


def obstacles(root: str | None) -> Iterator[str]:
    switches = ["OPENCODE_PURE"]
    if not os.path.exists(settings.plugin(None)):
        switches.append("OPENCODE_DISABLE_PROJECT_CONFIG")
    for name in switches:
        if os.environ.get(name, "").lower() in ("1", "true"):
            yield f"{name} is set, so opencode does not load firsthand's plugin. Unset it."
    merged: dict[str, Any] = {}
    source: dict[str, str] = {}
    for path in settings.settings_files(root):
        rules = settings.rules(settings.parsed(read_or_empty(path)))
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
    serve = [*shim.command(site, settings.plugin(site.root)), "serve"]
    return [Probe("resident server", serve, {"host": NAME, "payload": payload, "cwd": cwd}, resident=True)]
