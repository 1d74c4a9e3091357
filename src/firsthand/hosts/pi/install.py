"""Installing into pi: one file in its extensions folder."""

import os
import shutil
from collections.abc import Iterator

from firsthand.events import PROBE_SESSION
from firsthand.hosts import shim
from firsthand.hosts.pi.settings import EXTENSION, NEIGHBOURS, hides_extension, pi_folder, switches
from firsthand.hosts.setup.changes import read, read_or_empty
from firsthand.hosts.setup.jsonedit import loose_line
from firsthand.hosts.setup.parts import Part
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site, shown

NAME = "pi"
TITLE = "pi"


def detected() -> bool:
    return bool(shutil.which("pi")) or os.path.isdir(pi_folder())


def parts(site: Site) -> list[Part]:
    return shim.parts(site, _extension(site.root), NAME, "extension")


def next_steps(site: Site) -> list[str]:
    if site.root is None:
        return ["Restart pi."]
    restart = "Restart pi in the project's top folder, and trust the project when it asks (`pi -p` needs --approve)."
    return [restart, *shim.next_steps(site, _extension(site.root))]


def obstacles(root: str | None) -> Iterator[str]:
    for path in filter(os.path.exists, {_extension(None), _extension(root)}):
        folder = os.path.dirname(path)
        settings = os.path.join(os.path.dirname(folder), "settings.json")
        text = read_or_empty(settings)
        for switch in switches(settings, text):
            if not loose_line(text):  # pi skips a file with a comment
                yield f"{shown(settings)} {switch}. Remove that setting."
        for name in NEIGHBOURS:
            if hides_extension(name, read(os.path.join(folder, name)) or ""):
                yield f"{shown(os.path.join(folder, name))} keeps pi from loading {EXTENSION}. Change or move it."


def installed_program(site: Site) -> tuple[str, ...] | None:
    return shim.program_in(read(_extension(site.root)))


def probes(site: Site, cwd: str) -> list[Probe]:
    event = {"type": "tool_call", "toolName": "bash", "toolCallId": PROBE_SESSION, "input": {"command": "true"}}
    payload = {"payload": event, "session": PROBE_SESSION, "cwd": cwd}
    command = shim.command(site, _extension(site.root))
    return [
        Probe("resident server", [*command, "serve"], {"host": NAME, **payload}, resident=True),
        Probe("hook command", [*command, "hook", NAME], payload),
    ]


def _extension(root: str | None) -> str:
    return os.path.join(os.path.join(root, ".pi") if root else pi_folder(), "extensions", EXTENSION)
