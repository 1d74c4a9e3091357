"""Finding transcripts, and reading their records one at a time."""

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from firsthand.audit import codex
from firsthand.audit.steps import Record
from firsthand.errors import UsageError
from firsthand.files import is_within
from firsthand.hosts.claude.settings import claude_folder
from firsthand.hosts.codex.settings import codex_folder
from firsthand.hosts.copilot.places import sessions_folder
from firsthand.hosts.folders import folder_from
from firsthand.hosts.pi.settings import pi_folder
from firsthand.hosts.setup.jsonedit import lookup
from firsthand.names import real_path
from firsthand.text import encoding_of, one_line

MAX_LINE = 32 << 20
ENDINGS = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz", ".jsonl.zst")
FIRST_RECORDS = 40


def named(paths: Sequence[str]) -> list[str]:
    found = []
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(
                f"There is no file or folder {one_line(path, 300)}. Name a transcript, or a folder of them."
            )
        found += _below(path) if os.path.isdir(path) else [path]
    return list({real_path(path): os.path.abspath(path) for path in found}.values())


def usual_folders() -> list[str]:
    pi_sessions = folder_from("PI_CODING_AGENT_SESSION_DIR", os.path.join(pi_folder(), "sessions"))
    codex = [os.path.join(codex_folder(), name) for name in ("sessions", "archived_sessions")]
    return [os.path.join(claude_folder(), "projects"), *codex, pi_sessions, sessions_folder()]


def of_project(root: str) -> list[str]:
    """Those whose session began in this folder or below it. The hosts' folder names are too lossy to go by."""
    found = []
    for path in (path for folder in usual_folders() for path in _below(folder)):
        cwd = _first_folder(path)
        if cwd and is_within(real_path(cwd), root):
            found.append(path)
    return found


def originals_first(paths: Sequence[str]) -> list[str]:
    """Shared history belongs to the first file: a session before its subagents, and the longest of its copies."""
    return sorted(paths, key=lambda path: (_is_subagents(path), -os.path.getsize(path)))


def _is_subagents(path: str) -> bool:
    if os.path.basename(path).startswith("agent-"):
        return True
    with suppress(OSError):
        if os.path.isfile(path):  # A pipe can be read only once.
            return any(record and codex.begins_subagent(record) for _, record in islice(records(path), 1))
    return False


def subagent_files(path: str) -> dict[str, str]:
    """Claude Code keeps them in a folder named after the session's file. By the subagent's id."""
    folder = os.path.join(re.sub(r"\.jsonl(\.gz)?$", "", path), "subagents")
    return {os.path.basename(file).removeprefix("agent-").partition(".")[0]: file for file in _below(folder)}


def records(path: str, progress: Callable[[int], None] = lambda _: None) -> Iterator[tuple[int, Record | None]]:
    """Each line's number and record; None for one that is torn, too long or no JSON object. Raises OSError."""
    with open(path, "rb") as raw:
        if raw.peek(4).startswith(b"\x28\xb5\x2f\xfd"):
            raise OSError(0, "it is compressed with zstd. Unpack it with `zstd -d`")
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        number = done = 0
        try:
            lines = io.TextIOWrapper(stream, encoding_of(stream.peek(2)), "replace", newline="\n")
            while line := lines.readline(MAX_LINE):
                number += 1
                if len(line) == MAX_LINE:
                    while line and not line.endswith("\n"):
                        line = lines.readline(MAX_LINE)
                    yield number, None
                elif not line.isspace():
                    yield number, _parse(line)
                if number % 256 == 0 and raw.seekable():
                    progress(raw.tell() - done)
                    done = raw.tell()
        except (EOFError, zlib.error, gzip.BadGzipFile):
            yield number + 1, None
        progress(os.path.getsize(path) - done)


def _parse(line: str) -> Record | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _below(folder: str) -> list[str]:
    paths = (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names if name.endswith(ENDINGS))
    return sorted(filter(os.path.isfile, paths))


def _first_folder(path: str) -> str:
    with suppress(OSError):
        for _, record in islice(records(path), FIRST_RECORDS):
            fields = lookup(record, "data", "context") or lookup(record, "payload") or record
            if isinstance(fields, dict) and isinstance(cwd := fields.get("cwd"), str) and "\0" not in cwd:
                return cwd
    return ""
