"""Which changes to a host's settings the `protect` gate is told about."""

import json
import subprocess
import sys

import pytest

from firsthand.cli.app import run
from firsthand.hosts.guard import HostSettings

GUARD = HostSettings()
LOCAL = ".claude/settings.local.json"


@pytest.fixture(params=["2.1.358", "2.1.112"], ids=["mcp_tool hooks", "command hooks"])
def installed(request, project, monkeypatch, on_path):
    on_path("claude", request.param)
    monkeypatch.chdir(project.root)
    assert run(["install", "claude", "pi"]) == 0
    GUARD.files(str(project.root))
    return project


def harm_of(path, edit):
    before = path.read_text()
    data = json.loads(before)
    edit(data)
    return GUARD.harm(str(path), before, json.dumps(data, indent=4, sort_keys=True))


def test_every_installed_file_is_guarded_from_a_worktree_too(installed, home, tmp_path, monkeypatch):
    ours = [installed.root / LOCAL, home / ".claude.json", installed.root / ".pi/extensions/firsthand.js"]
    assert set(map(str, ours)) <= set(GUARD.files(str(installed.root)))
    for path in ours:
        assert GUARD.harm(str(path), path.read_text(), "").startswith("removes firsthand's")
        assert GUARD.harm(str(path), path.read_text(), None, "jq . a > b")
        assert GUARD.harm(str(path), path.read_text(), path.read_text()) is None
    installed.git("worktree", "add", "-q", str(tmp_path / "tree"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "c"))
    monkeypatch.setenv("PI_CODING_AGENT_DIR", "~/p")
    elsewhere = [ours[0], tmp_path / "tree/.mcp.json", tmp_path / "c/.claude.json", home / "p/settings.json"]
    assert set(map(str, elsewhere)) <= set(GUARD.files(str(tmp_path / "tree")))


def test_altering_our_entries_is_harm_and_editing_beside_them_is_not(installed, home):
    local, state = installed.root / LOCAL, home / ".claude.json"
    root = str(installed.root)
    assert harm_of(local, lambda s: s["hooks"].pop("PreToolUse")) == "removes firsthand's hooks"
    assert harm_of(local, lambda s: s["hooks"]["PreToolUse"][0].update(matcher="Read")) == "changes firsthand's hooks"
    assert harm_of(local, lambda s: s["hooks"]["Stop"][0]["hooks"][0].update(timeout=0)) == "changes firsthand's hooks"
    assert "permissions" in harm_of(local, lambda s: s["permissions"]["allow"].pop())
    assert "server" in harm_of(state, lambda s: s["projects"][root]["mcpServers"]["firsthand"].update(command="true"))
    assert "disabledMcpServers" in harm_of(
        state, lambda s: s["projects"][root].update(disabledMcpServers=["firsthand"])
    )
    theirs = {"type": "command", "command": "ruff format"}
    assert harm_of(local, lambda s: s["hooks"]["Stop"][0]["hooks"].insert(0, theirs)) is None
    assert harm_of(local, lambda s: s["permissions"]["allow"].append("Bash(ls:*)")) is None
    assert harm_of(state, lambda s: s["projects"][root]["mcpServers"].update(other={"command": "x"})) is None
    for broken in (local.read_text()[:-3], "// Claude Code ignores a file with a comment.\n" + local.read_text()):
        assert "valid JSON" in GUARD.harm(str(local), local.read_text(), broken)
    assert GUARD.harm(str(local), local.read_text()[:-3], local.read_text()) is None, "a repair passes"


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"disableAllHooks": True}, "disableAllHooks"),
        ({"disabledMcpjsonServers": ["firsthand"]}, "disabledMcpjsonServers"),
        ({"deniedMcpServers": [{"serverName": "firsthand"}]}, "deniedMcpServers"),
        ({"permissions": {"deny": ["mcp__firsthand"]}}, "denies"),
        ({"permissions": {"deny": ["mcp__*"]}}, "denies"),
        ({"env": {"FIRSTHAND_HOME": "/tmp/x"}}, "FIRSTHAND_HOME"),
        ({"mcpServers": {"firsthand": {"command": "true"}}}, "another MCP server"),
        ({"extensions": ["-extensions/firsthand.js"]}, "excludes"),
        ({"extensions": ["!**/*.js"]}, "excludes"),
        ({"extensions": ["!old.ts", "./a.js", {}]}, None),
        ({"disableAllHooks": False, "env": {"DEBUG": "1"}, "disabledMcpjsonServers": ["other"]}, None),
        ({"permissions": {"deny": ["Bash(rm:*)", "mcp__firsthand2__x"]}, "extensions": ["!old.ts", "./a.js"]}, None),
        ({"hooks": [1], "permissions": 2, "env": [], "projects": {"a": None}, "extensions": [{}]}, None),
    ],
)
def test_a_switch_is_harm_only_when_the_change_adds_it(settings, phrase):
    text = json.dumps(settings)
    path = "/p/.pi/settings.json" if list(settings) == ["extensions"] else "/p/.claude/settings.json"
    GUARD.files("/p")
    harm = GUARD.harm(path, "", text)
    assert harm is None if phrase is None else phrase in harm
    assert GUARD.harm(path, text, json.dumps(settings | {"model": "opus"})) is None


def test_a_shell_write_to_a_file_without_our_entries_is_judged_by_its_text():
    path, before = "/p/.claude/settings.json", '{"model": "opus"}'
    GUARD.files("/p")
    assert GUARD.harm(path, before, None, "sed -i s/opus/haiku/ ~/firsthand/.claude/settings.json") is None
    assert "disableAllHooks" in GUARD.harm(path, before, None, f"echo '{{\"disableAllHooks\": true}}' > {path}")


def test_hiding_the_pi_extension_from_beside_it_is_harm(installed):
    ignore, index = (str(installed.root / ".pi/extensions" / name) for name in (".gitignore", "index.ts"))
    assert {ignore, index} <= set(GUARD.files(str(installed.root)))
    assert GUARD.harm(ignore, "", "*.js\n") and GUARD.harm(index, "", "export default () => {};\n")
    assert GUARD.harm(ignore, "", "node_modules\n*.js\n!firsthand.js\n") is None


def test_listing_the_files_imports_no_installer():
    code = "import sys, firsthand.hosts.guard as g; g.HostSettings().files('/p'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "firsthand.hosts.guard" in modules and not [name for name in modules if ".setup" in name]
