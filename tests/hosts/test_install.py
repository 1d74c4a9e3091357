"""`firsthand install` and `uninstall`, on real files and repositories."""

import json
import os
import pty
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from firsthand import config
from firsthand.cli.app import run
from firsthand.engine import TOOLS
from firsthand.hosts.claude.adapter import COMMAND_EVENTS, RESIDENT_EVENTS
from tests.support import FILES, Project

LOCAL = ".claude/settings.local.json"
EXTENSION = ".pi/extensions/firsthand.js"
THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}
THEIRS = {"model": "opus", "hooks": {"PreToolUse": [THEIR_HOOK]}, "permissions": {"allow": ["Bash(ls:*)"]}}


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRSTHAND_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(autouse=True)
def recent_claude(on_path):
    on_path("claude", "2.1.358 (Claude Code)")


@pytest.fixture
def fresh(tmp_path):
    """A repository that has not met firsthand."""
    return Project.create(tmp_path / 'it\'s "new"', {k: v for k, v in FILES.items() if k != "firsthand.toml"})


@pytest.fixture
def firsthand(capsys, monkeypatch):
    """The command line in this process, which spares a Python start. Returns all that it printed."""

    def call(folder, *arguments, status=0):
        monkeypatch.chdir(folder.root if isinstance(folder, Project) else folder)
        actual = run(list(arguments))
        output = "".join(capsys.readouterr())
        assert actual == status, output
        return output

    return call


def snapshot(*folders):
    """Each folder, link and file, with git's exclude file as the only one of git's own."""
    paths = [p for folder in folders for p in folder.rglob("*") if ".git" not in p.parts or "info" in p.parts]
    return {p: (p.is_symlink(), p.stat().st_mode, p.is_file() and p.read_bytes()) for p in paths}


def handlers(path):
    hooks = json.loads(path.read_text("utf-8-sig"))["hooks"]
    return {event: [handler for group in groups for handler in group["hooks"]] for event, groups in hooks.items()}


def server(home, root):
    return json.loads((home / ".claude.json").read_text())["projects"][str(root)]["mcpServers"]["firsthand"]


def test_a_first_install_from_a_subfolder_sets_up_the_repository_and_shows_git_only_the_config(fresh, home):
    (fresh.root / "sub").mkdir()
    done = fresh.cli("install", "claude", "pi", cwd=fresh.root / "sub")
    assert done.returncode == 0, done.stderr
    assert "Test command: python -m unittest" in done.stdout
    assert "Restart Claude Code" in done.stdout and "trust the project" in done.stdout
    assert fresh.git("status", "--porcelain") == "?? firsthand.toml"
    assert [(c.run, "docs/" in c.ignore) for c in config.load(str(fresh.root)).checks] == [("python -m unittest", True)]
    kinds = {event: [handler["type"] for handler in found] for event, found in handlers(fresh.root / LOCAL).items()}
    assert kinds == {e: ["mcp_tool"] for e in RESIDENT_EVENTS} | {e: ["command"] for e in COMMAND_EVENTS}
    program = server(home, fresh.root)["command"]
    assert os.path.isabs(program) and f'const COMMAND = ["{program}"' in fresh.read(EXTENSION)


def test_only_the_tools_that_run_nothing_are_preapproved(project, firsthand):
    firsthand(project, "install", "claude")
    allowed = json.loads(project.read(LOCAL))["permissions"]["allow"]
    assert allowed == [f"mcp__firsthand__{tool.name}" for tool in TOOLS if tool.preapproved]
    assert "mcp__firsthand__declare" in allowed
    assert set(allowed) <= {f"mcp__firsthand__{name}" for name in ("declare", "task", "read")}


@pytest.mark.parametrize("level", [[], ["--user"]])
def test_repeating_changes_nothing_and_uninstall_leaves_no_trace(fresh, home, firsthand, level):
    before = snapshot(fresh.root, home)
    firsthand(fresh, "install", "claude", "pi", *level)
    installed = snapshot(fresh.root, home)
    assert installed != before
    assert "Already installed" in firsthand(fresh, "install", "claude", "pi", *level)
    assert snapshot(fresh.root, home) == installed
    firsthand(fresh, "uninstall", *level)
    assert snapshot(fresh.root, home) == before
    assert "Nothing to remove" in firsthand(fresh, "uninstall", *level)


def test_a_dry_run_names_the_files_that_a_real_one_changes_and_writes_nothing(fresh, home, state, firsthand):
    before = snapshot(fresh.root, home)
    planned = json.loads(firsthand(fresh, "install", "claude", "pi", "--dry-run", "--json"))
    assert snapshot(fresh.root, home) == before and not state.exists()
    done = json.loads(firsthand(fresh, "install", "claude", "pi", "--json"))
    assert [c["path"] for c in planned["changes"]] == [c["path"] for c in done["changes"]] != []
    installed = snapshot(fresh.root, home)
    assert "would remove" in firsthand(fresh, "uninstall", "--dry-run")
    assert snapshot(fresh.root, home) == installed


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + json.dumps(THEIRS, indent=3).replace("\n", "\r\n"),
        json.dumps(THEIRS, separators=(",", ":")),
        '{\n\t"hooks": { },\n\t"permissions": {"allow": [\n\t]}\n}\n\n',
        '{"permissions": {"allow": ["mcp__firsthand__task"]}}',
        '// mine\n{\n  "model": "é", // best\n  /* "hooks": 1 */\n}',
        "{}",
        "",
    ],
)
def test_settings_in_any_layout_keep_their_bytes(project, firsthand, text):
    path = project.write(LOCAL, text)
    firsthand(project, "install", "claude")
    installed = path.read_bytes().decode()
    letters = iter(installed)
    assert "mcp_tool" in installed and all(letter in letters for letter in text), "only insertions"
    assert installed.count("mcp__firsthand__task") == 1
    assert "\r\n" not in text or installed.count("\n") == installed.count("\r\n")
    firsthand(project, "uninstall")
    assert path.read_bytes() == text.encode()


def test_install_says_so_when_claude_code_would_ignore_or_disable_the_hooks(project, home, firsthand):
    project.write(LOCAL, "{\n  // mine\n}\n")
    project.write(".claude/settings.json", '{"disableAllHooks": true}')
    output = firsthand(project, "install", "claude")
    assert "not working yet" in output and "line 2 has a comment" in output and "sets disableAllHooks" in output


def test_a_linked_settings_file_stays_a_link_and_keeps_its_mode(project, home, firsthand):
    target = home / "dotfiles.json"
    target.write_text(json.dumps(THEIRS))
    target.chmod(0o640)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(target)
    before = snapshot(home)
    firsthand(project, "install", "claude", "--user")
    assert (home / ".claude/settings.json").is_symlink() and "mcp_tool" in target.read_text()
    firsthand(project, "uninstall", "--user")
    assert snapshot(home) == before


def test_uninstall_keeps_what_the_user_changed_in_between(fresh, firsthand):
    firsthand(fresh, "install", "claude")
    settings = json.loads(fresh.read(LOCAL))
    settings["permissions"]["allow"].insert(1, "Bash(ls:*)")
    settings["hooks"]["Stop"][0]["hooks"] += THEIR_HOOK["hooks"]
    fresh.write(LOCAL, json.dumps(settings, indent=2))
    fresh.write("firsthand.toml", fresh.read("firsthand.toml") + "# mine\n")
    fresh.write(".git/info/exclude", fresh.read(".git/info/exclude") + "notes\n")
    assert "Kept firsthand.toml" in firsthand(fresh, "uninstall")
    expected = {"hooks": {"Stop": [{"hooks": THEIR_HOOK["hooks"]}]}, "permissions": {"allow": ["Bash(ls:*)"]}}
    assert fresh.read(LOCAL) == json.dumps(expected, indent=2)
    assert fresh.read(".git/info/exclude").endswith("notes\n") and "claude" not in fresh.read(".git/info/exclude")


def test_two_projects_come_and_go_in_any_order(project, fresh, home, firsthand):
    (home / ".claude.json").write_text('{\n  "numStartups": 3,\n  "projects": {}\n}')
    before = snapshot(home)
    firsthand(project, "install", "claude")
    firsthand(fresh, "install", "claude")
    firsthand(project, "uninstall")
    assert server(home, fresh.root)["args"][-1] == "serve"
    firsthand(fresh, "uninstall")
    assert snapshot(home) == before


def test_installs_at_the_same_time_lose_no_entry(tmp_path, home):
    roots = [tmp_path.resolve() / name for name in "abc"]
    for root in roots:
        root.mkdir()
    command = [sys.executable, "-m", "firsthand", "install", "claude"]
    processes = [subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL) for root in roots]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert all(server(home, root) for root in roots)


def test_uninstall_works_after_the_state_folder_was_lost(project, state, firsthand):
    project.write(LOCAL, json.dumps(THEIRS, indent=2))
    firsthand(project, "install", "claude", "pi")
    shutil.rmtree(state)
    firsthand(project, "uninstall")
    assert project.read(LOCAL) == json.dumps(THEIRS, indent=2) and not (project.root / EXTENSION).exists()


def test_backups_are_private_and_outside_the_repository(project, state, firsthand):
    project.write(LOCAL, json.dumps(THEIRS))
    changes = json.loads(firsthand(project, "install", "claude", "--json"))["changes"]
    backup = Path(next(change["backup"] for change in changes if change["path"].endswith(LOCAL)))
    assert backup.parent == state / "backups" and backup.read_text() == json.dumps(THEIRS)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (backup, backup.parent)] == [0o600, 0o700]


def test_committed_files_hold_no_local_path_and_are_silent_without_firsthand(project, home, firsthand):
    project.write(LOCAL, "{}\n")
    firsthand(project, "install", "pi")
    project.git("add", "-f", LOCAL, EXTENSION)
    assert "is committed" in firsthand(project, "install", "claude", "pi")
    assert os.path.dirname(sys.executable) not in project.read(LOCAL) + project.read(EXTENSION)
    (command,) = {handler["command"] for found in handlers(project.root / LOCAL).values() for handler in found}
    teammate = subprocess.run(["/bin/sh", "-c", command], env={"PATH": str(home)}, capture_output=True)
    assert (teammate.returncode, teammate.stdout, teammate.stderr) == (0, b"", b"")


def test_a_file_that_gitignore_asks_for_counts_as_committed(project, firsthand):
    project.write(".gitignore", "!.pi/**\n")
    firsthand(project, "install", "pi")
    assert 'const COMMAND = ["firsthand"];' in project.read(EXTENSION)


def test_a_committed_hook_gives_way_to_the_users_own(project, firsthand):
    project.write(LOCAL, "{}\n")
    project.commit()
    firsthand(project, "install", "claude")
    command = handlers(project.root / LOCAL)["PreToolUse"][0]["command"]
    write = {"tool_name": "Bash", "tool_input": {"command": "touch x"}, "tool_use_id": "1"}
    payload = json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root), **write})
    assert "firsthand/classify" in subprocess.check_output(command, shell=True, input=payload, text=True)
    firsthand(project, "install", "claude", "--user")
    assert subprocess.run(command, shell=True, input=payload, text=True, capture_output=True).stdout == ""


def test_after_a_move_the_old_hook_is_silent_and_one_install_mends_both_levels(project, home, firsthand):
    firsthand(project, "install", "claude", "pi")
    firsthand(project, "install", "claude", "pi", "--user")
    assert handlers(project.root / LOCAL) == handlers(home / ".claude/settings.json"), "Claude runs equal hooks once"
    installed = snapshot(project.root, home)
    for path, (_, _, data) in installed.items():
        if data:
            path.write_bytes(data.replace(os.path.dirname(sys.executable).encode(), b"/gone/bin"))
    old = subprocess.run(handlers(project.root / LOCAL)["Stop"][0]["command"], shell=True, capture_output=True)
    assert "/gone/" in old.args and (old.returncode, old.stdout, old.stderr) == (0, b"", b"")
    firsthand(project, "install", "claude", "pi")
    assert snapshot(project.root, home) == installed
    assert "uninstall claude --user" in firsthand(project, "uninstall")


def test_a_worktree_uses_the_main_checkouts_claude_settings_and_its_own_pi_extension(
    project, home, tmp_path, firsthand
):
    tree = Project(tmp_path.resolve() / "tree")
    project.git("worktree", "add", "-q", str(tree.root))
    firsthand(project, "install", "pi")
    firsthand(tree, "install", "claude", "pi")
    assert handlers(project.root / LOCAL) and server(home, project.root) and (tree.root / EXTENSION).exists()
    assert tree.git("status", "--porcelain") == ""
    firsthand(tree, "uninstall", "pi")
    assert project.git("status", "--porcelain") == ""


def test_the_hosts_own_folder_variables_are_followed(project, home, tmp_path, monkeypatch, firsthand):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "c"))
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path / "p"))
    before = snapshot(home)
    assert "in each project" in firsthand(home, "install", "claude", "pi", "--user")
    assert all(
        (tmp_path / name).exists() for name in ("c/settings.json", "c/.claude.json", "p/extensions/firsthand.js")
    )
    assert snapshot(home) == before


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (LOCAL, '{\n  "a": 1\n  "b": 2\n}', "settings.local.json, line 3"),
        (LOCAL, "[]", "must be a JSON object"),
        (LOCAL, '{"hooks": []}', "`hooks` must be an object"),
        (LOCAL, '{"permissions": {"allow": null}}', "`permissions.allow` must be a list"),
        (LOCAL, "{}".encode("utf-16"), "UTF-16"),
        (EXTENSION, "// my own\n", "was not written by firsthand"),
        ("firsthand.toml", "[checks.test]\nrnu = 'x'\n", "rnu"),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_nothing_changes(fresh, home, firsthand, name, text, message):
    fresh.write(name, text)
    before = snapshot(fresh.root, home)
    assert message in firsthand(fresh, "install", "pi", "claude", status=2)
    assert snapshot(fresh.root, home) == before


def test_a_write_that_fails_takes_back_the_ones_before_it(fresh, home, firsthand):
    fresh.write(".pi", "a file where the folder should be")
    before = snapshot(fresh.root, home)
    assert ".pi" in firsthand(fresh, "install", "claude", "pi", status=1)
    assert snapshot(fresh.root, home) == before


def test_hosts_are_detected_and_wrong_names_explained(project, home, tmp_path, monkeypatch, firsthand):
    assert "Did you mean `claude`?" in firsthand(project, "install", "cluade", status=2)
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Found no coding agent" in firsthand(project, "install", status=2)
    (home / ".pi/agent").mkdir(parents=True)
    assert json.loads(firsthand(project, "install", "--json"))["hosts"] == ["pi"]


def test_the_home_folder_is_never_a_project_even_when_it_is_a_repository(home, firsthand):
    Project(home).git("init", "-q")
    assert "add --user" in firsthand(home, "install", "pi", status=2)
    (home / "notes").mkdir()
    assert "No test command found" in firsthand(home / "notes", "install", "claude")
    assert config.load(str(home / "notes")).checks == () and (home / "notes" / LOCAL).exists()
    assert "# [checks.test]" in (home / "notes/firsthand.toml").read_text()


def test_install_runs_no_fsmonitor_of_the_repository(project, tmp_path, firsthand):
    project.git("config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    firsthand(project, "install", "claude", "pi")
    assert not (tmp_path / "ran").exists()


def test_on_a_terminal_the_user_may_type_another_test_command(fresh):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b'pytest -k "a b"\nn\nn\n')
    command = [sys.executable, "-m", "firsthand", "install", "pi"]
    subprocess.run(command, cwd=fresh.root, stdin=terminal, stdout=terminal, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert [check.run for check in config.load(str(fresh.root)).checks] == ['pytest -k "a b"']


def types_of_hook(project):
    return {handler["type"] for found in handlers(project.root / LOCAL).values() for handler in found}


@pytest.mark.parametrize(
    ("says", "status", "reason"),
    [
        ("2.1.118 (Claude Code)", 0, None),
        ("2.10.0", 0, None),
        ("2.1.117 (Claude Code)", 0, "Claude Code 2.1.117"),
        ("2.1.99 (Claude Code)", 0, "Claude Code 2.1.99"),
        ("2.1.118-beta.1", 0, "Claude Code 2.1.118-beta.1"),
        ("no such option", 0, "version is unknown"),
        ("node 22.1.0 crashed", 1, "version is unknown"),
    ],
)
def test_mcp_hooks_need_a_claude_code_that_is_known_to_take_them(project, firsthand, on_path, says, status, reason):
    on_path("claude", says, status)
    output = firsthand(project, "install", "claude")
    if reason:
        assert types_of_hook(project) == {"command"} and reason in output
    else:
        assert types_of_hook(project) == {"command", "mcp_tool"} and "slower" not in output


@pytest.mark.parametrize("sign", ["copilot", "cursor", "cursor-agent", ".copilot", ".cursor"])
def test_another_reader_of_the_settings_gets_command_hooks(project, home, firsthand, on_path, sign):
    if sign.startswith("."):
        (home / sign).mkdir()
    else:
        on_path(sign, "1.0.0")
    firsthand(project, "install", "claude")
    assert types_of_hook(project) == {"command"}


@pytest.mark.parametrize("versions", [("2.1.358", "2.1.112"), ("2.1.112", "2.1.358")])
def test_installing_again_switches_the_type_of_hook_and_uninstall_takes_either(
    project, home, firsthand, on_path, versions
):
    project.write(LOCAL, json.dumps(THEIRS, indent=2))
    before, seen = snapshot(project.root, home), []
    for version in (*versions, versions[0]):
        on_path("claude", version)
        firsthand(project, "install", "claude")
        assert ("mcp_tool" in types_of_hook(project)) == (version == "2.1.358")
        assert len(handlers(project.root / LOCAL)["PreToolUse"]) == 2, "theirs and one of ours"
        seen.append(snapshot(project.root, home))
    assert seen[0] == seen[2]
    on_path("claude", versions[1])
    firsthand(project, "uninstall")
    assert snapshot(project.root, home) == before
