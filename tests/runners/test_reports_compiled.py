"""Real runs of go test and cargo test."""

import pytest

from firsthand.runners.reports import read_output
from tests.real_runners import run

GO = """package m
import "testing"
func TestPasses(t *testing.T) {}
func TestSkips(t *testing.T) { t.Run("only", func(t *testing.T) { t.Skip() }) }
func TestFails(t *testing.T) {
    t.Run("part", func(t *testing.T) { t.Error("wanted 2\\n--- PASS: TestQuoted (0.00s)\\nok  \\tq\\t0.1s") })
}
"""
RUST = """#[test] fn passes() {}
#[test] #[ignore] fn skips() {}
mod group { #[test] fn fails() {
    println!("test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s");
    assert_eq!(1, 2, "wanted 2");
} }
"""


def tally(report):
    return report.passed, report.failed, report.errors, report.skipped, report.complete


@pytest.fixture
def go(tmp_path):
    def read(options, source=GO):
        files = {"go.mod": "module m\ngo 1.20\n", "m_test.go": source, "bare/bare.go": "package bare"}
        return read_output([run(tmp_path, f"go test -vet=off {options} ./...", files, needs=["go"])])

    return read


@pytest.fixture
def cargo(tmp_path):
    def read(options, source=RUST, other=None):
        files = {"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": source}
        return read_output([run(tmp_path, f"cargo test {options}", files | (other or {}), needs=["cargo"])])

    return read


@pytest.mark.parametrize(("options", "others"), [("", 0), ("-v", 1), ("-json", 1)])
def test_go_names_the_same_failure_in_every_format(go, options, others):
    report = go(options)
    assert tally(report) == (others, 1, 0, others, True)
    assert report.failures[0][:4] == ("m.TestFails/part", "TestFails", "m_test.go", "failure")
    assert "wanted 2" in report.failures[0].message


def test_a_go_package_is_one_pass_even_from_the_cache_unless_nothing_ran(go):
    assert tally(go("-run Passes")) == tally(go("-run Passes")) == (1, 0, 0, 0, True)
    assert tally(go("-run Nothing")) == (0, 0, 0, 0, True)
    assert go("-count=x").usage_error


@pytest.mark.parametrize("options", ["", "-json"])
@pytest.mark.parametrize(
    ("source", "kind"), [("var _ = NotWritten()", "import"), ('import _ "m/absent"', "import"), ("func (", "error")]
)
def test_go_tells_missing_code_from_broken_code(go, options, source, kind):
    report = go(options, f"package m\n{source}\n")
    assert [(f.id, f.kind) for f in report.failures] == [("m", kind)]


def test_a_go_test_that_panics_fails_and_one_that_exits_is_incomplete(go):
    source = 'package m\nimport ("testing"; "syscall")\nfunc TestExits(t *testing.T) { syscall.Exit(0) }\n'
    source += 'func TestPanics(t *testing.T) { panic("boom") }\n'
    report = go("-run Panics", source)
    assert report.stopped_early and "boom" in report.failures[0].message
    assert not go("-v -run Exits", source).complete


def test_cargo_sums_its_targets_and_says_when_it_left_some_out(cargo):
    other = {"tests/more.rs": "#[test] fn more() {}"}
    for options, passed, early in [("", 1, True), ("-q", 1, True), ("--no-fail-fast", 2, False)]:
        report = cargo(options, other=other)
        assert (*tally(report), report.stopped_early) == (passed, 1, 0, 1, True, early)
        assert report.failures[0][:4] == ("group::fails", "fails", "src/lib.rs", "failure")
        assert "wanted 2" in report.failures[0].message
    filtered = cargo("nothing", other=other)
    assert (*tally(filtered), filtered.deselected) == (0, 0, 0, 0, True, 4)


def test_a_failing_doctest_is_named_without_its_line(cargo):
    report = cargo("--doc", "/// ```\n/// assert!(false);\n/// ```\npub fn f() {}")
    assert [failure.id for failure in report.failures] == ["src/lib.rs - f"]


@pytest.mark.parametrize(("body", "kind"), [("not_written()", "import"), ("let = ;", "error")])
def test_cargo_tells_missing_code_from_broken_code(cargo, body, kind):
    report = cargo("--lib", f"#[test] fn t() {{ {body} }}")
    assert {(failure.path, failure.kind) for failure in report.failures if failure.path} == {("src/lib.rs", kind)}


def test_a_rust_test_that_exits_leaves_the_run_incomplete(cargo):
    assert not cargo("", "#[test] fn t() { std::process::exit(0) }").complete
