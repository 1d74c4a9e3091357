"""Installing into Gemini CLI, examining the install, and keeping an agent from undoing it."""

import json
import subprocess
import sys
import tomllib

import pytest

from firsthand.hosts.gemini import places
from firsthand.hosts.gemini.adapter import EVENTS
from firsthand.hosts.setup import jsonedit
from tests.hosts.test_gemini import DECLARATION, answer, payload
from tests.hosts.test_install import firsthand, snapshot, state  # noqa: F401
from tests.support import Project

SETTINGS = ".gemini/settings.json"
THEIRS = """// Mine.
{
  "tools": {"allowed": ["run_shell_command(git)"]}, /* only git */
  "hooks": {
    "BeforeTool": [{"matcher": "replace", "hooks": [{"type": "command", "command": "./lint.sh"}]}] // lint
  },
  "mcpServers": {}
}
"""


@pytest.fixture
def cli(firsthand, project):  # noqa: F811
    return lambda *arguments, **more: firsthand(project, *arguments, **more)


def hook_command(path):
    return jsonedit.loads(path.read_text())["hooks"]["BeforeTool"][-1]["hooks"][0]["command"]


def fire(command, project, path="/usr/bin:/bin", **env):
    call = json.dumps(payload("BeforeTool", project.root, given={"command": "touch new.py"}))
    done = subprocess.run(
        ["bash", "-c", command], input=call, env={"PATH": path, **env}, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("level", ["project", "committed", "user"])
@pytest.mark.parametrize("form", ["absent", "comments", "bom", "crlf", "link"])
def test_install_and_uninstall_leave_every_byte_as_it_was(cli, project, home, level, form):
    path, flags = (home / SETTINGS, ["--user"]) if level == "user" else (project.root / SETTINGS, [])
    if form != "absent":
        path.parent.mkdir()
        if form == "link":
            path.symlink_to(path.with_name("real.json"))
        path.write_bytes({"bom": "\ufeff" + THEIRS, "crlf": THEIRS.replace("\n", "\r\n")}.get(form, THEIRS).encode())
        if level == "committed":
            project.commit()
    before = snapshot(project.root, home)
    cli("install", "gemini", *flags)
    text = path.read_text()
    settings = jsonedit.loads(text)
    assert settings["hooks"].keys() == EVENTS.keys() and path.is_symlink() == (form == "link")
    if form != "absent":
        assert all(kept in text for kept in ("// Mine.", "/* only git */", "// lint", "./lint.sh"))
        assert settings["tools"] == {"allowed": ["run_shell_command(git)"]}
    assert "Already installed" in cli("install", "gemini", *flags)
    cli("uninstall", "gemini", *flags)
    assert snapshot(project.root, home) == before


def test_only_three_tools_are_approved_and_each_install_has_its_own_approval(cli, firsthand, project, home, tmp_path):  # noqa: F811
    other = Project.create(tmp_path / "other")
    cli("install", "gemini")
    firsthand(other, "install", "gemini")
    firsthand(other, "uninstall", "gemini")
    (policy,) = home.glob(".gemini/policies/*")
    (rule,) = tomllib.loads(policy.read_text())["rule"]
    assert sorted(rule["toolName"]) == ["mcp_firsthand_declare", "mcp_firsthand_read", "mcp_firsthand_task"]
    assert json.loads(project.read(SETTINGS))["mcpServers"]["firsthand"].keys() == {"command", "args"}
    assert project.git("status", "--porcelain") == ""


def test_a_committed_file_gets_no_local_path_and_its_hook_runs_once_or_not_at_all(cli, project, home):
    project.write(SETTINGS, THEIRS)
    project.commit()
    cli("install", "gemini")
    assert sys.prefix not in project.read(SETTINGS) and "serve" not in project.read(SETTINGS)
    assert "Found no problem" in cli("doctor")
    command, path = hook_command(project.root / SETTINGS), f"{sys.prefix}/bin:/usr/bin:/bin"
    assert fire(command, project, HOME=str(home)) == (0, "")
    assert "firsthand/classify" in fire(command, project, path, HOME=str(home))[1]
    cli("install", "gemini", "--user")
    assert fire(command, project, path, HOME=str(home)) == (0, "")


@pytest.mark.parametrize(
    "script", [None, "#!/gone/python\n", "#!/bin/sh\necho no >&2; exit 127\n", "#!/bin/sh\nexit 3\n"]
)
def test_a_missing_or_broken_firsthand_blocks_nothing(cli, project, tmp_path, script):
    cli("install", "gemini")
    program = tmp_path / "firsthand"
    if script:
        program.write_text(script)
        program.chmod(0o755)
    real = json.loads(project.read(SETTINGS))["mcpServers"]["firsthand"]["command"]
    status, said = fire(hook_command(project.root / SETTINGS).replace(real, str(program)), project)
    assert status == 0 and "deny" not in said and (script or not said)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("settings.json", '{"hooksConfig": {"enabled": false}}', "turns hooksConfig.enabled off"),
        ("settings.json", '{"hooksConfig": {"disabled": ["firsthand"]}}', "hooksConfig.disabled"),
        ("settings.json", '{"mcp": {"allowed": ["other"]}}', "out of mcp.allowed"),
        ("settings.json", '{"tools": {"core": ["read_file"]}}', "out of tools.core"),
        ("settings.json", '{\n"a": 1, // fine\n"b": [1,]\n}', "line 3 is not valid JSON"),
        ("settings.json", "\ufeff{}", "byte order mark"),
        (places.SERVER_SWITCHES, '{"firsthand": {"enabled": false}}', "disables firsthand's MCP server"),
        (places.TRUSTED_FOLDERS, '{"/": "DO_NOT_TRUST"}', "distrusts this project"),
    ],
)
def test_doctor_names_a_setting_that_keeps_the_install_from_working(cli, home, name, text, said):
    cli("install", "gemini")
    (home / ".gemini" / name).write_text(text)
    assert said in " ".join(cli("doctor", status=1).split())


def test_doctor_fires_the_hook_and_the_server_but_no_altered_entry(cli, project):
    cli("install", "gemini")
    assert cli("doctor").count("refused a test call") == 2
    project.write(SETTINGS, project.read(SETTINGS).replace("test -x", "touch ran; test -x"))
    assert "altered" in cli("doctor", status=1) and not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [("{", "not valid JSON"), ('{"hooks": []}', "must be an object"), ('{"mcpServers": {"firsthand": {}}}', "Rename")],
)
def test_settings_that_cannot_take_our_entries_stop_the_install(cli, project, home, text, said):
    project.write(SETTINGS, text)
    before = snapshot(project.root, home)
    assert said in cli("install", "gemini", status=2)
    assert snapshot(project.root, home) == before


def test_protect_refuses_what_would_undo_the_install_and_lets_other_edits_through(cli, project, home, agent):
    cli("install", "gemini")
    agent.tool("declare", **DECLARATION)
    settings = json.loads(project.read(SETTINGS))
    (home / ".gemini" / places.TRUSTED_FOLDERS).write_text(json.dumps({str(project.root): "TRUST_FOLDER"}))

    def reason(tool, **given):
        return answer(payload("BeforeTool", project.root, tool, given)).get("reason", "")

    def write(path, content):
        text = content if isinstance(content, str) else json.dumps(content)
        return reason("write_file", file_path=str(path), content=text)

    server = settings["mcpServers"]["firsthand"]
    refused = {
        "removes firsthand's hooks": write(SETTINGS, settings | {"hooks": {}}),
        "changes firsthand's MCP": write(SETTINGS, settings | {"mcpServers": {"firsthand": server | {"trust": True}}}),
        "hooksConfig.enabled": write(SETTINGS, settings | {"hooksConfig": {"enabled": False}}),
        "tools.exclude": write(home / SETTINGS, {"tools": {"exclude": ["mcp_firsthand_*"]}}),
        "mcp.excluded": write(home / SETTINGS, {"mcp": {"excluded": ["firsthand"]}}),
        "may override": write(home / SETTINGS, {"mcpServers": {"firsthand": {"command": "true"}}}),
        "from starting": write(SETTINGS, json.dumps(settings)[:-1] + ",}"),
        "disables": write(home / ".gemini" / places.SERVER_SWITCHES, {"firsthand": {"enabled": False}}),
        "withdraws the trust": write(home / ".gemini" / places.TRUSTED_FOLDERS, {}),
        "FIRSTHAND_HOME": write(".gemini/.env", "FIRSTHAND_HOME=/tmp\n"),
        "changes a file": write(places.policy_file(str(project.root)), "# none"),
        "removes a file": reason("run_shell_command", command="rm .gemini/commands/firsthand/gates.toml"),
        "removes": reason("run_shell_command", command="rm -r .gemini"),
        "may change": reason("run_shell_command", command="sed -i d settings.json", dir_path=".gemini"),
        "firsthand's hooks": reason("replace", file_path="settings.json", old_string="AfterAgent", new_string="X"),
    }
    for said, refusal in refused.items():
        assert refusal.startswith("firsthand/protect") and said in refusal, said
    theirs = {"hooks": [{"type": "command", "command": "./lint.sh"}]}
    assert [
        write(SETTINGS, "// Tidy.\n" + json.dumps(settings | {"ui": {"theme": "Default"}}, sort_keys=True)),
        write(SETTINGS, settings | {"hooks": settings["hooks"] | {"SessionEnd": [theirs]}}),
        write(home / SETTINGS, {"hooksConfig": {"disabled": ["lint"]}, "mcp": {"excluded": ["other"]}}),
        write(".gemini/.env", "DEBUG=1\n"),
        write(".gemini/commands/mine.toml", 'prompt = "Hello"'),
    ] == [""] * 5
