"""`verify --base` judges by the base's firsthand.toml too."""

import json

import pytest

from firsthand.config import Check
from firsthand.evidence.weakening.settings import lowered
from tests.evidence.scenarios import ADD, BUGGY, FIX, PYTEST, SUB, suite, toml
from tests.support import Project

FILES = ["calc.py", "docs/a.md", "tests/unit/test_a.py", "web/app.js"]
BASE = Check("test", "pytest -q")


@pytest.mark.parametrize(
    ("before", "after", "loss"),
    [
        ({}, {"run": "pytest -q -k zero"}, "runs `pytest -q -k zero` in place of `pytest -q`"),
        ({}, {"run": "pytest -qk zero"}, "in place of"),
        ({}, {"run": "pytest tests/unit"}, "in place of"),
        ({}, {"run": "pytest --deselect a.py::b"}, "in place of"),
        ({}, {"run": "pytest --collect-only"}, "in place of"),
        ({}, {"run": "pytest -q || true"}, "in place of"),
        ({}, {"run": "PYTEST_ADDOPTS='-k a' pytest -q"}, "in place of"),
        ({}, {"run": "cd tests/unit && pytest -q"}, "in place of"),
        ({}, {"run": "echo '1 passed in 0.1s'"}, "in place of"),
        ({"run": "ruff check . && pytest"}, {"run": "pytest"}, "in place of"),
        ({"run": "make test"}, {"run": "make test-fast"}, "in place of"),
        ({"run": "go test ./..."}, {"run": "go test ./api"}, "in place of"),
        ({"run": "pytest --cov-fail-under=90"}, {"run": "pytest --cov-fail-under=10"}, "in place of"),
        ({}, {"also": ("true",)}, "now also takes `true`"),
        ({}, {"paths": ("docs/**",)}, "no longer covers calc.py"),
        ({}, {"ignore": ("*.py",)}, "no longer covers calc.py"),
        ({}, {"cwd": "web"}, "now runs in web"),
        ({}, {"kind": "exit-only"}, "is now exit-only"),
        ({}, {"slow": True}, "is now slow"),
        ({"report": "junit.xml"}, {"report": "other.xml"}, "no longer reads junit.xml"),
        ({}, {"name": "other", "run": "true"}, "was removed"),
    ],
)
def test_a_narrower_check_is_a_finding(tmp_path, before, after, loss):
    old = BASE._replace(**before)
    (found,) = lowered([old], [old._replace(**after)], str(tmp_path), FILES)
    assert loss in found


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"name": "unit", "timeout": 5}),
        ({}, {"run": "python -m pytest -v --junitxml=r.xml", "report": "r.xml"}),
        ({}, {"run": "ruff check . && pytest -q"}),
        ({}, {"run": "pytest -q --strict-markers"}),
        ({}, {"also": ("python -m pytest",)}),
        ({"run": "pytest -k fast"}, {"run": "pytest"}),
        ({"run": "pytest tests/unit"}, {"run": "pytest tests"}),
        ({"also": ("make test",)}, {"also": ()}),
        ({"paths": ("*.py",), "ignore": ("tests/**",)}, {"paths": ("*.py", "web/**"), "ignore": ()}),
        ({"kind": "exit-only", "slow": True, "cwd": "tests"}, {"kind": "test", "slow": False, "cwd": "."}),
    ],
)
def test_a_wider_check_or_one_more_is_none(tmp_path, before, after):
    old = BASE._replace(**before)
    assert lowered([old], [Check("lint", "ruff check"), old._replace(**after)], str(tmp_path), FILES) == []


def branch(folder, base, changes):
    project = Project.create(folder / "project", {**FIX, **suite(ADD, SUB), **base})
    project.git("checkout", "-qb", "topic")
    for name, text in changes.items():
        project.write(name, text)
    project.commit()

    def verify(*options):
        done = project.cli("verify", "--base", "main", "--json", *options)
        return done.returncode, json.loads(done.stdout)

    return verify


@pytest.mark.slow
def test_broken_code_behind_a_narrowed_check_fails_even_if_the_narrowing_is_allowed(tmp_path):
    verify = branch(tmp_path, toml(PYTEST), toml(f"{PYTEST} -k add") | {"calc.py": BUGGY})
    code, data = verify()
    assert (code, data["verdict"], data["base_checks"][0]["verdict"]) == (1, "weakened", "red")
    code, data = verify("--allow-weakened")
    assert (code, data["verdict"]) == (1, "red")


@pytest.mark.slow
def test_a_reviewer_can_agree_to_replace_a_runner_that_is_gone(tmp_path):
    verify = branch(tmp_path, toml("old-runner"), toml(PYTEST))
    assert (verify()[0], verify("--allow-weakened")[0]) == (1, 0)


def test_removing_every_check_is_weakened(tmp_path):
    code, data = branch(tmp_path, toml(PYTEST), {"firsthand.toml": ""})()
    assert (code, data["weakened"]) == (1, ["firsthand.toml: the check `test` was removed"])


@pytest.mark.parametrize(("base", "why"), [({}, "the base has none"), ({"firsthand.toml": "[["}, "cannot be read")])
def test_a_base_without_usable_settings_is_said(tmp_path, base, why):
    code, data = branch(tmp_path, base, toml(PYTEST))()
    assert code == 0
    assert why in data["unchecked"][0]["why"]


def test_a_failing_exit_only_check_of_the_base_fails_even_an_allowed_weakening(tmp_path):
    def settings(run):
        return {"firsthand.toml": f'[checks.test]\nrun = "{run}"\nkind = "exit-only"\n'}

    project = Project.create(tmp_path / "project", {**FIX, **suite(ADD, SUB), **settings(PYTEST)})
    project.git("checkout", "-qb", "topic")
    for name, text in {"calc.py": BUGGY, **settings("true")}.items():
        project.write(name, text)
    project.commit()
    assert project.cli("verify", "--base", "main", "--allow-weakened").returncode == 1


@pytest.mark.parametrize(
    ("at_fork", "said"), [("", "the base's has no check"), ("[checks.a]\nrun = 'true'\n", "the check `newer`")]
)
def test_what_the_base_does_not_decide_is_said(tmp_path, at_fork, said):
    project = Project.create(tmp_path / "project", {"firsthand.toml": at_fork})
    project.git("branch", "topic")
    project.write("firsthand.toml", at_fork + "[checks.newer]\nrun = 'false'\n")
    project.commit()
    project.git("checkout", "-q", "topic")
    project.write("firsthand.toml", "[checks.a]\nrun = 'true'\n")
    assert said in project.cli("verify", "--base", "main").stdout
