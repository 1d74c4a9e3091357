"""Real runs of node --test, bun test, jest and vitest."""

import pytest

from firsthand.runners.reports import read_files, read_output
from tests.real_runners import run

COMMANDS = {
    "spec": "node --test --test-reporter=spec",
    "tap": "node --test --test-reporter=tap",
    "bun": "bun test",
    "jest": "jest -i",
    "vitest": "vitest run --globals --no-isolate --maxWorkers=1",
}
MIXED = """describe('group', () => {
  test('passes', () => { console.log('ok 1 - printed') })
  test('fails', () => { throw new Error('wanted 2') })
})
test.skip('skips', () => {})
"""


def tally(report):
    return report.passed, report.failed, report.errors, report.skipped, report.complete


@pytest.fixture(params=COMMANDS)
def read(request, tmp_path):
    command = COMMANDS[request.param]
    prelude = "const {test, describe} = require('node:test')\n" if command.startswith("node") else ""

    def read(options="", **sources):
        files = {f"{name}.test.js": prelude + text for name, text in sources.items()} | {"package.json": "{}"}
        return read_output([run(tmp_path, f"{command} {options}", files, needs=command.split()[:1])])

    read.program = command.split()[0]
    return read


def test_passes_failures_skips_and_files_that_cannot_load_are_told_apart(read):
    report = read(a=MIXED, missing="require('./not-written')", broken="function (")
    assert report.runners == (read.program,)
    assert tally(report) == (1, 1, 2, 1, True)
    found = {failure.path.rpartition("/")[2]: failure for failure in report.failures}
    assert {path: failure.kind for path, failure in found.items()} == {
        "a.test.js": "failure",
        "missing.test.js": "import",
        "broken.test.js": "error",
    }
    assert found["a.test.js"][:2] == ("a.test.js > group > fails", "fails")
    assert "wanted 2" in found["a.test.js"].message


def test_a_filtered_run_in_colour_counts_only_what_ran(read, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    report = read("--test-name-pattern=passes" if read.program == "node" else "-t passes", a=MIXED)
    assert (report.passed, report.failed, report.errors, report.complete) == (1, 0, 0, True)


def test_a_project_without_tests_passes_nothing(read):
    assert tally(read()) == (0, 0, 0, 0, True)


def test_a_run_that_a_test_ends_does_not_pass(read):
    report = read(a="test('exits', () => { process.exit(0) })")
    assert not report.passed or not report.complete


@pytest.mark.parametrize("reporter", ["tap", "junit"])
def test_report_files_from_node_are_read(tmp_path, reporter):
    files = {"a.test.js": "const {test, describe} = require('node:test')\n" + MIXED}
    run(tmp_path, f"node --test --test-reporter={reporter} > report", files, needs=["node"])
    assert tally(read_files([tmp_path / "report"] * 2)) == (2, 2, 0, 2, True)


@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_a_node_file_without_tests_is_no_pass(tmp_path, reporter):
    output = run(tmp_path, COMMANDS[reporter], {"a.test.js": ""}, needs=["node"])
    assert tally(read_output([output])) == (0, 0, 0, 0, True)
