"""zsh's and macOS's own forms. The real zsh runs each on scratch files, and must do what the analysis says."""

import os
import subprocess

import pytest

from firsthand import Shell
from firsthand.locating import locate
from firsthand.shell import explain
from tests.support import need


def zsh(command, folder):
    need("zsh")
    return subprocess.run(["zsh", "-fc", command], cwd=folder, capture_output=True, check=False).returncode


@pytest.mark.parametrize(
    "operator", [">!", ">|", ">>!", ">>|", "&>!", "&>|", ">&!", ">&|", ">>&", "&>>!", ">>&!", "2>!"]
)
def test_a_redirect_names_the_file_that_zsh_writes_and_knows_what_it_loses(operator, tmp_path):
    (tmp_path / "notes").write_text("old\n")
    command = f"echo new {operator} notes"
    assert zsh(command, tmp_path) == 0
    (write,) = explain(command).writes
    assert [write.path] == os.listdir(tmp_path)
    assert bool(write.loses) == ("old" not in (tmp_path / "notes").read_text())


def test_a_line_that_bash_would_read_otherwise_is_no_proven_read():
    assert explain("echo x >! /dev/null").effect == "unknown"


@pytest.mark.parametrize(("prefix", "left"), [("noglob", ["a.md"]), ("nocorrect", [])])
def test_a_prefix_is_taken_off(prefix, left, tmp_path):
    (tmp_path / "a.md").touch()
    (tmp_path / "*.md").touch()
    zsh(f"{prefix} rm *.md", tmp_path)
    assert os.listdir(tmp_path) == left
    assert [(write.path, write.glob) for write in explain(f"{prefix} rm *.md").writes] == [("*.md", not left)]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("setopt pipefail; ./check | tail", True),
        ("setopt PIPE_FAIL err_exit; ./check | tail; echo done", True),
        ("unsetopt no_pipefail; ./check | tail", True),
        ("setopt pipefail; unsetopt pipefail; ./check | tail", False),
        ("setopt nopipefail; ./check | tail", False),
        ("setopt null_glob; ./check", True),
        ("setopt no_exec; ./check", False),
        ("./check | tail; exit $pipestatus[1]", True),
        ("echo | ./check | tail; rc=${pipestatus[2]}; echo done; exit $rc", True),
        ("./check | tail; exit ${pipestatus[2]}", False),
        ("./check | tail; echo; exit $pipestatus[1]", False),
        ("./check | tail; echo $pipestatus[1]", False),
        ("./check | tail; exit ${PIPESTATUS[0]}", False),
    ],
)
def test_a_status_is_shown_where_zsh_shows_it(command, shown, tmp_path):
    (tmp_path / "check").write_text("#!/bin/sh\nexit 3\n")
    (tmp_path / "check").chmod(0o755)
    (call,) = [call for call in explain(command).calls if call.argv == ("./check",)]
    assert (zsh(command, tmp_path) == 3, call.status_shown) == (shown, shown)


@pytest.mark.parametrize("options", ["-arm64", "-arch x86_64", "-x86_64 -e CI=1 -d HOME"])
def test_arch_runs_its_command(options):
    (call,) = explain(f"arch {options} git reset --hard").calls
    assert (call.argv, call.status_shown) == (("git", "reset", "--hard"), True)


@pytest.mark.parametrize("word", ["${TMPDIR}notes", '"$TMPDIR"notes', "$TMPDIR/notes", "${TMPDIR:-/tmp}notes"])
def test_a_temp_folder_may_end_in_a_slash(word, tmp_path, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", f"{tmp_path}/")
    zsh(f"touch {word}", home)
    (write,) = explain(f"touch {word}").writes
    assert [locate(write.path, str(home))] == [str(path.resolve()) for path in tmp_path.iterdir()]


@pytest.mark.parametrize("line", ["setopt pipefail; {} | tail", "{} | tail; exit ${{pipestatus[1]}}"])
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_zshs_forms_prove_a_pass_only_in_zsh(line, shell, project, agent, monkeypatch):
    monkeypatch.setenv("SHELL", f"/bin/{shell}")
    project.write("firsthand.toml", '[checks.lint]\nrun = "sh lint.sh"\n')
    project.write("lint.sh", f"echo looked; exit {int(shell == 'bash')}\n")
    action = Shell(line.format("sh lint.sh"))
    agent.before(action)
    done = subprocess.run([shell, "-c", action.command], cwd=project.root, capture_output=True, text=True, check=True)
    assert ("cannot tick" in agent.after(action, output=done.stdout).note) == (shell == "bash")
