"""opencode's payloads, the permissions that our tools ask of it, and its installation."""

import json
import os
from pathlib import Path

import pytest

from firsthand.cli.app import run
from firsthand.events import (
    AfterTool,
    Decision,
    FileRead,
    FileWrite,
    OtherTool,
    Patch,
    Prompt,
    Replacement,
    SessionStart,
    Stop,
    UserAnswer,
)
from firsthand.hosts.adapter import Dispatcher
from firsthand.hosts.guard import HostSettings
from firsthand.hosts.opencode import adapter, permissions
from tests.hosts.test_adapters import captured

PLUGIN = ".opencode/plugins/firsthand.js"
USER_PLUGIN = ".config/opencode/plugins/firsthand.js"


def before(tool, cwd="/p", **arguments):
    call = {"tool": tool, "sessionID": "s1", "callID": "c1"}
    return {"payload": {"hook": adapter.BEFORE, "input": call, "output": {"args": arguments}}, "cwd": str(cwd)}


def after(tool, output, metadata=None, **arguments):
    call = {"tool": tool, "sessionID": "s1", "callID": "c1", "args": arguments}
    fields = {"hook": adapter.AFTER, "input": call, "output": {"output": output, "metadata": metadata}}
    return adapter.event({"payload": fields, "cwd": "/p"})


def bus(kind, **more):
    return adapter.event({"payload": {"hook": "event", "type": kind, "properties": {"sessionID": "s1"}}, **more})


def message(*parts, **more):
    fields = {"hook": "chat.message", "input": {"sessionID": "s1"}, "output": {"parts": list(parts)}}
    return adapter.event({"payload": fields, **more})


def test_captured_commands_get_their_true_status_and_only_what_was_kept():
    events = [event for event in map(adapter.event, captured("opencode")) if isinstance(event, AfterTool)]
    ran = {event.call_id.removeprefix("call_main_"): event for event in events}
    assert [ran[name].exit_code for name in ("ok", "fail", "grep1", "bigfail")] == [0, 3, 1, 4]
    assert (ran["grep1"].output, ran["ok"].replaceable, ran["big"].replaceable) == ("", True, False)
    assert ran["big"].output.startswith("28003\n")
    assert (ran["read"].action, ran["read"].output) == (FileRead("/home/user/proj/a.txt"), "alpha\nbeta\n")


def test_the_hook_command_takes_a_captured_payload_as_it_is(project):
    lines = (Path(__file__).parent / "payloads/opencode.jsonl").read_text().splitlines()
    done = project.cli("hook", "opencode", stdin=next(line for line in lines if "touch ran_block" in line))
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["refusal"].startswith("firsthand/classify")


@pytest.mark.parametrize(
    ("why", "status", "ended"),
    [
        ("shell tool terminated command after exceeding timeout 300 ms.", None, "timed_out"),
        ("User aborted the command", None, "interrupted"),
        ("User aborted the command", 0, "exited"),
    ],
)
def test_a_command_that_was_cut_short_has_no_status_and_output_cannot_pose_as_one(why, status, ended):
    event = after("bash", f"part\n\n\n<shell_metadata>\n{why}\n</shell_metadata>", {"exit": status}, command="x")
    assert (event.exit_code, event.ended) == (status, ended)


def test_a_read_ends_before_the_notes_that_follow_its_rows():
    notes = "(Showing lines 7-8 of 20. Use offset=9 to continue.)\n</content>\n\n<system-reminder>\n9: not the file's"
    event = after("read", f"<path>/p/a</path>\n<type>file</type>\n<content>\n7: x\n8: \n\n{notes}", filePath="a")
    assert (event.action, event.output) == (FileRead("/p/a", 7), "x\n\n")
    assert after("read", "<path>/p</path>\n<type>directory</type>\n<entries>\n1: a\n", filePath=".").output == ""


def test_the_write_tools_name_their_files_as_opencode_resolves_them():
    def action(tool, **arguments):
        return adapter.event(before(tool, **arguments)).action

    assert action("write", filePath="~/a", content="x") == FileWrite("/p/~/a", "x")
    assert action("edit", filePath="a", oldString="", newString="x") == FileWrite("/p/a", "x")
    assert action("edit", filePath="a", oldString="x", replaceAll=True).replacements == (Replacement("x", "", True),)
    assert action("write", content="x") == OtherTool("write", may_write=False)
    assert action("some_mcp_tool") == OtherTool("some_mcp_tool", may_write=True)
    lines = ["Begin Patch", "Delete File:gone", "Add File: ~/new\n+x", "Update File: a\n@@\n-x\n+y", "End Patch"]
    assert action("apply_patch", patchText="\n".join(f"*** {line}" for line in lines)) == Patch(
        (FileWrite("/p/~/new", "x\n"), FileWrite("/p/a", None, (Replacement("x\n", "y\n"),))), ("/p/gone",)
    )


def test_only_the_user_counts_as_the_user_and_only_the_main_agent_stops():
    typed, injected = {"type": "text"}, {"type": "text", "synthetic": True}
    who = message(typed).caller
    assert (who.session_in_shell, who.agent) == (False, "")
    assert message(injected, typed) == Prompt(who, from_user=True, fresh=True)
    assert message(injected) == Prompt(who, from_user=False, fresh=True)
    assert (type(message(typed, busy=True)), message(injected, busy=True)) == (UserAnswer, None)
    assert type(after("question", "answered")) is UserAnswer
    assert bus("session.idle", agent="plan") == Stop(who, plan_mode=True, refusable=False)
    assert type(bus("session.compacted")) is SessionStart
    below = {"root": "top", "agent": "explore"}
    started = message(typed, **below)
    assert (type(started), started.caller) == (SessionStart, who._replace(session="top", agent="s1", role="explore"))
    assert bus("session.idle", **below) is None


@pytest.mark.parametrize("fields", [None, [], {}, {"hook": adapter.BEFORE, "input": {"tool": []}, "output": 1}])
def test_a_malformed_payload_lets_the_call_run_and_tells_the_user(project, fields):
    reply = Dispatcher().answer("opencode", {"payload": fields, "cwd": str(project.root)})
    assert list(reply) == ["notice"] and "malformed" in reply["notice"]


def asked(project, tool, **arguments):
    asks = adapter.reply(before(f"firsthand_{tool}", project.root, **arguments), Decision())["asks"]
    return asks and {ask["permission"]: ask["patterns"] for ask in asks}


def test_our_tools_ask_for_what_opencodes_own_would_need(project, home):
    (project.root / "link").symlink_to(home / "far")
    assert asked(project, "declare") == []
    assert asked(project, "read", path="link") == {
        "external_directory": [f"{home}/*"],
        "read": ["link", os.path.relpath(home / "far", project.root)],
    }
    assert asked(project, "edit", undo="a") == {"firsthand_edit": ["*"], "read": ["a"], "edit": ["a"]}
    assert asked(project, "edit", edits=[{"path": "d/../a"}, 1, {"path": 2}])["edit"] == ["a"]
    assert asked(project, "edit", edits=[{"path": "a\0"}]) is None
    assert asked(project, "check") == {"firsthand_check": ["*"], "bash": ["python -m unittest"]}
    # The first only waits, and the second is refused unless the user has set `agent_start`.
    assert "bash" not in asked(project, "check", id="x") | asked(project, "job", action="start", command="ls")


def test_every_command_of_a_script_is_put_to_the_rules(project):
    project.write("firsthand.toml", "[checks.t]\nslow = true\nrun = 'cd d && A=$(a 1) sudo b | (c; d \"$(e)\") > o'\n")
    (_, shell) = permissions.needed("firsthand_check", {}, str(project.root), "/")
    assert sorted(shell["patterns"]) == ["a 1", "c", "d $(e)", "e", "sudo b"]


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return project


def everything(*folders):
    paths = [path for folder in folders for path in folder.rglob("*") if ".git" not in path.parts]
    return {path: (path.is_symlink(), path.is_file() and path.read_bytes()) for path in paths}


def test_install_then_uninstall_leaves_every_byte(here, home, capsys):
    shared = here.write("dotfiles/oc.jsonc", '\ufeff{\r\n  // mine\r\n  "plugin": ["other"],\r\n}')
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/opencode.jsonc").symlink_to(shared)
    here.write("opencode.json", "{ /* theirs */ }")
    here.write(".opencode/plugins/other.js", "export default async () => ({});\n")
    here.commit()
    exclude, start = here.read(".git/info/exclude"), everything(here.root, home / ".config")
    assert [run(["install", "opencode", *level]) for level in ([], ["--user"])] == [0, 0]
    installed = everything(here.root, home / ".config")
    assert installed.items() > start.items() and {here.root / PLUGIN, home / USER_PLUGIN} < set(installed)
    assert here.git("status", "--porcelain") == ""
    assert run(["install", "opencode"]) == 0 and "Already installed" in capsys.readouterr().out
    assert [run(["uninstall", "opencode", *level]) for level in ([], ["--user"])] == [0, 0]
    assert (here.read(".git/info/exclude"), everything(here.root, home / ".config")) == (exclude, start)


def test_a_plugin_of_our_name_that_is_not_ours_is_kept(here):
    here.write(PLUGIN, "// mine\n")
    done = here.cli("install", "opencode")
    assert (done.returncode, here.read(PLUGIN)) == (2, "// mine\n")
    assert "was not written by firsthand" in done.stderr and "Traceback" not in done.stderr


def test_doctor_fires_the_server_and_names_what_keeps_it_from_working(here, monkeypatch, capsys):
    def doctor():
        capsys.readouterr()
        return run(["doctor"]), capsys.readouterr().out

    assert run(["install", "opencode"]) == 0
    here.write("opencode.json", '{"permission": {"*": "deny", "firsthand_*": "allow"}}')
    status, said = doctor()
    assert status == 0 and "refused a test call" in said
    here.write("opencode.json", '{"permission": {"firsthand_*": "allow", "*": "deny"}} // last wins')
    here.write(PLUGIN, here.read(PLUGIN) + "// edited\n")
    monkeypatch.setenv("OPENCODE_PURE", "1")
    status, said = doctor()
    assert status == 1 and "opencode.json denies firsthand's tools with `*`" in said
    assert "OPENCODE_PURE is set" in said and "plugin missing, altered or outdated" in said


@pytest.mark.parametrize(
    ("text", "harmful"),
    [
        ('{"tools": {"firsthand*": false}}', True),
        ('{"permission": "deny"}', True),
        ('{"agent": {"build": {"permission": {"firsthand_declare": {"*": "deny"}}}}}', True),
        ('{"permission": {"firsthand_job": "deny", "bash": "deny"}}', False),
        ('{"agent": {"reviewer": {"permission": {"*": "deny"}}}}', False),
        ('{"plugin": [], "permission": [], "agent": {"a": 1}}', False),
        ("{", False),
    ],
)
def test_a_settings_edit_is_harm_only_if_it_takes_our_vital_tools_away(here, text, harmful):
    assert run(["install", "opencode"]) == 0
    guard, path = HostSettings(), str(here.root / "opencode.json")
    assert path in guard.files(str(here.root))
    assert bool(guard.harm(path, "{}", text)) == harmful
    assert guard.harm(path, text, text + "\n") is None


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("rm -r .opencode", True),
        (f"mv ~/{USER_PLUGIN} /tmp/off", True),
        (f"echo >> {PLUGIN}", True),
        ("""echo '{"permission": {"firsthand_*": "deny"}}' > opencode.json""", True),
        ("echo '{}' > opencode.json", False),
        ("rm .opencode/plugins/other.js", False),
    ],
)
def test_protect_keeps_the_plugin_from_the_agent(here, command, refused):
    assert [run(["install", "opencode", *level]) for level in ([], ["--user"])] == [0, 0]
    reply = Dispatcher().answer("opencode", before("bash", here.root, command=command))
    assert reply.get("refusal", "").startswith("firsthand/protect") == refused
