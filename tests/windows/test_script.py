"""The script's structure, which holds what Wine's cmd.exe gets wrong. These need no Wine."""

import re

import pytest

from firsthand.jobs.request import JobError
from firsthand.jobs.windows.batch import COMMAND_LINE, MAX_LINE, compose, quoted

PROLOGUE = b'@echo off\r\nset "FIRSTHAND_JOB_SCRIPT="\r\n'


@pytest.mark.parametrize(
    "command",
    ["echo a^", "a && b || c", "build.bat && echo done", "a | b", 'x "a|b&c" ^^ 5%% %A% !B!', "x" * MAX_LINE],
    ids=lambda command: command[:24],
)
def test_the_command_is_the_last_line_as_it_was_written(command):
    assert compose(command) == (PROLOGUE + command.encode() + b"\r\n", {})


def test_the_command_line_holds_no_path_and_nothing_that_expands_twice():
    assert COMMAND_LINE == 'cmd.exe /d /e:on /v:off /s /c ""%FIRSTHAND_JOB_SCRIPT%""'


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ('echo "é|日" & x', 'echo "%0%" & x'),
        ("é %A% ü 5%% ö", "%0% %A% %1% 5%% %2%"),
        ("for %%é in (ü) do x %1 ö", "for %%%0%) do x %1 %1%"),
        ("echo %GRÖSSE% ü", "echo %GRÖSSE% %0%"),
        ("echo 5% a:é", "echo 5% a:é"),
    ],
)
def test_text_that_is_not_ascii_travels_in_variables_that_never_pair_with_the_commands_own(command, line):
    text, variables = compose(command)
    written = text.removeprefix(PROLOGUE).decode().removesuffix("\r\n")
    assert written.replace("FIRSTHAND_TEXT", "") == line
    assert re.sub(r"%(FIRSTHAND_TEXT\d+)%", lambda found: variables[found[1]], written) == command
    assert not any("%" in value for value in variables.values())


def test_text_after_a_lone_percent_sign_travels_in_a_variable_too():
    assert compose("echo %A% 5% é") == (PROLOGUE + b"echo %A% 5 %FIRSTHAND_TEXT0%\r\n", {"FIRSTHAND_TEXT0": "é"})


@pytest.mark.parametrize(
    "rest", ["\nb", "\rb", "\x1ab", "x" * (MAX_LINE - 5), "😀" * 4093], ids=["LF", "CR", "SUB", "long", "wide"]
)
def test_what_cmd_would_cut_short_is_refused_without_quoting_it(rest):
    with pytest.raises(JobError) as refusal:
        compose("secret" + rest)
    assert refusal.value.token == "invalid_request" and "secret" not in str(refusal.value)


def test_a_batch_files_arguments_cannot_start_a_command_or_expand():
    argv = ["C:\\a b\\npm.cmd", "run", 'x" & calc', "%PATH%", "", "a=b", "c d\\"]
    assert quoted(argv) == '"C:\\a b\\npm.cmd" run "x"" & calc" "%%PATH%%" "" "a=b" "c d\\\\"'
