"""Formats that no one runner owns, and input that is damaged or huge."""

import tracemalloc

import pytest

from firsthand.errors import FirsthandError
from firsthand.evidence.reports import files, read_files, read_output


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1..3\nok 1\nnot ok 2 b\nok 3 # SKIP\n", (1, 1, 0, 1, True)),
        ("ok 1 - a\nnot ok 2 # TODO later\n1..2\nok 1\n1..1\n", (2, 0, 0, 1, True)),
        ("TAP version 14\n1..3\nok 1\n", (1, 0, 0, 0, False)),
        ("1..0 # SKIP no database\n", (0, 0, 0, 0, True)),
        ("1..2\nok 1\nBail out! no database\n", (1, 0, 1, 0, True)),
        ("1..1\nnot ok 1\n  ---\n  message: |\n    ok 2\n  ...\n", (0, 1, 0, 0, True)),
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
