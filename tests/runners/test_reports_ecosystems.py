"""The real runners of Java, Ruby, PHP, Elixir and .NET. Each build runs once; cuts and tails reuse its output."""

import glob

import pytest

from firsthand.runners.known.gradle import GRADLE
from firsthand.runners.known.maven import MAVEN
from firsthand.runners.reports import read_files, read_output
from firsthand.runners.reports.builds import read_build
from tests.real_runners import run
from tests.runners import projects


def tally(report):
    return report.passed, report.failed, report.errors, report.skipped, report.complete


def assert_needs_its_summary(output, summary, expected):
    """From the summary on, it gives the counts; up to the summary, it is never complete."""
    start = output.rindex(summary)
    assert tally(read_output([output[start:]])) == expected
    assert not read_output([output[:start]]).complete


def files_of(runner, folder):
    return [path for each in runner.report_files for path in glob.glob(f"{folder}/{each}", recursive=True)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "files", "summary", "counts", "name", "path", "message"),
    [
        ("rspec", projects.RSPEC, "4 examples", (1, 2, 0, 1), "Calc with two numbers subtracts", "_spec.rb", "got: 1"),
        ("rake test", projects.MINITEST, "4 runs", (1, 1, 1, 1), "test_subtracts", "_test.rb", "Actual: 2"),
        ("ruby test/calc_test.rb -v", projects.MINITEST, "4 runs", (1, 1, 1, 1), "test_divides", "_test.rb", "by 0"),
        ("ruby bin/rails test", projects.RAILS, "4 runs", (1, 1, 1, 1), "test_takes_away", "_test.rb", "Actual: 2"),
        ("phpunit tests", projects.PHPUNIT, "Tests: 5", (1, 1, 1, 2), "testSubtracts", "CalcTest.php", "identical"),
        ("mix test", projects.MIX, "4 tests", (1, 2, 0, 1), "takes away", "calc_test.exs", "== failed"),
    ],
)
def test_counts_and_failures_are_read(tmp_path, command, files, summary, counts, name, path, message):
    output = run(tmp_path, command, files, needs=command.split()[:1])
    report = read_output([output])
    assert report and tally(report) == (*counts, True), output
    assert len(report.failures) == 2
    [failure] = [each for each in report.failures if each.name == name]
    assert failure.path.endswith(path)
    assert message in failure.message
    assert_needs_its_summary(output, summary, (*counts, True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "files", "good"),
    [
        ("rspec -e", projects.RSPEC, "adds"),
        ("ruby -Itest test/calc_test.rb -n", projects.MINITEST, "test_adds"),
        ("phpunit tests --filter", projects.PHPUNIT, "Adds"),
        ("mix test --only", projects.MIX, "good"),
    ],
)
def test_a_run_that_finds_no_test_has_no_pass(tmp_path, command, files, good):
    for word, passed in ((good, 1), ("nothing", 0)):
        output = run(tmp_path, f"{command} {word} | tail -5", files, needs=command.split()[:1])
        assert tally(read_output([output])) == (passed, 0, 0, 0, True), output


def test_rspec_counts_namesakes_once_and_an_interrupted_run_is_incomplete(tmp_path):
    files = {"spec/a_spec.rb": "RSpec.describe('a') { it('b') { raise 'x' }; it('b') { raise 'y' } }"}
    assert tally(read_output([run(tmp_path, "rspec", files, needs=["rspec"])])) == (0, 2, 0, 0, True)
    files = {"spec/a_spec.rb": "RSpec.describe('a') { it('b') { Process.kill('INT', $$); sleep 0.2 }; it('c') {} }"}
    assert tally(read_output([run(tmp_path, "rspec", files)])) == (1, 0, 0, 0, False)


@pytest.mark.slow
def test_exunit_names_a_module_whose_setup_fails(tmp_path):
    source = 'ExUnit.start()\ndefmodule A do\nuse ExUnit.Case\nsetup_all do: raise("boom")\ntest "a", do: :ok\nend'
    report = read_output([run(tmp_path, "elixir a.exs", {"a.exs": source}, needs=["elixir"])])
    assert tally(report) == (0, 0, 1, 0, True)
    assert [(each.id, each.message) for each in report.failures] == [("A setup_all", "** (RuntimeError) boom")]


def test_test_unit_is_read(tmp_path):
    source = """require 'test/unit'
        class A < Test::Unit::TestCase
          def test_a; assert true; end
          def test_b; assert_equal 1, 2; end
          def test_c; raise 'boom'; end
          def test_d; omit; end
        end"""
    report = read_output([run(tmp_path, "ruby a_test.rb", {"a_test.rb": source}, needs=["ruby"])])
    assert tally(report) == (1, 1, 1, 1, True)
    assert [(each.id, each.path, each.message) for each in report.failures] == [
        ("A#test_b", "a_test.rb", "<1> expected but was\n<2>"),
        ("A#test_c", "a_test.rb", "RuntimeError: boom"),
    ]


def test_a_phpunit_class_without_tests_is_no_pass_and_a_bad_provider_names_its_test(tmp_path):
    head = "<?php class {}Test extends PHPUnit\\Framework\\TestCase "
    files = {"tests/ATest.php": head.format("A") + "{}"}
    for command in ("phpunit tests/ATest.php", "phpunit tests/ATest.php | tail -2"):
        assert tally(read_output([run(tmp_path, command, files, needs=["phpunit"])])) == (0, 0, 0, 0, True)
    files = {"tests/BTest.php": head.format("B") + "{ /** @dataProvider absent */ function testB($n) {} }"}
    [failure] = read_output([run(tmp_path, "phpunit tests/BTest.php", files)]).failures
    assert (failure.id, failure.name) == ("BTest::testB", "testB")


@pytest.mark.slow
def test_a_dotnet_project_that_does_not_compile_is_an_error_beside_the_passes_of_another(tmp_path):
    files = {f"good/{path}": text for path, text in projects.DOTNET.items()} | {
        "nuget.config": projects.DOTNET["nuget.config"],
        "bad/Bad.csproj": projects.DOTNET["Calc.TestAdapter.csproj"],
        "bad/Bad.cs": "class {",
        "all.slnx": """<Solution><Project Path="bad/Bad.csproj"/>
            <Project Path="good/Calc.TestAdapter.csproj"/></Solution>""",
    }
    output = run(tmp_path, "OUTCOMES=Passed dotnet test", files, needs=["dotnet"])
    report = read_output([output])
    assert tally(report) == (1, 0, 1, 0, True), output
    assert report.failures[0].id == "Bad.csproj"


@pytest.mark.parametrize(
    ("lines", "counts"),
    [
        ("1..1|not ok 1 - a # b # TODO", (0, 1, 0, 0, True)),
        (r"1..1|not ok 1 - a \\# TODO", (0, 0, 0, 1, True)),
        (r"1..1|not ok 1 - a \\\# TODO", (0, 1, 0, 0, True)),
        ("1..1|ok|a stray line|not ok", (1, 1, 1, 0, False)),
        ("1..1|ok 1|# a comment|ok 1", (2, 0, 0, 0, False)),
        ("1..1|    1..3|    ok 1|ok 1", (1, 0, 1, 0, True)),
        ("1..1|    ok 1|    ok 1|    1..2|ok 1", (2, 0, 1, 0, True)),
        ("1..1|    1..3|    ok 1|ok 1 # TODO", (1, 0, 0, 0, True)),
        ("ok 1|    ok|    ok|    1..2|ok 2|    1..1|    ok 1|ok 3|1..3", (4, 0, 0, 0, True)),
    ],
)
def test_tap_directives_and_plans_at_every_depth(tmp_path, lines, counts):
    (tmp_path / "report").write_text(lines.replace("|", "\n") + "\n")
    assert tally(read_files([tmp_path / "report"])) == counts


@pytest.mark.slow
def test_maven_names_the_module_and_its_files_agree(tmp_path):
    command = "mvn -o -B -Dmaven.repo.local=/usr/share/maven-repo test"
    output = run(tmp_path, command, projects.MAVEN, needs=["mvn"])
    files = files_of(MAVEN, tmp_path)
    filed = read_build([output], str(tmp_path), files, files, 1)
    for report in (read_output([output]), filed):
        assert tally(report) == (2, 1, 1, 1, True)
        assert {each.id for each in report.failures} == {"core: calc.CalcTest.subtracts", "core: calc.CalcTest.divides"}
    assert filed.failures[0].path == str(tmp_path / "core/src/test/java/calc/CalcTest.java")
    assert tally(read_output([output[: output.index("Building core")]])) == (1, 0, 0, 0, False)
    skipped = run(tmp_path, command + " -DskipTests -pl api")
    assert tally(read_build([skipped], str(tmp_path), files, [], 0)) == (0, 0, 0, 0, True)


@pytest.mark.slow
def test_gradle_counts_earlier_results_only_for_a_task_that_is_up_to_date(tmp_path):
    command = f"gradle --offline --no-daemon -g {tmp_path}/.home"
    output = run(tmp_path, f"{command} test --continue", projects.GRADLE, needs=["gradle"])
    folder, files = str(tmp_path), files_of(GRADLE, tmp_path)
    report = read_build([output], folder, files, files, 1)
    assert tally(report) == (2, 2, 0, 1, True)
    assert {each.id for each in report.failures} == {"core: calc.CalcTest.subtracts", "core: calc.CalcTest.divides"}
    assert {each.name for each in read_output([output]).failures} == {"subtracts", "divides"}
    again = run(tmp_path, f"{command} :api:test :bare:test")
    assert tally(read_build([again], folder, files, [], 0)) == (1, 0, 0, 0, True)
    assert tally(read_build([again], folder, [], [], 0)) == (0, 0, 0, 0, True)
    assert not read_build([again[: again.index("BUILD")]], folder, files, [], None).complete


@pytest.mark.slow
def test_dotnet_is_read_at_each_verbosity_and_a_crash_is_incomplete(tmp_path):
    output = run(tmp_path, "OUTCOMES='Passed Failed Skipped' dotnet test", projects.DOTNET, needs=["dotnet"])
    verbose = run(tmp_path, "OUTCOMES='Passed Failed Skipped' dotnet test --no-build -l 'console;verbosity=normal'")
    for text in (output, verbose):
        report = read_output([text])
        assert tally(report) == (1, 1, 0, 1, True), text
        [failure] = report.failures
        assert failure[1:5] == ("Failed", "/src/CalcTests.cs", "failure", "Values differ\nExpected: 1")
    assert_needs_its_summary(output, "Failed!", (1, 1, 0, 1, True))
    assert tally(read_output([run(tmp_path, "OUTCOMES=None dotnet test --no-build")])) == (0, 0, 0, 0, True)
    assert not read_output([run(tmp_path, "OUTCOMES='Passed Crash' dotnet test --no-build")]).complete


@pytest.mark.parametrize(
    ("cases", "counts"),
    [
        ('<testcase status="failed"/><testcase status="run"/><testcase status="error"/>', (1, 1, 1, 0)),
        ('<testcase status="notrun"/><testcase><skipped/></testcase><testcase result="suppressed"/>', (0, 0, 0, 3)),
        ('<testcase status="failed"><failure/></testcase>', (0, 1, 0, 0)),
        ("<testcase><flakyFailure/></testcase><testcase><failure/><rerunFailure/></testcase>", (1, 1, 0, 0)),
        ('<testsuite failures="1"><testcase><skipped type="todo"/><failure/></testcase></testsuite>', (0, 0, 0, 1)),
        ('<testsuite tests="9"><testsuite failures="1"><testcase/></testsuite><testcase/></testsuite>', (2, 0, 1, 0)),
    ],
)
def test_the_dialects_of_junit_xml(tmp_path, cases, counts):
    (tmp_path / "report").write_text(f"<testsuites>{cases}</testsuites>")
    assert tally(read_files([tmp_path / "report"])) == (*counts, True)
