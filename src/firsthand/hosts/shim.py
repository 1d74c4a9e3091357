"""The JavaScript file that is installed into a host which runs plugins in its own process."""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from firsthand.hosts.setup.entries import MARK
from firsthand.hosts.setup.parts import OwnFile, Part
from firsthand.hosts.setup.site import Site, as_program, shown
from firsthand.hosts.slash import VERBS

# It lies in the project, whose linters read dot folders too.
_NO_LINT = """/* eslint-disable */
// @ts-nocheck
// biome-ignore-all lint: generated
// biome-ignore-all format: generated
"""
_COMMAND = r"(?m)^const COMMAND = .*$"
# The digests of the shims that earlier releases wrote and that still work, each without its command.
_RELEASED = {
    "59b6cfa1497c1ba9192968ee6b719273ce111eb5b60ab83fcc3000509d977233",  # dsh
    "87acc5d0317ad36da0eeed6a1220d9500a72431e994e515dbb80c293c1413ed9",  # opencode
    "513c14a9c1082b5656165d26f8ebe39d8068d3a4050d8f7c6ece29096e623a06",  # pi
}


def source(host: str, name: str, command: Sequence[str]) -> str:
    """client.js, then the host's own file, as one module that starts firsthand by `command`."""
    client = files("firsthand.hosts").joinpath("client.js").read_text(encoding="utf-8")
    client = client.replace('const COMMAND = ["firsthand"];', f"const COMMAND = {json.dumps(list(command))};", 1)
    client = client.replace("const VERBS = {};", f"const VERBS = {json.dumps(VERBS, indent=2)};", 1)
    header = f"// {MARK}, which replaces any edit. `firsthand uninstall` removes it.\n"
    return f"{header}{_NO_LINT}{client}\n{files(f'firsthand.hosts.{host}').joinpath(name).read_text(encoding='utf-8')}"


def command(site: Site, path: str) -> tuple[str, ...]:
    """A committed shim holds no local path."""
    return ("firsthand",) if site.is_committed(path) else site.program


def parts(site: Site, path: str, host: str, kind: str) -> list[Part]:
    """`kind` is the host's word for it, such as "plugin", and names its own file."""
    return [OwnFile(path, kind, source(host, f"{kind}.js", command(site, path))), *site.exclusions(path)]


def next_steps(site: Site, path: str) -> list[str]:
    return [f"{shown(path)} is committed, so it looks for `firsthand` on the PATH."] if site.is_committed(path) else []


def is_earlier_release(part: Part, text: str | None) -> bool:
    """Whether the file is this part as an earlier release wrote it, for the same command."""
    if not isinstance(part, OwnFile) or text is None:
        return False
    text = text.replace("\r\n", "\n")
    digest = sha256(re.sub(_COMMAND, "", text).encode(errors="replace")).hexdigest()
    return digest in _RELEASED and re.findall(_COMMAND, text) == re.findall(_COMMAND, part.text)


def program_in(text: str | None) -> tuple[str, ...] | None:
    """The firsthand that an installed shim starts, if it names one by its path."""
    found = re.search(r"^const COMMAND = (\[.*\]);", text or "", re.MULTILINE)
    try:
        return as_program(json.loads(found[1])) if found else None
    except ValueError:
        return None
