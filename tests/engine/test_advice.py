import json

import pytest

from firsthand import FileWrite, Patch
from tests.support import FILES, RUNNER, Agent


def with_subagents(project, text):
    project.write("firsthand.toml", FILES["firsthand.toml"] + text)
    agent = Agent(project)
    agent.caller = agent.caller._replace(has_subagents=True)
    agent.declare(route="inline")
    return agent


def test_delegate_is_off_by_default(project):
    agent = with_subagents(project, "[delegate]\nread_characters = 10\n")
    assert not any(agent.shell("cat calc.py"))


def test_delegate_suggests_a_subagent_once_and_only_where_there_are_some(project):
    agent = with_subagents(project, '[gates]\ndelegate = "on"\n[delegate]\nread_characters = 50\n')
    notes = [agent.shell("cat calc.py").note for _ in range(3)]
    assert [note.startswith("firsthand/delegate:") for note in notes] == [False, True, False]
    assert not Agent(project, "s2").shell("cat calc.py calc.py").note


def test_delegate_counts_written_files_too(project):
    agent = with_subagents(project, '[gates]\ndelegate = "warn"\n[delegate]\nwritten_files = 2\n')
    assert [bool(agent.shell(f"touch {name}").note) for name in "aab"] == [False, False, True]


def test_a_write_outside_the_declared_files_draws_one_suggestion(agent):
    agent.declare(files=["calc.py", "lib/**"])
    assert not agent.shell("mkdir lib build && touch calc.py lib/a.py build/x /tmp").note
    assert agent.shell("touch other.py").note.startswith("firsthand/promotion: other.py is outside")
    assert not agent.shell("touch third.py").note


def test_the_scope_is_widened_with_a_reason(agent):
    agent.declare(files=["calc.py"])
    agent.declare(files=["calc.py", "other.py"], reason="it needs a helper")
    assert "- Scope widened to other.py: it needs a helper\n" in agent.document
    assert not agent.shell("touch other.py").note


def test_switched_on_it_refuses_once_but_never_while_a_test_is_failing(agent, project):
    project.cli("gates", "on", "promotion")
    agent.declare(files=["notes.py"])
    assert [agent.asks("touch other.py") for _ in range(2)] == ["promotion", ""]
    agent.declare(files=["notes.py"], slug="again")
    project.write("calc.py", "def add(a, b):\n    return 0\n")
    notes = [agent.shell(RUNNER).note for _ in range(4)]
    assert ["red 3 times running" in note for note in notes] == [False, False, True, False]
    assert agent.asks("sed -i s/0/a+b/ calc.py") == ""


def test_a_read_only_subagent_is_held_to_it(agent, project):
    agent.declare()
    for role, gate in (("explore", "authorize"), ("resolve-uncertainty", "authorize"), ("implement", "")):
        helper = Agent(project, agent=role)
        helper.caller = helper.caller._replace(role=role)
        assert (helper.declare().ok, helper.asks("touch a.py")) == (not gate, gate)


def test_each_file_of_a_patch_meets_the_gates(agent):
    assert agent.before(Patch((FileWrite("a.py", ""),))).gate == "classify"
    agent.declare()
    assert agent.before(Patch((FileWrite("a.py", ""),), removed=("firsthand.toml",))).gate == "protect"


@pytest.mark.slow
def test_promote_writes_only_the_requirements_and_never_overwrites(agent, project):
    agent.begin(problem="It is slow", constraints="No new dependency", files=["*.py"]).shell(RUNNER)
    agent.tick()
    for title in ("Waved through", "Still to do"):
        agent.tool("task", action="add", title=title)
    project.write("more.py", "")
    project.cli("allow", "evidence")
    agent.tick("T2")
    assert "/forge demo" in project.cli("promote", "demo").stdout
    text = project.read(".sdd/demo/requirements.md")
    sections = dict(section.split("\n", 1) for section in text.split("\n## ")[1:])
    assert "It is slow" in sections["Problem"]
    assert "`*.py`" in sections["Scope"]
    assert "T3: Still to do" in sections["Remaining work"]
    assert ("Evidence: `python" in sections["Finished work"], "T2" in sections["Finished work"]) == (True, False)
    assert "T2: Waved through" in sections["Ticked by an override, without evidence"]
    assert [path.name for path in (project.root / ".sdd").rglob("*")] == ["demo", "requirements.md"]
    assert "- Route: forge" in agent.document
    assert json.loads(project.cli("status", "--json").stdout)["declaration"]["route"] == "forge"
    assert (project.cli("promote", "demo").returncode, project.read(".sdd/demo/requirements.md")) == (1, text)
