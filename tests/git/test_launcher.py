"""Finding a repository, and starting git in it."""

import os

import pytest

from firsthand.errors import StateError
from firsthand.git import finding, launcher

SAFE = "[safe]\ndirectory = *\n"
WAYS = {
    "global file": ({".gitconfig": SAFE}, {}),
    "named global file": ({"mine": SAFE}, {"GIT_CONFIG_GLOBAL": "~/mine"}),
    "system file": ({"mine": SAFE}, {"GIT_CONFIG_SYSTEM": "~/mine", "GIT_CONFIG_NOSYSTEM": "0"}),
    "include": ({".gitconfig": "[include]\npath = mine\n", "mine": SAFE}, {}),
    "XDG": ({"x/git/config": SAFE}, {"XDG_CONFIG_HOME": "~/x"}),
    "count": ({}, {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}),
    "parameters": ({}, {"GIT_CONFIG_PARAMETERS": "'safe.directory'='*'"}),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_users_safe_directory_is_kept(project, home, monkeypatch, way):
    monkeypatch.setitem(launcher._FIXED, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(StateError, match="dubious ownership"):
        launcher.ask(str(project.root), "ls-files")
    files, variables = WAYS[way]
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    for name, value in variables.items():
        monkeypatch.setenv(name, os.path.expanduser(value))
    assert b"calc.py" in launcher.ask(str(project.root), "ls-files")


def test_a_monitor_from_the_environment_is_not_run(project, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'core.fsmonitor'='touch {tmp_path}/ran #'")
    launcher.ask(str(project.root), "ls-files")
    assert not (tmp_path / "ran").exists()
    project.git("status")
    assert (tmp_path / "ran").exists()


def test_a_linked_work_tree_leads_to_the_main_one_but_a_pretender_does_not(project, tmp_path):
    linked, pretender = tmp_path.resolve() / "linked", tmp_path.resolve() / "pretender"
    project.git("worktree", "add", "-q", linked)
    assert finding.top(str(linked / "a/b")) == finding.holding("calc.py", str(linked / "a")) == str(linked)
    assert finding.main_top(str(linked / "a")) == str(project.root)
    assert finding.main_checkout(str(linked / "a")) == str(project.root / "a")
    pretender.mkdir()
    (pretender / ".git").write_bytes((linked / ".git").read_bytes())
    assert finding.main_top(str(pretender)) == finding.main_checkout(str(pretender)) == str(pretender)
    (tmp_path / "above").touch()
    assert finding.holding("above", str(linked)) is None
