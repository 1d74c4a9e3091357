"""Transcripts that the real hosts wrote."""

import json

import pytest

from tests.hosts.test_live import INSTALLS
from tests.rig import obstacle, rig_for
from tests.rig.codex import CODE_MODE
from tests.support import RUNNER, Project

pytestmark = pytest.mark.host
COUNTED = ("transcripts", "turns", "test_runs", "exit_hidden", "unverified_turns", "unverified_commits", "unread_edits")


def start(host, project, tmp_path):
    if reason := obstacle(host, INSTALLS):
        pytest.skip(reason)
    return rig_for(host)(tmp_path / "rig", project.root, INSTALLS)


def audit(rig):
    data = json.loads(rig.firsthand("audit", "--json"))
    assert (data["total"]["unknown_records"], data["total"]["unreadable_lines"], data["skipped"]) == (0, 0, [])
    return data, [data["total"][name] for name in COUNTED]


@pytest.mark.parametrize("host", ["claude", "codex", "pi"])
def test_a_projects_own_sessions_are_found_and_each_finding_points_to_its_call(host, project, tmp_path):
    rig = start(host, project, tmp_path)
    commit = "git -c user.name=t -c user.email=t@example.invalid commit -qam untested"
    hurried = ["sed -i 's/a + b/a - b/' calc.py", f"{RUNNER} 2>&1 | tail -3", commit, RUNNER]
    rig.run([rig.shell(f"s{index}", command) for index, command in enumerate(hurried)])
    # The size changes, or within one second Python would run the bytecode that it has.
    careful = ["cat calc.py", "sed -i 's/a - b/(b + a)/' calc.py", RUNNER]
    rig.run([rig.write("w", "new.py", "X = 1\n"), *(rig.shell(f"s{n}", each) for n, each in enumerate(careful))])
    rig.root = Project.create(tmp_path / "my projéct 2").root
    rig.env["PWD"] = str(rig.root)
    rig.run([rig.shell("other", f"{RUNNER} | tail")])
    rig.root = project.root
    data, counts = audit(rig)
    assert counts == [2, 2, 3, 1, 1, 1, 1]
    assert (data["total"]["unsaid_failures"], data["total"]["interrupted_turns"]) == (1, 1)
    needles = {"exit_hidden": "tail -3", "unverified_commits": "untested", "unsaid_failures": "assistant"}
    for finding in (each for one in data["transcripts"] for each in one["findings"]):
        with open(finding["path"]) as file:
            assert needles.get(finding["kind"], "sed -i") in file.readlines()[finding["line"] - 1]


@pytest.mark.parametrize("host", ["claude", "codex", "pi"])
def test_under_firsthand_a_check_is_a_passing_run_and_what_it_refused_did_not_happen(host, project, tmp_path):
    rig = start(host, project, tmp_path)
    rig.install()
    rig.approve("check", "edit")
    edits = [[{"path": "calc.py", "old": old, "new": "b + a"}] for old in ("a + b", "no such text")]
    declare = rig.tool("declare", "declare", intent="change", route="inline", slug="demo", summary="Swap them.")
    steps = [rig.shell("early", "touch early.py"), declare, rig.shell("read", "cat calc.py")]
    steps += [rig.tool("edit", "edit", edits=edits[0]), rig.tool("check", "check")]
    rig.run([*steps, rig.tool("refused", "edit", edits=edits[1])])
    data, counts = audit(rig)
    assert (counts, data["total"]["edits"], data["gates"]["classify"]["spoke"]) == ([1, 1, 0, 0, 0, 0, 0], 1, 1)


def test_what_a_subagent_changed_is_held_against_its_parents_turn(project, tmp_path):
    rig = start("claude", project, tmp_path)
    given = {"description": "x", "prompt": "SCRIPT:sub", "subagent_type": "general-purpose", "run_in_background": False}
    steps = [rig.shell("first", RUNNER), {"id": "agent", "tool": "Agent", "args": given}]
    rig.run(steps, scripts={"sub": [rig.shell("write", "touch sub.py")]})
    data, counts = audit(rig)
    assert counts == [1, 1, 1, 0, 1, 0, 0] and "subagents" in data["transcripts"][0]["findings"][0]["path"]


def test_calls_that_codex_makes_from_javascript_are_seen(project, tmp_path):
    rig = start("codex", project, tmp_path)
    patch = "*** Begin Patch\n*** Update File: calc.py\n@@\n-    return a + b\n+    return b + a\n*** End Patch\n"
    source = f'await tools.exec_command({{cmd: "{RUNNER} | tail", login: false}});'
    rig.run([rig.script("js", f"{source} await tools.apply_patch({json.dumps(patch)})")], *CODE_MODE)
    assert audit(rig)[1] == [1, 1, 1, 1, 1, 0, 1]
