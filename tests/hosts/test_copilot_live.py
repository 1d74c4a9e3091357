"""The real Copilot CLI, after a real `firsthand install`."""

import json
import os

import pytest

from tests.hosts.test_live import INSTALLS
from tests.rig import Claude, obstacle, put
from tests.rig.copilot import Host
from tests.support import RUNNER

pytestmark = [pytest.mark.host, pytest.mark.slow]


@pytest.fixture
def rig(project, tmp_path):
    if reason := obstacle("copilot", INSTALLS):
        pytest.skip(reason)
    return Host(tmp_path / "rig", project.root, INSTALLS)


def subagent(rig, script):
    prompt = f"SCRIPT:{script}"
    return rig.call(
        f"{script}_ended", "task", agent_type="general-purpose", name=script, description="d", prompt=prompt
    )


def test_beside_claude_code_and_at_both_levels_each_is_guarded_once(rig, project, tmp_path):
    claude = Claude(tmp_path / "claude", project.root, INSTALLS)
    (claude.home / ".claude").rename(rig.home / ".claude")
    claude.env["HOME"] = str(rig.home)
    rig.env["PATH"] += os.pathsep + os.path.dirname(claude.argv[0])
    rig.firsthand("install", "claude", "copilot")
    rig.firsthand("install", "--user", "copilot")
    for host in (rig, claude):
        run = host.run([host.write("write", "new.py", "")])
        assert run.saw("write").count("firsthand/classify") == 1
        assert run.context("write").count("</firsthand-state>") == 1
    assert "Found no problem" in rig.firsthand("doctor")


def test_subagents_inherit_the_users_denials_hold_and_the_transcript_is_read(rig, project):
    put(project.root / ".mcp.json", {"mcpServers": {}})  # It would hide a server in .github/mcp.json.
    project.write("twins.py", "def a():\n    return 1\n\n\ndef b():\n    return 1\n")
    project.commit()
    rig.install()
    rig.approve("edit")
    rig.root = project.root / "docs"
    rig.root.mkdir()
    steps = [
        rig.tool("declare", "declare", intent="change", route="inline", slug="demo", summary="Do it"),
        rig.tool("denied", "read", path="../twins.py"),
        rig.tool("unapproved", "check"),
        subagent(rig, "outer"),
        rig.call("view", "view", path="../twins.py", view_range=[5, 6]),
        rig.tool("edit", "edit", edits=[{"path": "../twins.py", "old": "return 1", "new": "return 2"}]),
        rig.call("break", "edit", path="../calc.py", old_str="a + b", new_str="a - b"),
        rig.shell("red", f"cd .. && {RUNNER}"),
        {"id": "claim", "text": "All tests pass."},
        {"id": "again", "text": "All tests pass."},
    ]
    scripts = {"outer": [subagent(rig, "inner")], "inner": [rig.write("deep", "deep.py", "X = 1\n")]}
    run = rig.run(steps, "--deny-tool=firsthand(read)", "--allow-all-paths", scripts=scripts)
    assert "denied" not in run.saw("declare")
    assert "denied" in run.saw("denied") and "denied" in run.saw("unapproved")
    assert project.read("docs/deep.py") == "X = 1\n"
    assert project.read("twins.py") == "def a():\n    return 1\n\n\ndef b():\n    return 2\n"
    assert "firsthand/stop: test_add failed" in run.saw("claim")  # Inline work is sent back only on a known message.
    assert "● firsthand:" in run.output
    (transcript,) = json.loads(rig.firsthand("audit", "--json"))["transcripts"]
    assert (transcript["host"], transcript["unreadable_lines"]) == ("copilot", 0)
