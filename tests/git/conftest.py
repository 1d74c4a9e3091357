import os
from pathlib import Path

import pytest


@pytest.fixture
def new_git(monkeypatch):
    """A git with reftables, which `make runners` installs."""
    folder = Path(os.environ.get("FIRSTHAND_TEST_HOSTS", "/nowhere"), "git", "bin")
    if not (folder / "git").exists():
        pytest.skip("no recent git: run `make runners`")
    monkeypatch.setenv(
        "PATH", f"{os.environ['PATH'].split(os.pathsep)[0]}{os.pathsep}{folder}{os.pathsep}{os.environ['PATH']}"
    )


@pytest.fixture(params=["the system's git", "a recent git"])
def either_git(request):
    if request.param == "a recent git":
        request.getfixturevalue("new_git")
