"""Choosing saved versions, and putting them back."""

import os
import stat
import time
from contextlib import suppress
from hashlib import sha256
from itertools import groupby
from operator import attrgetter

from firsthand.errors import FirsthandError, StateError
from firsthand.evidence import keeping
from firsthand.evidence.context import Context
from firsthand.evidence.keeping import File
from firsthand.files import is_within, temporary_for, with_staging, write_atomic
from firsthand.names import is_same
from firsthand.store.contents import Contents
from firsthand.store.records import saved
from firsthand.store.records.saved import Version

SEE_LIST = "`firsthand restore` lists what is saved."


def available(context: Context, within: str = ".") -> list[Version]:
    """The versions of a file, or of a folder's files, that differ from today's: newest first, and each once."""
    contents, found = Contents(context.state), []
    versions = [each for each in saved.everything(context.ledger) if is_in(each.path, within)]
    for path, of_path in groupby(sorted(versions, key=attrgetter("path")), attrgetter("path")):
        seen = set()
        with suppress(OSError):
            today = keeping.read(context.root, path)
            seen.add(_identity(sha256(today.data).hexdigest(), today.mode))
        for version in of_path:
            identity = _identity(version.digest, version.mode)
            if identity not in seen and contents.has(version.digest, version.size):
                seen.add(identity)
                found.append(version)
    return sorted(found, key=attrgetter("id"), reverse=True)


def saved_as(context: Context, path: str) -> str:
    """A file or folder that is gone has no spelling on disk, so its saved versions give it."""
    depth = path.count("/") + 1
    names = {"/".join(each.path.split("/")[:depth]) for each in saved.everything(context.ledger)}
    if path in names or os.path.lexists(full := os.path.join(context.root, path)):
        return path
    return next((name for name in sorted(names) if is_same(full, os.path.join(context.root, name))), path)


def newest(context: Context, path: str) -> list[Version]:
    """Of a folder, only the files that are missing or that a call discarded: the others may have good edits."""
    versions = available(context, path)
    if own := [version for version in versions if version.path == path]:
        return own[:1]
    latest = {version.path: version for version in reversed(versions)}.values()
    lost = [each for each in latest if each.call or not os.path.lexists(os.path.join(context.root, each.path))]
    if lost:
        return sorted(lost)
    if context.tree.ignored([path]):
        raise FirsthandError(f"{path} is ignored, and ignored files are never copied. Look in your backups.")
    raise FirsthandError(f"No saved version of {path} differs from today's. {SEE_LIST} Git has what was committed.")


def numbered(context: Context, number: int) -> Version:
    for version in saved.everything(context.ledger):
        if version.id == number and version.digest:
            return version
    raise FirsthandError(f"There is no saved version {number}. {SEE_LIST}")


def taken_by(context: Context, call: int) -> list[Version]:
    versions = [each for each in saved.everything(context.ledger) if each.call == call and each.digest]
    if not versions:
        raise FirsthandError(f"Nothing is saved that call {call} took. {SEE_LIST}")
    return sorted({version.path: version for version in versions}.values())


def contents_of(context: Context, version: Version) -> bytes:
    data = Contents(context.state).get(version.digest)
    if data is None:
        raise StateError(f"The copy of {version.path} is damaged or gone. {SEE_LIST} Choose another with --version.")
    return data


def today(context: Context, path: str) -> File | None:
    """What a restore would replace. It fails where that could not be saved, or the way there has changed."""
    full = os.path.normpath(os.path.join(context.root, path))
    folder = os.path.dirname(full)
    if os.path.realpath(folder) != folder or not is_within(folder, context.root):
        raise FirsthandError(f"A folder on the way to {path} is a link now. Move the link aside and try again.")
    try:
        return keeping.read(context.root, path)
    except FileNotFoundError:
        return None
    except NotADirectoryError as error:
        raise FirsthandError(f"A folder on the way to {path} is a file now. Move that aside and try again.") from error
    except OSError as error:
        why = error.strerror
        raise FirsthandError(f"Cannot save what is at {path} now: {why}. Move that aside and try again.") from error


def put_back(context: Context, versions: list[Version]) -> None:
    """Nothing is written until every copy is found whole, and all that will be replaced is saved."""
    existing = [version.path for version in versions if today(context, version.path)]
    if ignored := context.tree.ignored(existing):
        raise FirsthandError(f"{min(ignored)} is ignored now, so it cannot be saved. Move it aside and try again.")
    for version in versions:
        contents_of(context, version)
    keeping.keep(context, context.tree.snapshot())
    keeping.follow_modes(context)
    for path in existing:
        _save(context, path)
    for version in versions:
        _write(os.path.join(context.root, version.path), File(contents_of(context, version), version.mode))
    keeping.keep(context, context.tree.snapshot())


def _save(context: Context, path: str) -> None:
    """Also a file that is as committed, or that there was no room for."""
    if file := today(context, path):
        digest, current = Contents(context.state).keep(file.data), saved.current_of(context.ledger, path)
        if not current or current.digest != digest:
            now = time.time()
            saved.put(context.ledger, Version(path, b"", b"", now, digest, len(file.data), file.mode, ended=now))


def _write(path: str, file: File) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # A name of our own, as the file's may leave no room for an ending.
    stand_in = os.path.join(os.path.dirname(path), "restoring")
    with_staging(stand_in, lambda staging: _replace(path, file, temporary_for(stand_in, staging)))


def _replace(path: str, file: File, temporary: str) -> None:
    """Whole or not at all, and never through a link that is in the file's place."""
    try:
        if stat.S_ISLNK(file.mode):
            os.symlink(os.fsdecode(file.data), temporary)
        else:
            write_atomic(temporary, file.data, mode=0o600)
            os.chmod(temporary, stat.S_IMODE(file.mode))
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def _identity(digest: str, mode: int) -> tuple[str, int]:
    """As for git, a file's kind and executable bit tell versions apart, and its other permissions do not."""
    return digest, stat.S_IFMT(mode) | mode & stat.S_IXUSR


def is_in(path: str, within: str) -> bool:
    return within in (".", path) or path.startswith(f"{within}/")
