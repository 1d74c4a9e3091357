"""Real runs of mocha, AVA, Playwright, CTest, nextest, Django and pytest-sugar, each put through the same trials."""

from typing import NamedTuple

import pytest

from firsthand.runners.reports import read_output
from tests.real_runners import FOLDER, run

pytestmark = pytest.mark.slow


class Suite(NamedTuple):
    """One test passes, one is skipped, and one fails with `wanted 2`."""

    command: str
    files: dict
    only_passing: str
    nothing: str
    id: str


MOCHA = """describe('group', () => {
  it('passes', () => {})
  it('fails', () => { throw new Error('wanted 2') })
  it.skip('skips', () => {})
})"""
AVA = """import test from 'ava'
test('passes', t => t.pass())
test('fails', t => t.is(1, 2, 'wanted 2'))
test.skip('skips', t => {})"""
PLAYWRIGHT = """const {test} = require('@playwright/test')
test('passes', () => {})
test.skip('skips', () => {})
test('fails', () => { throw new Error('wanted 2') })"""
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(x NONE)
enable_testing()
add_test(NAME passes COMMAND echo "5 passed in 0.10s")
add_test(NAME fails COMMAND sh -c "echo wanted 2; exit 1")
add_test(NAME skips COMMAND sh -c "exit 77")
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
"""
RUST = '#[test] fn passes() {} #[test] #[ignore] fn skips() {} #[test] fn fails() { panic!("wanted 2") }'
CARGO = {"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": RUST}
PYTHON = """import unittest
class T(unittest.TestCase):
    def test_passes(self): pass
    def test_fails(self): self.fail("wanted 2")
    @unittest.skip("later")
    def test_skips(self): pass
"""
SUITES = {
    **{
        f"mocha {form}": Suite(f"mocha -R {form}", {"test/a.js": MOCHA}, "-g passes", "-g zzz", "group > fails")
        for form in ("spec", "dot", "list", "min", "progress")
    },
    "ava": Suite("ava", {"a.test.mjs": AVA}, "-m passes", "-m zzz", "fails"),
    **{
        f"playwright {form}": Suite(
            f"playwright test --reporter={form}", {"a.spec.js": PLAYWRIGHT}, "-g passes", "-g zzz", "a.spec.js > fails"
        )
        for form in ("list", "line", "dot")
    },
    "ctest": Suite(
        "cmake . >/dev/null; ctest --output-on-failure", {"CMakeLists.txt": CMAKE}, "-R passes", "-R zzz", "fails"
    ),
    "nextest": Suite("cargo-nextest nextest run --no-fail-fast", CARGO, "passes", "zzz", "m: fails"),
    "django": Suite(
        "env -u PYTHONUNBUFFERED django-admin test --settings=settings --pythonpath=.",
        {"settings.py": "SECRET_KEY = 'x'", "test_a.py": PYTHON},
        "-k passes",
        "-k zzz",
        "test_a.T.test_fails",
    ),
    "sugar": Suite(
        "pytest -p pytest_sugar --force-sugar", {"test_a.py": PYTHON}, "-k passes", "-k zzz", "test_a.py::T::test_fails"
    ),
}


def tally(report):
    return report.passed, report.failed, report.errors, report.skipped, report.complete


def output_of(folder, command, files):
    if not (folder / "node_modules").is_symlink():
        (folder / "node_modules").symlink_to(FOLDER / "runners/node_modules")
    return run(folder, command, {"package.json": "{}"} | files, needs=command.split()[:1])


def is_pass(text):
    report = read_output([text])
    return bool(report and report.complete and report.passed and not (report.failed or report.errors))


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_a_failing_run_is_counted_and_no_end_of_it_is_a_pass(tmp_path, suite):
    output = output_of(tmp_path, suite.command, suite.files)
    report = read_output([output])
    assert tally(report) == (1, 1, 0, 1, True), output
    [failure] = report.failures
    assert failure.id == suite.id and failure.name.endswith("fails") and "wanted 2" in failure.message
    lines = output.splitlines(keepends=True)
    assert not any(is_pass("".join(lines[start:])) for start in range(len(lines)))
    if suite.command not in ("mocha -R dot", "mocha -R min", "mocha -R progress"):  # these number no failure early
        assert not any(is_pass("".join(lines[:end])) for end in range(len(lines)))


@pytest.mark.parametrize("name", ["mocha spec", "ava", "playwright list", "ctest", "nextest", "django", "sugar"])
def test_a_pass_survives_tail_but_not_a_cut_and_an_empty_run_is_none(tmp_path, name):
    suite = SUITES[name]
    output = output_of(tmp_path, f"{suite.command} {suite.only_passing}", suite.files)
    lines = output.splitlines(keepends=True)
    assert is_pass(output) and read_output([output]).passed == 1, output
    assert is_pass("".join(lines[-7:]))
    assert not is_pass("".join(lines[:2]))
    empty = read_output([output_of(tmp_path, f"{suite.command} {suite.nothing}", suite.files)])
    assert (empty.passed, empty.failed, empty.errors) == (0, 0, 0)


def test_mocha_titles_and_logs_may_look_like_its_own_marks(tmp_path):
    numbered = output_of(tmp_path, "mocha a.js", {"a.js": "describe('1) a', () => it('b', () => console.log('1) c')))"})
    assert is_pass(numbered)
    assert is_pass(output_of(tmp_path, "mocha a.js", {"a.js": "describe('1) a', () => it('b', () => {}))"}).strip())
    output = output_of(tmp_path, "mocha a.js", {"a.js": "describe('a:', () => it('b', () => { throw Error('c') }))"})
    [failure] = read_output([output]).failures
    assert (failure.id, failure.name, failure.message) == ("a: > b", "b", "Error: c")


def test_mocha_names_the_failures_after_a_message_of_several_lines(tmp_path):
    source = "for (const name of 'ab') it(name, () => require('assert').deepStrictEqual({n: 1}, {n: 2}))"
    report = read_output([output_of(tmp_path, "mocha a.js", {"a.js": source})])
    assert [(each.id, each.path) for each in report.failures] == [("a", "a.js"), ("b", "a.js")]
    assert "n: 2" in report.failures[1].message


@pytest.mark.parametrize(
    ("test", "message"),
    [("test.after(() => { throw Error('boom') })", "boom"), ("test.failing('b', t => t.pass())", "expected to fail")],
)
def test_a_failing_hook_or_an_unexpected_pass_fails_ava(tmp_path, test, message):
    source = f"import test from 'ava'; test('a', t => t.pass()); {test}"
    report = read_output([output_of(tmp_path, "ava", {"a.test.mjs": source})])
    assert tally(report) == (1, 1, 0, 0, True)
    assert message in report.failures[0].message


def test_a_ctest_name_may_hold_brackets(tmp_path):
    report = read_output([output_of(tmp_path, "ctest", {"CTestTestfile.cmake": 'add_test("a (b)" "false")'})])
    assert [each.id for each in report.failures] == ["a (b)"]


@pytest.mark.parametrize("command", ["mocha a.test.mjs", "ava", "playwright test"])
def test_a_missing_module_is_an_import_failure(tmp_path, command):
    report = read_output([output_of(tmp_path, command, {"a.test.mjs": "import './absent.mjs'"})])
    assert [failure.kind for failure in report.failures] == ["import"]


@pytest.mark.parametrize("command", ["mocha --help", "pytest --help", "go test -h", "jest --passWithNoTests"])
def test_a_usage_text_or_no_tests_is_no_pass(tmp_path, command):
    assert read_output([output_of(tmp_path, command, {})]).passed == 0


GO = {
    "go.mod": "module m\ngo 1.20\n",
    "m_test.go": 'package m\nimport "testing"\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {}\n'
    "func BenchmarkA(b *testing.B) {}\n",
}
BENCHMARK = {"test_a.py": "def test_a(): pass\ndef test_b(benchmark): benchmark.pedantic(int)\n"}


@pytest.mark.parametrize(
    ("command", "files"),
    [
        *((f"go test -vet=off {form} -bench . -benchtime 1x -run '^$'", GO) for form in ("", "-v", "-json")),
        ("cargo bench", CARGO),
        ("pytest -q -p pytest_benchmark.plugin --benchmark-only", BENCHMARK),
    ],
)
def test_benchmarks_are_no_passes(tmp_path, command, files):
    report = read_output([output_of(tmp_path, command, files)])
    assert (report.passed, report.failed, report.errors) == (0, 0, 0)


@pytest.mark.parametrize("form", ["spec", "tap"])
def test_nodes_failing_todo_is_no_failure(tmp_path, form):
    source = "const {test} = require('node:test')\ntest('a', () => {})\ntest('b', {todo: 'soon'}, () => { throw 1 })"
    report = read_output([output_of(tmp_path, f"node --test --test-reporter={form}", {"a.test.js": source})])
    assert tally(report) == (1, 0, 0, 1, True)
