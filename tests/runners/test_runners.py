import subprocess
import sys

import pytest

from firsthand import runners, shell
from firsthand.config import UNPINNED, Check
from firsthand.evidence import matching
from firsthand.runners.calls import parse
from firsthand.runners.options import ROLES
from firsthand.runners.table import all_runners
from scripts import runner_docs
from tests import real_runners

RUNNERS = all_runners()


def run_of(command):
    return next(filter(None, map(runners.test_run, shell.explain(command).calls)), None)


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)
def test_each_runner_recognises_its_example(runner):
    run = run_of(runner.example)
    assert run.runs_tests
    assert run.family.startswith(runner.name.removesuffix("{}"))


@pytest.mark.parametrize("runner", [each for each in RUNNERS if each.narrowing], ids=lambda runner: runner.name)
def test_a_narrowing_flag_is_a_filter_by_its_first_name(runner):
    for flag in runner.narrowing.split():
        assert parse(runner, [flag, "x"]).filters[0].split()[0] == flag


@pytest.mark.parametrize(
    ("family", "commands"),
    [
        ("pytest", "pytest,python3.12 -W error -m pytest,.venv/bin/pytest,uv run pytest,coverage run -m pytest"),
        ("npm test", "npm test,npm t,npm run test,npm run-script test"),
        ("npm test:unit", "npm run test:unit"),
        ("jest", "jest,npx -y jest@29,yarn jest,node_modules/.bin/jest"),
        ("mise test", "mise run test,mise test"),
    ],
)
def test_spellings_of_one_runner_share_a_family_and_arguments(family, commands):
    runs = [run_of(command + " x") for command in commands.split(",")]
    assert {(run.family, run.args, run.runs_tests) for run in runs} == {(family, ("x",), True)}


@pytest.mark.parametrize(
    "command",
    [
        "pytest --version",
        "pytest -qh",
        "PYTEST_ADDOPTS=--co pytest",
        "cargo test --no-run",
        "go test -list=. ./...",
        "make -sn test",
        "npm test -- --listTests",
        "mvn test -DskipTests",
        "mvn test -D skipTests=true",
        "make --dry test",
        "go test -count 0 ./...",
        "jest --list-tests",
        "PYTEST_ADDOPTS=--co make test",
    ],
)
def test_a_runner_that_only_lists_or_builds_runs_no_tests(command):
    assert run_of(command).runs_tests is False


@pytest.mark.parametrize(
    "command", ["echo pytest", "npm install test", "go build test", "make -C test", "node app.js --test", "test -f x"]
)
def test_other_commands_are_not_test_runs(command):
    assert run_of(command) is None


@pytest.mark.parametrize("command", ["ruby -Itest test/a_test.rb", "ruby -w -I lib test/a_test.rb -v"])
def test_a_ruby_test_file_is_a_run_of_minitest(command):
    assert (run_of(command).family, run_of(command).paths) == ("minitest", ("test/a_test.rb",))
    assert run_of(command.replace("ruby", "ruby -c")) is None


def flaw(command, check=UNPINNED):
    return matching.match(check, command, shell.explain(command), "/project", "/project").flaw


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)
def test_each_flag_is_listed_once(runner):
    entries = [entry.rstrip("=?#*") for role in ROLES for entry in getattr(runner, role).split()]
    names = [name for entry in entries for name in entry.split("|")]
    assert sorted(names) == sorted(set(names))


@pytest.mark.parametrize("runner", [each for each in RUNNERS if each.filters], ids=lambda runner: runner.name)
def test_every_spelling_of_every_filter_is_that_filter(runner):
    for entry in runner.filters.split():
        names = entry.rstrip("=?#*").split("|")
        for name in (name for name in names if name.startswith("-")):
            is_letter = len(name) == 2 and runner.bundles
            if entry[-1] in "=?*":
                spellings, expected = [[name, "zero"], [f"{name}=zero"]], f"{names[0]} zero"
                if is_letter:
                    spellings += [[f"{name}zero"], [f"-9{name[1]}", "zero"], [f"-9{name[1]}zero"]]
            else:
                spellings, expected = [[name]], names[0]
                if is_letter:
                    spellings += [[f"-9{name[1]}"], [f"{name}9"]]
            for args in spellings:
                run = parse(runner, args)
                assert (run.filters, run.paths) == ((expected,), ()), args


@pytest.mark.parametrize(
    ("whole", "subsets"),
    [
        ("pytest", "-qk zero,-xvkzero,-qm fast,--last-failed,--cov=src test_a.py,-- test_a.py"),
        ("python -m unittest", "-vk zero,-bkzero,tests.test_a,discover --pat test_a.py"),
        ("python manage.py test", "--exclude-t slow,-bk zero"),
        ("go test ./...", "--run Zero,-test.run=Zero,-args -test.run Zero,--short"),
        ("cargo test", "zero,-q -- zero,-- --skip=zero,--lib"),
        ("node --test", "--test_name_pattern=zero,--test-shard 1/2"),
        ("jest", "-it zero,--test-name-pattern zero,-io,calc"),
        ("vitest run", "--test-name-pattern=zero,calc,--changed"),
        ("bun test", "-tzero,-ut zero"),
        ("mocha", "-bg zero,--fgrep zero"),
        ("rspec", "-be zero,--only-f,spec/a_spec.rb:12"),
        ("mvn test", "-Dtest=Zero,-D test=Zero,--define test=Zero"),
        ("ctest", "-R zero,-LE slow"),
        ("npm test", "-- -qk zero,-- -t zero,-- a.test.js"),
        ("make test", "ARGS='-qk zero',TESTS=tests/test_a.py,GOFLAGS=-run=Zero"),
    ],
)
def test_a_subset_counts_for_no_check_however_it_is_spelled(whole, subsets):
    for check in (UNPINNED, Check("test", whole)):
        assert flaw(whole, check) == ""
        assert {each: flaw(f"{whole} {each}", check) for each in subsets.split(",")} == dict.fromkeys(
            subsets.split(","), "partial"
        )


@pytest.mark.parametrize(
    ("check", "command"),
    [
        ("pytest", "pytest -xvvrfE -n4 --tb short --cov src --junit-xml test_a.py ."),
        ("pytest -m 'not slow' a b", "pytest -qm'not slow' ./b a/"),
        ("python -m unittest discover -s tests", "python -m unittest discover --verb --start=tests"),
        ("go test ./...", "go test --v -count 1 -timeout 5m ./..."),
        ("cargo test -p calc", "cargo t -qj2 --package=calc -- --test-threads 1"),
        ("jest -t zero", "jest --run-in-band --test-name-pattern=zero --watchAll=false"),
        ("make test", "make -skj 4 test"),
        ("mvn test", "mvn -B -ntp test -DskipTests=false"),
    ],
)
def test_another_spelling_of_the_check_counts(check, command):
    assert flaw(command, Check("test", check)) == ""


@pytest.mark.parametrize(
    "command",
    [
        "pytest -k ''",
        "make -k check CFLAGS='-g -march=native' GOFLAGS=-mod=mod",
        "mocha -t 5000",
        "jest --config jest.config.js",
        "vitest run --silent passed-only",
        "pnpm -w test",
        "tox -- -n 4",
        "./gradlew test integrationTest",
    ],
)
def test_what_only_looks_like_another_runners_filter_is_a_whole_run(command):
    assert flaw(command) == ""


@pytest.mark.parametrize(
    ("variable", "value", "picks"),
    [
        ("PYTEST_ADDOPTS", "-qk zero", True),
        ("PYTEST_ADDOPTS", "-q --junitxml test_a.py", False),
        ("GOFLAGS", "-mod=mod -test.run=Zero", True),
        ("NODE_OPTIONS", "--require ./setup.js", False),
        ("MAKEFLAGS", "k -- ARGS=test_a.py", False),
    ],
)
def test_an_inherited_variable_is_read_as_its_runner_reads_it(variable, value, picks):
    assert (matching.inherited_filter(Check("test", "make test"), {variable: value}) == variable) is picks


PYTHON = "import unittest\nclass T(unittest.TestCase):\n def test_zero(self): pass\n def test_one(self): 1/0\n"
SCRIPT = "test('zero', () => {}); test('one', () => { throw 1 })"
GO = 'package a\nimport "testing"\nfunc TestZero(t *testing.T) {}\nfunc TestOne(t *testing.T) { t.Fail() }\n'
NODE = {"package.json": "{}", "a.test.js": SCRIPT}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pytest -qkzero", {"test_a.py": PYTHON}),
        ("python -m unittest --verb -bk zero", {"test_a.py": PYTHON}),
        ("go test --test.run Zero", {"go.mod": "module a\n", "a_test.go": GO}),
        ("node --test --test_name_pattern zero", {"a.test.js": "const test = require('node:test');" + SCRIPT}),
        ("jest -it zero", NODE),
        ("jest --test-name-pattern zero", NODE),
        ("vitest run --globals --test-name-pattern zero", NODE),
        ("bun test -utzero", NODE),
    ],
)
def test_the_real_runner_takes_these_for_filters_too(tmp_path, command, files):
    output = real_runners.run(tmp_path, f"{command}; echo status $?", files, needs=command.split()[:1])
    assert output.endswith("status 0\n"), output
    assert [each.split()[1].lower() for each in run_of(command).filters] == ["zero"]


def test_recognising_a_run_loads_no_reader_and_no_other_runner():
    code = (
        "import sys; from firsthand import runners, shell; runners.test_run(shell.Call(('jest',))); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    lazy = ("firsthand.runners.known.", "firsthand.runners.reports", "firsthand.runners.project")
    assert {name.rpartition(".")[2] for name in loaded if name.startswith(lazy)} == {"jest", "script"}


def test_the_table_in_the_docs_is_current():
    page = runner_docs.PAGE.read_text(encoding="utf-8")
    assert page == runner_docs.render(page), "run make docs"
