"""This machine's disk, as the gates ask about it."""

import os
from functools import cache
from itertools import islice

from firsthand import locating
from firsthand.config import find_root, require_root, user_folder
from firsthand.files import is_within, which
from firsthand.gates.disk import Disk
from firsthand.names import in_folder, is_same, real_path
from firsthand.text import decode

MAX_MATCHES = 2000
FIND_SECONDS = 2
# The agent's PATH may lead into the project, whose programs a hook does not run.
SYSTEM_PATH = {"PATH": os.pathsep.join(("/usr/bin", "/bin", "/run/current-system/sw/bin"))}
TEMP_FOLDERS = ("/private/tmp", "/var/tmp", "/dev/shm")


class LiveDisk(Disk):
    @property
    def home(self) -> str:
        return real_path(os.path.expanduser("~"))

    @property
    def personal_folder(self) -> str:
        return real_path(user_folder())

    def expand(self, written: str | None, start: str, folder: str | None = ".") -> str | None:
        return locating.expand(written, start, folder)

    def real(self, path: str) -> str:
        return real_path(path)

    def entry(self, folder: str, name: str) -> str:
        return in_folder(real_path(folder), name)

    def is_same(self, one: str, other: str) -> bool:
        return is_same(one, other)

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def matches(self, folder: str, pattern: str) -> list[str]:
        from glob import escape, iglob

        return list(islice(iglob(escape(folder) + pattern), MAX_MATCHES))

    def found(self, folder: str, query: tuple[str, ...], start: str, cwd: str | None) -> list[str]:
        import subprocess

        base, whole, program = self.expand(cwd, start), self.expand(folder, start, cwd), which("find", SYSTEM_PATH)
        if not (base and whole and program):
            return []
        # `-path` compares with the folder as it was written.
        top = whole if folder.startswith(("~", "$")) else folder
        tops = self.matches(base, f"/{top}") if "*" in top and not os.path.isabs(top) else [top]
        if not tops:
            return []
        try:
            done = subprocess.run(
                [program, *tops, *query], cwd=base, input=b"", capture_output=True, timeout=FIND_SECONDS, check=False
            )
            printed = done.stdout
        except subprocess.TimeoutExpired as late:
            printed = late.stdout or b""
        except OSError:
            return []
        paths = (os.path.split(os.path.join(base, os.fsdecode(name))) for name in printed.split(b"\0")[:-1])
        real = cache(real_path)
        return [os.path.normpath(in_folder(real(parent), name)) for parent, name in paths]

    def text(self, path: str) -> str:
        try:
            with open(path, "rb") as file:
                return decode(file.read()).replace("\r\n", "\n")
        except OSError:
            return ""

    def is_temporary(self, path: str, but: str = "") -> bool:
        names = (locating.native("/tmp"), *TEMP_FOLDERS, os.environ.get("TMPDIR"))
        folders = [real_path(name) for name in names if name]
        if but and is_within(path, but):
            folders = [folder for folder in folders if is_within(folder, but)]
        return any(is_within(path, folder) for folder in folders)


DISK = LiveDisk()


def root_of_file(path: str, cwd: str) -> str:
    """The file's own project, if that is the one being worked in or lies inside it."""
    own, home = find_root(os.path.dirname(real_path(path))), find_root(cwd)
    return own if own and is_within(own, home or real_path(cwd)) else require_root(cwd)
