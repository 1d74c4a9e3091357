import errno
import json
import os
import re
import stat
import subprocess
import sys
import time
from unittest.mock import Mock

import pytest

from firsthand import FileWrite, OtherTool, Shell
from firsthand.cli.app import run
from firsthand.engine.project import open_project
from firsthand.engine.world import LiveWorld
from firsthand.events import Replacement
from firsthand.evidence import keeping, trimming
from firsthand.evidence.spare import Spare
from firsthand.evidence.tree.walk import Walk
from firsthand.store import contents
from tests.support import FILES, Agent, Project

DRAFT = "the only copy of chapter one\n"
REWRITE = FILES["calc.py"] + "\n\ndef halve(number):\n    return number / 2\n"


@pytest.fixture
def agent(project):
    agent = Agent(project)
    assert agent.declare(route="inline").ok
    return agent


@pytest.fixture
def restore(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)

    def restore(*arguments, status=0):
        assert run(["restore", *map(str, arguments)]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out + err

    return restore


def script(agent, text):
    """No parser sees what this does."""
    agent.project.write("build/script.sh", text)
    decision = agent.shell("sh build/script.sh")
    assert not decision.refusal
    return decision


def seen_by(agent):
    agent.before(Shell("./look"))
    with open_project(str(agent.project.root)) as project:
        return LiveWorld(project, agent.caller).uncommitted_files()


def copies(project):
    return {path.read_bytes() for path in (project.root / ".firsthand/.state/contents-1").iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "rm calc.py",
        ": > calc.py",
        "git checkout -q calc.py",
        "git reset -q --hard",
        "cp test_calc.py calc.py",
        "git show HEAD:calc.py > calc.py; echo '# new' >> calc.py",
        "rm calc.py; mkdir calc.py",
    ],
)
def test_a_loss_gets_one_line_with_a_way_back_that_works(project, agent, restore, command):
    project.write("calc.py", REWRITE)
    decision = script(agent, command)
    for line in (decision.note, decision.notice):
        assert "calc.py" in line and "`firsthand restore --call 1`" in line and "\n" not in line
    assert not script(agent, "rmdir calc.py").notice
    restore("--call", 1)
    assert project.read("calc.py") == REWRITE


@pytest.mark.parametrize(
    "command",
    [
        "echo more >> draft.txt; echo '# more' >> calc.py",
        "sed -i 's/the only copy of chapter one/all new/' draft.txt",
        "tr ' ' '\\n' < calc.py > build/x; cp build/x calc.py",
        "mv draft.txt chapter.txt",
        "git add -A && git commit -qm all",
        "git add -A && git commit -qm all && git checkout -q HEAD~",
        "git stash -q -- calc.py",
    ],
)
def test_ordinary_work_gets_no_line(project, agent, command):
    project.write("calc.py", REWRITE)
    project.write("draft.txt", DRAFT)
    decision = agent.shell(command)
    assert not decision.refusal and not decision.notice and "restore" not in decision.note


def test_the_agents_own_work_is_saved_without_a_line(project, agent, restore):
    script(agent, "echo mine > mine.txt")
    assert not script(agent, "rm mine.txt").notice
    assert [(each["path"], each["by"]) for each in restore("--json")["saved"]] == [("mine.txt", "s1")]


def test_work_that_the_agent_only_added_to_is_still_the_users(project, agent):
    project.write("draft.txt", DRAFT)
    script(agent, "echo more >> draft.txt")
    assert "draft.txt" in script(agent, "echo other words > draft.txt").notice
    assert not script(agent, "rm draft.txt").notice


@pytest.mark.parametrize(
    ("action", "told"),
    [
        (FileWrite("draft.txt", "new\n"), True),
        (OtherTool("mcp__files__write"), True),
        (FileWrite("draft.txt", replacements=(Replacement(DRAFT, "new\n"),)), False),
    ],
)
def test_other_tools_are_saved_for(project, agent, restore, action, told):
    project.write("draft.txt", DRAFT)
    assert agent.tool("read", path="draft.txt").ok
    assert not agent.before(action).refusal
    project.write("draft.txt", "new\n")
    assert bool(agent.after(action).notice) == told
    restore("draft.txt")
    assert project.read("draft.txt") == DRAFT


def test_a_job_is_saved_for(project, agent, restore):
    project.write("draft.txt", DRAFT)
    project.write("build/script.sh", "rm draft.txt")
    agent.caller = agent.caller._replace(has_shell_rules=False)
    assert agent.tool("job", action="start", command="sh build/script.sh", wait=30).ok
    assert not (project.root / "draft.txt").exists()
    restore("draft.txt")
    assert project.read("draft.txt") == DRAFT


def test_whose_a_file_is(project, agent):
    other = Agent(project, "s2")
    assert other.declare(route="inline").ok
    for name in ("user", "theirs_then_mine", "before the move"):
        project.write(name, name)
    script(other, "echo 1 > other_agent")
    script(agent, "echo 2 > mine; echo 3 > mine_then_theirs; echo 4 >> theirs_then_mine; mv before* moved")
    project.write("mine_then_theirs", "5")
    assert agent.tool("read", path="calc.py").ok
    assert agent.tool("edit", edits=[{"path": "calc.py", "old": "a + b", "new": "b + a"}]).ok
    whose = {path: file.whose for path, file in seen_by(agent).items()}
    assert (whose.pop("moved"), whose.pop("calc.py")) == ("user", "mine")
    assert list(whose) == list(whose.values()) and len(whose) == 5


def test_a_call_keeps_its_work_when_another_hook_sees_it_half_done(project, agent):
    action = Shell("./generate")
    agent.before(action)
    project.write("made.txt", "half")
    Agent(project, "s2").before(Shell("./look"))
    project.write("made.txt", "whole")
    agent.after(action)
    assert seen_by(agent)["made.txt"].whose == "mine"


def test_bytes_modes_and_links_come_back_and_git_is_left_alone(project, agent, restore):
    name, data = os.fsdecode(b"sub/caf\xe9 \x1b[2J.bin"), b"\xef\xbb\xbf\0\r\n"
    path = project.write(name, data)
    (project.root / "sub/link").symlink_to("../nowhere")
    git_files = {each: each.read_bytes() for each in (project.root / ".git").rglob("*") if each.is_file()}
    script(agent, "true")
    path.chmod(0o640)
    assert "\x1b" not in script(agent, "rm -r sub").notice + restore() + restore("sub", "--diff") + restore("sub")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (data, 0o640)
    assert os.readlink(project.root / "sub/link") == "../nowhere"
    assert git_files == {each: each.read_bytes() for each in (project.root / ".git").rglob("*") if each.is_file()}


def test_a_version_keeps_its_own_mode_when_another_replaces_it(project, agent, restore):
    path = project.write("draft.txt", DRAFT)
    path.chmod(0o600)
    script(agent, "true")
    project.write("draft.txt", "#!/bin/sh\n").chmod(0o755)
    script(agent, "true")
    restore("draft.txt")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (DRAFT, 0o600)


def test_older_versions_the_difference_and_undoing_a_restore(project, agent, restore):
    for text in ("one\n", "two\n"):
        project.write("draft.txt", text)
        script(agent, "true")
    project.write("draft.txt", "three\n")
    assert "-three\n+two\n" in restore("draft.txt", "--diff") and project.read("draft.txt") == "three\n"
    for expected in ("two\n", "three\n"):
        restore("draft.txt")
        assert project.read("draft.txt") == expected
    restore("--version", restore("--list", "draft.txt", "--json")["saved"][-1]["version"])
    assert project.read("draft.txt") == "one\n"


def test_a_folders_restore_leaves_good_edits(project, agent, restore):
    project.write("sub/lost.txt", DRAFT)
    project.write("sub/edited.txt", "begun\n")
    script(agent, "rm sub/lost.txt; echo done >> sub/edited.txt")
    restore("sub")
    assert (project.read("sub/lost.txt"), project.read("sub/edited.txt")) == (DRAFT, "begun\ndone\n")


def test_what_cannot_be_restored_is_explained_and_nothing_is_written(project, agent, restore, tmp_path):
    for name in ("a.txt", "sub/b.txt", "c.txt", "d.txt"):
        project.write(name, name)
    script(agent, f"rm -r ?.txt sub; ln -s '{tmp_path}' sub; mkdir c.txt")
    for copy in project.root.glob(".firsthand/.state/contents-1/*"):
        if copy.read_text() == "d.txt":
            copy.write_text("D.txt")
    numbers = {each["path"]: each["version"] for each in restore("--json")["saved"]}
    assert "is a link" in restore("--version", numbers["sub/b.txt"], status=1)
    assert "not a file" in restore("a.txt", "c.txt", status=1)
    assert "damaged" in restore("a.txt", "d.txt", status=1)
    assert "never copied" in restore("build/script.sh", status=1)
    assert "No saved version" in restore("calc.py", status=1)
    assert "outside" in restore("../elsewhere", status=2)
    assert "no saved version 99" in restore("--version", 99, status=1)
    assert not (project.root / "a.txt").exists() and not (tmp_path / "b.txt").exists()


def test_only_uncommitted_unignored_files_are_read_and_each_once(project, agent, monkeypatch):
    read, real = [], keeping.read
    monkeypatch.setattr(keeping, "read", lambda root, path: read.append(path) or real(root, path))
    project.write("draft.txt", DRAFT)
    project.write("build/secret", "hush")
    agent.shell("cat draft.txt")
    assert read == []
    for command in ("true", "echo new > new.txt", "git commit -qm moved --allow-empty"):
        script(agent, command)
    assert read == ["draft.txt", "new.txt"] and copies(project) == {DRAFT.encode(), b"new\n"}


def write_by_host(agent, path, text, meanwhile=lambda: None):
    action = FileWrite(path, text)
    assert not agent.before(action).refusal
    agent.project.write(path, text)
    meanwhile()
    assert not agent.after(action).notice


def write_by_tool(agent, path, text):
    assert agent.tool("read", path=path).ok
    assert agent.tool("edit", edits=[{"path": path, "old": agent.project.read(path), "new": text}]).ok


@pytest.mark.parametrize("write", [write_by_host, write_by_tool])
def test_an_edit_walks_other_folders_only_before_it(project, agent, monkeypatch, write):
    project.write("near/deep/a.txt", "old\n")
    project.write("far/b.txt", "far\n")
    project.commit()
    script(agent, "true")
    assert agent.tool("read", path="near/deep/a.txt").ok
    visited, real = [], Walk._visit
    monkeypatch.setattr(Walk, "_visit", lambda walk, path, scope: visited.append(path) or real(walk, path, scope))
    write(agent, "near/deep/a.txt", "new\n")
    assert (visited.count(b"far/"), visited.count(b"near/deep/")) == (1, 2)
    assert b"new\n" in copies(project) and seen_by(agent)["near/deep/a.txt"].whose == "mine"


def test_what_the_user_writes_during_an_edit_is_saved_before_the_next_call(project, agent, restore):
    write_by_host(agent, "new/folder/a.txt", "mine\n", lambda: project.write("far/draft.txt", DRAFT))
    notice = script(agent, "rm -r new far").notice
    assert "far/draft.txt" in notice and "a.txt" not in notice
    restore("far/draft.txt", "new/folder/a.txt")
    assert (project.read("far/draft.txt"), project.read("new/folder/a.txt")) == (DRAFT, "mine\n")


@pytest.mark.parametrize(("old", "new"), [("draft.txt", "far/draft.txt"), ("far/draft.txt", "draft.txt")])
def test_a_move_beside_an_edit_is_no_loss_and_keeps_its_author(project, agent, old, new):
    project.write("far/kept.txt", "kept\n")
    project.write(old, DRAFT)
    other, move = Agent(project, "s2"), Shell(f"mv {old} {new}")
    assert other.declare(route="inline").ok
    assert not other.before(move).refusal
    write_by_host(agent, "near/a.txt", "mine\n", lambda: project.run(move.command))
    assert not other.after(move).notice
    assert seen_by(other)[new].whose == "user"


def test_a_commit_during_an_edit_makes_no_committed_file_a_saved_one(project, agent):
    project.write("far/b.txt", "first\n")
    project.commit()

    def commit():
        project.write("far/b.txt", "second\n")
        project.git("commit", "-qm", "second", "far/b.txt")

    write_by_host(agent, "near/a.txt", "mine\n", commit)
    assert b"second\n" not in copies(project) and b"mine\n" in copies(project)


def test_an_edit_of_an_ignore_file_drops_the_copies_below_it(project, agent):
    project.write("deep/key.pem", "hush")
    assert agent.tool("read", path=".gitignore").ok
    write_by_host(agent, ".gitignore", project.read(".gitignore") + "*.pem\n")
    assert b"hush" not in copies(project)


def test_without_git(tmp_path):
    project = Project.create(tmp_path / "plain", git=False)
    agent = Agent(project)
    assert agent.declare(route="inline").ok
    assert "calc.py" in script(agent, "rm calc.py").notice
    assert project.cli("restore", "calc.py").returncode == 0 and project.read("calc.py") == FILES["calc.py"]


@pytest.mark.parametrize(("limit", "value"), [("LARGEST_FILE", 100), ("MOST_BYTES", 120), ("MOST_FILES", 1)])
def test_a_file_without_a_copy_is_named_once(project, agent, monkeypatch, limit, value):
    monkeypatch.setattr(keeping, limit, value)
    project.write("big.bin", "x" * 101)
    project.write("draft.txt", DRAFT)
    assert "No copy is kept of big.bin" in agent.before(Shell("./look")).notice
    assert {path: file.kept for path, file in seen_by(agent).items()} == {"big.bin": False, "draft.txt": True}
    assert "There is no copy of big.bin" in script(agent, "rm big.bin").notice


def test_a_full_disk_leaves_no_torn_copy_and_is_made_up_for(project, agent):
    project.write("big.bin", "x" * 3_000_000)
    hook = (
        "import os, resource; from firsthand import *; resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20));"
        "print(Engine().handle(BeforeTool(Caller('s1', os.getcwd()), '1', Shell('./look'))).notice)"
    )
    assert b"No copy is kept of big.bin" in subprocess.check_output([sys.executable, "-c", hook], cwd=project.root)
    assert copies(project) == set()
    assert seen_by(agent)["big.bin"].kept


def test_others_work_is_the_last_to_go(project, agent, monkeypatch):
    project.write("taken", "t" * 10)
    project.write("edited", "e" * 10)
    script(agent, "rm taken; printf oooooooooo > own")
    project.write("edited", "s" * 10)
    script(agent, "rm own")
    stages = {40: "steo", 30: "ste", 20: "st", 10: "s"}
    for budget, left in stages.items():
        monkeypatch.setattr(contents, "BUDGET_BYTES", budget)
        with open_project(str(project.root)) as opened:
            trimming.trim(opened)
        assert copies(project) == {letter.encode() * 10 for letter in left}


def test_old_versions_go_and_standing_ones_stay(project, agent, restore, monkeypatch):
    project.write("gone.txt", "gone")
    project.write("draft.txt", DRAFT)
    script(agent, "rm gone.txt")
    later = time.time() + (trimming.KEPT_DAYS + 1) * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    project.write("new.txt", "new")
    agent.before(Shell("./look"))
    assert restore("--json")["saved"] == [] and copies(project) == {DRAFT.encode(), b"new"}


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("can_link", [True, False])
def test_work_outlives_a_script_that_takes_the_records_too(
    project, agent, restore, monkeypatch, is_committed, can_link
):
    if not can_link:
        monkeypatch.setattr(os, "link", Mock(side_effect=OSError(errno.EXDEV, "another disk")))
    if not is_committed:
        project.run("git rm -q --cached firsthand.toml && git commit -qm mine")
    project.write("earlier.txt", "taken by an earlier call\n")
    script(agent, "rm earlier.txt")
    project.write("sub/draft.txt", DRAFT)
    project.write("calc.py", REWRITE)
    (project.root / "sub/draft.txt").chmod(0o640)
    notice = script(agent, "git clean -qfdx; git reset -q --hard").notice
    assert "sub/draft.txt" in notice and "calc.py" in notice
    assert ("nothing is guarded" in notice) != is_committed
    restore("--call", re.search(r"--call (\d+)", notice)[1])
    restore("earlier.txt")
    assert (project.read("sub/draft.txt"), project.read("calc.py")) == (DRAFT, REWRITE)
    assert stat.S_IMODE((project.root / "sub/draft.txt").stat().st_mode) == 0o640
    assert (project.root / "firsthand.toml").exists()


def test_restore_needs_no_hook_after_the_records_have_gone(project, agent, restore):
    project.write("draft.txt", DRAFT)
    agent.before(Shell("./tidy"))
    project.run("rm -r .firsthand draft.txt firsthand.toml")
    restore("draft.txt")
    assert project.read("draft.txt") == DRAFT


def test_saving_goes_on_where_the_state_folder_cannot_be_written(project, agent, restore, home, monkeypatch):
    monkeypatch.setenv("FIRSTHAND_HOME", str(home / "state"))
    (home / "state").mkdir()
    (home / "state/saved-1").touch()
    project.write("draft.txt", DRAFT)
    script(agent, "rm draft.txt")
    restore("draft.txt")
    assert project.read("draft.txt") == DRAFT


def test_the_spare_copies_of_an_unused_project_go(project, agent, home):
    other = Agent(Project.create(home / "other"))
    other.before(Shell("./look"))
    old = Spare(str(other.project.root))
    os.utime(os.path.join(old.folder, "versions.json"), (0, 0))
    agent.before(Shell("./look"))
    with open_project(str(project.root)) as opened:
        trimming.trim(opened)
    assert not os.path.exists(old.folder) and Spare(str(project.root)).exists()


def test_a_secret_that_is_ignored_later_leaves_both_stores(project, agent, restore, home):
    project.write("key.pem", "hush")
    project.write("draft.txt", DRAFT)
    script(agent, "printf 'key.pem\\ndraft.txt\\n' >> .gitignore; : > draft.txt")
    script(agent, "true")
    spare = {path.read_bytes() for path in home.glob(".local/state/firsthand/saved-1/*/contents-1/*")}
    assert b"hush" not in copies(project) | spare and spare
    assert [each["path"] for each in restore("--json")["saved"]] == ["draft.txt"]


def test_a_formatter_or_a_move_with_an_edit_is_no_loss(project, agent):
    project.write("calc.py", FILES["calc.py"].replace("a + b", "a+b;"))
    project.write("draft.txt", DRAFT)
    assert not script(agent, "sed -i 's/a+b;/a + b/' calc.py; mv draft.txt one.txt; echo more >> one.txt").notice
    project.write("notes.txt", "nothing like the other file\n")
    assert "notes.txt" in script(agent, "rm notes.txt; echo the end > two.txt").notice


def test_logs_and_temp_files_are_saved_but_get_no_line(project, agent, restore):
    for name in ("server.log", "nohup.out", "calc.py.orig"):
        project.write(name, name)
    assert not agent.shell("rm server.log nohup.out calc.py.orig").notice
    assert len(restore("--json")["saved"]) == 3


@pytest.mark.parametrize("command", ["git stash -q && git stash drop", "git reset --hard", "git restore ."])
def test_git_discarding_a_file_that_the_user_began_gets_a_line(project, agent, command):
    agent.shell("echo '# begun' >> test_calc.py")
    project.write("calc.py", REWRITE)
    agent.shell("echo '# more' >> calc.py")
    assert "calc.py" in agent.shell(command).notice


def test_a_file_in_a_folders_place_is_named_as_the_obstacle(project, agent, restore):
    project.write("sub/draft.txt", DRAFT)
    script(agent, "rm -r sub; echo other > sub")
    assert "is a file now" in restore("sub/draft.txt", status=1)
