"""The JavaScript file that is installed into a host which runs plugins in its own process."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files

from firsthand.hosts.setup.entries import MARK
from firsthand.hosts.setup.site import as_program
from firsthand.hosts.slash import VERBS


def source(host: str, name: str, command: Sequence[str]) -> str:
    """client.js, then the host's own file, as one module that starts firsthand by `command`."""
    client = files("firsthand.hosts").joinpath("client.js").read_text(encoding="utf-8")
    client = client.replace('const COMMAND = ["firsthand"];', f"const COMMAND = {json.dumps(list(command))};", 1)
    client = client.replace("const VERBS = {};", f"const VERBS = {json.dumps(VERBS, indent=2)};", 1)
    header = f"// {MARK}, which replaces any edit. `firsthand uninstall` removes it.\n"
    return f"{header}{client}\n{files(f'firsthand.hosts.{host}').joinpath(name).read_text(encoding='utf-8')}"


def program_in(text: str | None) -> tuple[str, ...] | None:
    """The firsthand that an installed shim starts, if it names one by its path."""
    found = re.search(r"^const COMMAND = (\[.*\]);", text or "", re.MULTILINE)
    try:
        return as_program(json.loads(found[1])) if found else None
    except ValueError:
        return None
