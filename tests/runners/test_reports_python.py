"""Real runs of pytest and unittest, and of what wraps them."""

import pytest

from firsthand.runners.reports import read_files, read_output
from tests.real_runners import run

MIXED = """import pytest
def test_passes(): pass
class TestGroup:
    @pytest.mark.parametrize("x", ["a - b"])
    def test_fails(self, x): assert x == "wanted"
@pytest.fixture
def broken(): raise OSError("no disk")
def test_errs(broken): pass
@pytest.mark.skip
def test_skips(): pass
@pytest.mark.xfail
def test_known(): assert False
"""
CASES = """import unittest
class Group(unittest.TestCase):
    def test_passes(self): pass
    def test_parts(self):
        for i in range(3):
            with self.subTest(i=i): self.assertEqual(i, 0)
    def test_raises(self): import not_written
    @unittest.skip("later")
    def test_skips(self): pass
"""
EXITS = """import os, unittest
class Group(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): os._exit(0)
"""
QUOTES = """import subprocess, sys
def test_outer():
    for command in ("pytest inner.py", "pytest -q inner.py", "unittest inner"):
        subprocess.run([sys.executable, "-m", *command.split()])
    print("99 passed in 0.01s")
    assert False
"""


def tally(report):
    return report.passed, report.failed, report.errors, report.skipped, report.complete


@pytest.fixture
def read(tmp_path):
    return lambda command, source="", **files: read_output(
        [run(tmp_path, command, {"test_a.py": source} | {f"{name}.py": text for name, text in files.items()})]
    )


@pytest.mark.parametrize("options", ["", "-q", "-qq", "-v", "-rN", "--tb=no --color=yes", "-v -p xdist -n 1"])
def test_pytest_gives_the_same_counts_and_names_under_any_options(read, options):
    report = read(f"pytest {options}", MIXED)
    assert tally(report) == (1, 1, 1, 2, True)
    assert {failure[:4] for failure in report.failures} == {
        ("test_a.py::TestGroup::test_fails[a - b]", "test_fails", "test_a.py", "failure"),
        ("test_a.py::test_errs", "test_errs", "test_a.py", "error"),
    }
    assert any("no disk" in failure.message for failure in report.failures)


@pytest.mark.parametrize("command", ["pytest --version", "pytest --co", "pytest -q -k nothing", "python -m unittest"])
def test_a_run_of_no_tests_is_complete_with_nothing_passed(read, command):
    assert tally(read(command, MIXED)) == (0, 0, 0, 0, True)


def test_pytest_says_what_it_left_out(read):
    report = read("pytest -x -k 'not passes'", MIXED)
    assert (report.deselected, report.stopped_early, report.complete) == (1, True, True)


@pytest.mark.parametrize("command", ["pytest", "pytest -q", "python -m unittest", "python -m unittest -v"])
def test_a_run_that_a_test_ends_is_incomplete(read, command):
    assert not read(command, EXITS).complete


def test_a_run_ended_by_pytest_exit_is_incomplete(read):
    assert not read("pytest -q", "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('bye', 0)").complete


@pytest.mark.parametrize("command", ["pytest -q", "python -m unittest"])
@pytest.mark.parametrize(
    ("source", "kind"), [("import not_written", "import"), ("from os import nothing", "import"), ("def (", "error")]
)
def test_missing_code_is_told_from_broken_code(read, command, source, kind):
    (failure,) = read(command, source).failures
    assert (failure.kind, failure.name) == (kind, "")
    assert failure.path.endswith("test_a.py")


@pytest.mark.parametrize("options", ["", "-q -rN"])
def test_runs_quoted_in_captured_output_are_not_counted(read, options):
    report = read(f"pytest {options}", QUOTES, inner=CASES)
    assert tally(report) == (0, 1, 0, 0, True)
    assert [failure.name for failure in report.failures] == ["test_outer"]


def test_a_printed_summary_does_not_hide_a_failure(read):
    assert read("pytest -qs", "def test_a():\n print('\\n9 passed in 0.01s')\n assert False").failed == 1


def test_unittest_counts_a_test_once_however_many_subtests_fail(read):
    report = read("python -m unittest", CASES)
    assert tally(report) == (1, 2, 1, 1, True)
    assert [(f.id, f.kind) for f in report.failures[:2]] == [
        ("test_a.Group.test_raises", "error"),
        ("test_a.Group.test_parts", "failure"),
    ]
    assert report.failures[1].message == "AssertionError: 1 != 0"


def test_runs_are_summed_and_a_tail_is_enough(read):
    report = read("pytest | tail -3; python -m unittest cases 2>&1 | tail -3", MIXED, cases=CASES)
    assert report.runners == ("pytest", "unittest")
    assert (report.failed, report.errors, report.skipped, report.complete) == (3, 2, 3, True)


@pytest.mark.parametrize(
    "command",
    ["pytest --nonsense", "pytest missing.py", "python -S -m pytest", "no-such-runner", "make test", "npm test"],
)
def test_a_runner_that_cannot_start_is_a_usage_error(tmp_path, command):
    output = run(tmp_path, command, {"package.json": "{}"}, needs=["npm"] if "npm" in command else [])
    assert read_output([output]).usage_error


def test_a_missing_helper_beside_a_real_run_is_no_usage_error(read):
    report = read("no-such-helper; pytest -q -k passes", MIXED)
    assert (report.passed, report.usage_error) == (1, "")


def test_junit_from_pytest_agrees_with_its_output(read, tmp_path):
    printed = read("pytest --junitxml=r.xml --continue-on-collection-errors", MIXED, test_b="import not_written")
    written = read_files([tmp_path / "r.xml"])
    assert tally(written) == tally(printed) == (1, 1, 2, 2, True)
    assert {(f.name, f.kind) for f in written.failures} == {(f.name, f.kind) for f in printed.failures}


def test_chunks_line_endings_and_task_prefixes_change_nothing(tmp_path):
    output = run(tmp_path, "pytest --color=yes", {"test_a.py": MIXED})
    whole = read_output([output])
    assert read_output(iter(output.replace("\n", "\r\n"))) == whole
    prefixes = ["[test] ", "@scope/web:test: ", "packages/api test: "]
    interleaved = read_output(prefix + line for line in output.splitlines(keepends=True) for prefix in prefixes)
    assert tally(interleaved) == (3, 3, 3, 6, True)
    assert [each.name for each in interleaved.failures] == [each.name for each in whole.failures] * 3
    assert f"@scope/web: {whole.failures[0].id}" in [each.id for each in interleaved.failures]
