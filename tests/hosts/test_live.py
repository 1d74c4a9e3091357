"""The real pi and the real Claude Code after a real `firsthand install`. Only the model is scripted."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.rig import RIGS, OldClaude, obstacle, put
from tests.support import RUNNER

pytestmark = pytest.mark.host

CHECKOUT = Path(__file__).parents[2]
INSTALLS = (CHECKOUT / os.environ.get("FIRSTHAND_TEST_HOSTS", ".hosts")).resolve()
STATE = "<firsthand-state>"
only_pi = pytest.mark.parametrize("bare", ["pi"], indirect=True)
only_claude = pytest.mark.parametrize("bare", ["claude"], indirect=True)


@pytest.fixture(params=RIGS)
def bare(request, project, tmp_path):
    if reason := obstacle(request.param, INSTALLS):
        pytest.skip(reason)
    project.write(".gitignore", "build/\n__pycache__/\n")
    project.write("generate.sh", "echo 'VERSION = 2' >> calc.py\n")
    project.commit()
    return RIGS[request.param](tmp_path / "rig", project.root, INSTALLS)


@pytest.fixture
def rig(bare):
    bare.firsthand("install", bare.host)
    return bare


def declare(rig, step="declare", intent="change", route="tracked"):
    return rig.tool(step, "declare", intent=intent, route=route, slug="demo", summary="Add subtraction")


def tick(rig, step):
    return rig.tool(step, "task", action="check", slug="demo", id="T1")


def replace_firsthand(rig, script=None):
    """Leave the host's settings pointing at a script, or at nothing, with no firsthand on the PATH."""
    real, stand_in = Path(sys.executable).with_name("firsthand"), rig.home / "stand-in"
    for path in [*rig.root.glob(".claude/*.json"), *rig.home.glob(".claude.json"), *rig.root.glob(".pi/extensions/*")]:
        path.write_text(path.read_text().replace(str(real), str(stand_in)))
    rig.env["PATH"] = rig.env["PATH"].replace(f":{real.parent}:", ":", 1)
    if script:
        stand_in = rig.home / "firsthand"
        for path in (stand_in, rig.home / "stand-in"):
            path.write_text(f'#!/bin/sh\n{script}\nexec "{real}" "$@"\n')
            path.chmod(0o755)
        rig.env["PATH"] += f":{rig.home}"


def test_an_agent_is_guarded_from_the_first_write_to_the_ticked_task(rig, project):
    source = "def sub(a, b):\n    return a - b\n"
    run = rig.run(
        [
            rig.write("undeclared", "early.py", source),
            rig.shell("undeclared_shell", "echo x > early.txt"),
            declare(rig),
            rig.tool("add", "task", action="add", slug="demo", title="Subtract"),
            rig.write("declared", "sub.py", source),
            tick(rig, "no_run"),
            rig.shell("piped", f"{RUNNER} 2>&1 | grep -v ^-"),
            tick(rig, "after_filter"),
            rig.shell("first_run", RUNNER),
            rig.shell("script", "sh generate.sh"),
            tick(rig, "after_script"),
            rig.shell("still_open", "grep T1 .firsthand/demo/feature.md"),
            rig.shell("true_run", RUNNER),
            tick(rig, "accepted"),
        ]
    )
    assert "firsthand/classify" in run.saw("undeclared") and f"{rig.tool_prefix}declare" in run.saw("undeclared")
    assert "firsthand/classify" in run.saw("undeclared_shell")
    assert not list(project.root.glob("early.*"))
    assert ".firsthand/demo/feature.md created with 0 tasks" in run.saw("declare")
    assert project.read("sub.py") == source
    assert "OK" in run.saw("piped") and "hidden" in run.saw("piped")
    for refused in ("no_run", "after_filter", "after_script"):
        assert "firsthand/evidence" in run.saw(refused)
    assert "calc.py" in run.saw("after_script")
    assert "- [ ]" in run.saw("still_open")
    assert "firsthand/evidence" not in run.saw("accepted")
    document = project.read(".firsthand/demo/feature.md")
    assert "- [x]" in document and "pending-commit" in document
    assert "resident process" not in run.output
    assert f"{rig.tool_prefix}task" in run.tools("run1") and f"{rig.tool_prefix}hook" not in run.tools("run1")


def test_a_run_that_failed_or_timed_out_ticks_nothing(rig, project):
    project.write("test_slow.py", "import os, time\nif os.path.exists('build/slow'):\n    time.sleep(4)\n")
    run = rig.run(
        [
            declare(rig),
            rig.tool("add", "task", action="add", slug="demo", title="Subtract"),
            rig.shell("break", "sed -i 's/a + b/a - b - 0/' calc.py"),
            rig.shell("red", RUNNER),
            tick(rig, "after_red"),
            rig.shell("mend", "sed -i 's/a - b - 0/a + b/' calc.py && mkdir build && touch build/slow"),
            rig.shell("slow", RUNNER, timeout=1 if rig.host == "pi" else 1000),
            tick(rig, "after_timeout"),
        ]
    )
    assert "FAILED" in run.saw("red")
    assert "firsthand/evidence" in run.saw("after_red") and "firsthand/evidence" in run.saw("after_timeout")
    assert "- [x]" not in project.read(".firsthand/demo/feature.md")


@only_claude
def test_a_run_is_placed_by_the_folder_that_claudes_shell_was_left_in(rig, project):
    project.write("other/test_other.py", project.read("test_calc.py").replace("from calc", "from operator"))
    run = rig.run(
        [
            declare(rig),
            rig.tool("add", "task", action="add", slug="demo", title="Subtract"),
            rig.write("work", "sub.py", "X = 1\n"),
            rig.shell("enter", "cd other"),
            rig.shell("elsewhere", RUNNER),
            tick(rig, "after_elsewhere"),
            rig.shell("back", f"cd .. && {RUNNER}"),
            tick(rig, "accepted"),
        ]
    )
    assert "OK" in run.saw("elsewhere") and "firsthand/evidence" in run.saw("after_elsewhere")
    assert "- [x]" in project.read(".firsthand/demo/feature.md"), run.saw("accepted")


def test_the_blocks_reach_the_model_once_even_when_installed_twice(rig):
    rig.firsthand("install", rig.host, "--user")
    run = rig.run([rig.shell("first", "cat calc.py"), rig.shell("second", "ls"), rig.shell("write", "touch new.py")])
    assert [run.context(step).count(STATE) for step in ("run1", "first", "second")] == [1, 1, 1]
    assert run.tools("run1").count(f"{rig.tool_prefix}declare") == 1
    assert run.saw("write").count("firsthand/classify") == 1
    assert "resident process" not in run.output


def test_a_declaration_survives_resume_and_does_not_reach_a_new_session(rig, project):
    rig.run([declare(rig)])
    resumed = rig.run([rig.write("write", "resumed.py", "")], "--continue")
    assert "demo" in resumed.context("run2").rpartition(STATE)[2][:1500]
    rig.run([rig.write("write", "new.py", "")])
    assert (project.root / "resumed.py").exists() and not (project.root / "new.py").exists()


def test_read_only_becomes_change_only_after_the_user_spoke(rig, project):
    first = rig.run([declare(rig, "look", "read-only", "inline"), declare(rig), rig.write("write", "a.py", "")])
    assert "firsthand/authorize" in first.saw("write")
    rig.run([declare(rig), rig.write("write", "b.py", "")], "--continue")
    assert (project.root / "b.py").exists() and not (project.root / "a.py").exists()


def test_a_warning_reaches_the_model_and_the_write_runs(rig, project):
    rig.firsthand("gates", "warn", "classify")
    run = rig.run([rig.write("write", "new.py", "")])
    assert "firsthand/classify" in run.saw("write") and (project.root / "new.py").exists()


@only_claude
def test_a_subagent_is_guarded_and_inherits_the_declaration(rig, project):
    def delegate(name):
        arguments = {"description": name, "prompt": f"SCRIPT:{name}", "subagent_type": "general-purpose"}
        return {"id": f"{name}_done", "tool": "Agent", "args": arguments | {"run_in_background": False}}

    scripts = {name: [rig.write(f"{name}_write", f"{name}.py", "")] for name in ("early", "late")}
    run = rig.run([delegate("early"), declare(rig), delegate("late")], scripts=scripts)
    assert "firsthand/classify" in run.saw("early_write") and not (project.root / "early.py").exists()
    assert (project.root / "late.py").exists()
    assert run.context("late").count(STATE) == 1 and "demo" in run.context("late").partition(STATE)[2][:1500]


@only_claude
def test_a_compacted_session_gets_the_blocks_again(rig, project):
    rig.run([declare(rig)])
    rig.run([], "--continue", prompt="/compact")
    run = rig.run([rig.write("write", "new.py", "")], "--continue")
    assert "A side request" in run.context("run3") and STATE in run.context("run3")
    assert (project.root / "new.py").exists()


def test_a_killed_server_is_replaced_and_the_user_is_told(rig, project):
    run = rig.run([rig.shell("read", "ls"), rig.write("write", "new.py", "") | {"kill_server": True}, declare(rig)])
    assert run.output.count("the resident process died") == 1
    assert "firsthand/classify" in run.saw("write") and not (project.root / "new.py").exists()
    assert "created with 0 tasks" in run.saw("declare")


def test_a_server_that_never_starts_traps_nobody_and_the_user_is_told(rig, project):
    replace_firsthand(rig, '[ "$1" = serve ] && exit 1')
    run = rig.run([rig.write("write", "new.py", "")])
    assert run.output.count("run unchecked") == 1
    assert (project.root / "new.py").exists()


@only_claude
def test_without_the_per_call_hooks_the_user_is_told_and_doctor_fails_until_they_are_back(rig):
    run = rig.run([rig.write("write", "new.py", "")], "--strict-mcp-config")
    assert run.output.count("without --strict-mcp-config") == 1
    with pytest.raises(AssertionError, match="session here had no firsthand server"):
        rig.firsthand("doctor")
    rig.run([])
    assert "Found no problem" in rig.firsthand("doctor")


def test_a_teammate_without_firsthand_notices_nothing(rig, project, tmp_path):
    project.commit()
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    teammate = type(rig)(tmp_path / "teammate", tmp_path / "clone", INSTALLS)
    replace_firsthand(teammate)
    run = teammate.run([teammate.write("write", "new.py", "")])
    assert (teammate.root / "new.py").exists()
    assert not [line for line in run.output.splitlines() if "firsthand:" in line or '"level":"warning"' in line]


@only_pi
def test_the_extension_is_silent_once_firsthand_is_gone(rig, project):
    replace_firsthand(rig)
    run = rig.run([rig.write("write", "new.py", "")])
    assert (project.root / "new.py").exists() and run.output.strip() == "done"


@only_claude
def test_a_command_that_the_user_denied_stays_denied(rig, project):
    path = rig.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["permissions"] |= {"allow": ["Bash(mkdir *)"], "deny": ["Bash(touch *)"]}
    put(path, settings)
    steps = {"denied": "touch denied", "unlisted": "sh generate.sh", "allowed": "mkdir allowed"}
    rig.approve("job", "check")
    project.write("firsthand.toml", '[checks.test]\nrun = "touch denied"\n')
    ours = [rig.tool("job", "job", action="start", command="touch denied"), rig.tool("check", "check")]
    run = rig.run([declare(rig), *ours, *(rig.shell(step, command) for step, command in steps.items())])
    assert "agent_start" in run.saw("job") and "has not approved" in run.saw("check")
    assert "denied" in run.saw("denied") and not (project.root / "denied").exists()
    assert "VERSION" not in project.read("calc.py") and (project.root / "allowed").exists()


@only_pi
def test_a_command_that_another_extension_blocks_stays_blocked(rig, project):
    rule = 'e => e.input.command?.startsWith("touch") ? { block: true, reason: "my own rule" } : undefined'
    (rig.home / ".pi/agent/extensions").mkdir()
    (rig.home / ".pi/agent/extensions/rule.js").write_text(f'export default pi => pi.on("tool_call", {rule});')
    run = rig.run([declare(rig), rig.shell("denied", "touch denied")])
    assert "my own rule" in run.saw("denied") and not (project.root / "denied").exists()


def test_the_users_verbs_are_slash_commands_whose_text_stays_text(rig, project):
    run = rig.run([], prompt="/firsthand:gates off track")
    assert 'track = "off"' in project.read("firsthand.toml") and "firsthand.toml:" in run.output
    assert "is not one of" in rig.run([], prompt="/firsthand:allow $(touch ran); touch ran").output
    assert not (project.root / "ran").exists() and run.requests == []


@only_claude
def test_a_generated_subagent_gets_its_model_and_a_read_only_one_is_held_to_it(rig, project):
    rig.firsthand("models", "set", "explore", "claude-haiku-4-5")
    rig.firsthand("agents")

    def delegate(role):
        arguments = {"description": role, "prompt": f"SCRIPT:{role}", "subagent_type": role, "run_in_background": False}
        return {"id": f"{role}_done", "tool": "Agent", "args": arguments}

    scripts = {role: [rig.shell(f"{role}_write", f"touch {role}.py")] for role in ("explore", "implement")}
    run = rig.run([declare(rig, route="inline"), *map(delegate, scripts)], scripts=scripts)
    assert run.request("explore")["model"] == "claude-haiku-4-5" and "Write" not in run.tools("explore")
    assert "firsthand/authorize" in run.saw("explore_write")
    assert [(project.root / f"{role}.py").exists() for role in scripts] == [False, True]


@pytest.mark.slow
def test_a_claude_code_without_mcp_hooks_is_guarded_and_keeps_the_users_rules(project, tmp_path):
    if reason := obstacle(OldClaude.package, INSTALLS):
        pytest.skip(reason)
    rig = OldClaude(tmp_path / "rig", project.root, INSTALLS)
    put(project.root / ".claude/settings.local.json", {"permissions": {"deny": ["Bash(touch *)"]}})
    rig.install()
    run = rig.run(
        [
            rig.write("undeclared", "early.py", ""),
            declare(rig),
            rig.shell("denied", "touch denied"),
            rig.tool("add", "task", action="add", slug="demo", title="Subtract"),
            rig.write("declared", "sub.py", "def sub(a, b):\n    return a - b\n"),
            tick(rig, "no_run"),
            rig.shell("tests", RUNNER),
            tick(rig, "accepted"),
        ]
    )
    assert "firsthand/classify" in run.saw("undeclared") and not (project.root / "early.py").exists()
    assert "denied" in run.saw("denied") and not (project.root / "denied").exists()
    assert "firsthand/evidence" in run.saw("no_run")
    assert "- [x]" in project.read(".firsthand/demo/feature.md"), run.saw("accepted")
    assert f"{rig.tool_prefix}declare" in run.tools("run1") and "resident process" not in run.output
    assert "Claude Code 2.1.112 is supported" in rig.firsthand("doctor")
