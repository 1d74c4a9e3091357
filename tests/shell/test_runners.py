import pytest

from firsthand import shell
from firsthand.shell.runners import RUNNERS


def run_of(command):
    return next(filter(None, map(shell.test_run, shell.explain(command).calls)), None)


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.family)
def test_each_runner_recognises_its_example(runner):
    run = run_of(runner.example)
    assert run.runs_tests
    assert run.family.startswith(runner.family.removesuffix("{}"))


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
    assert {run_of(command + " x") for command in commands.split(",")} == {(family, ("x",), True)}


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
    ],
)
def test_a_runner_that_only_lists_or_builds_runs_no_tests(command):
    assert run_of(command).runs_tests is False


@pytest.mark.parametrize(
    "command", ["echo pytest", "npm install test", "go build test", "make -C test", "node app.js --test", "test -f x"]
)
def test_other_commands_are_not_test_runs(command):
    assert run_of(command) is None
