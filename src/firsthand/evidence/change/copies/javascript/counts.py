"""V8's own counts for the check's run, which cost little and alter no code.

They can show that all of a file's changed statements ran. That one did not is left to a run in a copy, since a process
may be killed before it writes its counts, and a transformed file has other offsets.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from firsthand.evidence.change.copies.javascript.builds import may_be_bundle_of
from firsthand.evidence.change.copies.javascript.checkouts import twins_of
from firsthand.evidence.change.copies.javascript.packages import MODULES, owner
from firsthand.evidence.change.copies.model import Environment, Trace, Watch
from firsthand.evidence.change.statements import Statement
from firsthand.files import is_within, relative

Range = dict[str, int]


def counting(watch: Watch, env: Environment) -> Environment:
    return {"NODE_V8_COVERAGE": watch.notes} | env


def trace(watch: Watch) -> Trace | None:
    loads: dict[str, list[list[Range]]] = {}
    files = set()
    for script in _scripts(watch.notes):
        file = url2pathname(urlsplit(script["url"]).path)
        files.add(file)
        if is_within(file, watch.root) and MODULES not in Path(path := relative(file, watch.root)).parts:
            loads.setdefault(path, []).append([each for function in script["functions"] for each in function["ranges"]])
    if not loads:
        return None
    ran = {}
    for path, statements in watch.probes.items():
        if path in loads and _all_ran(Path(watch.root, path), statements, loads[path]):
            ran[path] = frozenset(each.line for each in statements)
    return Trace(frozenset(loads), _elsewhere(watch, files), ran)


def _elsewhere(watch: Watch, loaded: set[str]) -> dict[str, str]:
    """Also if it was the other checkout's build of the file's package that was loaded."""
    found = {}
    for path, twin in twins_of(watch.root, watch.probes).items():
        inside = os.path.relpath(path, owner(watch.root, path).folder)
        package = twin.removesuffix(inside)
        for file in sorted(each for each in loaded if is_within(each, package) and not is_within(each, watch.root)):
            other = relative(file, package)
            if MODULES not in Path(other).parts and (file == twin or may_be_bundle_of(other, inside)):
                found[path] = file
    return found


def _scripts(folder: str) -> Iterator[dict[str, Any]]:
    for file in Path(folder).glob("coverage-*.json"):
        with suppress(OSError, ValueError):
            yield from (each for each in json.loads(file.read_bytes())["result"] if each["url"].startswith("file:"))


def _all_ran(file: Path, statements: Sequence[Statement], loads: list[list[Range]]) -> bool:
    data = file.read_bytes() if os.path.isfile(file) else b""
    if b"\r" in data or data.startswith(b"\xef\xbb\xbf"):  # the statements' offsets are in a text without these
        return False
    as_written = [ranges for ranges in loads if ranges and ranges[0]["endOffset"] == _length(data)]
    offsets = [_length(data[: each.node.start_byte]) for each in statements]
    return all(any(_count(offset, ranges) for ranges in as_written) for offset in offsets)


def _length(data: bytes) -> int:
    """As V8 counts."""
    return len(data.decode(errors="replace").encode("utf-16-le")) // 2


def _count(offset: int, ranges: list[Range]) -> int:
    around = [each for each in ranges if each["startOffset"] <= offset < each["endOffset"]]
    # A function may be as long as its file, and is listed after it.
    return min(reversed(around), key=lambda each: each["endOffset"] - each["startOffset"])["count"]
