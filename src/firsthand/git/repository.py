"""What a fingerprint needs to know of a git repository: its settings, its tracked names and its HEAD."""

import os
import re
from hashlib import sha256

from firsthand.files import read_at
from firsthand.git import finding, launcher
from firsthand.git.finding import text_of
from firsthand.names import folded, has_other_spellings, is_one_file

_SETTINGS = r"^core\.(excludesfile|ignorecase|filemode|symlinks|autocrlf)$"


_known: dict[bytes, tuple[list[bytes], object, list[bytes]]] = {}


def _records(top: bytes) -> list[bytes]:
    """Starting git takes longer than leasing a view, so its answer is kept until one of its files changes."""
    files, stamp, records = _known.get(top, ([], None, []))
    if stamp != _stamp(files):
        fields = list(launcher.records(top, "config", "-z", "--show-origin", "--get-regexp", f"{_SETTINGS}|^include"))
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
        # A hook, a server and a terminal have different environments, and must agree on a fingerprint.
        records = [
            record for origin, record in zip(fields[::2], fields[1::2], strict=True) if origin != b"command line:"
        ]
        if len(_known) > 32:
            _known.clear()
        _known[top] = files, _stamp(files), records
    return records


def _config_home() -> bytes:
    return os.fsencode(os.environ.get("XDG_CONFIG_HOME") or "~/.config")


def _stamp(files: list[bytes]) -> object:
    variables = os.environ.get("HOME"), _config_home(), launcher.user_settings()
    return variables, [text_of(path) for path in dict.fromkeys(files)], bool(files)


class Settings:
    """The `core` settings in force in a folder; the defaults without git."""

    def __init__(self, top: bytes) -> None:
        found = _records(top) if launcher.program() else ()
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
        self._by_folded: dict[str, str] | None = None

    @classmethod
    def at(cls, top: bytes) -> "Repository | None":
        private, common = map(os.fsencode, finding.git_folders(os.fsdecode(top)))
        if not all(map(os.path.exists, (private + b"/HEAD", common + b"/objects", common + b"/refs"))):
            return None
        return cls(top, private, common)

    @classmethod
    def around(cls, folder: bytes) -> "Repository | None":
        """As for git, a `.git` that is no repository is passed over."""
        start = os.fsdecode(folder)
        while top := finding.top(start):
            found = cls.at(os.fsencode(os.path.join(top, "").replace(os.sep, "/")))
            start = os.path.dirname(top)
            if found or start == top:
                return found
        return None

    def head(self) -> str | None:
        value = text_of(self.private + b"/HEAD").strip()
        if value.startswith(b"ref: refs/heads/") and b"\0" not in value:
            value = text_of(self.common + b"/" + value.removeprefix(b"ref: ")).strip()
        if re.fullmatch(rb"[0-9a-f]{40}|[0-9a-f]{64}", value):
            return value.decode()
        # Packed, in a reftable, or not yet born.
        if not launcher.program():
            return None
        return launcher.ask(self.top, "rev-parse", "-q", "--verify", "HEAD").decode().strip() or None

    def index_stamp(self) -> bytes:
        """Changes whenever `names` might. The index ends in its own checksum."""
        try:
            with open(self.private + b"/index", "rb", buffering=0) as file:
                status = os.fstat(file.fileno())
                ending = read_at(file.fileno(), 20, max(0, status.st_size - 20))
        except OSError:
            return b""
        return repr(
            (status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, ending, launcher.program())
        ).encode()

    def names(self) -> bytes:
        """The tracked paths, sorted, each ending in NUL. One string takes a fraction of a set's memory."""
        if self._names is None:
            self._names = launcher.ask(self.top, "ls-files", "-z") if launcher.program() else b""
            self.names_digest = sha256(self._names).digest()
        return self._names

    def tracks(self, path: bytes) -> bool:
        """A path that ends in a slash is tracked if it is a submodule or holds a tracked file."""
        exact = path.removesuffix(b"/")
        if self._first_from(exact) == exact or (exact != path and self._first_from(path).startswith(path)):
            return True
        if path.isascii():
            return False
        from unicodedata import normalize

        # Git composes the names that it stores on macOS, and the disk keeps them as they came.
        composed = os.fsencode(normalize("NFC", os.fsdecode(path)))
        return composed != path and self._is_one_file(path, composed) and self.tracks(composed)

    def index_name(self, path: bytes) -> bytes:
        """Git's spelling of a file on disk, which may differ in case or Unicode form. Of any other, `path` itself."""
        parts = os.fsdecode(path).split("/")
        ways = (os.path.join(os.fsdecode(self.top), *parts[:end]) for end in range(len(parts), 0, -1))
        if not any(map(has_other_spellings, ways)) or self._first_from(path) == path:
            return path
        if self._by_folded is None:
            names = os.fsdecode(self.names())
            self._by_folded = dict(zip(folded(names).split("\0"), names.split("\0"), strict=True))
        name = os.fsencode(self._by_folded.get(folded(os.fsdecode(path)), ""))
        return name if name and self._is_one_file(path, name) else path

    def _is_one_file(self, one: bytes, other: bytes) -> bool:
        return is_one_file(os.fsdecode(self.top + one), os.fsdecode(self.top + other))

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
