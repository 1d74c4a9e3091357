"""Where an install goes, and how it names firsthand."""

import os
import sys
import sysconfig
from contextlib import suppress
from typing import Any, NamedTuple

from firsthand.config import find_root
from firsthand.git import finding
from firsthand.hosts.setup import git
from firsthand.hosts.setup.entries import listed
from firsthand.hosts.setup.jsonedit import lookup
from firsthand.hosts.setup.parts import Lines
from firsthand.names import real_path

MODULE_ARGUMENTS = ("-P", "-m", "firsthand")  # -P: a project's own files must not be importable from a hook


class Site(NamedTuple):
    root: str | None  # the project; None for the user's own settings
    program: tuple[str, ...]  # how to start firsthand, by absolute path
    installing: bool = False  # where hooks have two forms, an install chooses anew and all else keeps what is there
    status_line: bool = False  # the user asks for one, on a host that has room for it

    def is_committed(self, path: str) -> bool:
        return self.root is not None and git.is_shared(path)

    def exclusions(self, *paths: str) -> list[Lines]:
        """What keeps a project's own files out of git."""
        return [lines for path in paths for lines in git.exclusion(path)] if self.root else []


def is_home(folder: str) -> bool:
    return real_path(folder) == real_path(os.path.expanduser("~"))


def project_root(folder: str, anywhere: bool = True) -> str | None:
    """The project around `folder`, else its repository, else (if `anywhere`) the folder. Never the home folder."""
    candidates = (find_root(folder), finding.top(folder), folder if anywhere else None)
    return next((root for root in candidates if root and not is_home(root) and root != os.sep), None)


def this_program() -> tuple[str, ...]:
    script = os.path.join(sysconfig.get_path("scripts"), "firsthand")
    # In a virtual environment that was moved, the script still names the interpreter's old place.
    with suppress(OSError), open(script, "rb") as file:
        if os.fsencode(os.path.dirname(sys.executable) + os.sep) in file.read(2048):
            return (script,)
    if os.path.basename(sys.argv[0]) == "firsthand" and os.access(sys.argv[0], os.X_OK):
        return (os.path.abspath(sys.argv[0]),)
    return (sys.executable, *MODULE_ARGUMENTS)


def as_program(words: object) -> tuple[str, ...] | None:
    """`words`, if `this_program` could have given them."""
    if not (isinstance(words, list) and words and isinstance(words[0], str) and os.path.isabs(words[0])):
        return None
    is_script = len(words) == 1 and os.path.basename(words[0]) == "firsthand"
    return tuple(words) if is_script or tuple(words[1:]) == MODULE_ARGUMENTS else None


def server_entry(site: Site) -> dict[str, Any]:
    return {"command": site.program[0], "args": [*site.program[1:], "serve"]}


def server_program(server: Any) -> tuple[str, ...] | None:
    """The firsthand that such an entry starts."""
    return as_program([lookup(server, "command"), *listed(server, "args")[:-1]])


def shown(path: str) -> str:
    """A path as short as its reader needs it."""
    here, home = os.getcwd(), os.path.expanduser("~")
    if path.startswith(here + os.sep) and not is_home(here):
        return path[len(here) + 1 :]
    return "~" + path[len(home) :] if path.startswith(home + os.sep) else path
