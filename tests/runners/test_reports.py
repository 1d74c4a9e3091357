"""Formats that no one runner owns, and input that is damaged or huge."""

import tracemalloc

import pytest

from firsthand.errors import FirsthandError
from firsthand.runners.reports import files, read_files, read_output


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1..3\nok 1\nnot ok 2 b\nok 3 # SKIP\n", (1, 1, 0, 1, True)),
        ("ok 1 - a\nnot ok 2 # TODO later\n1..2\nok 1\n1..1\n", (2, 0, 0, 1, True)),
        ("TAP version 14\n1..3\nok 1\n", (1, 0, 0, 0, False)),
        ("1..0 # SKIP no database\n", (0, 0, 0, 0, True)),
        ("1..2\nok 1\nBail out! no database\n", (1, 0, 1, 0, True)),
        ("1..1\nnot ok 1\n  ---\n  message: |\n    ok 2\n  ...\n", (0, 1, 0, 0, True)),
        ("1..2\nok 1\nok 3\n", (2, 0, 1, 0, True)),
        ("1..2\nok 0\nok 1\n", (2, 0, 1, 0, True)),
        ("1..2\nok 1\nok 1\n", (2, 0, 1, 0, True)),
        ("ok 1\nok 2\nok 2\n1..3\n", (3, 0, 1, 0, True)),
        ("1..1\nok 1\nok 1\n", (2, 0, 0, 0, False)),
        ("1..1\nok\nok\n", (2, 0, 1, 0, False)),
        ("ok 1\n1..2\nok 2\n", (2, 0, 0, 0, False)),
        ("ok 2\nok 1\n1..2\n", (2, 0, 0, 0, True)),
        ("ok\nnot ok\nok - c\n1..3\n", (2, 1, 0, 0, True)),
        ("not ok\n1..2\nok 1\nok 2\n", (2, 0, 0, 0, True)),
        ("1..1\nok 1\nBAIL OUT! late\n", (1, 0, 1, 0, True)),
        ("1..1\n    ok 1\n    bail out!\nBail out!\n", (1, 0, 1, 0, True)),
        ("1..3\nok 1\t# SKIP\nnot ok 2 - b   #   todo\nok 3 - c \\# SKIP\n", (1, 0, 0, 2, True)),
        ("1..1\n    not ok 1\n    1..1\nnot ok 1 # TODO\n", (0, 0, 0, 1, True)),
    ],
)
def test_tap_is_complete_only_when_it_keeps_to_its_plan(text, expected):
    report = read_output([text])
    assert (report.passed, report.failed, report.errors, report.skipped, report.complete) == expected


@pytest.mark.parametrize("text", ["", "ok\n", "All checks passed!\n", "error: no\n 3 errors\n", "# heading\nPASS\n"])
def test_other_output_is_not_a_report(text):
    assert read_output([text]) is None


def test_an_endless_line_is_not_kept():
    def chunks():
        yield from ("x" * 100_000 for _ in range(300))
        yield "\n2 passed in 0.10s\n"

    tracemalloc.start()
    try:
        report = read_output(chunks())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert report.passed == 2
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE t [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><testsuite name="&b;"/>', "DOCTYPE"),
        ("<testsuite><testcase>", "not well-formed"),
        ("<coverage/>", "not JUnit"),
        ("", "neither"),
    ],
)
def test_an_unusable_report_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "report").write_text(text)
    with pytest.raises(FirsthandError, match=cause):
        read_files([tmp_path / "report"])


def test_a_report_that_is_missing_or_too_large_is_refused(tmp_path):
    with pytest.raises(FirsthandError, match="Cannot read"):
        read_files([tmp_path / "report"])
    with open(tmp_path / "report", "wb") as file:
        file.truncate(files.LARGEST + 1)
    with pytest.raises(FirsthandError, match="256 MiB"):
        read_files([tmp_path / "report"])


def test_a_suite_that_admits_an_error_is_not_clean_though_its_cases_pass(tmp_path):
    (tmp_path / "report").write_text('<testsuite tests="9" errors="1"><testcase name="a"/></testsuite>')
    report = read_files([tmp_path / "report"])
    assert (report.passed, report.errors) == (1, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_tap_file_is_read_as_a_windows_shell_saves_it(tmp_path, encoding):
    (tmp_path / "out.tap").write_text("1..2\r\nok 1 - café\r\nnot ok 2 - thé\r\n", encoding=encoding)
    report = read_files([tmp_path / "out.tap"])
    assert (report.passed, [each.name for each in report.failures]) == (1, ["thé"])


def test_buns_summary_is_read_as_rtk_and_grep_leave_it():
    indented = read_output(["OUTPUT (last 5 lines):\n   7 pass\n   0 fail\n  Ran 7 tests across 2 files. [9.00ms]"])
    assert (indented.passed, indented.complete) == (7, True)
    filtered = read_output([" 7 pass\n 1 fail\n"])
    assert (filtered.failed, filtered.complete) == (1, False)


def test_a_slow_pass_of_ava_is_not_taken_for_nodes():
    report = read_output(["  ✔ slow (449ms)\n  ✘ [fail]: b\n\n  1 test failed\n"])
    assert (report.runners, report.passed, report.failed) == (("ava",), 1, 1)
