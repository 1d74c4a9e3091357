"""The tests in a Go file. Subtests count towards the function that runs them."""

import re
from dataclasses import replace

from firsthand.evidence.inventory.brace_bodies import Reader
from firsthand.evidence.inventory.braces import Code
from firsthand.evidence.inventory.model import Outline
from firsthand.evidence.inventory.sketches import code_digest

_FAILS = frozenset({"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"})
_TEST = re.compile(r"(?:Test|Fuzz)(?![a-z])\w*")


def read(path: str, text: str) -> Outline:
    file = _File(path, Code(text, "go"))
    header = re.split(r"(?m)^package\b", text, maxsplit=1)[0]
    ignored = bool(re.search(r"(?m)^//(?:go:build| \+build) .*(?<![!\w])ignore\b", header))
    main = file.helpers.get("TestMain")
    bypassed = main is not None and not {"Run", "VerifyTestMain"} & {*file.code.spell(main)} and not file.hands_on(main)
    tests, spans = [], []
    for name, whole, block in file.functions:
        if _TEST.fullmatch(name) and name != "TestMain":
            body = file.body(block)
            test = file.case("", name, [block], replace(body, skips=body.skips or ignored or bypassed))
            tests.append(test._replace(disabled=body.skips_always))
            spans.append(whole)
    return Outline(tuple(tests), code_digest(file.code.without(spans)))


class _File(Reader):
    def __init__(self, path: str, code: Code) -> None:
        super().__init__(path, code)
        words = self.words
        self.handles = {"t"} | {
            words[at - 2 if words[at - 1] == "*" else at - 1]
            for at, word in enumerate(words)
            if word == "testing" and words[at + 2] in ("T", "TB", "F", "M")
        }
        self.functions: list[tuple[str, range, range]] = []
        for at in sorted(self.outer):
            if words[at] == "func" and words[at - 1] != "=":
                name = code.after(at + 1) if words[at + 1] == "(" else at + 1
                if code.is_name(name) and (block := self._block(name)) is not None:
                    self.helpers[words[name]] = code.inside(block)
                    self.functions.append((words[name], range(at, code.after(block)), code.inside(block)))
        self.note_tables()

    def _block(self, at: int) -> int | None:
        """The first brace from here that is not part of a type."""
        found = self.code.seek(at, ("{",))
        for _ in range(4):
            if found is not None and self.words[found - 1] in ("struct", "interface"):
                found = self.code.seek(self.code.after(found), ("{",))
        return found

    def hands_on(self, span: range) -> bool:
        return any(self.words[at] in self.handles and self.words[at - 1] in ("(", ",") for at in span)

    def asserts(self, at: int) -> bool:
        words, name = self.words, self.words[at]
        if words[at + 1] != "(":
            return False
        owner = words[at - 2] if words[at - 1] == "." else ""
        if name in _FAILS and (owner in self.handles or (owner not in ("fmt", "errors") and words[at + 2] != ")")):
            return True
        handed = words[at + 2] in self.handles and words[at + 3] == ","
        if owner in ("assert", "require") and name != "New":
            return name not in ("True", "Equal") or not self.must_pass(at + 1, name == "Equal", int(handed))
        # A helper from another file can fail the test that it is handed.
        return handed and name not in self.helpers

    def skips(self, at: int) -> bool:
        return self.words[at] in self.handles and self.words[at + 2] in ("Skip", "Skipf", "SkipNow")

    def loop(self, at: int) -> tuple[int, range] | None:
        if self.words[at] != "range":
            return None
        table = self.table(at + 1)
        block = self.code.seek(at if table is None else self.code.after(table), ("{",))
        return None if block is None else (at + 1, self.code.inside(block))

    def table(self, at: int) -> int | None:
        return self._block(at) if self.words[at] in ("[", "map") else None
