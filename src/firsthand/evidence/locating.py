"""From a path as a command line wrote it to a place on disk."""

import os


def expand(written: str | None, base: str | None) -> str | None:
    """The absolute path, with links and `..` left as they are. None when it cannot be known."""
    if written is None or "\0" in written:
        return None
    head, slash, rest = written.partition("/")
    if head == "$TMPDIR":
        return (os.environ.get("TMPDIR") or "/tmp") + slash + rest
    if head in ("$PWD", "$ROOT"):
        start = _repository_top(base) if head == "$ROOT" and base else base
        return start and start + slash + rest
    written = os.path.expanduser(written)
    return written if os.path.isabs(written) else base and os.path.join(base, written)


def locate(written: str | None, base: str | None) -> str | None:
    path = expand(written, base)
    return path and os.path.realpath(path)


def _repository_top(folder: str) -> str | None:
    folder = os.path.realpath(folder)
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder
