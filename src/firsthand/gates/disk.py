"""Questions about paths. This disk knows only their text; `engine.disk.LiveDisk` looks."""

import posixpath
import re

_TEMPORARY = r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev)(?:/|$)|.*/AppData/Local/Temp/"
_HOME = r"(?:/[a-z])?/(?:home|Users)/[^/]+|/root(?=/|$)"


class Disk:
    def __init__(self, root: str = "") -> None:
        self._root = root

    @property
    def home(self) -> str:
        """The one that the project lies in, if its path tells."""
        found = re.match(_HOME, self._root)
        return found[0] if found else "/~"

    @property
    def personal_folder(self) -> str:
        """Where the user's own firsthand settings are."""
        return f"{self.home}/.local/state/firsthand"

    def expand(self, written: str | None, start: str, folder: str | None = ".") -> str | None:
        """The absolute path, with links and `..` left as they are. None when it cannot be known.

        The command line starts in `start`, and has moved to `folder` (also as written) by the time it uses the path.
        """
        if written is None:
            return None
        if re.match(r"[A-Za-z]:[\\/]", written):  # A Windows drive, named as Git's bash names it.
            return f"/{written[0].lower()}/" + written[3:].replace("\\", "/")
        head, slash, rest = re.sub(r"^\$TMPDIR(?=[^/])", "$TMPDIR/", written).partition("/")
        if known := {"~": self.home, "$TMPDIR": "/tmp", "$PWD": start, "$ROOT": start}.get(head):
            return known + slash + rest
        if posixpath.isabs(written):
            return written
        base = start if folder == "." else self.expand(folder, start)
        return base and posixpath.join(base, written)

    def real(self, path: str) -> str:
        """With links resolved, and spelled as on disk."""
        return posixpath.normpath(path)

    def entry(self, folder: str, name: str) -> str:
        """As `real`, but if `name` is a link, the link itself."""
        return posixpath.join(self.real(folder), name)

    def is_same(self, one: str, other: str) -> bool:
        """Also for files that are not there yet, and so have no spelling on disk."""
        return one == other

    def locate(self, written: str | None, start: str) -> str | None:
        path = self.expand(written, start)
        return path and self.real(path)

    def exists(self, path: str) -> bool | None:
        return None

    def is_folder(self, path: str) -> bool | None:
        return None

    def matches(self, folder: str, pattern: str) -> list[str]:
        """The paths that a shell pattern names. `folder` is the part in front that is no pattern."""
        return []

    def found(self, folder: str, query: tuple[str, ...], start: str, cwd: str | None) -> list[str]:
        """What `find` prints for a `Write.query`. The other arguments are those of `expand`."""
        return []

    def text(self, path: str) -> str:
        """Empty for a file that cannot be read."""
        return ""

    def is_temporary(self, path: str, but: str = "") -> bool:
        """What lies in the folder `but` is temporary only if the temp folder lies in there too."""
        return bool(re.match(_TEMPORARY, path))
