"""A throwaway virtual environment that borrows the packages of the project's own."""

import json
import os
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from firsthand.evidence.change.copies.model import Unproven

_DESCRIBE = """\
import json, site, sys, sysconfig
sites = [entry for entry in sys.path if entry in (*site.getsitepackages(), site.getusersitepackages())]
base = getattr(sys, "_base_executable", sys.executable)
own_site = sysconfig.get_path("purelib", "nt" if sys.platform == "win32" else "posix_prefix", {"base": "."})
print("\\n" + json.dumps([sys.executable, base, sysconfig.get_path("scripts"), own_site, sites]))
"""
_BORROW = "if {0!r} not in sys.path: site.addsitedir({0!r})\n"  # Python reads a `.pth` file twice.
_LONGEST_START = 20  # seconds
# pip writes the second form where the interpreter's path is long or has a space.
_SHEBANG = rb"#!.*python.*\n|#!/bin/sh\n'''exec' .*python.*\n' '''\n"


class Interpreter(NamedTuple):
    executable: str
    base: str  # the program behind a virtual environment
    scripts: str
    own_site: str  # from its prefix
    sites: list[str]


@cache
def describe(python: str, folder: str) -> Interpreter:
    """`folder` matters to a version manager's shim."""
    try:
        done = subprocess.run(
            [python, "-B", "-E", "-c", "import sys; del sys.path[0]\n" + _DESCRIBE],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LONGEST_START,
            check=True,
        )
        return Interpreter(*json.loads(done.stdout.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise Unproven(f"{python} could not be started for a run in a copy") from error


def make_venv(interpreter: Interpreter, venv: str, start_source: str) -> None:
    """Each of its processes runs `start_source` once the borrowed packages are on its path, and caches no bytecode."""
    programs, site = Path(venv, "bin"), Path(venv, interpreter.own_site)
    programs.mkdir(parents=True)
    site.mkdir(parents=True)
    base = os.path.realpath(interpreter.base)
    Path(venv, "pyvenv.cfg").write_text(f"home = {os.path.dirname(base)}\ninclude-system-site-packages = false\n")
    for name in {"python", "python3", os.path.basename(base), os.path.basename(interpreter.executable)}:
        (programs / name).symlink_to(base)
    for script in Path(interpreter.scripts).glob("*"):
        if script.is_file() and not (programs / script.name).exists():
            _mirror(script, programs)
    borrowing = "".join(_BORROW.format(folder) for folder in interpreter.sites)
    source = f"import site, sys\nsys.dont_write_bytecode = True\n{borrowing}{start_source}"
    (site / "firsthand.pth").write_text(f"import sys; exec({source!a}, {{}})\n")


def _mirror(script: Path, programs: Path) -> None:
    mirror = programs / script.name
    with script.open("rb") as file:
        shebang = re.match(_SHEBANG, file.read(1000))
    if not shebang:
        mirror.symlink_to(script)
        return
    head = f"#!/bin/sh\n'''exec' \"{programs / 'python'}\" \"$0\" \"$@\"\n' '''\n"
    mirror.write_bytes(os.fsencode(head) + script.read_bytes()[shebang.end() :])
    mirror.chmod(0o755)
