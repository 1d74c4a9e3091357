"""What a receipt says of a piped run, a run that tests nothing, a Java build and Go's two ways to count."""

import json

import pytest

from firsthand.config import Check
from firsthand.engine.project import open_project
from firsthand.evidence import receipts
from firsthand.evidence.resolving import resolve
from firsthand.evidence.summaries import objection
from firsthand.runners.reports import read_output
from tests import real_runners
from tests.evidence.scenarios import CHECK, FIX, MAKE, PYTEST, make, play, sampled, set_up, toml
from tests.runners import projects

EXIT_ONLY = "kind = 'exit-only'"
FLOOR = {".coveragerc": "[report]\nfail_under = 100\n"}
COV = {"conftest.py": "def pytest_addoption(parser):\n    parser.addoption('--cov', action='store_true')\n"}
LINTED = toml(f"sh lint.sh && {PYTEST}") | {"lint.sh": "exit 0"}
UNLINTED = LINTED | {"lint.sh": "exit 1"}
NODE_TEST = "require('node:test')('adds', () => {})\n"
GO_TEST = 'package {0}\nimport "testing"\nfunc TestOne(t *testing.T) {{}}\nfunc TestTwo(t *testing.T) {{}}\n'
GO = {"go.mod": "module m\ngo 1.20\n", **{f"{name}/a_test.go": GO_TEST.format(name) for name in "ab"}}
GO_RUN = "go test -vet=off ./..."
OLD_REPORT = "<testsuite><testcase name='old'/></testsuite>"
LOGS = {"conftest.py": "print('error: a line that the tests log')\n"}
CRASHES = {"conftest.py": "def pytest_unconfigure():\n    raise OSError('at exit')\n"}
EXITS = {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"}


def npm(**scripts):
    return toml("npm test") | {"package.json": json.dumps({"scripts": scripts}), "a.test.js": NODE_TEST}


def latest(agent):
    with open_project(str(agent.project.root)) as project:
        return next(iter(receipts.history(project.ledger, project.all_runners()[0])))


PIPED = {
    "tail": ({}, f"{PYTEST} 2>&1 | tail -5", True),
    "the last line": ({}, f"cd . && timeout 60 {PYTEST} |& tail -n 1", True),
    "tee": ({}, f"{PYTEST} | tee run.log | cat", True),
    "head": ({}, f"{PYTEST} | head -20 && git status --short", True),
    "a subshell": ({}, f"(cd . && {PYTEST}) 2>&1 | tail", True),
    "no check": ({"firsthand.toml": ""}, f"{PYTEST} | tail", True),
    "a recipe": (MAKE, "make test 2>&1 | tail -3", True),
    "a step before": (LINTED, f"sh lint.sh && {PYTEST} | tail -3", True),
    "a floor that is not measured": (FLOOR, f"{PYTEST} | tail", True),
    "an error that the tests log": (LOGS, f"{PYTEST} -s 2>&1 | tail", True),
    "a crash after the summary": (CRASHES, f"{PYTEST} 2>&1 | tail -200", False),
    "a failed step before": (UNLINTED, f"sh lint.sh; {PYTEST} | tail -3", False),
    "a failed step, piped too": (UNLINTED, f"sh lint.sh | tail && {PYTEST} | tail -3", False),
    "a step after": (MAKE | make(f"{PYTEST}\n\t@sh -c 'exit 1'"), "make test 2>/dev/null | tail", False),
    "a script that is not opened": (toml("sh test.sh") | {"test.sh": f"{PYTEST}; exit 1"}, "sh test.sh | tail", False),
    "a floor": (FLOOR | COV | toml(f"{PYTEST} --cov"), f"{PYTEST} --cov | tail", False),
    "a floor by addopts": (FLOOR | COV | {"pytest.ini": "[pytest]\naddopts = --cov"}, f"{PYTEST} | tail", False),
    "|| true": ({}, f"{PYTEST} | tail || true", False),
    "a filter": ({}, f"{PYTEST} | sed s/failed/passed/ | tail", False),
    "a filter in a subshell": ({}, f"(cd . && {PYTEST} | grep passed) | tail", False),
    "an old log": ({"old": "2 passed in 0.01s\n"}, f"{PYTEST} | tail old", False),
    "an old log as input": ({"old": "2 passed in 0.01s\n"}, f"{PYTEST} | tail < old", False),
    "an old log afterwards": ({"old": "2 passed in 0.01s\n"}, f"{PYTEST} | tail -1 && cat old", False),
    "a subset": ({}, f"{PYTEST} -k add | tail", False),
    "a cut summary": ({}, f"{PYTEST} | head -1", False),
}


@pytest.mark.parametrize(("files", "command", "counts"), sampled(PIPED, ("tail", "a filter")))
def test_a_summary_stands_in_for_a_hidden_status(tmp_path, files, command, counts):
    agent = play(set_up(tmp_path, files), [FIX, command])
    assert (latest(agent).by_summary, agent.tick().ok) == (counts, counts), latest(agent)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scripts", "counts"),
    [
        ({"test": "node -e 0 && node --test"}, True),
        ({"test": "node --test", "posttest": "node -e 'process.exit(1)'"}, False),
        ({"test": "node --test && node --test"}, True),
        ({"test": "node --test && node --test absent.js"}, False),
    ],
)
def test_a_piped_npm_script(tmp_path, monkeypatch, scripts, counts):
    real_runners.use(monkeypatch, "npm")
    agent = play(set_up(tmp_path, npm(**scripts)), [FIX, "npm test 2>&1 | tail -30"])
    assert agent.tick().ok == counts, latest(agent)


LATE = "it('adds', () => { setTimeout(() => { %s }, 500) })"
FAILS_LATE = {
    "pytest's status": (EXITS, [PYTEST, f"{PYTEST} 2>&1 | tail"]),
    "Mocha's crash": (
        toml("mocha") | {"package.json": "{}", "test/a.js": LATE % "throw new Error('late')"},
        ["mocha 2>&1 | tail -50"],
    ),
    "Jest's crash": (
        toml("jest") | {"package.json": "{}", "a.test.js": LATE % "throw new Error('late')"},
        ["jest 2>&1 | tail -50"],
    ),
    "Jest's late log": (
        toml("jest") | {"package.json": "{}", "a.test.js": LATE % "console.log('late')"},
        ["jest 2>&1 | tail -50"],
    ),
}


@pytest.mark.parametrize(("files", "steps"), sampled(FAILS_LATE, []))
def test_a_summary_is_no_pass_where_the_run_is_seen_to_fail_after_it(tmp_path, monkeypatch, files, steps):
    real_runners.use(monkeypatch, "mocha", "jest")
    agent = play(set_up(tmp_path, files), [FIX, *steps])
    assert not agent.tick().ok, latest(agent)
    assert play(agent, [CHECK]).checked.data["verdict"] == "red"


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["jest", "vitest run --globals", "mocha -R dot"])
def test_no_end_of_a_failing_run_reads_as_a_pass(tmp_path, monkeypatch, runner):
    real_runners.use(monkeypatch, runner.split()[0])
    broken = "it('fails', () => { throw 1 })" if "mocha" in runner else "throw new Error('at load')"
    files = {"package.json": "{}", "test/a.test.js": "it('adds', () => {})", "test/b.test.js": broken}
    output = real_runners.run(tmp_path, runner, files).splitlines(keepends=True)
    for kept in range(1, len(output)):
        ends = {"tail": output[-kept:], "head": output[:kept]}
        for program, lines in ends.items():
            text = "".join(lines)
            report = read_output([text])
            if report and report.complete and report.passed and not (report.failed or report.errors):
                check = Check("test", runner)
                assert objection(check, f"{runner} 2>&1 | {program} -{kept}", str(tmp_path), str(tmp_path), text), text


@pytest.mark.slow
def test_go_is_counted_by_the_test_and_never_against_its_packages(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "go")
    agent = play(set_up(tmp_path, GO | toml(GO_RUN)), [FIX, GO_RUN])
    assert latest(agent).passed == 2
    assert play(agent, [{"notes.go": "package m\n"}, CHECK]).checked.data["verdict"] == "green"
    assert latest(agent).passed == 4
    assert not latest(play(agent, [f"{GO_RUN} | tail -1"])).by_summary
    assert latest(play(agent, [f"{GO_RUN} 2>&1 | tail -20"])).by_summary
    assert play(agent, [GO_RUN]).tick().ok


@pytest.mark.slow
def test_a_run_of_more_than_the_check_is_not_held_against_it(tmp_path):
    files = toml(f"{PYTEST} test_calc.py") | {"test_more.py": "def test_more():\n    assert len('a') == 1\n"}
    agent = play(set_up(tmp_path, files), [FIX, PYTEST, CHECK])
    assert agent.checked.data["verdict"] == "green", agent.checked.text


BENCHMARK = {
    "conftest.py": "def pytest_addoption(parser):\n    parser.addoption('--benchmark-only', action='store_true')\n"
}
IDLE = {
    "benchmarks in a recipe": (BENCHMARK | MAKE | make(f"{PYTEST} --benchmark-only"), "ran only benchmarks"),
    "Go's benchmarks": (GO | toml("go test -vet=off -bench=. -run='^$' ./...", EXIT_ONLY), "ran only benchmarks"),
    "help through npm": (npm(test="node --test") | toml("npm test -- --help", EXIT_ONLY), "printed only a usage text"),
    "a script's usage": (
        toml("sh test.sh", EXIT_ONLY) | {"test.sh": "echo 'Usage: t DIR'"},
        "printed only a usage text",
    ),
    "no tests found": (npm(test="jest --passWithNoTests absent") | toml("npm test", EXIT_ONLY), "ran no test"),
    "Go's benchmarks by a name": (GO | toml(f"{GO_RUN} -bench=. -run XXX", EXIT_ONLY), "ran only benchmarks"),
    "no such Go test": (GO | toml(f"{GO_RUN} -v -run Absent", EXIT_ONLY), "ran no test"),
    "no such Jest test": (
        toml("jest -t absent", EXIT_ONLY) | {"package.json": "{}", "a.test.js": "it('adds', () => {})"},
        "ran no test",
    ),
    "no such Node test": (toml("node --test 'absent/*.js'", EXIT_ONLY), "ran no test"),
}


@pytest.mark.parametrize(("files", "why"), sampled(IDLE, ("a script's usage",)))
def test_a_run_that_tests_nothing_is_no_pass(tmp_path, monkeypatch, files, why):
    real_runners.use(monkeypatch, "go", "npm", "jest")
    agent = play(set_up(tmp_path, files), [FIX, CHECK])
    assert (latest(agent).verdict, latest(agent).why) == ("empty", why)


@pytest.mark.slow
def test_a_build_that_leaves_the_tests_out_may_be_exit_only(tmp_path):
    agent = play(set_up(tmp_path, toml(f"{PYTEST} --collect-only", EXIT_ONLY)), [FIX, CHECK])
    assert latest(agent).verdict == "green"


def java(tmp_path, files, command):
    passing = {name: text for name, text in files.items() if not name.startswith("core/src")} | {"core/kept": ""}
    return play(set_up(tmp_path, passing | toml(command) | {".gitignore": "build/\ntarget/\n.gradle/\n"}), [FIX, CHECK])


@pytest.mark.slow
def test_a_quiet_maven_run_is_read_from_the_files_that_it_wrote(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "mvn")
    command = "mvn -q -o -B -Dmaven.repo.local=/usr/share/maven-repo test"
    agent = java(tmp_path, projects.MAVEN | {"api/target/surefire-reports/TEST-old.xml": OLD_REPORT}, command)
    assert (latest(agent).verdict, latest(agent).passed) == ("green", 1)
    assert latest(play(agent, [f"{command} -DskipTests"])).passed == 0


@pytest.mark.slow
def test_gradle_is_read_from_its_files_also_when_they_are_up_to_date(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "gradle")
    command = f"gradle --offline --no-daemon -g {tmp_path}/.home test"
    agent = java(tmp_path, projects.GRADLE, command)
    assert (latest(agent).verdict, latest(agent).passed) == ("green", 1)
    again = latest(play(agent, [f"{command} 2>&1 | tail -60"]))
    assert (again.verdict, again.passed, again.by_summary) == ("green", 1, True)


@pytest.mark.parametrize("goals", ["cleanTest test", "testClasses test"])
def test_gradle_tasks_that_are_only_named_like_tests(tmp_path, goals):
    (step,) = resolve(f"./gradlew {goals}", str(tmp_path), str(tmp_path))
    assert step.run.family == "gradle test"
