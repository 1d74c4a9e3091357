"""From a path as a command line wrote it to a place on disk."""

import os
import re
import sys

from firsthand.git import finding
from firsthand.names import real_path


def expand(written: str | None, start: str, folder: str | None = ".") -> str | None:
    """The absolute path, with links and `..` left as they are. None when it cannot be known.

    The command line starts in `start`, and has moved to `folder` (also as written) by the time it uses the path.
    """
    if written is None or "\0" in written:
        return None
    if re.match(r"\$TMPDIR[^/]", written):  # `${TMPDIR}name`: on macOS the variable ends in a slash.
        written = os.environ.get("TMPDIR", "") + written.removeprefix("$TMPDIR")
    head, slash, rest = written.partition("/")
    if head in ("$TMPDIR", "$PWD", "$ROOT"):
        top = finding.top(real_path(start)) if head == "$ROOT" else start
        base = os.environ.get("TMPDIR") or native("/tmp") if head == "$TMPDIR" else top
        return base and base + slash + rest
    written = native(os.path.expanduser(written))
    if os.path.isabs(written):
        return written
    base = start if folder == "." else expand(folder, start)
    return base and os.path.join(base, written)


def native(path: str) -> str:
    """On Windows the shell is Git's bash, which has its own names for drives and the temp folder."""
    if sys.platform == "win32" and (found := re.match(r"/([a-zA-Z]|tmp)(?:/|\Z)", path)):
        top = os.environ.get("TEMP", "/tmp") if found[1] == "tmp" else f"{found[1].upper()}:"
        return f"{top}/{path[found.end() :]}"
    return path


def locate(written: str | None, start: str) -> str | None:
    path = expand(written, start)
    return path and real_path(path)
