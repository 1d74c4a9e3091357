"""JUnit XML, streamed. Test cases are counted one by one, since producers disagree about the totals."""

import re
from collections.abc import Iterable
from xml.parsers import expat

from firsthand.errors import FirsthandError
from firsthand.runners.reports.loading import javascript_kind, python_kind
from firsthand.runners.reports.model import Report
from firsthand.runners.reports.reader import Draft, Reader

_DEEPEST = 200
_KEPT_TEXT = 4000
_SKIPPED = ("notrun", "skipped", "disabled", "ignored", "pending", "todo")
_PROBLEMS = {"failed": "failure", "failure": "failure", "fail": "failure", "error": "error", "errored": "error"}
_SUITES = ("testsuite", "testsuites")


def read_junit(path: str, chunks: Iterable[bytes]) -> Report:
    def refuse(*_: object) -> None:
        raise FirsthandError(
            f"The report {path} has a DOCTYPE, whose entities could expand without limit. Write it without one."
        )

    cases = _Cases(path)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = cases.start
    parser.EndElementHandler = cases.end
    parser.CharacterDataHandler = cases.characters
    try:
        for chunk in chunks:
            parser.Parse(chunk, False)
        parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise FirsthandError(
            f"The report {path} is not well-formed XML ({error}). See whether the run was cut short, and run it again."
        ) from error
    return cases.report() or Report()


class _Cases(Reader):
    runner = "junit"

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path
        self.open: list[dict[str, str]] = []
        self.suites: list[tuple[int, int]] = []  # failures and errors: claimed by the suite, and explained before it
        self.expected = 0  # failures of tests that are marked todo
        self.todo = self.in_case = False
        self.problems: list[tuple[str, str, str]] = []  # of the open case: tag, message and text
        self.outcome = ""
        self.problem: dict[str, str] | None = None
        self.text = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if (not self.open and tag not in _SUITES) or len(self.open) > _DEEPEST:
            raise FirsthandError(f"The report {self.path} is XML but not JUnit XML. Choose the runner's JUnit format.")
        self.seen = True
        self.open.append(attributes)
        if tag in _SUITES:
            claimed = sum(
                int(n) for key in ("failures", "errors") if re.fullmatch(r"\d{1,9}", n := attributes.get(key, ""))
            )
            self.suites.append((claimed, self.failed + self.errors + self.expected))
        elif tag == "testcase":
            self.outcome = attributes.get("status", "").lower()
            if attributes.get("result", "").lower() in ("skipped", "suppressed"):  # GoogleTest
                self.outcome = "skipped"
            self.todo, self.in_case = False, True
        elif tag in ("failure", "error"):
            self.problem, self.text = attributes, ""
        elif tag == "skipped":
            self.todo = attributes.get("type") == "todo"
            if self.outcome not in _PROBLEMS:
                self.outcome = "skipped"

    def characters(self, text: str) -> None:
        if self.problem is not None:
            self.text += text
            if len(self.text) > _KEPT_TEXT:
                self.text = self.text[: _KEPT_TEXT // 2] + self.text[-_KEPT_TEXT // 2 :]

    def end(self, tag: str) -> None:
        attributes = self.open.pop()
        if tag in _SUITES:
            claimed, before = self.suites.pop()
            if claimed and self.failed + self.errors + self.expected == before:
                self.errors += claimed
        elif tag == "testcase":
            self._case(attributes)
        elif tag in ("failure", "error") and self.problem is not None:
            message, self.problem = self.problem.get("message", ""), None
            if not self.in_case:
                self._problem(tag, message, self.open[-1])
            elif len(self.problems) < 100:
                self.problems.append((tag, message, self.text))

    def _case(self, case: dict[str, str]) -> None:
        """Surefire's `flakyFailure` and `rerunFailure` tell of other attempts, and decide nothing."""
        problems, self.problems, self.in_case = self.problems, [], False
        if self.todo:  # Node writes its failure too, and exits 0
            self.expected += len(problems)
            self.skipped += 1
        elif problems:
            for tag, message, text in problems:
                self.text = text
                self._problem(tag, message, case)
        elif self.outcome in _PROBLEMS:
            self.text = ""
            self._problem(_PROBLEMS[self.outcome], "", case)
        elif self.outcome in _SKIPPED:
            self.skipped += 1
        else:
            self.passed += 1

    def _problem(self, tag: str, message: str, case: dict[str, str]) -> None:
        title, owner = case.get("name", ""), case.get("classname", "")
        name = title.partition("[")[0].rpartition(" > ")[2].removesuffix("()")
        draft = Draft(f"{owner}.{title}" if owner else title, name, case.get("file", ""))
        if tag == "error":
            draft.kind = "error"
        if message == "collection failure":  # pytest
            message = "\n".join(line[4:] for line in self.text.splitlines() if line.startswith("E   "))
            draft.name, draft.kind = "", python_kind(message.rpartition("\n")[2])
            draft.path = draft.path or title.replace(".", "/") + ".py"
        elif title == owner and re.search(r"\.[cm]?[jt]sx?$", title):  # vitest
            draft.name, draft.path, draft.kind = "", title, javascript_kind(message)
        for line in (message or self.text)[:_KEPT_TEXT].splitlines():
            draft.say(line)
        self.failed += draft.kind == "failure"
        self.errors += draft.kind != "failure"
        self.keep(draft)
