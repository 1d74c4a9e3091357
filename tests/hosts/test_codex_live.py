"""The real Codex after a real `firsthand install`. Only the model is scripted."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.test_live import INSTALLS, declare, tick
from tests.rig import obstacle
from tests.rig.codex import CODE_MODE, SKIP_APPROVAL, Host
from tests.support import RUNNER

pytestmark = pytest.mark.host


@pytest.fixture
def rig(project, tmp_path):
    if reason := obstacle("codex", INSTALLS):
        pytest.skip(reason)
    project.write(".gitignore", "__pycache__/\n")
    project.commit()
    return Host(tmp_path / "rig", project.root, INSTALLS)


def doctor(rig):
    command = [sys.executable, "-m", "firsthand", "doctor"]
    return subprocess.run(command, cwd=rig.root, env=rig.env, capture_output=True, text=True)


def seen(rig, run, path):
    session = re.search(r'"thread_id":"([\w-]+)"', run.output)[1]
    lines = json.loads(rig.firsthand("seen", path, "--session", session, "--json"))["lines"]
    return {number for first, last in lines for number in range(first, last + 1)}


def adding(path):
    return f"*** Begin Patch\n*** Add File: {path}\n+X = 1\n*** End Patch"


def test_hooks_run_once_the_user_trusts_them_and_outlive_the_server(rig, project):
    rig.argv.remove(SKIP_APPROVAL)
    assert "`/hooks`" in rig.firsthand("install", "codex")
    unapproved = doctor(rig)
    assert (unapproved.returncode, "until you approve them" in unapproved.stdout) == (1, True)
    run = rig.run([rig.write("unguarded", "skipped.py", "X = 1\n"), declare(rig)])
    assert (project.read("skipped.py"), "firsthand doctor" in run.saw("declare")) == ("X = 1\n", True)

    rig.trust_hooks()
    assert doctor(rig).returncode == 0
    run = rig.run(
        [
            rig.tool("alive", "read", path="calc.py"),
            rig.write("after_kill", "early.py", "X = 1\n") | {"kill_server": True},
            declare(rig, "dead"),
            rig.shell("typed", "firsthand declare --intent change --route inline --slug demo --summary Add"),
            rig.write("declared", "late.py", "X = 1\n"),
        ]
    )
    assert "|def add" in run.saw("alive") and "firsthand/classify" in run.saw("after_kill")
    assert "mcp__firsthand" in json.dumps(run.request("alive")["tools"])
    assert "its command line has the same verbs" in run.context("dead")
    assert [path.name for path in project.root.glob("*l[ya]*.py")] == ["late.py"]


def test_patches_are_judged_in_every_form_and_only_shown_lines_are_leased(rig, project):
    project.write("long.txt", "".join(f"row {number} end\n" for number in range(1, 5001)))
    project.write("sub/keep", "")
    rig.firsthand("install", "codex")
    rig.firsthand("install", "codex", "--user")
    rig.firsthand("allow", "classify")  # A call that is judged twice would use this up, and then be refused.
    config = project.read(".codex/config.toml")
    run = rig.run(
        [
            rig.shell("allowed", f"apply_patch <<'EOF'\n{adding('allowed.py')}\nEOF"),
            rig.shell("heredoc", f"cd sub && applypatch <<'EOF'\n{adding('early.py')}\nEOF"),
            rig.shell("argument", f"apply_patch '{adding('early.py')}'"),
            rig.shell("clipped", "cat long.txt", max_output_tokens=100),
            declare(rig, route="inline"),
            rig.shell("declared", f"cd sub && apply_patch <<'EOF'\n{adding('late.py')}\nEOF"),
            rig.patch("removal", "*** Delete File: .codex/hooks.json\n"),
            rig.patch("switch", "*** Update File: .codex/config.toml\n@@\n+[features]\n+hooks = false\n"),
            rig.patch("other", "*** Update File: .codex/config.toml\n@@\n+[tui]\n+animations = false\n"),
        ]
    )
    assert "firsthand/classify: " in run.saw("heredoc") and "sub/early.py" in run.saw("heredoc")
    assert "firsthand/classify: " in run.saw("argument")
    assert "firsthand/protect: " in run.saw("removal") and "firsthand/protect: " in run.saw("switch")
    assert project.read(".codex/config.toml") == config + "[tui]\nanimations = false\n"
    assert (project.read("allowed.py"), list(project.root.rglob("early.py"))) == ("X = 1\n", [])
    assert seen(rig, run, "sub/late.py") == {1}
    whole = set(map(int, re.findall(r"^row (\d+) end$", run.saw("clipped"), re.MULTILINE)))
    assert {1, 5000} <= seen(rig, run, "long.txt") == whole


def test_a_model_that_calls_tools_from_javascript_is_guarded_and_can_use_ours(rig, project):
    project.write("hidden.py", "X = 1\n")
    project.write("firsthand.toml", '[checks.test]\nrun = "sh slow.sh"\n')
    project.write("slow.sh", f"{RUNNER} || exit; sleep 1; echo finished\n")
    project.commit()
    rig.install()

    def call(tool, **arguments):
        return f"await tools.{tool}({json.dumps(arguments)})"

    def shell(command, **more):
        return call("exec_command", cmd=command, login=False, **more)

    ticking = f"text({call('mcp__firsthand__task', action='check', id='T1')});"
    declaring = call("mcp__firsthand__declare", intent="change", route="tracked", slug="demo", summary="Add")
    patching = f"text(await tools.apply_patch({json.dumps(adding('new.py'))}));"
    polling = (
        f"let r = {shell('sh slow.sh', yield_time_ms=250)}; text(r.session_id ? 'yielded' : 'quick');"
        "while (r.session_id) r = await tools.write_stdin({session_id: r.session_id, chars: ''});"
    )
    run = rig.run(
        [
            rig.script("undeclared", patching),
            rig.script("printed", f"const r = {shell('cat calc.py')};\ntext(r.output);"),
            rig.script("counted", f"const r = {shell('cat hidden.py')};\ntext(r.output.length);"),
            rig.script("work", f"{declaring}; {call('mcp__firsthand__task', action='add', title='Add')}; {patching}"),
            rig.script("no_run", ticking),
            rig.script("polled", polling + ticking),
        ],
        *CODE_MODE,
    )
    assert "firsthand/classify" in run.saw("undeclared") and project.read("new.py") == "X = 1\n"
    assert (seen(rig, run, "calc.py"), seen(rig, run, "hidden.py")) == ({1, 2}, set())
    assert "firsthand/evidence" in run.saw("no_run")
    assert "yielded" in run.saw("polled") and "T1 ticked" in run.saw("polled")


def test_check_works_in_the_sandbox_and_what_the_user_denied_stays_denied(rig, project):
    (rig.home / ".codex/rules").mkdir()
    (rig.home / ".codex/rules/default.rules").write_text('prefix_rule(pattern=["touch"], decision="forbidden")\n')
    rig.firsthand("install", "codex", "--user")
    rig.approve("job")
    run = rig.run(
        [
            declare(rig),
            rig.tool("add", "task", action="add", title="Add"),
            rig.write("work", "new.py", "X = 1\n"),
            rig.shell("outside", "echo x > ~/outside"),
            rig.shell("denied", "touch denied"),
            rig.tool("job", "job", action="start", command="touch denied"),
            rig.shell("job_command", "firsthand job start --wait 5 -- touch denied"),
            rig.tool("unasked", "check"),
            rig.shell("check", "firsthand check"),
            tick(rig, "tick"),
        ],
        *("--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true"),
    )
    assert "Read-only file system" in run.saw("outside")
    assert "rejected" in run.saw("denied") and "shell rules cannot see" in run.saw("job")
    assert "firsthand/rules" in run.saw("job_command") and not (project.root / "denied").exists()
    assert "approval" in run.saw("unasked") and "green" not in run.saw("unasked")
    assert "test: green, 1 passed" in run.saw("check") and "T1 ticked" in run.saw("tick")


def test_a_read_only_subagent_is_held_to_reading_and_has_its_own_leases(rig, project):
    rig.install()
    rig.firsthand("agents", "codex")
    spawn = "await tools.multi_agent_v1__spawn_agent({message: 'SCRIPT:child', agent_type: 'explore'})"
    wait = "await tools.multi_agent_v1__wait_agent({targets: [child.agent_id], timeout_ms: 120000})"
    child = [rig.shell("look", "cat calc.py"), rig.write("write", "child.py", "X = 1\n")]
    steps = [declare(rig, route="inline"), rig.script("spawn", f"const child = {spawn}; text({wait});")]
    run = rig.run(steps, "--enable", "code_mode", scripts={"child": child})
    assert "You cannot change files" in run.context("child") and "<firsthand-state>" in run.context("child")
    assert "def add" in run.saw("look") and "firsthand/authorize" in run.saw("write")
    assert (seen(rig, run, "calc.py"), (project.root / "child.py").exists()) == (set(), False)


def test_a_teammate_without_firsthand_notices_nothing(rig, project):
    project.write(".codex/hooks.json", "{}\n")
    project.write(".codex/config.toml", "# The team's.\n")
    project.commit()
    own = rig.settings.read_text()
    rig.install()
    assert project.git("status", "--short") == "M .codex/hooks.json"
    assert str(Path(sys.executable).parent) not in project.read(".codex/hooks.json")
    rig.settings.write_text(own)
    rig.env["PATH"] = rig.env["PATH"].replace(f":{Path(sys.executable).parent}:", ":")
    assert shutil.which("firsthand", path=rig.env["PATH"]) is None
    run = rig.run([rig.write("write", "new.py", "X = 1\n")])
    assert project.read("new.py") == "X = 1\n"
    assert "firsthand" not in run.output and "hook" not in run.saw("write")
