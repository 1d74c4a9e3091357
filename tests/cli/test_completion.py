import subprocess

import pytest

from tests.support import need

BASH = 'eval "$(firsthand completion bash)"; COMP_WORDS=({0}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); '
BASH += '_firsthand_completion firsthand; printf "%s\\n" "${{COMPREPLY[@]}}"'
FISH = "firsthand completion fish | source; complete -C '{0}'"


@pytest.mark.parametrize(("shell", "script"), [("bash", BASH), ("fish", FISH)], ids=["bash", "fish"])
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("firsthand rep", "report"), ("firsthand job start --part", "--partition"), ("firsthand allow ev", "evidence")],
)
def test_a_real_shell_completes_commands_options_and_gates(shell, script, typed, offered):
    need(shell)
    done = subprocess.run([shell, "-c", script.format(typed)], capture_output=True, text=True)
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == [offered], done.stderr
