"""What a command changes after its last hook."""

import json
import time

import pytest

from firsthand.events import Shell, Stop

# It waits for a file that git ignores, so that the test decides when it writes.
SCRIPT = "for i in $(seq 600); do [ -e .git/go ] && break; sleep 0.05; done; echo x > made.py; touch .git/done\n"
LINE = "sh later.sh >/dev/null 2>&1 &"


@pytest.fixture
def let_it_write(project):
    project.write("later.sh", SCRIPT)
    project.commit()

    def let():
        project.write(".git/go", "")
        deadline = time.monotonic() + 30
        while not (project.root / ".git/done").exists() and time.monotonic() < deadline:
            time.sleep(0.01)

    return let


@pytest.mark.parametrize("line", [LINE, f"nohup {LINE}", f"({LINE})", f"{LINE} echo started"])
def test_the_next_call_hears_of_it_once(agent, project, let_it_write, line):
    assert not agent.shell(line).note and not agent.before(Shell("ls")).note
    let_it_write()
    assert agent.before(Shell("ls")).note.startswith("firsthand/classify: made.py changed after a command went")
    assert json.loads(project.cli("status", "--json").stdout)["undeclared"] == ["made.py"]
    project.write("made.py", "again")
    assert not agent.before(Shell("ls")).note


def test_at_a_stop_the_user_hears_of_it(agent, project):
    agent.declare("read-only", "inline")
    command = Shell("sh later.sh", background=True)
    agent.before(command)
    agent.after(command, None, ended="backgrounded")
    project.write("notes.md", "x")
    assert "notes.md changed after a command went to the background, but the intent is read-only" in (
        agent.engine.handle(Stop(agent.caller)).notice
    )


def test_the_watch_ends_at_the_users_next_prompt(agent, project, let_it_write):
    agent.shell(LINE)
    let_it_write()
    assert "made.py changed" in agent.hears_user().note
    project.write("mine.py", "")
    assert not agent.before(Shell("ls")).note


def test_a_declared_change_draws_no_comment(agent, let_it_write):
    agent.shell(LINE)
    agent.declare("change", "inline")
    let_it_write()
    assert not agent.before(Shell("ls")).note


def test_the_users_edit_after_a_command_that_ended_draws_no_comment(agent, project):
    agent.shell("sh -c true; python -c pass")
    project.write("mine.py", "")
    assert not agent.before(Shell("ls")).note


def test_a_script_that_forks_by_itself_is_followed(agent, project, let_it_write):
    project.write("start.sh", f"{LINE}\n")
    assert not agent.shell("sh start.sh").note
    let_it_write()
    assert "made.py changed after a command went" in agent.before(Shell("ls")).note
