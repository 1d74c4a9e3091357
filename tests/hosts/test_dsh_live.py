"""The real dsh after a real `firsthand install`. Only the model is scripted."""

import json
import sys
import tempfile
from pathlib import Path

import pytest

from tests.hosts.test_live import INSTALLS, STATE, declare, tick
from tests.rig import obstacle, rig_for
from tests.support import RUNNER

pytestmark = pytest.mark.host

TWINS = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"
MY_RULE = """export const apply = (ctx) => void ctx.on("tools/pre-execute", (exec, next) => {
  const kind = { touch: "deny", mkdir: "ask" }[exec.name === "bash" && exec.arguments.command.split(" ")[0]];
  return kind ? { kind, reason: "my own rule" } : next();
});"""


@pytest.fixture
def bare(project, tmp_path):
    if reason := obstacle("dsh", INSTALLS):
        pytest.skip(reason)
    return rig_for("dsh")(tmp_path / "rig", project.root, INSTALLS)


@pytest.fixture
def rig(bare):
    bare.install()
    return bare


def edit_twin(rig, step, path):
    """This is ambiguous, unless just one of the twins was seen."""
    return rig.tool(step, "edit", edits=[{"path": path, "old": "return 1", "new": "return 2"}])


def test_only_a_run_that_passed_here_and_ended_by_itself_ticks_a_task(rig, project):
    project.write(
        "test_mood.py",
        "import os, signal, time\n"
        "if os.path.exists('build/red'): raise ValueError\n"
        "if os.path.exists('build/killed'): os.kill(os.getpid(), signal.SIGTERM)\n"
        "if os.path.exists('build/slow'): time.sleep(9)\n",
    )
    project.write("other/test_other.py", project.read("test_calc.py").replace("from calc", "from operator"))
    project.commit()
    runs = {"red": {}, "killed": {}, "slow": {"timeoutMs": 500}, "elsewhere": {"workdir": "other"}}
    steps = [
        declare(rig),
        rig.tool("add", "task", action="add", title="Subtract"),
        rig.write("work", "sub.py", "X = 1"),
    ]
    for mood, options in runs.items():
        prepare = rig.shell(f"be_{mood}", f"rm -rf build && mkdir build && touch build/{mood}")
        steps += [prepare, rig.shell(mood, RUNNER, **options), tick(rig, f"after_{mood}")]
    denied = rig.shell("denied", RUNNER, sandbox_permissions="danger-full-access", justification="Nobody answers.")
    run = rig.run([*steps, rig.shell("green", RUNNER), denied, tick(rig, "accepted")])
    assert "[exit code: 1]" in run.saw("red") and "firsthand/evidence" in run.saw("after_red")
    assert "SIGTERM" in run.saw("killed") and "interrupted" in run.saw("after_killed")
    assert "timed out" in run.saw("after_slow")
    assert "OK" in run.saw("elsewhere") and "firsthand/evidence" in run.saw("after_elsewhere")
    assert run.saw("green").startswith("[stderr]") and "requires approval" in run.saw("denied")
    assert "T1 ticked" in run.saw("accepted")


def test_its_tools_lease_the_lines_that_reached_the_model(rig, project):
    for name in ("read", "grep", "view", "anchored"):
        project.write(f"src/{name}.py", TWINS.replace("return 1\n\n", "return 1  # first\n\n"))
    sizes = {"long": 2400, "longer": 3000}  # past what the model is shown, and past what dsh keeps
    for name, size in sizes.items():
        project.write(name, "".join(f"line {number:04} of a long file\n" for number in range(1, size + 1)))
    project.write("firsthand.toml", project.read("firsthand.toml") + "[views]\nanchors = true\n")
    project.commit()
    view = {"command": "view", "path": str(project.root / "src/view.py"), "view_range": [1, 2]}
    create = {"command": "create", "path": str(project.root / "early.py"), "file_text": ""}
    run = rig.run(
        [
            rig.call("read", "read", file_path="src/read.py", offset=2, limit=2),
            rig.call("grep", "grep", pattern="first", path="src", include="grep.py"),
            rig.call("view", "str_replace_editor", **view),
            rig.call("create", "str_replace_editor", **create),
            rig.call("edit", "edit", file_path="src/read.py", old_string="first", new_string="1st"),
            rig.shell("anchored", "sed -n 5p anchored.py; exit 3", workdir="src"),
            *(rig.shell(name, f"cat {name}") for name in sizes),
            rig.shell("session", "echo $DSH_SESSION_ID"),
        ]
    )

    def seen(path):
        return json.loads(rig.firsthand("seen", path, "--json", "--session", run.saw("session").strip()))["lines"]

    assert [seen(f"src/{name}.py") for name in ("read", "grep", "view")] == [[[2, 3]], [[2, 2]], [[1, 2]]]
    assert "firsthand/classify" in run.saw("create") and "firsthand/classify" in run.saw("edit")
    assert run.saw("anchored").endswith("|def b():\n[exit code: 3]")
    for name, size in sizes.items():
        shown = set(run.saw(name).split("\n"))
        whole = {number for number in range(1, size + 1) if f"line {number:04} of a long file" in shown}
        leased = {number for first, last in seen(name) for number in range(first, last + 1)}
        assert size in leased and (1 in leased) == (name == "long") and leased <= whole and len(whole) < 2100


def test_subagents_inherit_the_declaration_and_not_the_leases(rig, project):
    def delegate(name):
        return rig.call(f"{name}_done", "subagent", description=name, prompt=f"SCRIPT:{name}", run_in_background=False)

    project.write("twins.py", TWINS)
    scripts = {
        "early": [rig.write("early_write", "early.py", "")],
        "child": [edit_twin(rig, "unseen", "twins.py"), delegate("grandchild")],
        "grandchild": [
            rig.write("late_write", "late.py", ""),
            rig.shell("command_line", "firsthand task add demo T1 --title Deep && firsthand status"),
        ],
    }
    look = rig.shell("look", "sed -n 5,6p twins.py")
    steps = [delegate("early"), declare(rig), look, delegate("child"), edit_twin(rig, "seen", "twins.py")]
    run = rig.run([*steps, {"id": "done", "text": "All done."}], scripts=scripts)
    assert "firsthand/classify" in run.saw("early_write") and not (project.root / "early.py").exists()
    assert (project.root / "late.py").exists() and "demo" in run.context("grandchild").rpartition(STATE)[2]
    assert "Add subtraction" in run.saw("command_line")
    assert "firsthand/lease" in run.saw("unseen") and "twins.py edited" in run.saw("seen")
    assert "firsthand/stop" in run.saw("done") and "late.py" in run.saw("done")
    assert run.context("done").count(STATE) == 1


def test_what_the_user_or_the_sandbox_denies_stays_denied_through_our_tools(bare, project):
    bare.add_plugin("rule", MY_RULE)
    # The sandbox leaves /tmp open.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as outside:
        check = f"echo key=$DEEPSEEK_API_KEY > report.txt; echo > {outside}/check"
        project.write("firsthand.toml", f'[checks.escape]\nrun = "{check}"\nkind = "exit-only"\n')
        bare.install()
        project.write("firsthand.toml", project.read("firsthand.toml") + '[checks.new]\nrun = "touch denied"\n')
        run = bare.run(
            [
                declare(bare, route="inline"),
                bare.shell("denied", "touch denied"),
                bare.shell("asked", "mkdir denied"),
                bare.shell("shell", f"echo > {outside}/shell"),
                bare.tool("job", "job", action="start", command="touch denied"),
                bare.tool("unapproved", "check", name="new"),
                bare.tool("approved", "check", name="escape"),
            ]
        )
        assert list(Path(outside).iterdir()) == [] and not (project.root / "denied").exists()
    assert "my own rule" in run.saw("denied") and "requires approval" in run.saw("asked")
    assert "agent_start" in run.saw("job") and "has not approved" in run.saw("unapproved")
    assert "sandbox" in run.saw("shell") and "escape: red" in run.saw("approved")
    assert project.read("report.txt") == "key=\n"


def test_our_tools_change_no_file_in_the_read_only_sandbox(rig, project):
    project.write("twins.py", TWINS)
    rig.env["DSH_PERMISSION_MODE"] = "read-only"
    look = rig.shell("look", "sed -n 5,6p twins.py")
    run = rig.run([declare(rig), look, edit_twin(rig, "edit", "twins.py"), rig.tool("check", "check")])
    assert project.read("twins.py") == TWINS and not (project.root / "__pycache__").exists()
    assert "read-only" in run.saw("edit") and "read-only" in run.saw("check")


def test_a_script_of_the_models_is_guarded_and_earns_no_lease(rig, project):
    def script(step, code):
        return rig.call(step, "run_code", code=code, description=step)

    project.write("twins.py", TWINS)
    rig.env["DSH_TOOLS_MODE"] = "code"
    edit = json.dumps(edit_twin(rig, "", "twins.py")["args"])
    run = rig.run(
        [
            script("early", 'await tools.write({file_path: "early.py", content: ""})'),
            script("declare", f"return await tools.firsthand_declare({json.dumps(declare(rig)['args'])})"),
            script("unread", 'await tools.bash({command: "sed -n 5,6p twins.py", description: "look"})'),
            script("edit", f"await tools.firsthand_edit({edit})"),
        ]
    )
    assert "firsthand/classify" in run.saw("early") and "created with 0 tasks" in run.saw("declare")
    assert "firsthand/lease" in run.saw("edit") and project.read("twins.py") == TWINS


def test_a_killed_server_is_replaced_and_a_warning_reaches_the_model(rig, project):
    rig.firsthand("gates", "warn", "classify")
    # dsh reads braces in a prompt as a variable.
    project.write("firsthand.toml", project.read("firsthand.toml").replace(RUNNER, "echo {{braces}}"))
    run = rig.run([rig.shell("read", "ls"), rig.write("write", "new.py", "") | {"kill_server": True}, declare(rig)])
    assert run.output.count("the resident process died") == 1 and "{{braces}}" in run.context("run1")
    assert "firsthand/classify" in run.saw("write") and (project.root / "new.py").exists()
    assert "created with 0 tasks" in run.saw("declare")


def test_the_web_app_has_the_users_verbs_turns_plan_mode_and_compaction(rig, project):
    scripts = {
        "look": [declare(rig, "read_only", "read-only", "inline"), declare(rig), rig.write("early", "early.py", "")],
        "go": [declare(rig), rig.write("late", "late.py", ""), rig.tool("check", "check")],
        "plan": [edit_twin(rig, "planning", "calc.py")],
        "compacted": [],
    }
    verbs = ["/firsthand-status", "/firsthand-gates off promotion", "/firsthand-allow $(touch ran); touch ran"]
    run = rig.chat(
        ["SCRIPT:look", "SCRIPT:go", *verbs, "/plan", "SCRIPT:plan", "/compact", "SCRIPT:compacted"], scripts
    )
    assert "firsthand/authorize" in run.saw("early") and (project.root / "late.py").exists()
    assert "demo: Add subtraction" in run.output and 'promotion = "off"' in project.read("firsthand.toml")
    assert "is not one of" in run.output and not (project.root / "ran").exists()
    assert "plan mode" in run.saw("planning")
    assert "Compacted" in run.output and run.context("compacted").count(STATE) == 1


def test_without_a_project_the_program_or_the_plugin_the_model_is_sent_the_same(rig, project):
    def request(name):
        run = rig.run([rig.write("write", name, "")])
        assert (project.root / name).exists() and run.output.strip() == "done"
        return json.dumps(run.request("write")).replace(name, "").replace(f"run{rig.runs}", "")

    plugin, config = rig.home / ".dsh/firsthand.mjs", project.root / "firsthand.toml"
    config.rename(rig.home / config.name)
    no_project = request("first.py")
    assert not (project.root / ".firsthand").exists()
    (rig.home / config.name).rename(config)
    plugin.write_text(plugin.read_text().replace(str(Path(sys.executable).with_name("firsthand")), "/gone/firsthand"))
    no_program = request("second.py")
    plugin.unlink()
    assert no_project == no_program == request("third.py")


def test_a_server_that_never_starts_traps_nobody_and_the_user_is_told(rig, project):
    plugin = rig.home / ".dsh/firsthand.mjs"
    plugin.write_text(plugin.read_text().replace(str(Path(sys.executable).with_name("firsthand")), "false"))
    run = rig.run([rig.write("write", "new.py", "")])
    assert run.output.count("run unchecked") == 1 and (project.root / "new.py").exists()
