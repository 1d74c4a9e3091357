"""Names on a disk that ignores case and Unicode form. Destructive commands are only classified."""

import json
import os
from unicodedata import normalize

import pytest

from firsthand import FileWrite
from firsthand.evidence.tree import Tree
from firsthand.git.history import History
from firsthand.hosts.guard import HostSettings
from firsthand.names import is_same, real_path
from tests.support import FILES, RUNNER, Agent, Project

pytestmark = pytest.mark.slow
COMPOSED, DECOMPOSED = normalize("NFC", "café.py"), normalize("NFD", "café.py")
MORE = {"README.md": "one\ntwo\n", COMPOSED: "X = 1\n", "Docs/Guide.md": "guide\n"}


@pytest.fixture
def project(folding_disk, tmp_path):
    """As on a Mac, git has composed a name that the disk keeps decomposed."""
    project = Project.create(folding_disk / tmp_path.name / "Shop", FILES | MORE)
    respell(project, COMPOSED, DECOMPOSED)
    return project


def respell(project, old, new):
    (project.root / old).rename(project.root / "aside")
    (project.root / "aside").rename(project.root / new)
    assert new in os.listdir(project.root)


def test_the_disk_decides_which_names_are_one(project):
    root = str(project.root)
    assert real_path(f"{root[:-4]}SHOP/docs/../docs/GUIDE.md") == f"{root}/Docs/Guide.md"
    assert real_path(f"{root}/docs/New") == f"{root}/Docs/New"
    assert real_path(f"{root}/{COMPOSED.upper()}") == f"{root}/{DECOMPOSED}"
    assert is_same(f"{root}/new/a", f"{root}/NEW/A")


def test_lines_seen_under_one_spelling_can_be_edited_under_another(project):
    agent = Agent(project, cwd=project.root.with_name("SHOP"))
    agent.declare(route="inline")
    for seen, edited, old in [("readme.md", "README.md", "two"), (COMPOSED, DECOMPOSED.upper(), "X = 1")]:
        agent.shell(f"cat {seen}")
        assert old in project.cli("read", edited).stdout
        assert "[[1, " in project.cli("seen", edited, "--session", "s1", "--json").stdout
        assert agent.tool("edit", edits=[{"path": edited, "old": old, "new": "Y = 2"}]).ok
    assert {"README.md", DECOMPOSED} <= set(os.listdir(project.root))


def test_no_spelling_gets_past_a_gate(project):
    agent = Agent(project, guard=HostSettings())
    agent.declare(route="inline")
    project.write(".gitignore", "build/\nkeys.txt\n")
    project.write("keys.txt", "the only copy\n")
    expected = {
        "rm -rf .GIT": "destructive",
        "rm -rf .Git/Objects": "destructive",
        "rm KEYS.txt": "destructive",
        "rm -rf ../SHOP": "destructive",
        "rm -rf ../shop/.FirstHand": "protect",
        "echo >> ../sHOP/Firsthand.TOML": "protect",
        "rm -rf BUILD docs/guide.md": "",
    }
    assert {command: agent.asks(command) for command in expected} == expected
    off = FileWrite(".Claude/Settings.local.json", content='{"disableAllHooks": true}')
    assert agent.before(off).gate == "protect"


@pytest.mark.parametrize("readme", ["README.md", "Readme.md"])
def test_what_git_spells_otherwise_is_committed_all_the_same(agent, project, readme):
    respell(project, "README.md", readme)
    agent.declare(route="inline")
    assert (agent.asks("git clean -fd"), agent.asks("git reset --hard")) == ("", "")
    head = project.git("rev-parse", "HEAD")
    found = dict(History(str(project.root)).contents(head, [DECOMPOSED, readme]))
    assert found == {DECOMPOSED: b"X = 1\n", readme: b"one\ntwo\n"}

    project.write(DECOMPOSED, "X = 2\n")
    other = Agent(project, "s2")
    other.declare(route="inline")
    assert (other.asks("git clean -fd"), other.asks("git reset --hard")) == ("", "destructive")


def test_a_staged_change_of_case_waits_for_its_commit(project, tmp_path):
    tree = Tree(str(project.root), str(tmp_path))
    assert (tree.uncommitted(tree.snapshot()), tree.unstaged([DECOMPOSED])) == ([], [])
    project.git("rm", "-q", "--cached", "README.md")
    respell(project, "README.md", "Readme.md")
    project.git("add", "Readme.md")
    assert tree.uncommitted(tree.snapshot()) == ["README.md", "Readme.md"]


def test_a_tick_gets_its_commit(agent, project):
    agent.begin()
    agent.shell(f"echo 'X = 2' > {DECOMPOSED}")
    agent.shell(RUNNER)
    assert agent.tick().ok and "pending-commit" in agent.document
    agent.shell("git add notes.py && git commit -qam work")
    (feature,) = json.loads(project.cli("status", "--json").stdout)["features"]
    assert feature["tasks"][0]["commit"] == project.git("rev-parse", "HEAD")[:12]


def test_a_lost_file_is_restored_under_any_spelling(agent, project):
    project.write("Docs/Notes.md", "mine\n")
    agent.declare(route="inline")
    assert "Docs/Notes.md" in agent.shell("rm docs/notes.md").note
    assert project.cli("restore", "DOCS/notes.MD").returncode == 0
    assert (sorted(os.listdir(project.root / "Docs")), project.read("Docs/Notes.md")) == (
        ["Guide.md", "Notes.md"],
        "mine\n",
    )
