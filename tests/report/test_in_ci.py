"""`verify` where other programs run it: the GitHub Action, SARIF and the real pre-commit."""

import json
import os
import re
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml
from markdown_it import MarkdownIt

from firsthand.evidence.change.assessment import KINDS
from firsthand.report.sarif import RULES
from tests import real_runners
from tests.conftest import OUTER_ENVIRONMENT
from tests.support import FILES, Project
from tests.wheel import CHECKOUT

pytestmark = pytest.mark.slow
HOSTILE = "<img src=x> 100%, @all\\n::error::made up"
TESTS = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
SETTINGS = '[checks.test]\nrun = "python -m pytest -q"\n'


def installed(path):
    if not (real_runners.FOLDER / path).exists():
        pytest.skip(f"{path} is not installed: run `make runners`")
    return real_runners.FOLDER / path


@pytest.fixture
def checkout(tmp_path):
    """What GitHub or pre-commit would fetch of this repository."""
    folder = tmp_path / "checkout"
    shutil.copytree(CHECKOUT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "constraints.txt", "README.md", "LICENSE", "action.yml", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, folder)
    return folder


def with_package_settings():
    """For a step that installs: the developer's own variables, but for those of git and Python."""
    kept = {name: value for name, value in OUTER_ENVIRONMENT.items() if not name.startswith(("GIT_", "PYTHON"))}
    return kept | {"PIP_NO_COMPILE": "0"}  # pip reads this one backwards


def run_step(step, inputs, folder, env):
    """As GitHub's runner does."""

    def filled(text):
        return re.sub(r"\$\{\{ inputs\.([\w-]+) }}", lambda found: inputs[found[1]], text)

    assert step["shell"] == "bash" and "${{" not in step["run"]
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=folder / filled(step.get("working-directory", ".")),
        env=env | {name: filled(value) for name, value in step["env"].items()},
        capture_output=True,
        text=True,
    )


def test_the_action_installs_itself_verifies_annotates_and_summarises(tmp_path, checkout):
    files = {"firsthand.toml": SETTINGS, "calc.py": FILES["calc.py"], "test_calc.py": TESTS}
    files["test_calc.py"] += "\n\ndef test_zero():\n    assert add(0, 1) == 1\n"
    repository = Project.create(tmp_path / "repository", {f"my, app/{name}": text for name, text in files.items()})
    repository.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repository.write("my, app/test_calc.py", f'{TESTS}\n\ndef test_new():\n    raise ValueError("{HOSTILE}")\n')
    repository.commit()
    action = yaml.safe_load((checkout / "action.yml").read_text())
    inputs = {name: each["default"] for name, each in action["inputs"].items()}
    inputs |= {"working-directory": "my, app", "sarif": str(tmp_path / "a b.sarif"), "python": sys.executable}
    summary = tmp_path / "summary.md"
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(checkout), "GITHUB_BASE_REF": "main"}
    runner["GITHUB_STEP_SUMMARY"] = str(summary)
    install, verify = action["runs"]["steps"]
    done = run_step(install, inputs, repository.root, with_package_settings() | runner)
    assert done.returncode == 0, done.stderr

    def replay(**given):
        summary.write_text("")
        done = run_step(verify, inputs | given, repository.root, os.environ | runner)
        obeyed = re.sub(r"(?s)::stop-commands::(\w+)\n.*?\n::\1::\n", "", done.stdout).splitlines()
        log = json.loads((tmp_path / "a b.sarif").read_text())
        schema = json.loads(installed("sarif/package/lib/schemas/sarif-2.1.0-rtm.5.json").read_text())
        jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
        return done.returncode, obeyed, log["runs"][0]["results"]

    status, [annotation], [result] = replay()
    assert status == 1
    assert annotation.startswith("::error title=firsthand%3A failure,file=my%2C app/test_calc.py,line=8,endLine=8::")
    assert "100%25" in annotation
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%2C%20app/test_calc.py"
    page = MarkdownIt("commonmark").enable("table").render(summary.read_text())
    assert "Failed." in page and "&lt;img src=x&gt;" in page and "<img" not in page

    repository.write("my, app/test_calc.py", TESTS)
    repository.write("my, app/calc.py", FILES["calc.py"] + "\n\ndef half(a):\n    return a / 2\n")
    repository.commit()
    status, annotations, results = replay()
    assert status == 1 and "needs a reason" in summary.read_text()
    assert [(each["ruleId"], each["level"]) for each in results] == [("weakened", "error"), ("unrun", "warning")]
    assert "file=my%2C app/calc.py,line=6," in annotations[1]
    status, annotations, _ = replay(**{"allow-weakened": "true"})
    assert status == 0 and [each.split()[0] for each in annotations] == ["::warning", "::notice"]


def test_every_kind_of_finding_is_described_in_sarif():
    assert set(KINDS) <= set(RULES)


def test_the_example_workflow_uses_the_action_rightly(tmp_path):
    example = (CHECKOUT / "examples/github-actions.yml").read_text()
    files = {".github/workflows/firsthand.yml": example.replace("OWNER/firsthand@REVISION", "./")}
    repository = Project.create(tmp_path / "repository", {**files, "action.yml": (CHECKOUT / "action.yml").read_text()})
    done = subprocess.run([installed("actionlint/bin/actionlint")], cwd=repository.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "") and "uses: ./" in repository.read(*files)


def test_our_own_workflow_is_valid():
    command = [installed("actionlint/bin/actionlint"), CHECKOUT / ".github/workflows/ci.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_under_pre_commit_the_checks_run_once_in_the_users_environment(tmp_path, checkout, monkeypatch):
    hooks = Project(checkout)
    hooks.git("init", "-q")
    config = {"repos": [{"repo": str(checkout), "rev": hooks.commit(), "hooks": [{"id": "firsthand-verify"}]}]}
    runs = tmp_path / "runs"
    tests = f"""{TESTS}

def test_environment():
    import os
    assert "GIT_INDEX_FILE" not in os.environ and os.environ["VIRTUAL_ENV"] == {sys.prefix!r}
    open({str(runs)!r}, "a").write("x")
"""
    files = {"firsthand.toml": SETTINGS, "calc.py": FILES["calc.py"], "test_calc.py": tests}
    project = Project.create(tmp_path / "project", {**files, ".pre-commit-config.yaml": json.dumps(config)})
    monkeypatch.setenv("VIRTUAL_ENV_PROMPT", "(as `activate` sets it) ")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))
    install = [sys.executable, "-m", "pre_commit", "install", "--install-hooks", "-t", "pre-commit", "-t", "commit-msg"]
    env = with_package_settings() | {"PRE_COMMIT_HOME": str(tmp_path / "store")}
    subprocess.run(install, cwd=project.root, env=env, check=True)

    project.write("README.md", "Adds.\n")
    project.commit()
    assert runs.read_text() == "x"
    project.write("calc.py", FILES["calc.py"].replace("+", "-"))
    done = subprocess.run(["git", "commit", "-am", "break"], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 1 and "test_calc.py::test_add" in done.stderr
