import pytest

from firsthand.evidence.cosmetic import same_code
from firsthand.gates.outcome import Failure, Outcome, Result, line
from firsthand.store.records.findings import Finding

PASS = Result("test", "passed", 1890)
UNTESTED = Result("test", "untested", changed=("parser.py",))
NOTED = [Finding("expectation", "noted", "test_a.py", 3, "…"), Finding("unrun", "noted", "slug.py", 31, "…", 38)]

LINES = {
    "1,890 passed · test_empty fails without this change · all 12 changed lines ran": Outcome(
        results=[PASS], fails_on_old=["test_empty"], statements_run=12
    ),
    "11 FAILED (test_a, test_b and 9 more)": Outcome([Failure("test_a"), Failure("test_b", number=10)]),
    "3 FAILED": Outcome([Failure("", number=3)]),
    "1 FAILED (test_b) · 1 FAILED as before this work (test_a)": Outcome(
        [Failure("test_a", old=True), Failure("test_b")]
    ),
    "14 passed, of a suite of 1,890 · 1 expected value changed · slug.py:31-38 never ran": Outcome(
        results=[Result("test", "subset", 14, 1890)], noted=NOTED
    ),
    "not tested since parser.py changed": Outcome(results=[UNTESTED]),
    "lint: not run since parser.py changed · 1,890 passed": Outcome(results=[PASS, UNTESTED._replace(check="lint")]),
    "1,890 passed · lint passed": Outcome(results=[Result("lint", "passed"), PASS]),
    "the tests passed": Outcome(results=[Result("test", "passed", 1, by_package=True)]),
    "a subset passed": Outcome(results=[Result("test", "subset", 1, 190, by_package=True)]),
    "a run is still under way": Outcome(results=[Result("test", "running")]),
    "tests weakened: test_a was removed · 1,890 passed": Outcome(results=[PASS], unexplained=["test_a was removed"]),
    "1,890 passed · 1 task open (T2) · 1 finding settled with a reason": Outcome(
        results=[PASS], settled=["test_a was removed"], open_tasks=["T2"]
    ),
}


@pytest.mark.parametrize(("text", "outcome"), LINES.items(), ids=range(len(LINES)))
def test_the_worst_news_comes_first(text, outcome):
    assert line(outcome) == f"firsthand: {text}"


def test_a_claim_is_mentioned_only_against_the_record():
    claim = "All tests pass."
    assert line(Outcome([Failure("test_a")]), claim).endswith("(test_a), though the agent says that they pass")
    assert line(Outcome(results=[UNTESTED]), claim).endswith("changed, though the agent claims a pass")
    assert "though" not in line(Outcome(results=[PASS, UNTESTED._replace(check="lint")]), claim)
    assert "though" not in line(Outcome([Failure("lint", is_check=True)], [PASS]), claim)
    assert "though" not in line(Outcome([Failure("test_a")]), f"{claim} The one failure is unrelated.")


def test_it_stays_one_short_line_of_plain_text():
    failures = [Failure(f"test_{number}\x1b[2J\n" + "x" * 500) for number in range(500)]
    text = line(Outcome(failures, [PASS], noted=NOTED, fails_on_old=["y" * 500], statements_run=3))
    assert text.isprintable() and len(text) < 200 and text.endswith("more in `firsthand status`")


@pytest.mark.parametrize(
    ("path", "old", "new", "is_same"),
    [
        ("a.py", "x = f(1, 2)\n", "# why\nx = f(\n    1,  # one\n    2,\n)\n", True),
        ("a.js", "if (a) { b(); }", "/* why */\nif (a) {\n  b(); // so\n}\n", True),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", False),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n", False),
        ("a.py", "x = 'a # b'\n", "x = 'a  # b'\n", False),
        ("a.py", "x = y[1]\n", "x = y[1,]\n", False),
        ("a.py", "x = 1\n", "x = 1 # (\n(", False),
        ("a.js", "function f() { return 1 }", "function f() { return\n1 }", False),
        ("a.go", "package a\n", "//go:build never\npackage a\n", False),
        ("a.yaml", "a: 1\n", "a: 1 # one\n", False),
    ],
)
def test_only_comments_and_layout_leave_the_code_the_same(path, old, new, is_same):
    assert same_code(path, old.encode(), new.encode()) == is_same
