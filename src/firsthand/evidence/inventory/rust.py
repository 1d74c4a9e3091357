"""The tests in a Rust file."""

import re
from dataclasses import replace

from firsthand.evidence.inventory.brace_bodies import Reader
from firsthand.evidence.inventory.braces import Code
from firsthand.evidence.inventory.model import Outline, TestCase
from firsthand.evidence.inventory.sketches import code_digest

_TEST = re.compile(r"(?:\w+::)*(?:test|rstest|test_case|wasm_bindgen_test|quickcheck)(?:\(.*)?", re.DOTALL)
_ROW = re.compile(r"(?:case|test_case)(?:::\w+)?\(")
_ONLY_IN_TESTS = re.compile(r"cfg\((?:test\)|all\(test,)")
_ASSERTS = re.compile(r"(?:debug_|prop_)?assert\w*|panic|unreachable")
_BEFORE_ITEM = frozenset({"pub", "(", "async", "unsafe", "const", "extern"})


def read(path: str, text: str) -> Outline:
    file = _File(path, Code(text, "rust"))
    file.collect(range(len(file.code.tokens)), (), False)
    return Outline(tuple(file.tests), code_digest(file.code.without(file.test_code)))


def _disables(attribute: str) -> bool:
    if attribute.startswith("cfg_attr("):
        return ",ignore" in attribute
    return attribute.partition("=")[0] == "ignore" or (attribute.startswith("cfg(") and attribute != "cfg(test)")


class _File(Reader):
    def __init__(self, path: str, code: Code) -> None:
        super().__init__(path, code)
        self.tests: list[TestCase] = []
        self.test_code: list[range] = []
        self.note_tables()

    def collect(self, span: range, group: tuple[str, ...], off: bool, in_tests: bool = False) -> None:
        code, words = self.code, self.words
        items = []
        attributes: list[range] = []
        for at in code.level(span.start, span.stop):
            if words[at] == "[" and words[at - 2 : at] == ["#", "!"]:
                off = off or _disables("".join(code.spell(code.inside(at))))
            elif words[at] == "[" and words[at - 1] == "#":
                attributes.append(code.inside(at))
            elif words[at] != "#" and words[at] not in _BEFORE_ITEM:
                if (attributes or words[at] in ("fn", "mod")) and (end := code.seek(at, ("{", ";"))) is not None:
                    items.append((at, end, attributes))
                attributes = []
        for at, end, attributes in items:
            spelled = ["".join(code.spell(attribute)) for attribute in attributes]
            # The code under test may assert too, but that is no part of a test.
            own = in_tests or "tests/" in self.path or self.path.endswith("tests.rs")
            if words[at] == "fn" and (own or any(map(_ONLY_IN_TESTS.match, spelled))):
                self.helpers[words[at + 1]] = code.inside(end)
        for at, end, attributes in items:
            spelled = ["".join(code.spell(attribute)) for attribute in attributes]
            is_test = words[at] == "fn" and any(map(_TEST.fullmatch, spelled))
            for_tests, disabled = any(map(_ONLY_IN_TESTS.match, spelled)), off or any(map(_disables, spelled))
            if is_test or for_tests:
                self.test_code.append(range(attributes[0].start - 2, code.after(end)))
            if is_test:
                self._test(group, at, end, dict(zip(attributes, spelled, strict=True)), disabled)
            elif words[at] == "mod":
                self.collect(code.inside(end), (*group, words[at + 1]), disabled, in_tests or for_tests)

    def _test(self, group: tuple[str, ...], at: int, block: int, attributes: dict[range, str], off: bool) -> None:
        body = self.body(self.code.inside(block))
        rows = [span for span, text in attributes.items() if _ROW.match(text)]
        panics = [span for span, text in attributes.items() if text.startswith("should_panic")]
        body = replace(
            body, assertions=body.assertions + len(panics), rows=body.rows * (len(rows) or 1), skips=body.skips or off
        )
        spans = [*rows, *panics, self.code.inside(block)]
        ignored = any(text.partition("=")[0] == "ignore" for text in attributes.values())
        self.tests.append(self.case("::".join(group), self.words[at + 1], spans, body)._replace(disabled=ignored))

    def asserts(self, at: int) -> bool:
        name = self.words[at]
        if self.words[at + 1] == "(":
            return name in ("unwrap_err", "expect_err") or (name.startswith("assert") and name not in self.helpers)
        if self.words[at + 1] != "!" or not _ASSERTS.fullmatch(name):
            return False
        return name not in ("assert", "assert_eq") or not self.must_pass(at + 2, name == "assert_eq")

    def loop(self, at: int) -> tuple[int, range] | None:
        word = self.code.seek(at, ("in",), 8) if self.words[at] == "for" else None
        block = None if word is None else self.code.seek(word, ("{",))
        if word is None or block is None:
            return None
        return word + 1 + (self.words[word + 1] == "&"), self.code.inside(block)

    def table(self, at: int) -> int | None:
        at += 2 if self.words[at : at + 2] == ["vec", "!"] else self.words[at] == "&"
        return at if self.words[at] == "[" else None
