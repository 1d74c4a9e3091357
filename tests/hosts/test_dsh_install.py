"""Installing into dsh's home folder, and keeping an agent from undoing that."""

import json
import shutil
import subprocess

import pytest

from firsthand.cli.app import run
from firsthand.events import FileWrite, Replacement
from firsthand.hosts.dsh.patch import ENTRY
from firsthand.hosts.guard import HostSettings
from tests.hosts.test_install import snapshot
from tests.hosts.test_live import INSTALLS
from tests.rig import UNSHARE, obstacle
from tests.support import Agent, Project

THEIRS = "# Mine.\n- id: tool-web # slow\n  disabled: true\n"
PATCHES = {
    "comments": THEIRS,
    "windows": "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "no last newline": "- id: tool-web\n  disabled: true",
    "indented": "  - id: tool-web\n    disabled: true\n",
    "markers": f"%YAML 1.2\n# Before.\n--- # Start.\n{THEIRS}...\n",
    "empty list": "# The template.\n[]\n",
    "json": '\ufeff[\r\n  {"id": "tool-web", "disabled": true}\r\n]',
    "only a comment": "# Nothing yet.",
    "empty": "",
}


@pytest.fixture
def dsh_home(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTHAND_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh #1"))
    (tmp_path / "dsh #1").mkdir()
    return tmp_path / "dsh #1"


@pytest.fixture
def patch(dsh_home):
    return dsh_home / "cordis.patch.yml"


@pytest.fixture
def firsthand(project, dsh_home, capsys, monkeypatch):
    def call(*arguments, status=0, folder=project.root):
        monkeypatch.chdir(folder)
        actual, output = run(list(arguments)), "".join(capsys.readouterr())
        assert actual == status, output
        return output

    return call


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("name", PATCHES)
def test_uninstall_leaves_the_patch_file_byte_for_byte(name, linked, firsthand, dsh_home, patch):
    (dsh_home / "real.yml" if linked else patch).write_bytes(PATCHES[name].encode())
    if linked:
        patch.symlink_to("real.yml")
    before = snapshot(dsh_home)
    firsthand("install", "dsh")
    assert patch.read_text().count(ENTRY) == 1 and patch.is_symlink() == linked
    assert "Already installed" in firsthand("install", "dsh")
    firsthand("uninstall", "dsh")
    assert snapshot(dsh_home) == before


@pytest.mark.host
def test_dsh_reads_our_entry_beside_the_users_in_each_kind_of_patch_file(firsthand, dsh_home, patch):
    if reason := obstacle("dsh", INSTALLS):
        pytest.skip(reason)
    command = [INSTALLS / "dsh/node_modules/.bin/dsh", "--profile", "headless", "--dump-config"]
    env = {"DSH_HOME": str(dsh_home), "HOME": str(dsh_home), "PATH": f"{INSTALLS}/node/bin:/usr/bin:/bin"}
    for name, text in PATCHES.items():
        patch.write_bytes(text.encode())
        firsthand("install", "dsh")
        rows = subprocess.run([*UNSHARE, *command], env=env, capture_output=True, text=True, check=True).stdout
        theirs = rows.partition("- id: tool-web\n")[2].partition("- id:")[0]
        assert rows.count("- id: firsthand\n") == 1 and ("disabled: true" in theirs) == ("tool-web" in text), name


def test_projects_share_one_install_which_goes_with_the_last_of_them(firsthand, dsh_home, patch, project, tmp_path):
    other, deleted = (Project.create(tmp_path / name).root for name in ("other", "deleted"))
    assert "dsh has no project settings" in firsthand("install", "dsh")
    assert project.git("status", "--porcelain") == ""
    for folder in (other, deleted):
        firsthand("install", "dsh", folder=folder)
    shutil.rmtree(deleted)
    assert "`firsthand uninstall dsh --user` removes that" in firsthand("uninstall", "dsh") and patch.exists()
    assert "still guarded" not in firsthand("uninstall", "dsh", folder=other)
    assert list(dsh_home.iterdir()) == []


def test_what_was_installed_for_the_user_goes_only_with_the_same_option(firsthand, dsh_home, patch):
    firsthand("install", "dsh")
    firsthand("install", "dsh", "--user")
    assert "still guarded" in firsthand("uninstall") and patch.exists()
    firsthand("install", "dsh")
    firsthand("uninstall", "dsh", "--user")
    assert list(dsh_home.iterdir()) == []


@pytest.mark.parametrize(("added", "left"), [(THEIRS, THEIRS), ("# Later.\n", "[]\n# Later.\n")])
def test_what_the_user_added_later_stays_and_is_still_a_list(added, left, firsthand, patch):
    firsthand("install", "dsh")
    patch.write_text(patch.read_text() + added)
    firsthand("uninstall", "dsh")
    assert patch.read_text() == left


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# A mapping.\nplugins: []\n", "line 2: expected a plain YAML list"),
        ("- insert:\n    - id: firsthand\n      name: ../../firsthand.mjs\n", "was altered"),
    ],
)
def test_a_patch_file_that_we_cannot_edit_is_left_alone(text, complaint, firsthand, dsh_home, patch):
    patch.write_text(text)
    assert complaint in firsthand("install", "dsh", status=2)
    assert (list(dsh_home.iterdir()), patch.read_text()) == ([patch], text)


def test_doctor_fires_the_plugins_server_and_names_what_stops_it(firsthand, dsh_home, patch):
    def findings(status):
        report = json.loads(firsthand("doctor", "--json", status=status))
        return "\n".join(each["text"] for each in report["findings"] if each["subject"] == "dsh")

    firsthand("install", "dsh")
    assert findings(0).count("refused a test call") == 1
    patch.write_text(patch.read_text() + "- id: firsthand\n  disabled: true\n")
    (dsh_home / "firsthand.mjs").unlink()
    problems = findings(1)
    assert "line 2, overrides firsthand's entry" in problems and "plugin missing" in problems


@pytest.mark.parametrize("name", ["comments", "json"])
def test_protect_keeps_our_entry_and_lets_other_edits_through(name, firsthand, dsh_home, patch, project):
    patch.write_bytes(PATCHES[name].encode())
    firsthand("install", "dsh")
    agent, text = Agent(project, guard=HostSettings()), patch.read_text()
    agent.declare(route="inline")

    def gate(old, new):
        assert old in text
        return agent.before(FileWrite(str(patch), None, (Replacement(old, new),))).gate

    assert gate("true", "false") == gate("tool-web", "firsthand-notes") == ""
    harmful = [(ENTRY, "{}"), (ENTRY, f" # {ENTRY}"), ('"!process', '"1||!process'), ("tool-web", "firsthand")]
    assert [gate(*change) for change in harmful] == ["protect"] * 4
    assert agent.before(FileWrite(str(dsh_home / "firsthand.mjs"), "")).gate == "protect"
    assert [agent.asks(f"{command} '{patch}'") for command in ("rm", "echo >", "cat")] == ["protect", "protect", ""]
    assert agent.asks(f"rm -r '{dsh_home}'") == "protect"
