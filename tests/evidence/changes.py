"""Begin a piece of work, change files, and read what `check` says about them."""

import json

from tests.support import Agent, Project


def work(folder, files, changes, command, settings=""):
    config = f"[checks.test]\nrun = {json.dumps(command)}\n[review]\nbudget = 50\n{settings}"
    project = Project.create(folder / "my projéct", files | {"firsthand.toml": config})
    assert Agent(project).declare().ok
    for name, text in changes.items():
        project.write(name, text)
    return project


def check(project):
    """The findings as (kind, path, line), and the tests that fail on the old code. No file may change."""
    before = project.git("status", "--porcelain"), project.git("diff")
    done = project.cli("check", "--json")
    answer = json.loads(done.stdout)
    assert done.returncode == 0, done.stdout
    assert (project.git("status", "--porcelain"), project.git("diff")) == before
    project.unchecked = {each["signal"] for each in answer["unchecked"]}
    project.why, project.missing = str(answer["unchecked"]), str(answer["missing_on_old"])
    return [(each["kind"], each["path"], each["line"]) for each in answer["findings"]], str(answer["fails_on_old"])
