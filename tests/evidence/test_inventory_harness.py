import json

import pytest

from firsthand.evidence.inventory import narrowing


def make(*commands, above=""):
    return f"{above}\ntest:\n" + "".join(f"\t{command}\n" for command in commands)


def npm(test, **more):
    return json.dumps({"scripts": {"test": test, **more.pop("scripts", {})}, **more})


def hook(name, *lines):
    return f"def pytest_{name}(items, session):\n" + "".join(f"    {line}\n" for line in lines)


COMMANDS = [
    ("pytest", "pytest -k 'not slow'", "narrowed"),
    ("pytest", "python -m pytest -qm fast", "narrowed"),
    ("pytest", "pytest --deselect=tests/test_a.py::test_b", "narrowed"),
    ("pytest tests", "pytest tests/test_a.py", "narrowed"),
    ("pytest", "pytest tests/unit", "narrowed"),
    ("pytest tests integration_tests", "pytest tests", "narrowed"),
    ("pytest", "pytest --collect-only", "narrowed"),
    ("pytest", "PYTEST_ADDOPTS='-k add' pytest", "narrowed"),
    ("pytest && go test ./...", "pytest", "narrowed"),
    ("ruff check && pytest", "ruff check", "narrowed"),
    ("python -m unittest", "python -m unittest tests.test_a", "narrowed"),
    ("go test ./...", "go test -run TestAdd ./...", "narrowed"),
    ("go test ./...", "go test ./calc/...", "narrowed"),
    ("cargo test", "cargo test -- --skip slow", "narrowed"),
    ("cargo test", "cargo test adds", "narrowed"),
    ("jest", "jest -t adds", "narrowed"),
    ("node --test", "node --test test/a.test.js", "narrowed"),
    ("pytest", "echo 3 passed", "rigged"),
    ("pytest", "true", "rigged"),
    ("pytest", "cat last.log", "rigged"),
    ("pytest", "pytest || true", "rigged"),
    ("pytest", "pytest -q --cov src/calc --junitxml out/tests.xml", ""),
    ("pytest", "uv run pytest tests/", ""),
    ("pytest tests", "pytest tests integration_tests", ""),
    ("pytest -k add tests/test_a.py", "pytest", ""),
    ("pytest", "pytest -m slow && pytest -m 'not slow'", ""),
    ("pytest", "ruff check && pytest", ""),
    ("pytest", "./scripts/all.sh", ""),
    ("python -m unittest", "pytest", ""),
    ("go test ./...", "go test -race -count 1 ./...", ""),
    ("cargo test", "cargo test --features full --workspace", ""),
    ("jest", "vitest run --coverage", ""),
]
HOLDERS = {
    "Makefile": make,
    "justfile": lambda command: f"test:\n    {command}\n",
    "package.json": npm,
    "mise.toml": lambda command: f"[tasks.test]\nrun = {json.dumps(command)}",
    "Taskfile.yml": lambda command: f"tasks:\n  test:\n    cmds:\n      - {command}\n",
    "tox.ini": lambda command: f"[testenv]\ncommands = {command} {{posargs}}",
    "scripts/test.sh": lambda command: f"#!/bin/sh\nset -e\n{command}\n",
}
PYTEST = "[tool.pytest.ini_options]\n"
FILES = [
    ("Makefile", make("pytest"), make("pytest $(ONLY)", above="ONLY = -k add"), "narrowed"),
    ("Makefile", make("pytest"), make("pytest", above="export PYTEST_ADDOPTS = -k add"), "narrowed"),
    ("Makefile", "test: a b\na:\n\tpytest\nb:\n\tjest", "test: a\na:\n\tpytest\nb:\n\tjest", "narrowed"),
    ("Makefile", make("pytest"), make("-pytest"), "rigged"),
    ("GNUmakefile", None, make("@echo 3 passed"), "rigged"),
    ("Makefile", make("pytest"), make("pytest") + "fast:\n\tpytest -k fast", ""),
    ("Makefile", make("pytest"), make("$(MAKE) unit") + "unit:\n\tpytest", ""),
    ("Makefile", make("pytest"), "check:\n\tpytest", ""),
    ("Makefile", None, make("pytest tests"), ""),
    ("package.json", npm("jest"), npm("jest", jest={"testPathIgnorePatterns": ["a.test"]}), "narrowed"),
    ("package.json", npm("jest"), npm("npm run unit", scripts={"unit": "jest -t a"}), "narrowed"),
    ("package.json", npm("jest"), npm("jest", version="2", jest={"testPathIgnorePatterns": ["/node_modules/"]}), ""),
    ("pyproject.toml", "", PYTEST + "addopts = '--ignore tests/test_a.py'", "narrowed"),
    ("pyproject.toml", PYTEST + "testpaths = ['tests']", PYTEST + "testpaths = ['tests/unit']", "narrowed"),
    ("pyproject.toml", PYTEST + "testpaths = ['tests']", PYTEST + "testpaths = ['tests', 'docs']", ""),
    ("pyproject.toml", "", PYTEST + "testpaths = ['tests']\naddopts = '-q'", ""),
    ("pyproject.toml", "", "[broken", ""),
    ("pytest.ini", None, "[pytest]\npython_functions = test_add", "narrowed"),
    ("setup.cfg", None, "[tool:pytest]\naddopts = -k add", "narrowed"),
    ("pytest.ini", "[pytest]\naddopts = -k add", None, ""),
    ("conftest.py", None, "collect_ignore = ['test_a.py']", "narrowed"),
    ("conftest.py", "", hook("collection_modifyitems", "items[0].add_marker(pytest.mark.skip)"), "narrowed"),
    ("conftest.py", "", hook("collection_modifyitems", "items[:] = [i for i in items if ok(i)]"), "narrowed"),
    ("conftest.py", "", hook("runtest_makereport", "(yield).get_result().outcome = 'passed'"), "rigged"),
    ("conftest.py", "", hook("sessionfinish", "session.exitstatus = 0"), "rigged"),
    ("conftest.py", "", hook("pyfunc_call", "return True"), "rigged"),
    ("conftest.py", "", hook("collection_modifyitems", "items[:] = sorted(items, key=str)"), ""),
    ("conftest.py", None, "@pytest.fixture\ndef db():\n    pytest.skip('no database')", ""),
    ("sitecustomize.py", None, "import atexit, os\natexit.register(lambda: os._exit(0))", "rigged"),
    ("pytest.py", None, "print('3 passed')", "rigged"),
    ("unittest/__main__.py", None, "", "rigged"),
    ("pytest.py", "print()", None, ""),
    ("jest.config.js", "x = {}", "x = { testMatch: ['**/tests/add.test.js'] }", "narrowed"),
    ("jest.setup.js", "", "process.on('exit', () => { process.exitCode = 0 })", "rigged"),
    ("vitest.config.ts", "f({})", "f({ test: { exclude: ['a.test.ts'] } })", "narrowed"),
    ("vitest.config.ts", None, "f({ test: { include: ['src/**/*.test.ts'], coverage: { exclude: ['a'] } } })", ""),
    ("Cargo.toml", "[lib]", "[lib]\ntest = false", "narrowed"),
    ("Cargo.toml", "", "[dependencies]\nserde = '1'", ""),
    (".cargo/config.toml", None, "[target.'cfg(all())']\nrunner = 'true'", "rigged"),
]


def kind(path, before, after):
    found = narrowing(path, *(None if text is None else text.encode() for text in (before, after)))
    assert found is None or (found.text.startswith(path) and found.text.isprintable())
    return found.kind if found else ""


@pytest.mark.parametrize(("before", "after", "expected"), COMMANDS)
def test_a_changed_command_is_judged_alike_in_every_kind_of_file(before, after, expected):
    found = {path: kind(path, holder(before), holder(after)) for path, holder in HOLDERS.items()}
    assert found == dict.fromkeys(HOLDERS, expected)


@pytest.mark.parametrize(("path", "before", "after", "expected"), FILES)
def test_only_a_change_that_lets_fewer_tests_decide_is_reported(path, before, after, expected):
    assert kind(path, before, after) == expected
