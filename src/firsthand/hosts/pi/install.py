"""Installing into pi: one file in its extensions folder."""

import os
import shutil
from collections.abc import Iterator

from firsthand.events import PROBE_SESSION
from firsthand.hosts import shim
from firsthand.hosts.guard import PI_ENTRY_POINTS, PI_EXTENSION, PI_IGNORE_FILES, pi_folder
from firsthand.hosts.setup import git
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.entries import hides_extension
from firsthand.hosts.setup.obstacles import in_settings
from firsthand.hosts.setup.parts import OwnFile, Part
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, shown

NAME = "pi"
TITLE = "pi"


def detected() -> bool:
    return bool(shutil.which("pi")) or os.path.isdir(pi_folder())


def parts(site: Site) -> list[Part]:
    path = _extension(site.root)
    return [
        OwnFile(path, "extension", shim.source(NAME, "extension.js", _command(site))),
        *(git.exclusion(path) if site.root else ()),
    ]


def next_steps(site: Site) -> list[str]:
    if site.root is None:
        return ["Restart pi."]
    steps = ["Restart pi in the project's top folder, and trust the project when it asks (`pi -p` needs --approve)."]
    if git.is_shared(_extension(site.root)):
        steps.append(f"{shown(_extension(site.root))} is committed, so it looks for `firsthand` on the PATH.")
    return steps


def obstacles(root: str | None) -> Iterator[str]:
    for path in filter(os.path.exists, {_extension(None), _extension(root)}):
        folder = os.path.dirname(path)
        yield from in_settings(os.path.join(os.path.dirname(folder), "settings.json"), TITLE)
        for name in PI_IGNORE_FILES + PI_ENTRY_POINTS:
            if hides_extension(name, read(os.path.join(folder, name)) or ""):
                yield f"{shown(os.path.join(folder, name))} keeps pi from loading {PI_EXTENSION}. Change or move it."


def installed_program(site: Site) -> tuple[str, ...] | None:
    return shim.program_in(read(_extension(site.root)))


def probes(site: Site, cwd: str) -> list[Probe]:
    event = {"type": "tool_call", "toolName": "bash", "toolCallId": PROBE_SESSION, "input": {"command": "true"}}
    payload = {"payload": event, "session": PROBE_SESSION, "cwd": cwd}
    return [
        Probe("resident server", [*_command(site), "serve"], {"host": NAME, **payload}, resident=True),
        Probe("hook command", [*_command(site), "hook", NAME], payload),
    ]


def _command(site: Site) -> tuple[str, ...]:
    return ("firsthand",) if site.root and git.is_shared(_extension(site.root)) else site.program


def _extension(root: str | None) -> str:
    return os.path.join(os.path.join(root, ".pi") if root else pi_folder(), "extensions", PI_EXTENSION)
