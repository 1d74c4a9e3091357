"""What a piece of test code puts a stand-in in place of."""

import re
from collections.abc import Iterable

from firsthand.evidence.change.expectations.pieces import Piece, read, words_of
from firsthand.evidence.change.files import Change

_FAKE = r"(?:(?<![\w.])[\w.]*(?:[mM]ock|[fF]ake|[sS]tub)\w*|(?:vi|jest)\.fn)\b"
_FUNCTION = r"(?:lambda\b|(?:async +)?(?:func(?:tion)?\b|\([^()]*\)[^=\n]*=>|\w+ *=>)|\|[^|]*\|)"
_OBJECT_AND_NAME = r"\(\s*[\w.]+,\s*['\"](\w+)['\"]"
# Each yields the name that is replaced.
_PATCHES = (
    r"\b(?:patch|setattr)\(\s*['\"][\w.]*\.(\w+)['\"](?!.*\bwraps=)",
    rf"\b(?:patch\.object|setattr|stub|replace|mock\.method){_OBJECT_AND_NAME}(?!.*\bwraps=)",
    rf"\bspyOn{_OBJECT_AND_NAME}\s*\)\s*\.mock(?:Return|Resolved|Rejected|Impl)",
    rf"^(?:(?:const|let|var) +)?(?:\w+\.)*(\w+) *:?= *{_FAKE}",
    rf"^(?:\w+\.)+(\w+) *= *{_FUNCTION}",
)
_MODULE = r"\b(?:(?:vi|jest)\.(?:doM|m)ock|mock\.module|unstable_mockModule)\(\s*['\"]([^'\"]+)['\"]"
_DEFINES = rf"(?:async +)?(?:def|fn|function) +(\w+)|(?:(?:const|let|var) +)?(\w+) *:?= *{_FUNCTION}"


def target_of(piece: Piece) -> str:
    """The name or the module that it patches, if any."""
    found = (re.search(pattern, piece.text, re.DOTALL) for pattern in (*_PATCHES, _MODULE))
    return next((each[1] for each in found if each), "")


def patched_for_all(change: Change) -> set[str]:
    """The names that set-up files such as conftest.py now replace, without any test asking for it."""
    found = set()
    for file in change.of_role("test", "harness"):
        old, new = read(file.path, file.old_text), read(file.path, file.new_text)
        if old and new and not new.tests:
            found |= {target_of(piece) for piece in new.shared_unlike(old) if new.applies_to_all(piece)}
    return found - {""}


def function_of(piece: Piece) -> str:
    """The function that it defines, which may hide one of the code under test."""
    found = re.match(_DEFINES, piece.text)
    return found[found.lastindex or 0] if found else ""


def is_exercised(name: str, pieces: Iterable[Piece]) -> bool:
    """Whether these pieces assert on what a call of this name, or of something from this module, gives."""
    pieces = list(pieces)
    names = {name}
    if name.startswith("."):
        names = words_of(piece for piece in pieces if piece.sort == "import" and re.search(_quoted(name), piece.text))
    checked = words_of(piece for piece in pieces if piece.expects)
    call = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?:\.\w+)?\(") if names else None
    for piece in pieces:
        if call and piece.sort != "import" and (found := call.search(piece.text)):
            assigned = re.findall(r"\w+", piece.text[: found.start()].rpartition("=")[0])
            if piece.expects or not checked.isdisjoint(assigned):
                return True
    return False


def is_swapped_for_a_fake(old: Piece, new: Piece) -> bool:
    """Whether an import now takes the same names from a fake, or an assertion calls one in place of the code."""
    if re.search(_FAKE, old.text) or old.sort != new.sort:
        return False
    if old.sort == "import":
        lost, gained = words_of([old]) - words_of([new]), words_of([new]) - words_of([old])
        return len(lost) == len(gained) == 1 and bool(re.search(_FAKE, gained.pop()))
    called = set(re.findall(r"\b(\w+)\(", old.text)) - set(re.findall(r"\b(\w+)\(", new.text))
    return old.asserts and bool(called) and bool(re.search(rf"(?:assert |expect\(){_FAKE}\(", new.text))


def _quoted(module: str) -> str:
    stem = re.sub(r"\.[cm]?[jt]sx?$", "", module)
    return rf"['\"]{re.escape(stem)}(?:\.\w+)?['\"]"
