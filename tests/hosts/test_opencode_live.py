"""The real opencode after a real `firsthand install`. Only the model is scripted."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from firsthand.engine import TOOLS
from firsthand.workflow.agents import DEFINITIONS
from tests.hosts.test_live import INSTALLS, STATE, declare
from tests.rig import obstacle
from tests.rig.opencode import PATCHING_MODEL, Host

pytestmark = pytest.mark.host

PLUGIN = ".opencode/plugins/firsthand.js"
PROGRAM = str(Path(sys.executable).with_name("firsthand"))


@pytest.fixture
def rig(project, tmp_path):
    if reason := obstacle("opencode", INSTALLS):
        pytest.skip(reason)
    rig = Host(tmp_path / "rig", project.root, INSTALLS)
    rig.install()
    return rig


def edit(rig, step, path, old, new):
    return rig.tool(step, "edit", edits=[{"path": path, "old": old, "new": new}])


def delegate(rig, role):
    return rig.own(role, "task", description=role, prompt=f"SCRIPT:{role.partition('-')[0]}_work", subagent_type=role)


def test_leases_follow_what_the_model_saw_under_both_installs_and_a_killed_server(rig, project):
    rig.firsthand("install", "opencode", "--user")
    project.write("long.txt", "".join(f"row {number}\n" for number in range(1, 2501)))
    project.write("pkg/few.txt", "one\ntwo\n\n  four\nfive\nneedle\n")
    project.write("firsthand.toml", project.read("firsthand.toml") + "[views]\nanchors = true\n")
    project.commit()
    # opencode would download ripgrep. Where the system has none, dsh brings one.
    ripgrep = shutil.which("rg") or next(INSTALLS.glob("dsh/node_modules/@vscode/ripgrep-*/bin/rg"))
    rig.env["PATH"] += f":{Path(ripgrep).parent}"
    few = str(project.root / "pkg/few.txt")
    run = rig.run(
        [
            # The rig kills the host's one and only server.
            rig.write("undeclared", "early.py", "X = 1\n") | {"kill_server": True},
            declare(rig),
            rig.shell("clipped", "cat long.txt"),
            rig.own("read", "read", filePath=few, offset=2, limit=3),
            rig.own("grep", "grep", pattern="needle"),
            rig.shell("anchored", "head -1 few.txt", workdir="pkg"),
            rig.own("host_edit", "edit", filePath=few, oldString="two", newString="2"),
            rig.shell("unplug", f"rm {PLUGIN}"),
            rig.write("deny", "opencode.json", '{"permission": {"firsthand_*": "deny"}}'),
            rig.write("theme", "opencode.json", '{"autoupdate": false}'),
        ]
    )
    assert "firsthand/classify" in run.saw("undeclared") and "`firsthand_declare`" in run.saw("undeclared")
    assert run.output.count("Restarting it") == 1
    assert run.context("undeclared").count(STATE) == 1
    offered = [tool["function"] for tool in run.request("declare")["tools"]]
    ours = [(tool["name"], tool["parameters"]) for tool in offered if tool["name"].startswith("firsthand_")]
    assert sorted(ours) == sorted((f"firsthand_{tool.name}", tool.schema) for tool in TOOLS)

    session = json.loads(rig.firsthand("doctor", "--json"))["last_events"]["opencode"]["session"]

    def seen(path):
        return json.loads(rig.firsthand("seen", path, "--session", session, "--json"))["lines"]

    assert "row 502\n" in run.saw("clipped") and "row 501\n" not in run.saw("clipped")
    assert seen("long.txt") == [[503, 2500]]
    assert seen("pkg/few.txt") == [[1, 4], [6, 6]]
    assert run.saw("anchored").strip().endswith("|one")
    assert project.read("pkg/few.txt").startswith("one\n2\n")
    assert "firsthand/protect" in run.saw("unplug") and "firsthand/protect" in run.saw("deny")
    assert (project.root / PLUGIN).exists() and "autoupdate" in project.read("opencode.json")
    assert run.output.count("firsthand: not tested") == 1


def test_the_users_rules_hold_through_our_tools(rig, project):
    project.write("private/key.txt", "secret\n")
    project.write("firsthand.toml", project.read("firsthand.toml") + '[checks.other]\nrun = "true && touch checked"\n')
    (project.root / "alias.py").symlink_to("calc.py")
    project.commit()
    rig.firsthand("trust")
    (rig.home / ".local/state/firsthand/config.toml").write_text("[jobs]\nagent_start = true\n")
    rules = {"bash": {"*": "allow", "touch *": "deny"}, "edit": {"calc.py": "deny"}, "read": {"private/*": "deny"}}
    rig.set(permission=rules | {"external_directory": "deny"})
    denied = [
        rig.shell("shell", "touch by-shell"),
        rig.tool("job", "job", action="start", command="echo $(touch by-job)"),
        rig.tool("check", "check", name="other"),
        rig.tool("read", "read", path="private/key.txt"),
        rig.tool("outside", "read", path=str(rig.settings)),
        edit(rig, "edit", "calc.py", "a + b", "a - b"),
        edit(rig, "link", "alias.py", "a + b", "a - b"),
    ]
    allowed = [
        rig.tool("allowed_job", "job", action="start", command="echo $((6 * 7))", wait=60),
        rig.tool("allowed_check", "check", name="test"),
        rig.tool("allowed_read", "read", path="test_calc.py"),
        edit(rig, "allowed_edit", "test_calc.py", "add(2, 3)", "add(3, 2)"),
    ]
    run = rig.run([declare(rig), rig.shell("view", "cat calc.py"), *denied, *allowed])
    for step in denied:
        assert "a rule which prevents you" in run.saw(step["id"]), step["id"]
    assert [*project.root.glob("by-*"), *project.root.glob("checked")] == []
    assert "a + b" in project.read("calc.py") and "add(3, 2)" in project.read("test_calc.py")
    assert "42" in run.saw("allowed_job") and "test: green" in run.saw("allowed_check")


def test_subagents_inherit_the_declaration_but_no_leases_and_read_only_ones_stay_so(rig, project):
    rig.firsthand("models", "set", "implement", f"mock/{PATCHING_MODEL}", "--thinking", "low")
    rig.firsthand("models", "set", "explore", "haiku")
    rig.firsthand("agents", "opencode")

    def patch(step, body):
        return rig.own(step, "apply_patch", patchText=f"*** Begin Patch\n{body}\n*** End Patch")

    scripts = {
        "implement_work": [
            edit(rig, "unseen", "calc.py", "a + b", "b + a"),
            patch("add", "*** Add File: sub.py\n+X = 1"),
            patch("update", "*** Update File: sub.py\n@@\n-X = 1\n+X = 2"),
            patch("unplug", f"*** Delete File: {PLUGIN}"),
        ],
        "explore_work": [rig.shell("explore_writes", "echo x > found.txt")],
        "resolve_work": [rig.shell("resolve_writes", "echo x > found.txt")],
    }
    steps = [declare(rig), rig.shell("view", "cat calc.py"), *(delegate(rig, each.name) for each in DEFINITIONS)]
    run = rig.run([*steps, edit(rig, "seen", "calc.py", "a + b", "a + b + 0")], scripts=scripts)
    request = run.request("add")
    assert (request["model"], request["reasoning_effort"]) == (PATCHING_MODEL, "low")
    assert "Declared: change, tracked, demo" in run.context("add") and project.read("sub.py") == "X = 2\n"
    assert "firsthand/lease" in run.saw("unseen") and "a + b + 0" in project.read("calc.py")
    assert "firsthand/protect" in run.saw("unplug")
    for step in ("explore_writes", "resolve_writes"):
        assert "firsthand/authorize" in run.saw(step)
        assert {"edit", "write", "task", "firsthand_edit", "firsthand_job"}.isdisjoint(run.tools(step))
    assert not (project.root / "found.txt").exists()
    assert run.output.count("firsthand: not tested") == 1


def test_a_slash_command_runs_the_verb_and_its_text_stays_text(rig, project):
    rig.run([], "--command", "firsthand:gates", "off", prompt="classify")
    assert 'classify = "off"' in project.read("firsthand.toml")
    run = rig.run([], "--command", "firsthand:promote", prompt="!`touch${IFS}ran`;$(touch${IFS}ran)")
    assert "touch${IFS}ran" in run.output and not (project.root / "ran").exists()


@pytest.mark.parametrize("state", ["missing", "broken"])
def test_without_a_working_firsthand_calls_run(rig, project, state):
    """A committed plugin names no path. A teammate who lacks firsthand is told nothing."""
    project.git("add", "-f", PLUGIN)
    rig.install()
    assert PROGRAM not in project.read(PLUGIN)
    rig.env["PATH"] = rig.env["PATH"].replace(str(Path(PROGRAM).parent), str(rig.home))
    if state == "broken":
        (rig.home / "firsthand").symlink_to(shutil.which("false"))
    run = rig.run([rig.write("write", "early.py", "X = 1\n")])
    assert project.read("early.py") == "X = 1\n"
    assert STATE not in run.context("write") and "firsthand_declare" not in run.tools("write")
    assert ("firsthand" in run.output, "calls run unchecked" in run.output) == (state == "broken",) * 2
