"""Telling a call that deleted or discarded uncommitted work from one that edited it, moved it or committed it."""

import os
import re
from collections import Counter

from firsthand.evidence.context import Context
from firsthand.evidence.keeping import read
from firsthand.git import finding, launcher
from firsthand.store.contents import Contents
from firsthand.store.records import saved
from firsthand.store.records.saved import Version

# Work is discarded when less than this share of its words is left. Words outlast a formatter, as lines do not.
LEAST_SHARE = 0.25
MOVED_SHARE = 0.9
MOST_PAIRS = 100  # of a file that went and one that came
LARGEST_COMPARED = 1 << 20  # Past this, sizes stand in for words.


def taken(context: Context, ended: list[Version], edited: bool) -> list[Version]:
    """Those of the versions that are gone. `edited` says that the call only replaced parts of files."""
    begun = saved.begun_since(context.ledger, min(version.ended for version in ended))
    moved, paths = {each.value for each in begun}, {version.path for version in ended}
    added = [each for each in begun if each.digest and not each.committed and each.path not in paths]
    gone = [version for version in ended if version.value not in moved and _is_taken(context, version, edited)]
    if len(gone) * len(added) > MOST_PAIRS:
        return gone
    return [version for version in gone if not any(_went_into(context, version, each) for each in added)]


def _went_into(context: Context, version: Version, new: Version) -> bool:
    """The call moved the file and edited it, or joined it with others."""
    if max(version.size, new.size) > LARGEST_COMPARED or os.path.lexists(os.path.join(context.root, version.path)):
        return False
    contents = Contents(context.state)
    old, now = (_words(contents.get(each.digest) or b"") for each in (version, new))
    return bool(old) and (old & now).total() >= old.total() * MOVED_SHARE


def _is_taken(context: Context, version: Version, edited: bool) -> bool:
    if not os.path.lexists(os.path.join(context.root, version.path)):
        return True
    old, new = Contents(context.state).get(version.digest), _today(context, version.path)
    if old is None or new is None or old == new:
        return False
    if saved.current_of(context.ledger, version.path) is None:
        # It is as it is committed, or is ignored now.
        return not edited and _without_layout(old) != _without_layout(new)
    if not new:
        return True
    return not edited and not _is_left(context, version, old, new)


def holds_others_work(context: Context, version: Version, session: str) -> bool:
    """This agent may have edited what another began, or have written over all of it long ago."""
    if version.author != session:
        return True
    if set(version.earlier) <= {session}:
        return False
    before = (each for each in saved.of_path(context.ledger, version.path) if each.id < version.id)
    theirs = next((each for each in before if each.author != session), None)
    contents = Contents(context.state)
    old, new = contents.get(theirs.digest) if theirs else None, contents.get(version.digest)
    return old is not None and new is not None and _is_left(context, version, old, new)


def in_git(context: Context, versions: list[Version]) -> list[Version]:
    """Those whose contents git has stored."""
    question = "".join(f"{version.value[1:].hex()}\n" for version in versions).encode()
    answers = _ask_git(context, "cat-file", "--batch-check", stdin=question).splitlines()
    return [version for version, answer in zip(versions, answers, strict=False) if b" blob " in answer]


def _today(context: Context, path: str) -> bytes | None:
    """None if it cannot be compared. A folder in the file's place has none of its contents."""
    try:
        return read(context.root, path).data
    except OSError:
        return b"" if os.path.isdir(os.path.join(context.root, path)) else None


def _is_left(context: Context, version: Version, old: bytes, new: bytes) -> bool:
    """Whether `new` still has what `old` added to the committed file."""
    if new.startswith(old):
        return True
    if max(len(old), len(new)) > LARGEST_COMPARED:
        return len(new) >= len(old) * LEAST_SHARE
    work, now = _words(old), _words(new)
    if version.committed and not work <= now:
        committed = _words(_ask_git(context, "cat-file", "blob", version.committed[1:].hex()))
        work, now = work - committed, now - committed
    return (work & now).total() >= work.total() * LEAST_SHARE


def _without_layout(data: bytes) -> bytes:
    """What a formatter leaves as it is."""
    return re.sub(rb"[\s,;]+", b"", data).replace(b"'", b'"')


def _words(data: bytes) -> Counter[bytes]:
    return Counter(re.findall(rb"[\w\x80-\xff]+", data))


def _ask_git(context: Context, *arguments: str, stdin: bytes = b"") -> bytes:
    top = finding.top(context.root)
    return launcher.try_ask(top, *arguments, stdin=stdin) if top else b""
