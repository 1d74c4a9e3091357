"""Which commands count as a check. Nothing is run."""

import os

import pytest

from firsthand.config import UNPINNED, Check
from firsthand.evidence.matching import Match, match
from firsthand.evidence.resolving import resolve
from firsthand.shell import explain
from tests.evidence.spellings import PROJECTS, PYTHON, package


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return os.path.realpath(root)


def judge(check, command, root, **options):
    return match(check, command, explain(command), root, root, **options)


@pytest.mark.parametrize("name", PROJECTS)
def test_whole_runs_count_and_no_others(name, tmp_path):
    files, table = PROJECTS[name]
    root = write(tmp_path, files)
    wrong = []
    for line in table.strip().splitlines():
        mark, _, command = line.strip().partition(" ")
        if mark == "check":
            folder, _, run = command.rpartition(": ")
            check = Check("test", run, cwd=folder or ".")
        elif ((found := judge(check, command, root)) == Match()) != (mark == "+"):
            wrong.append(f"{check.run} {mark} {command}: {found}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("command", ["uv run ruff check .", "uv run python -c 'print(1)'", "ls tests", "make build"])
def test_other_commands_have_nothing_to_do_with_the_check(command, tmp_path):
    assert judge(Check("test", "uv run pytest"), command, write(tmp_path, PYTHON)) is None


def test_a_status_is_shown_only_if_the_whole_chain_shows_it(tmp_path):
    root = write(tmp_path, {"package.json": "\ufeff" + package("a", {"test": "jest", "lax": "jest || true"})})
    steps = [resolve(line, root, root)[0] for line in ("npm test", "npm test | tail", "npm run lax | tail")]
    assert [(step.run.family, step.folder) for step in steps] == [("jest", root)] * 3
    assert [step.call.hidden_by for step in steps] == ["", "a pipe into `tail`", "`|| true`"]


@pytest.mark.parametrize(
    "makefile",
    [
        "test:\n\t$(MAKE) test\n",
        "test:\n\tpytest $(shell cat list)\n",
        "ifdef FAST\nARGS = -k fast\nendif\ntest:\n\tpytest $(ARGS)\n",
        "A = $(A) $(A)\ntest:\n\tpytest $(A)\n",
        "include missing.mk\ntest:\n\tpytest\n",
        "test:\n\tpytest\n" + "#" * 600_000,
    ],
    ids=["a loop", "a function", "a condition", "a variable in itself", "an include", "too long"],
)
def test_what_cannot_be_read_counts_as_it_is_spelled(makefile, tmp_path):
    root = write(tmp_path, {"Makefile": makefile})
    assert [step.unresolved for step in resolve("make test", root, root)] == [True]
    assert judge(Check("test", "make test"), "make -s test", root) == Match()
    assert judge(Check("test", "make test"), "make test FAST=1", root).flaw == "partial"
    for check, command in (("pytest", "make test"), ("make test", "pytest")):
        found = judge(Check("test", check), command, root)
        assert found.flaw == "partial" and "`make test` was not recognised" in found.why and "`also`" in found.why


@pytest.mark.parametrize("text", ["{", "[]", '{"scripts": 1}', '{"scripts": {"test": 1}}'])
def test_a_broken_manifest_is_unresolved(text, tmp_path):
    root = write(tmp_path, {"package.json": text})
    assert [step.unresolved for step in resolve("npm test", root, root)] == [True]


def test_a_script_that_hides_a_status_still_counts_for_itself(tmp_path):
    root = write(tmp_path, {"Makefile": "test:\r\n\t-rm -r out\r\n\tpytest | tee log\r\n"})
    assert judge(Check("test", "make test"), "make -s test", root) == Match()
    assert judge(Check("test", "make test"), "make -s test || true", root).flaw == "hidden"


def test_with_no_check_a_run_is_whole_if_it_leaves_nothing_out(tmp_path):
    root = write(tmp_path, {**PYTHON, "package.json": package("a", {"test": "pytest"})})
    assert judge(UNPINNED, "npm test -- tests/unit", root).flaw == "partial"
    for command in ("pytest tests", "npm test -- tests", "uv run pytest tests/unit/test_a.py tests/api"):
        assert judge(UNPINNED, command, root) == Match()
    for flags in ("tests/unit", "-qo python_functions=test_zero", "-c other.ini", "-p skipper"):
        assert judge(UNPINNED, f"python -m pytest {flags}", root).flaw == "partial"


def test_a_past_command_is_matched_without_the_disk(tmp_path, monkeypatch):
    root = write(tmp_path, {**PYTHON, "Makefile": "test:\n\tpytest\n"})
    check, touched = Check("test", "pytest"), []
    assert judge(check, "uv run pytest -v", root, on_disk=False) == Match()
    with monkeypatch.context() as patch:
        for name in ("stat", "lstat", "scandir"):
            real = getattr(os, name)
            patch.setattr(os, name, lambda path, real=real, **more: touched.append(str(path)) or real(path, **more))
        found = [judge(check, line, root, on_disk=False) for line in ("make test", "pytest tests", "cd src && pytest")]
    assert [each and each.flaw for each in found] == [None, "partial", "elsewhere"]
    assert not [path for path in touched if path.startswith(root)]
