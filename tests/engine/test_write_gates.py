import json
import shutil

import pytest

from firsthand import FileWrite, OtherTool, Prompt, SessionStart, Shell, UserAnswer
from tests.support import Agent, Project


@pytest.mark.parametrize(
    "command",
    [
        "echo x > new.py",
        "sed -i s/a/b/ calc.py",
        "rm *.py",
        "cd build && touch ../new.py",
        "cp /etc/hosts .",
        'rm "$(cat list)"',
        "git checkout -- calc.py",
        "python -c \"open('calc.py', 'w')\"",
        "npm install left-pad",
        'touch "$PWD/new.py"',
        'here=$PWD; cd /tmp && touch "$here/new.py"',
    ],
)
def test_a_write_to_the_project_needs_a_declaration(agent, command):
    assert agent.asks(command) == "classify"
    agent.declare(route="inline")
    assert agent.asks(command) == ""


@pytest.mark.parametrize(
    "command",
    [
        "cat calc.py",
        "make",
        "echo x > /tmp/scratch.txt",
        "mkdir -p build && touch build/out.o",
        "touch ~/notes.txt",
        "cp calc.py /tmp/",
        "cd /tmp && touch x",
        "git fetch && git checkout -b topic && git add -A && git commit -m 'rm firsthand.toml' && git push",
        "pip install click",
        "python -c \"open('/tmp/x', 'w')\"",
        'f=$(mktemp); echo x > "$f"',
    ],
)
def test_other_work_needs_no_declaration(agent, command):
    assert agent.asks(command) == ""


def test_a_refused_write_changes_nothing_and_names_the_way_out(agent, project):
    refusal = agent.shell("echo x > new.py").refusal
    assert refusal.startswith("firsthand/classify: this would change new.py")
    assert "`firsthand_declare`" in refusal
    assert project.git("status", "--porcelain") == ""


def test_a_refusal_stays_short_whatever_the_names(agent):
    refusal = agent.before(Shell("touch " + " ".join("x" * 200 + str(n) for n in range(50)))).refusal
    assert len(refusal) <= 500
    assert refusal.endswith("then try again.")


def test_a_link_from_outside_does_not_hide_a_project_file(agent, project, tmp_path):
    (tmp_path / "link").symlink_to(project.root / "calc.py")
    assert agent.before(FileWrite(str(tmp_path / "link"))).gate == "classify"


@pytest.mark.parametrize(
    "command", ["touch new.py", "touch build/x", "touch /etc/x", "git commit -m x", "pip install click"]
)
def test_read_only_refuses_every_write_outside_the_temp_folders(agent, command):
    agent.declare("read-only", "inline")
    assert agent.asks(command) == "authorize"


def test_read_only_leaves_the_temp_folders_open(agent, monkeypatch):
    monkeypatch.setenv("TMPDIR", "/var/scratch")
    agent.declare("read-only", "inline")
    assert agent.asks('touch /tmp/a /var/scratch/b "$TMPDIR/c"') == ""
    assert agent.asks("touch /tmp/../etc/a") == "authorize"


def test_the_hosts_plan_file_can_be_written_in_plan_mode(agent):
    agent.declare("read-only", "inline")
    assert not agent.before(FileWrite("/home/user/.claude/plans/a.md"), plan_mode=True).refusal
    assert agent.before(FileWrite("calc.py"), plan_mode=True).gate == "authorize"


@pytest.mark.parametrize("speaks", [Prompt, UserAnswer])
def test_read_only_becomes_change_only_after_the_user_has_spoken(agent, speaks):
    agent.hears_user()
    agent.declare("read-only", "inline")
    agent.hears_user(from_user=False)
    assert agent.declare(slug="other").data["gate"] == "authorize"
    assert not (agent.project.root / ".firsthand/other").exists()
    agent.engine.handle(speaks(agent.caller))
    assert agent.declare().ok


def test_a_subagent_inherits_the_declaration_and_cannot_replace_it(agent, project):
    helper = Agent(project, agent="helper")
    agent.declare()
    assert helper.asks("touch new.py") == ""
    helper.declare("read-only", "inline", "look")
    assert (helper.asks("touch new.py"), agent.asks("touch new.py")) == ("authorize", "")


def test_a_subagent_cannot_lift_its_parents_read_only(agent, project):
    agent.declare("read-only", "inline")
    assert not Agent(project, agent="helper").declare().ok


def test_a_declaration_survives_a_restart_but_is_not_another_sessions(agent, project):
    agent.declare()
    resumed = Agent(project)
    resumed.engine.handle(SessionStart(resumed.caller))
    assert (resumed.asks("touch a"), Agent(project, "s2").asks("touch a")) == ("", "classify")


def test_a_missing_document_stops_writes_until_it_is_restored(agent, project):
    agent.begin()
    shutil.rmtree(project.root / ".firsthand/demo")
    assert agent.asks("touch new.py") == "track"
    assert agent.declare().text == ".firsthand/demo/feature.md created with 1 task"
    assert agent.asks("touch new.py") == ""


def test_a_declaration_follows_the_agent_into_a_work_tree(agent, project):
    project.git("worktree", "add", "-q", "build/topic")
    assert agent.asks("touch build/topic/new.py") == "classify"
    agent.declare()
    assert agent.asks("touch build/topic/new.py") == ""
    assert agent.asks("rm -rf build/topic") == ""


def test_an_agent_outside_the_project_is_told_how_to_declare_there(project, tmp_path):
    outsider = Agent(project, cwd=tmp_path)
    write = FileWrite(str(project.root / "calc.py"))
    assert str(project.root) in outsider.before(write).refusal
    assert outsider.declare(project=str(project.root)).ok
    assert not outsider.before(write).refusal


def test_without_a_firsthand_toml_nothing_happens(tmp_path):
    Project.create(tmp_path / "outer")
    inner = Project.create(tmp_path / "outer/inner", {"a.py": ""})
    assert not any(Agent(inner).shell("touch b.py"))
    assert not (inner.root / ".firsthand").exists()


def test_a_script_that_changes_files_undeclared_is_reported_afterwards(agent, project):
    project.write("gen.sh", "echo x > made.py; mkdir build; echo x > build/out")
    note = agent.shell("sh gen.sh").note
    assert "made.py changed while this ran" in note
    assert "build" not in note
    assert json.loads(project.cli("status", "--json").stdout)["undeclared"] == ["made.py"]


def test_another_servers_tool_is_watched_too(agent, project):
    agent.declare("read-only", "inline")
    tool = OtherTool("mcp__files__write")
    agent.before(tool)
    project.write("calc.py", "")
    assert agent.after(tool).note.startswith("firsthand/authorize: calc.py changed")


def test_declared_changes_and_a_test_runs_caches_draw_no_comment(agent, project):
    assert not any(agent.shell("python -m unittest", env={"PYTHONDONTWRITEBYTECODE": ""}))
    assert (project.root / "__pycache__").exists()
    agent.declare()
    project.write("gen.sh", "echo x > made.py")
    assert not any(agent.shell("sh gen.sh"))
