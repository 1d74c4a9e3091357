"""Every test gets a scratch home folder and an environment without the developer's agent or git settings."""

import compileall
import os
import sys
from pathlib import Path

import pytest

import firsthand
from tests.support import Agent, Project
from tests.windows.wine import UNSUITED

KEPT = {"PATH", "CI", "LANG", "LC_ALL", "FIRSTHAND_TEST_HOSTS"}
OUTER_ENVIRONMENT = dict(os.environ)


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tests, as CI does")


def pytest_sessionstart(session):
    """The tests start firsthand thousands of times, with bytecode writing off."""
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(Path(firsthand.__file__).parent, quiet=2)


def pytest_collection_modifyitems(config, items):
    picked = config.option.file_or_dir or config.option.keyword or config.option.markexpr
    if not (picked or config.option.slow or OUTER_ENVIRONMENT.get("CI")):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow: run `make test ARGS=--slow`"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name not in KEPT and not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text(
        "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    # The scratch projects' own pytest runs need none of our plugins, and start twice as fast without them.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def outer_environment():
    """The developer's own variables, for the few tests that need their package settings."""
    return OUTER_ENVIRONMENT


@pytest.fixture
def project(tmp_path):
    """A committed repository with one module, one passing test and a firsthand.toml."""
    return Project.create(tmp_path / "my projéct")


@pytest.fixture
def agent(project):
    return Agent(project)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and OUTER_ENVIRONMENT.get("CI") and UNSUITED not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
