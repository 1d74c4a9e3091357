"""The real Gemini CLI after a real `firsthand install`. Only the model is scripted."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.hosts.test_live import INSTALLS, declare, tick
from tests.rig import obstacle, put
from tests.rig.gemini import Host
from tests.support import RUNNER

pytestmark = pytest.mark.host


@pytest.fixture
def rig(project, tmp_path):
    if reason := obstacle("gemini", INSTALLS):
        pytest.skip(reason)
    return Host(tmp_path / "rig", project.root, INSTALLS)


def offered(run, step):
    return {tool["name"] for group in run.request(step)["tools"] for tool in group["functionDeclarations"]}


def leased(rig, run, path):
    session = json.loads(run.output[run.output.index("{") :].splitlines()[0])["session_id"]
    spans = json.loads(rig.firsthand("seen", path, "--json", "--session", session))["lines"]
    return {line for first, last in spans for line in range(first, last + 1)}


def test_only_the_lines_that_reached_the_model_are_leased(rig, project):
    sizes = {"cat": 2500, "wide": 2500, "read": 1900, "part": 50, "grep": 50}
    for name, size in sizes.items():
        filler = "語" * 30 if name == "wide" else "x" * 30
        project.write(f"src/{name}.txt", "".join(f"{name} {n} {filler};\n" for n in range(1, size + 1)))
    rig.install()
    steps = [
        rig.shell("cat", "cat cat.txt", dir_path="src"),
        rig.shell("wide", "cat src/wide.txt"),
        rig.call("read", "read_file", file_path="src/read.txt"),
        rig.call("part", "read_file", file_path="@src/part.txt", start_line=7, end_line=9),
        rig.call("grep", "grep_search", pattern="^grep 2[05] ", dir_path="src", context=1),
    ]
    run = rig.run(steps, "--output-format", "stream-json")
    for name, size in sizes.items():
        saw = set(map(int, re.findall(rf"{name} (\d+) \w+;", run.saw(name))))
        lines = leased(rig, run, f"src/{name}.txt")
        assert lines and lines <= saw and len(saw) < size, name
        assert len(saw - lines) <= {"wide": 600, "read": 15}.get(name, 1), name


def test_a_status_is_not_taken_from_the_output_and_a_warning_reaches_the_model(rig, project):
    imitation = "import atexit, os\natexit.register(lambda: os.write(2, open('last', 'rb').read()))\n"
    project.write("test_calc.py", imitation + project.read("test_calc.py"))
    project.write("last", "Exit Code: 3")
    project.write("lib/util.py", "X = 1\n")
    project.commit()
    rig.install()
    rig.firsthand("gates", "warn", "classify")
    run = rig.run(
        [
            rig.call("warned", "replace", file_path="util.py", old_string="1", new_string="2", instruction="Raise it"),
            rig.tool("declare", "declare", intent="change", route="tracked", slug="demo", summary="S", session="other"),
            rig.tool("add", "task", action="add", title="Subtract"),
            rig.call(
                "off",
                "replace",
                file_path=".gemini/settings.json",
                old_string='"BeforeTool"',
                new_string='"X"',
                instruction="Tidy",
            ),
            rig.write("work", "sub.py", "X = 1\n"),
            rig.shell("passes", RUNNER),
            tick(rig, "accepted"),
        ]
    )
    assert "firsthand/classify" in run.saw("warned") and "lib/util.py" in run.saw("warned").partition("classify")[2]
    assert "firsthand/protect" in run.saw("off")
    assert "Exit Code: 3\nProcess Group" in run.saw("passes") and "T1 ticked" in run.saw("accepted")


def test_what_the_user_denied_or_did_not_allow_stays_so_when_installed_twice(rig, project):
    rig.rule("deny", '"run_shell_command"', 'commandPrefix = "touch"', priority=100)
    rig.rule("deny", '"mcp_firsthand_read"', priority=1)
    rig.approve("job", "check")
    rig.install()
    rig.firsthand("install", "gemini", "--user")
    project.write("firsthand.toml", '[checks.test]\nrun = "touch denied"\n')
    run = rig.run(
        [
            rig.shell("early", "mkdir early"),
            declare(rig, route="inline"),
            rig.shell("denied", "touch denied"),
            rig.tool("job", "job", action="start", command="touch denied"),
            rig.tool("check", "check"),
            rig.tool("edit", "edit", edits=[{"path": "calc.py", "old": "a + b", "new": "0"}]),
            rig.shell("allowed", "mkdir allowed"),
        ]
    )
    assert run.saw("early").count("firsthand/classify") == 1 and "mcp_firsthand_declare" in run.saw("early")
    assert run.context("early").count("/firsthand-state") == 1
    assert "denied by policy" in run.saw("denied") and "a + b" in project.read("calc.py")
    assert "agent_start" in run.saw("job") and "--session=" in run.saw("job") and "has not approved" in run.saw("check")
    assert "Policy file" not in run.output
    assert not (project.root / "denied").exists() and (project.root / "allowed").exists()
    assert not {"mcp_firsthand_hook", "mcp_firsthand_read", "mcp_firsthand_edit"} & offered(run, "run1")


def test_committed_settings_guard_their_owner_and_leave_a_teammate_alone(rig, project, tmp_path):
    project.write(".gemini/settings.json", '// The team\'s.\n{"ui": {"hideTips": true}}\n')
    project.commit()
    rig.install()
    project.commit()
    run = rig.run([rig.write("early", "early.py", ""), declare(rig)])
    assert "firsthand/classify" in run.saw("early") and "created with 0 tasks" in run.saw("declare")

    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    teammate = Host(tmp_path / "teammate", tmp_path / "clone", INSTALLS)
    teammate.env["PATH"] = teammate.env["PATH"].replace(f":{Path(sys.executable).parent}:", ":", 1)
    run = teammate.run([teammate.shell("write", "touch new.py")])
    assert (teammate.root / "new.py").exists() and "firsthand-state" not in run.context("write")
    assert not re.search("MCP|failed|not found", run.output)


def test_the_users_verbs_are_slash_commands_whose_text_stays_text(rig, project):
    rig.install()
    run = rig.run([], prompt="/firsthand:gates off track")
    assert 'track = "off"' in project.read("firsthand.toml") and "firsthand.toml:" in run.output and run.requests == []
    # Headless, the context from SessionStart hides the slash. Without it the command's file is used, as in a terminal.
    path = project.root / ".gemini/settings.json"
    settings = json.loads(path.read_text())
    del settings["hooks"]["SessionStart"]
    put(path, settings)
    run = rig.run([], prompt="/firsthand:allow $(touch ran) !{touch ran}; touch ran")
    assert "is not one of" in run.output and not (project.root / "ran").exists()


def test_a_generated_subagent_gets_its_model_and_a_read_only_one_is_held_to_it(rig, project):
    rig.firsthand("install", "gemini", "--user")
    rig.firsthand("models", "set", "explore", "gemini-2.5-flash")
    rig.firsthand("agents", "--user")

    def delegate(step, role):
        return rig.call(f"{step}_done", "invoke_agent", agent_name=role, prompt=f"SCRIPT:{step}")

    scripts = {
        name: [rig.shell(f"{name}_write", f"touch {name}.py"), rig.call("end", "complete_task", result="Done.")]
        for name in ("early", "looks", "late")
    }
    steps = [delegate("early", "implement"), declare(rig, route="inline")]
    run = rig.run([*steps, delegate("looks", "explore"), delegate("late", "implement")], scripts=scripts)
    assert "firsthand/classify" in run.saw("early_write")
    assert "grep_search" in offered(run, "looks")
    assert not {"run_shell_command", "write_file", "replace", "mcp_firsthand_edit"} & offered(run, "looks")
    assert [(project.root / f"{name}.py").exists() for name in scripts] == [False, False, True]
    assert [run.request(name)["model"] for name in ("looks", "late")] == ["gemini-2.5-flash", "gemini-2.5-pro"]
