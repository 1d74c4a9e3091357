"""What a fingerprint needs to know of a git repository: its settings, its tracked names and its HEAD."""

import os
import re
from hashlib import sha256

from firsthand.evidence.tree import git
from firsthand.evidence.tree.contents import identity, text_of
from firsthand.evidence.tree.disk import as_folder
from firsthand.files import read_at

_SETTINGS = r"^core\.(excludesfile|ignorecase|filemode|symlinks|autocrlf)$"


_known: dict[bytes, tuple[list[bytes], object, list[bytes]]] = {}


def _records(top: bytes) -> list[bytes]:
    """Starting git takes longer than leasing a view, so its answer is kept until one of its files changes."""
    files, stamp, records = _known.get(top, ([], None, []))
    if stamp != _stamp(files):
        fields = list(git.records(top, "config", "-z", "--show-origin", "--get-regexp", f"{_SETTINGS}|^include"))
        origins = [os.path.join(top, origin.removeprefix(b"file:")) for origin in fields[::2]]
        included = [
            os.path.join(os.path.dirname(origin), os.path.expanduser(record.partition(b"\n")[2]))
            for origin, record in zip(origins, fields[1::2], strict=True)
            if record.startswith(b"include")
        ]
        repository = Repository.at(top)
        own = [repository.common + b"/config", repository.private + b"/config.worktree"] if repository else []
        users = [b"~/.gitconfig", _config_home() + b"/git/config"]
        files = [*own, *map(os.path.expanduser, users), b"/etc/gitconfig", *origins, *included]
        records = fields[1::2]
        if len(_known) > 32:
            _known.clear()
        _known[top] = files, _stamp(files), records
    return records


def _config_home() -> bytes:
    return os.fsencode(os.environ.get("XDG_CONFIG_HOME") or "~/.config")


def _stamp(files: list[bytes]) -> object:
    variables = [os.environ.get(name) for name in ("HOME", "XDG_CONFIG_HOME", *git.INHERITED)]
    return variables, [text_of(path) for path in dict.fromkeys(files)], bool(files)


class Settings:
    """The `core` settings in force in a folder; the defaults without git."""

    def __init__(self, top: bytes) -> None:
        found = _records(top) if git.program() else ()
        pairs = (record.removeprefix(b"core.").partition(b"\n") for record in found)
        self._values = {key: value if given else b"true" for key, given, value in pairs}
        self._top = top

    def enabled(self, key: bytes, default: bool = False) -> bool:
        value = self._values.get(key)
        return default if value is None else value.lower() not in (b"false", b"no", b"off", b"0", b"")

    def global_excludes(self) -> bytes:
        default = _config_home() + b"/git/ignore"
        return text_of(os.path.join(self._top, os.path.expanduser(self._values.get(b"excludesfile", default))))


class Repository:
    """One work tree, for the length of one question. `top` is absolute and ends in a slash."""

    def __init__(self, top: bytes, private: bytes, common: bytes) -> None:
        self.top = top
        self.private = private
        self.common = common
        self.names_digest: bytes | None = None
        self._names: bytes | None = None

    @classmethod
    def at(cls, top: bytes) -> "Repository | None":
        private = top + b".git"
        if (pointer := text_of(private)).startswith(b"gitdir: ") and b"\0" not in pointer:
            private = os.path.join(top, pointer.removeprefix(b"gitdir: ").rstrip(b"\r\n"))
        common = os.path.join(private, text_of(private + b"/commondir").rstrip(b"\r\n\0"))
        if not all(map(os.path.exists, (private + b"/HEAD", common + b"/objects", common + b"/refs"))):
            return None
        return cls(top, os.path.realpath(private), os.path.realpath(common))

    @classmethod
    def around(cls, folder: bytes) -> "Repository | None":
        while True:
            found = cls.at(as_folder(folder))
            if found or folder == os.path.dirname(folder):
                return found
            folder = os.path.dirname(folder)

    def head(self) -> str | None:
        value = text_of(self.private + b"/HEAD").strip()
        if value.startswith(b"ref: refs/heads/") and b"\0" not in value:
            value = text_of(self.common + b"/" + value.removeprefix(b"ref: ")).strip()
        if re.fullmatch(rb"[0-9a-f]{40}|[0-9a-f]{64}", value):
            return value.decode()
        # Packed, in a reftable, or not yet born.
        return (git.program() and git.ask(self.top, "rev-parse", "-q", "--verify", "HEAD").decode().strip()) or None

    def index_stamp(self) -> bytes:
        """Changes whenever `names` might. The index ends in its own checksum."""
        try:
            with open(self.private + b"/index", "rb", buffering=0) as file:
                status = os.fstat(file.fileno())
                ending = read_at(file.fileno(), 20, max(0, status.st_size - 20))
        except OSError:
            return b""
        return repr((identity(status), ending, git.program())).encode()

    def names(self) -> bytes:
        """The tracked paths, sorted, each ending in NUL. One string takes a fraction of a set's memory."""
        if self._names is None:
            self._names = git.ask(self.top, "ls-files", "-z") if git.program() else b""
            self.names_digest = sha256(self._names).digest()
        return self._names

    def tracks(self, path: bytes) -> bool:
        """A path that ends in a slash is tracked if it is a submodule or holds a tracked file."""
        exact = path.removesuffix(b"/")
        return self._first_from(exact) == exact or (exact != path and self._first_from(path).startswith(path))

    def _first_from(self, path: bytes) -> bytes:
        names = self.names()
        low, high, first = 0, len(names), b""
        while low < high:
            start = names.rfind(b"\0", 0, (low + high) // 2) + 1
            end = names.index(b"\0", start)
            if names[start:end] < path:
                low = end + 1
            else:
                high, first = start, names[start:end]
        return first
