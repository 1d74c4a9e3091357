"""The writes of a line after which something that was there is gone, unless the line itself has provided for it."""

import posixpath
from collections.abc import Iterator
from itertools import pairwise

from firsthand.argv.values import base_name, join, place
from firsthand.shell.analysis import Analysis, Write
from firsthand.shell.rules import judge


def losses(analysis: Analysis) -> Iterator[Write]:
    copied: set[str | None] = set()
    written: set[str | None] = set()
    for write in (*analysis.writes, *_piped_from_find(analysis)):
        path = spelled(write.cwd, write.path)
        sources = {spelled(write.cwd, source) for source in write.sources}
        if write.loses and path and path not in copied:
            # As in `jq . a.json > new && mv new a.json`.
            is_edit = bool(sources) and sources <= written and _is_read(path, analysis)
            if write.kind == "remove" or not (is_edit or _is_tested_for(path, analysis)):
                yield write
        copied |= sources
        if write.kind == "file":
            written.add(path)


def spelled(folder: str | None, path: str | None) -> str | None:
    """One spelling for the ways in which a line may name a path."""
    joined = join(folder, path)
    return joined and posixpath.normpath(joined)


def _is_read(path: str, analysis: Analysis) -> bool:
    readers = (call for call in analysis.calls if call.effect != "writes" and call.argv[0] not in ("ls", "echo"))
    return any(spelled(call.cwd, word) == path for call in readers for word in call.argv[1:])


def _is_tested_for(path: str, analysis: Analysis) -> bool:
    """As in `[ -f .env ] || cp .env.example .env`."""
    tests = (call for call in analysis.calls if call.argv[0] in ("test", "[", "[["))
    return any(
        flag in ("-e", "-f", "-s") and spelled(call.cwd, word) == path
        for call in tests
        for flag, word in pairwise(call.argv)
    )


def _piped_from_find(analysis: Analysis) -> Iterator[Write]:
    """`find … | xargs rm` removes what `find` prints."""
    for finder, remover in pairwise(analysis.calls):
        if finder.argv[0] != "find" or "pipe" not in finder.hidden_by or "{}" not in remover.argv:
            continue
        if base_name(remover.argv[0]) != "rm":
            continue
        args = [place(word, rooted=word.startswith(("~", "$TMPDIR"))) for word in finder.argv[1:]]
        removal = ["-exec", "rm", "{}", ";"]
        if "-print" in args or "-print0" in args:
            args = [each for word in args for each in (removal if word in ("-print", "-print0") else [word])]
        else:
            count = next((index for index, word in enumerate(args) if word[:1] in "-(!"), len(args))
            args = [*args[:count], "(", *(args[count:] or ["-true"]), ")", *removal]
        options = [word for word in remover.argv if word.startswith("-")]
        for inner in judge(["find", *args], None).inner[:16]:
            for write in judge(["rm", *options, inner.argv[-1]], None).writes:
                yield write._replace(cwd=finder.cwd, program="rm")
