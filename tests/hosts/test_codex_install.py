"""Installing into Codex's settings, and keeping an agent from undoing it."""

import json
import tomllib

import pytest

from firsthand.hosts.adapter import Dispatcher
from firsthand.hosts.codex.entries import approvals_needed
from tests.hosts.test_codex import patch, payload
from tests.hosts.test_install import firsthand, state  # noqa: F401
from tests.support import Project

# ruff: noqa: F811
THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}
HOOKS = json.dumps({"hooks": {"PreToolUse": [THEIR_HOOK]}}, indent=2) + "\n"
CONFIG = '# Mine.\nmodel = "big"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n# The end.\n'
FORMS = {
    "plain": lambda text: text,
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "blank lines": lambda text: text + "\n\n",
    "empty": lambda text: "",
}


def server_in(path):
    return tomllib.loads(path.read_text("utf-8-sig"))["mcp_servers"]["firsthand"]


def approve(project, home, hooks):
    states = approvals_needed(str(hooks), json.loads(hooks.read_text()))
    (home / ".codex").mkdir(exist_ok=True)
    with open(home / ".codex/config.toml", "a") as file:
        file.write(f"\n[projects.'{project.root}']\ntrust_level = \"trusted\"\n")
        file.writelines(f"[hooks.state.'{key}']\ntrusted_hash = '{digest}'\n" for key, digest in states.items())


@pytest.mark.parametrize(("form", "user"), [(form, user) for form in FORMS for user in (False, True)])
def test_install_then_uninstall_leaves_every_byte(form, user, project, home, firsthand, tmp_path):
    folder, level = (home / ".codex", ["--user"]) if user else (project.root / ".codex", [])
    folder.mkdir()
    before = {"hooks.json": FORMS[form]("// Mine.\n" + HOOKS).encode(), "config.toml": FORMS[form](CONFIG).encode()}
    for name, data in before.items():
        (tmp_path / name).write_bytes(data)
        (folder / name).symlink_to(tmp_path / name)
    firsthand(project, "install", "codex", *level)
    approved = {name: {"approval_mode": "approve"} for name in ("declare", "task", "read")}
    assert server_in(folder / "config.toml")["tools"] == approved
    assert (folder / "config.toml").read_bytes().startswith(before["config.toml"])
    assert "Already installed" in firsthand(project, "install", "codex", *level)
    firsthand(project, "uninstall", "codex", *level)
    assert {path.name: path.read_bytes() for path in folder.iterdir() if path.is_symlink()} == before


def test_a_project_install_stays_out_of_git_and_leaves_nothing_behind(project, home, firsthand):
    said = firsthand(project, "install", "codex")
    assert "trust this one" in said and "type `/hooks`" in said
    assert (project.git("status", "--short"), (home / ".codex").exists()) == ("", False)
    firsthand(project, "uninstall", "codex")
    assert not (project.root / ".codex").exists()


def test_what_the_user_adds_later_survives_an_update_and_an_uninstall(project, firsthand):
    path = project.write(".codex/config.toml", CONFIG)
    firsthand(project, "install", "codex")
    text = path.read_text().replace("tool_timeout_sec = 660", "tool_timeout_sec = 1\nstartup_timeout_sec = 5")
    path.write_text(text + '[mcp_servers.firsthand.tools.check]\napproval_mode = "approve"\n# Later.\n[tui]\na = 1\n')
    firsthand(project, "install", "codex")
    server = server_in(path)
    assert (server["tool_timeout_sec"], server["startup_timeout_sec"], len(server["tools"])) == (660, 5, 4)
    firsthand(project, "uninstall", "codex")
    assert path.read_text() == CONFIG + "# Later.\n[tui]\na = 1\n"


def test_projects_with_a_committed_config_share_one_server_in_the_users(project, home, firsthand, tmp_path):
    projects = project, Project.create(tmp_path / "second")
    for each in projects:
        each.write(".codex/config.toml", CONFIG)
        each.commit()
        firsthand(each, "install", "codex")
        assert each.git("status", "--short") == ""
    firsthand(projects[0], "uninstall", "codex")
    assert server_in(home / ".codex/config.toml")["args"] == ["serve"]
    firsthand(projects[1], "uninstall", "codex")
    assert not (home / ".codex/config.toml").exists()


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("model = \n", "not valid TOML"),
        ('mcp_servers = { other = { command = "x" } }\n', "as a [mcp_servers.NAME] table"),
        ("mcp_servers = 1\n", "as a [mcp_servers.NAME] table"),
        ('[mcp_servers.firsthand]\ncommand = "other"\n', "is not firsthand's"),
    ],
)
def test_a_config_that_cannot_take_our_server_is_explained_and_left_alone(text, error, project, firsthand):
    path = project.write(".codex/config.toml", text)
    assert error in firsthand(project, "install", "codex", status=2)
    assert (path.read_text(), list(path.parent.iterdir())) == (text, [path])


def test_doctor_names_what_keeps_codex_from_running_the_hooks(project, home, firsthand):
    firsthand(project, "install", "codex")
    approve(project, home, project.root / ".codex/hooks.json")
    assert firsthand(project, "doctor").count("refused a test call") == 2
    # The project's hooks now give way to the user's, which need their own approval.
    assert "until you approve them" in firsthand(project, "install", "codex", "--user")
    with open(home / ".codex/config.toml", "a") as file:
        file.write("[features]\nhooks = false\n")
    project.write(".codex/hooks.json", "\ufeff" + project.read(".codex/hooks.json"))
    said = firsthand(project, "doctor", status=1)
    assert all(words in said for words in ("until you approve them", "`hooks = false`", "must be plain JSON"))


def test_protect_refuses_only_the_edits_that_harm_firsthand(project, agent, home, firsthand):
    hooks = project.write(".codex/hooks.json", HOOKS)
    config, users = project.write(".codex/config.toml", CONFIG), home / ".codex/config.toml"
    firsthand(project, "install", "codex")
    approve(project, home, hooks)
    agent.declare(route="inline")

    def answer(command, tool="apply_patch"):
        return json.dumps(Dispatcher().answer("codex", payload(command, tool=tool, cwd=project.root)))

    def rewriting(path, old, new):
        assert old in path.read_text()
        lines = path.read_text().replace(old, new, 1).splitlines()
        return answer(patch(f"*** Add File: {path}\n" + "".join(f"+{line}\n" for line in lines)))

    harmful = {
        "changes firsthand's hooks": rewriting(hooks, "exec ", "true "),
        "moves firsthand's hooks": rewriting(hooks, '"PreToolUse": [', '"PreToolUse": [{"hooks": []},'),
        "does not read": rewriting(hooks, "{", "// Note.\n{"),
        "removes firsthand's hooks": answer("rm -r .codex", "Bash"),
        "changes firsthand's MCP server": rewriting(config, "tools.read]", "tools.job]"),
        "disables firsthand's MCP server": rewriting(config, "args =", "enabled = false\nargs ="),
        "may change firsthand's entries": answer(patch(f'*** Update File: {config}\n-approval_mode = "approve"\n')),
        "approval of firsthand's hooks": rewriting(users, "trusted_hash", "enabled = false\ntrusted_hash"),
        "ends Codex's trust": rewriting(users, '"trusted"', '"untrusted"'),
        "in firsthand's name": answer("echo 'firsthand hook codex' > ~/.codex/hooks.json", "Bash"),
        "turn firsthand off in Codex": answer("codex features disable hooks", "Bash"),
    }
    assert {said: reply for said, reply in harmful.items() if said not in reply or "/protect" not in reply} == {}
    harmless = (
        rewriting(hooks, "./lint.sh", "./other.sh"),
        rewriting(users, "[projects", 'model = "small"\n[projects'),
        answer(patch('*** Update File: .codex/config.toml\n@@\n-command = "x"\n+command = "y"\n')),
    )
    assert [reply for reply in harmless if "deny" in reply] == []
