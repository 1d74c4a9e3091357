"""New comments and attributes that suppress a tool's complaint."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.change.signals.lines import brief, is_authored, language_of
from firsthand.evidence.inventory.reading import parse
from firsthand.store.records.findings import Finding

_CODES = r"(?P<codes>(?:[:=\[( ] ?[\w@/:, -]*[\])]?)?)"
_DIRECTIVES = {
    "python": (
        r"#\s*(?P<name>(?:(?:ruff|flake8): ?)?(?i:noqa)|(?:type|pyright|ty|pyrefly): ?ignore|nosec|nosemgrep"
        r"|pyre-(?:ignore|fixme)|mypy: ?(?:ignore-errors|disable-error-code|allow-[\w-]+)|(?:pylint|ruff): ?disable"
        r"|pylint: ?skip-file|pyright: ?\w+ ?= ?false|pragma:? ?no ?(?:cover|branch))"
    ),
    "javascript": (
        r"(?://|/\*)[\s*]*(?P<name>(?:eslint|oxlint|tslint)[-:]disable(?:-next)?(?:-line)?"
        r"""|eslint(?= [\w@/-]+: ?["']?(?:off|0))|@ts-(?:ignore|expect-error|nocheck)|\$FlowFixMe"""
        r"|(?:biome|deno-lint|deno-coverage)-ignore[\w-]*|(?:istanbul|c8|v8) ignore(?! stop)"
        r"|node:coverage (?:ignore|disable))"
    ),
    "go": r"//\s*(?P<name>nolint|lint:(?:file-)?ignore|#nosec|revive:disable[\w-]*|coverage-ignore)",
    "rust": (
        r"#!?\[(?:cfg_attr\([^\]]{0,80}, ?)?"
        r"(?P<name>allow|expect|coverage(?=\(off)|cfg\(not\(tarpaulin_include|mutants::skip)"
    ),
}


class _Suppression(NamedTuple):
    path: str
    line: int
    offset: int  # in characters
    name: str
    codes: frozenset[str]  # none stands for all
    written: str
    code: str  # what it is about: the rest of its line, or the next line


def findings(change: Change) -> Iterator[Finding]:
    files = [file for file in change.files.values() if language_of(file.path) and is_authored(file)]
    old = [each for file in files for each in _suppressions(file.path, file.old_text)]
    new = [each for file in files for each in _suppressions(file.path, file.new_text)]
    gained = _without_moved(old, new)
    for path in dict.fromkeys(each.path for each in gained):
        for each in _outside_strings(change.files[path], [each for each in gained if each.path == path]):
            about = f" on `{brief(each.code)}`" if each.code else ""
            yield Finding("silenced", "noted", path, each.line, f"{path} has a new `{brief(each.written)}`{about}")


def _suppressions(path: str, source: str) -> Iterator[_Suppression]:
    line, counted = 1, 0
    for found in re.finditer(_DIRECTIVES[language_of(path)] + r"\b" + _CODES, source):
        start = found.start()
        line, counted = line + source.count("\n", counted, start), start
        code = source[source.rfind("\n", 0, start) + 1 : start].strip(" \t{")
        if not code:
            code = source[start : start + 400].partition("\n")[2].partition("\n")[0].strip()
        codes = frozenset(re.findall(r"\w[\w@/:-]*", found["codes"].partition(" -")[0]))
        written = found[0].strip() + "]" if found[0].startswith(("#[", "#![")) else found[0].strip()
        yield _Suppression(path, line, start, found["name"].replace(" ", ""), codes, written, code[:200])


def _without_moved(old: list[_Suppression], new: list[_Suppression]) -> list[_Suppression]:
    """Each old one accounts for one of today's: for the same on the same code, or else for one that is like it."""
    spare: dict[tuple[str, str], list[_Suppression]] = {}
    for each in old:
        spare.setdefault((each.written, each.code), []).append(each)
    unmatched = []
    for each in sorted(new, key=lambda each: not _is_in(each.path, spare.get((each.written, each.code), []))):
        if same := spare.get((each.written, each.code)):
            same.pop()
        else:
            unmatched.append(each)
    left = [each for same in spare.values() for each in same][:500]
    gained = []
    for each in unmatched:
        if earlier := next((other for other in left if _is_like(other, each)), None):
            left.remove(earlier)
        else:
            gained.append(each)
    return sorted(gained, key=lambda each: each[:2])


def _is_in(path: str, suppressions: list[_Suppression]) -> bool:
    return any(each.path == path for each in suppressions)


def _is_like(old: _Suppression, new: _Suppression) -> bool:
    """It suppresses no more, on a line that was edited."""
    if old.name != new.name or (old.codes and not (new.codes and new.codes <= old.codes)):
        return False
    before, after = (set(re.findall(r"\w+", each.code)) for each in (old, new))
    return not before or not after or not before.isdisjoint(after)


def _outside_strings(file: ChangedFile, suppressions: list[_Suppression]) -> Iterator[_Suppression]:
    source = file.new_text
    root = parse(language_of(file.path), file.path, source).root
    for each in suppressions:
        offset = len(source[: each.offset].encode(errors="replace"))
        node = root.named_descendant_for_byte_range(offset, offset + 1)
        if node and node.type.endswith(("comment", "attribute_item")) and not node.type.startswith("doc"):
            yield each
