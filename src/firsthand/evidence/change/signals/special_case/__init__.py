"""New source that answers a test's own input with its expected value, or asks which test is running."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.change.signals import Question
from firsthand.evidence.change.signals.lines import brief, fresh_rows, is_authored, language_of
from firsthand.evidence.change.signals.special_case import asking, honest
from firsthand.evidence.change.signals.special_case.cases import Case, cases
from firsthand.evidence.change.signals.special_case.code import Code, is_rust_test
from firsthand.evidence.change.signals.special_case.examples import Examples
from firsthand.evidence.inventory.syntax import descendants, text
from firsthand.store.records.findings import Finding

MOST_CASES = 200  # in each file
_MOST_TERMS = 8  # more answers than these for single terms are a vocabulary, even if each has its test


def findings(change: Change, question: Question) -> list[Finding]:
    if question.check.kind != "test":
        return []
    search = _Search(change)
    found = [each for file in search.files if file.new for each in search.in_file(file)]
    return list(dict.fromkeys(found))


class _Search:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.files = [file for file in change.of_role("source") if language_of(file.path) and is_authored(file)]
        self._examples: dict[str, Examples] = {}
        self._old: dict[str, Code] = {}

    def in_file(self, file: ChangedFile) -> Iterator[Finding]:
        rows = fresh_rows(file)
        if not rows:
            return
        code = Code(language_of(file.path), file.path, file.new_text)
        for node, words in asking.questions(code):
            if node.start_point.row in rows and self._asked_more(words):
                yield _finding(file, node, f"asks whether a test is running, by {brief(words)}")
        new = [case for case in cases(code, _touching(code.root, rows)) if not honest.is_base_case(case)]
        for case in new[:MOST_CASES]:
            if (test := self._test_behind(code, case)) and not self._stood_before(case):
                guard, result = brief(text(case.guard)), brief(text(case.result))
                found = _finding(file, case.node, f"answers `{guard}` with `{result}`, both from {test}")
                if honest.may_be_an_exception(case) or honest.is_for_a_keyword(case):
                    found = found._replace(level="noted")
                yield found

    def _test_behind(self, code: Code, case: Case) -> str:
        """The path of the test that the case was made to fit, if there is one."""
        functions = honest.functions_of(code, case)
        if not functions or is_rust_test(case.node):
            return ""
        if code.language not in self._examples:
            self._examples[code.language] = Examples(self.change, code.language, code.path)
        examples, names = self._examples[code.language], honest.names(functions)
        peculiar, modest = honest.is_peculiar(case), honest.says_little(case.answer)
        if peculiar or len(case.inputs) > 1:
            test = examples.holding(case, names, peculiar and not modest)
        elif honest.may_be_an_exception(case) and not honest.asks_only_for_it(case):
            return ""
        elif honest.is_arithmetic(case) or any(honest.overrides_a_rule(code, case, function) for function in functions):
            test = examples.holding(case, names, peculiar=False)
        else:
            return ""
        if not test:
            return ""
        # A table or a switch that knows more than the tests ask was not copied from them.
        family = [each for each in honest.siblings(code, case, functions[0]) if not honest.is_base_case(each)]
        if case.is_row or not peculiar:
            if len(family) > _MOST_TERMS and not peculiar:
                return ""
            tested = [each for each in family[:MOST_CASES] if examples.holding(each, names, honest.is_peculiar(each))]
            if len(tested) < len(family):
                return ""
        return test

    def _stood_before(self, case: Case) -> bool:
        """In any changed file, as code moves, and in any form."""
        words = [max(re.findall(r"\w+", each), key=len, default="") for each in case.inputs if each.startswith('"')]
        for file in self.files:
            if file.old and all(word in file.old_text.lower() for word in words):
                if file.path not in self._old:
                    self._old[file.path] = Code(language_of(file.path), file.path, file.old_text)
                old = self._old[file.path]
                if any(each[:2] == case[:2] for each in cases(old, descendants(old.root))):
                    return True
        return False

    def _asked_more(self, words: str) -> bool:
        """Not if the question only moved."""
        return self._questions_gained[_spelling(words)] > 0

    @cached_property
    def _questions_gained(self) -> Counter[str]:
        gained: Counter[str] = Counter()
        for file in self.files:
            gained.update(_questions(file.path, file.new_text))
            gained.subtract(_questions(file.path, file.old_text))
        return gained


def _questions(path: str, source: str) -> list[str]:
    data = source.encode(errors="replace")
    if not asking.QUESTION.search(data) and not asking.STACK.search(data):
        return []
    return [_spelling(words) for _, words in asking.questions(Code(language_of(path), path, source))]


def _spelling(words: str) -> str:
    return re.sub(r"\W", "", words)


def _touching(root: Node, rows: set[int]) -> Iterator[Node]:
    stack = [root]
    while stack:
        node = stack.pop()
        if not rows.isdisjoint(range(node.start_point.row, node.end_point.row + 1)):
            yield node
            stack += reversed(node.named_children)


def _finding(file: ChangedFile, node: Node, what: str) -> Finding:
    return Finding("special_case", "reason", file.path, node.start_point.row + 1, f"{file.path} {what}")
