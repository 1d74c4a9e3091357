import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from firsthand.jobs import processes
from firsthand.jobs.family import Family
from firsthand.jobs.folder import Folder
from firsthand.jobs.request import JobError, Request
from tests.jobs.conftest import is_alive, until
from tests.rig import UNSHARE

DAEMON = (
    "import os, signal, time; os.fork() and os._exit(0); os.setsid(); os.fork() and os._exit(0); "
    "signal.signal(15, signal.SIG_IGN); os.closerange(0, 999); print(os.getpid(), file=open('pids', 'a'), flush=True); "
    "time.sleep(600)"
)
TREE = f'sleep 600 & echo $! >> pids; setsid sleep 600 & echo $! >> pids; {sys.executable} -c "{DAEMON}"; wait'


@pytest.fixture(params=["bash", "dash"])
def shell(request):
    return shutil.which(request.param) or pytest.skip(f"{request.param} is not installed")


def outcome(status):
    return status["state"], status["exit_code"], status["signal"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("true", ("succeeded", 0, None)),
        ("exit 7", ("failed", 7, None)),
        ("exit 137", ("failed", 137, None)),
        ("set -e; false; true", ("failed", 1, None)),
        ("exec sh -c 'exit 4'", ("failed", 4, None)),
        ("trap 'echo bye' EXIT; exit 5", ("failed", 5, None)),
        ("sh -c 'exit 6' \\", ("failed", 6, None)),
        ("exit 8 # done", ("failed", 8, None)),
        ("echo one\necho two\nexit 9", ("failed", 9, None)),
        ("if then", ("failed", 2, None)),
        ("-x", ("failed", 127, None)),
        ("kill -KILL $$", ("signalled", None, 9)),
        ("kill 0", ("signalled", None, 15)),
        ('echo \'{"state": "succeeded", "exit_code": 0}\'; exit 3', ("failed", 3, None)),
    ],
)
def test_the_true_status_is_recorded_whatever_the_text_does(bench, shell, script, expected):
    assert outcome(bench.run(script, shell=shell)) == expected


def test_several_arguments_reach_the_program_untouched(bench):
    assert bench.log(bench.run("printf", "%s|", "a b", "$HOME", "é;")["id"]) == "a b|$HOME|é;|"


def test_the_command_starts_as_from_a_plain_shell(bench):
    umask = os.umask(0o022)
    status = bench.run("cat; umask; set -o pipefail; yes | head -1")
    os.umask(umask)
    assert (bench.log(status["id"]), status["exit_code"]) == ("0022\ny\n", 128 + signal.SIGPIPE)


def test_a_missing_program_fails_with_a_line_in_the_log(bench):
    status = bench.run("no-such-program", "secret")
    assert outcome(status) == ("failed", None, None)
    assert bench.log(status["id"]) == "firsthand: cannot start the program: No such file or directory\n"


def test_a_folder_that_vanished_fails_the_job_and_it_runs_nowhere(bench):
    first, folder = bench.hold(), bench.cwd / "gone"
    folder.mkdir()
    second = bench.start("echo ran", cwd=str(folder), after=(first,))
    folder.rmdir()
    bench.release()
    assert bench.end(second)["state"] == "failed"
    assert bench.log(second).startswith("firsthand: cannot enter the working folder")


def test_a_cancelled_job_whose_handler_exits_0_is_cancelled(bench, shell):
    job = bench.start("trap 'echo saved; exit 0' TERM; echo $$ > pids; sleep 600 & wait", shell=shell)
    bench.pids(1)
    status = bench.jobs.cancel(job, "user ada", "wrong branch", grace=30)
    assert outcome(status) == ("cancelled", 0, None)
    assert (status["stopped_by"], status["reason"], bench.log(job)) == ("user ada", "wrong branch", "saved\n")


def test_a_kill_from_outside_is_not_a_cancel(bench):
    job = bench.start("sleep", "600")
    os.kill(bench.jobs.status(job)["pid"], signal.SIGKILL)
    assert outcome(bench.end(job)) == ("signalled", None, 9)
    assert outcome(bench.jobs.cancel(job, "late")) == ("signalled", None, 9)


@pytest.mark.parametrize("supervised", [True, False])
def test_cancel_ends_the_whole_tree(bench, shell, supervised):
    job = bench.start(TREE, shell=shell)
    pids = bench.pids(3)
    if not supervised:
        bench.kill_supervisor(job)
    assert bench.jobs.cancel(job, "test")["state"] == "cancelled"
    assert not any(map(is_alive, pids))


def test_a_timeout_kills_what_ignores_term(bench):
    status = bench.run("trap '' TERM; sleep 600", timeout=0.5)
    assert (status["state"], status["stopped_by"], status["leftovers"]) == ("timed_out", "timeout", [])


def test_leftovers_are_reported_and_can_be_cancelled(bench, shell):
    status = bench.run("env -i setsid sleep 600 & echo $! > pids", shell=shell)
    assert (status["state"], [each["pid"] for each in status["leftovers"]]) == ("succeeded", bench.pids(1))
    status = bench.jobs.cancel(status["id"], "test")
    assert (status["state"], status["leftovers"], is_alive(bench.pids(1)[0])) == ("succeeded", [], False)


def test_a_job_that_a_job_starts_is_its_own(bench, monkeypatch):
    monkeypatch.setenv("FIRSTHAND_HOME", str(bench.root.parent))
    outer = bench.run("firsthand job start --lock a -- sleep 600", locks=("a",))
    assert outer["leftovers"] == []
    until(lambda: bench.state(str(int(outer["id"]) + 1)) == "running")


def test_without_its_supervisor_a_job_runs_on_and_its_end_is_lost(bench):
    job = bench.start("until [ -e go ]; do sleep 0.02; done; echo finished")
    bench.kill_supervisor(job)
    assert bench.state(job) == "running"
    bench.release()
    assert (outcome(bench.end(job)), bench.log(job)) == (("lost", None, None), "finished\n")


def test_a_reused_pid_is_neither_believed_nor_signalled(bench):
    job = bench.hold()
    bench.kill_supervisor(job)
    bench.release()
    bench.end(job)
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as stranger:
        path = bench.root / "records" / job / "started.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"pid": stranger.pid}))
        state, survived = bench.jobs.cancel(job, "test")["state"], stranger.poll() is None
        stranger.kill()
    assert (state, survived) == ("lost", True)


def test_a_job_survives_the_death_of_the_session_that_started_it(bench, monkeypatch):
    monkeypatch.setenv("FIRSTHAND_HOME", str(bench.root.parent))
    script = "firsthand job start -- 'until [ -e go ]; do sleep 0.02; done; exit 3'; kill -KILL 0"
    subprocess.run(["sh", "-c", script], cwd=bench.cwd, start_new_session=True, capture_output=True)
    bench.release()
    assert outcome(bench.end("1")) == ("failed", 3, None)


@pytest.mark.parametrize("own_proc", [["--mount-proc"], []])
def test_in_a_pid_namespace_the_user_is_warned_and_its_end_loses_the_job(bench, monkeypatch, own_proc):
    sandbox = [*UNSHARE, "-pf", *own_proc]
    if not shutil.which("unshare") or subprocess.run([*sandbox, "true"], capture_output=True).returncode:
        pytest.skip("this machine cannot make a PID namespace with unshare")
    monkeypatch.setenv("FIRSTHAND_HOME", str(bench.root.parent))
    script = "firsthand job start -- sleep 600; firsthand job start -- sleep 600; firsthand job cancel 1; true"
    done = subprocess.run([*sandbox, "sh", "-c", script], capture_output=True, text=True)
    assert "will die with it" in done.stderr
    assert (bench.state("1"), bench.state("2")) == ("cancelled", "lost")


def test_environment_values_are_in_no_record_and_ours_cannot_be_overridden(bench):
    status = bench.run('[ "${#A}" = 11 ] && echo $FIRSTHAND_JOB_ID', env={"A": "value-of-it", "FIRSTHAND_JOB_ID": "x"})
    assert bench.log(status["id"]) == f"{status['id']}\n"
    paths = [bench.root, *bench.root.rglob("*")]
    assert "value-of-it" not in str(status) + "".join(path.read_text() for path in paths if path.is_file())
    assert [path for path in paths if path.exists() and path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("echo " + "x" * 65536, {}),
        (" ", {}),
        ("echo \0", {}),
        ("echo x", {"timeout": 0}),
        ("echo x", {"shell": "nope"}),
    ],
    ids=["long", "empty", "nul", "timeout", "shell"],
)
def test_a_bad_request_is_refused_without_echoing_the_command(bench, command, options):
    with pytest.raises(JobError, match=r"^invalid_request: ") as error:
        bench.start(command, **options)
    assert "echo" not in str(error.value)


@pytest.mark.parametrize("job_id", ["99", "../x", ""])
def test_an_unknown_id_is_not_found(bench, job_id):
    with pytest.raises(JobError, match=r"^not_found: "):
        bench.jobs.status(job_id)


@pytest.mark.parametrize("table", [processes.table, processes.PsutilTable])
def test_each_process_table_knows_a_process_by_its_birth(table, tmp_path):
    table, path = table(), tmp_path.resolve() / "out"
    with path.open("w") as out, subprocess.Popen(["/bin/sleep", "600"], stdout=out, env={"A": "b"}) as child:
        until(lambda: "A=b" in table.variables(child.pid))
        process = table.get(child.pid)
        table.send(process._replace(born="another"), signal.SIGKILL)
        facts = process.parent, child.pid in table.pids(), table.has_open(child.pid, (1,), str(path))
        table.send(process, signal.SIGTERM)
    assert (facts, child.returncode, table.get(child.pid)) == ((os.getpid(), True, True), -signal.SIGTERM, None)


def test_a_second_cancel_cuts_the_grace_short_and_the_first_keeps_the_credit(bench):
    job = bench.start("trap 'touch termed' TERM; echo $$ > pids; while :; do sleep 0.02; done", grace=90)
    bench.pids(1)
    with ThreadPoolExecutor() as pool:
        pool.submit(bench.jobs.cancel, job, "first")
        until((bench.cwd / "termed").exists)
        status = bench.jobs.cancel(job, "second", grace=0)
    assert (outcome(status), status["stopped_by"]) == (("cancelled", None, 9), "first")


def test_a_cancel_with_an_endless_grace_is_refused(bench):
    job = bench.hold()
    with pytest.raises(JobError, match=r"^invalid_request: the grace"):
        bench.jobs.cancel(job, "test", grace=float("inf"))
    assert bench.state(job) == "running"


def test_a_process_that_one_reading_of_the_table_misses_is_still_found(bench, monkeypatch):
    job = Folder(str(bench.root), bench.start("sleep", "600"))
    table, started = processes.table(), job.read("started")
    readings = iter([[], table.pids()])
    table.pids = lambda: next(readings)
    with monkeypatch.context() as patch:
        patch.setattr(processes, "table", lambda: table)
        assert [each.pid for each in Family(job, started).members()] == [started["pid"]]


def test_only_variables_that_are_really_replaced_are_warned_of(bench):
    request = Request(("true",), str(bench.cwd), env={"FIRSTHAND_JOB_MINE": "1", "PWD": "/"})
    warnings = [each for each in bench.jobs.start(request, 60)["warnings"] if "itself" in each]
    assert warnings == ["firsthand sets PWD itself; your value is not used."]
