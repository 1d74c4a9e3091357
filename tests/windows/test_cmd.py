"""Commands for cmd.exe, and argument lists, run for real."""

import json
import os

import pytest

from firsthand.jobs.request import JobError
from firsthand.jobs.windows.batch import COMMAND_LINE, compose
from tests.windows.box import HOLD, PYTHON, SHOW

pytestmark = pytest.mark.host


@pytest.mark.parametrize(
    ("command", "code"),
    [("exit /b 7", 7), ("set ERRORLEVEL=0& python -c exit(5)", 5), ("python -c exit(0)", 0)],
)
def test_the_exit_code_is_the_commands_own_whatever_errorlevel_says(box, command, code):
    status = box.run(command, env={"ERRORLEVEL": "0" if code else "9"})
    assert (status["state"], status["exit_code"]) == ("failed" if code else "succeeded", code)


def test_quotes_percent_signs_carets_and_other_alphabets_survive(box):
    line = '"a|b&c" %WORD% 5%% %%WORD%% "a^b" a^^b !WORD! é日本😀 "ü|ö" %FIRSTHAND_JOB_ID%'
    expected = ["a|b&c", "once", "5%", "%WORD%", "a^b", "a^b", "!WORD!", "é日本😀", "ü|ö", "1"]
    assert box.shown(line, env={"word": "once", "firsthand_job_id": "forged"}) == expected


def test_a_variable_expands_across_the_whole_line_before_any_of_it_runs(box):
    status = box.run("echo %WORD%& set WORD=later& echo %WORD% 5% é日本", env={"WORD": "first"})
    assert box.log(status["id"]).split() == ["first", "first", "5", "é日本"]


def test_no_path_of_ours_is_on_the_command_line_or_in_the_script(box):
    import psutil

    box.root, box.cwd = box.folder / "%UNSET%", box.folder / "%X% & é"
    box.cwd.mkdir()
    box.limit()
    box.write("hold.py", HOLD + "\nprint(ascii([os.getcwd(), 'FIRSTHAND_JOB_SCRIPT' in os.environ]))")
    status = box.jobs.start(box.request("python -S hold.py", env={"X": "elsewhere"}))
    script = box.root / "records" / status["id"] / "command.cmd"
    assert script.read_bytes() == compose("python -S hold.py").text
    assert " ".join(psutil.Process(status["pid"]).cmdline()[1:]) in COMMAND_LINE.replace('"', "")
    box.release()
    assert box.end(status["id"])["state"] == "succeeded"
    assert box.log(status["id"]).strip() == ascii([str(box.cwd), False])
    assert not script.exists()


def test_a_missing_working_folder_fails_the_job_without_running_the_command(box):
    status = box.run(f'echo ran> "{box.cwd / "ran"}"', cwd=str(box.folder / "gone"))
    assert (status["state"], status["exit_code"], status["started_at"]) == ("failed", None, None)
    assert "cannot enter the working folder" in box.log(status["id"]) and not os.listdir(box.cwd)


def test_what_cmd_cannot_run_is_refused_before_there_is_a_job(box):
    for request in box.request("a\nb"), box.request("x" * 8192), box.request("dir", cwd="\\\\server\\share"):
        with pytest.raises(JobError, match=r"invalid_request: cmd\.exe"):
            box.jobs.start(request)
    assert box.jobs.list() == []


def test_an_argument_list_meets_no_shell(box):
    words = ["%PATH%", 'a" & b', "two\nlines", "", "é\\"]
    status = box.run("python", "-S", "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words)
    assert json.loads(box.log(status["id"])) == words
    box.write("python.cmd", "@echo the project's own")
    assert box.log(box.run("python", "-V")["id"]).startswith("Python 3")
    assert "cannot start the program" in box.run("no-such-program", "x")["reason"]


def test_a_batch_file_gets_its_arguments_whole(box):
    (box.folder / "bin/show.cmd").write_text(f"@{SHOW} %*\n")
    status = box.run("show", "a & echo b", "x|y", "é")
    assert json.loads(box.log(status["id"])) == ["a & echo b", "x|y", "é"]


def test_another_shell_is_found_by_its_name_but_never_the_bash_of_a_linux_machine(box):
    from firsthand.jobs.starting import argv_of

    for name in ("System32/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe", "Git/cmd/pwsh.exe"):
        box.write(name, "")
    os.environ["PATH"] = str(box.cwd / "System32")
    with pytest.raises(JobError, match="not on PATH"):
        argv_of(box.request("a", shell="bash"))
    os.environ["PATH"] += f";{box.cwd / 'Git/cmd'}"
    assert argv_of(box.request("a\nb", shell="bash")) == [str(box.cwd / "Git/bin/bash.exe"), "-c", "--", "a\nb"]
    assert argv_of(box.request("a", shell="pwsh"))[1:] == ["-NoProfile", "-NonInteractive", "-Command", "a"]


def test_a_crash_keeps_its_whole_status(box):
    status = box.run(*PYTHON, "-c", "import ctypes; ctypes.windll.kernel32.ExitProcess(-1073741819)")
    assert (status["state"], status["exit_code"], status["signal"]) == ("failed", 0xC0000005, None)
