import json
import shutil

import pytest

from tests.jobs.conftest import until

pytestmark = [pytest.mark.host, pytest.mark.slow]


@pytest.fixture
def user(user_of):
    return user_of("here")


def ending(status):
    return status["state"], status["stopped_by"]


def in_front_of(user, program, script):
    folder = user.cwd.parent / "bin"
    folder.mkdir(exist_ok=True)
    (folder / program).write_text(f"#!/bin/sh\n{script.replace('REAL', shutil.which(program))}\n")
    (folder / program).chmod(0o755)
    user.env["PATH"] = f"{folder}:{user.env['PATH']}"
    return folder / program


def test_resources_reach_slurm_and_its_reasons_and_rejections_come_back(user, servers):
    job_id = user.hold("--gpus=2", "--cpus=3", "--memory=1G", "--partition=short", "--timeout=61", "--name=my run")
    slurm_id = user.job("status", job_id)["slurm_id"]
    granted = servers.run("squeue", "-h", "-j", slurm_id, "-o", "%b|%C|%m|%P|%l|%j")
    assert granted.removeprefix("gres:").removeprefix("gres/") == "gpu:2|3|1G|short|2:00|my run"
    assert "on localhost" in user.text("status", job_id)
    long = user.start("true", "--partition=short", "--timeout=1h")["id"]
    until(lambda: "over the partition's limit" in user.job("status", long)["reason"])
    rejected = user.start("true", "--partition=nowhere", "--key=k")
    assert rejected["error"] == "invalid_request" and "invalid partition" in rejected["message"].lower()
    assert user.run("true", "--key=k")["state"] == "succeeded" and len(user.job("list", "--on=here")["jobs"]) == 3
    for option in ("--lock=db", "--gpu=0", "--no-queue", "--memory=lots"):
        assert user.start("true", option)["error"] == "invalid_request"


def test_scancel_from_outside_is_a_cancel_whatever_the_command_does(user, servers):
    scripts = ("trap 'exit 0' TERM", "trap '' TERM", "true")
    ids = [user.start(f"{script}; echo up; sleep 600 & wait", "--grace=600")["id"] for script in scripts]
    pending = user.start("true", "--after", ids[0])
    running = [user.job("wait", job_id, "--pattern=up", "--timeout=90") for job_id in ids]
    for status in (pending, *running):
        servers.run("scancel", status["slurm_id"])
        if status is pending:
            assert ending(user.end(pending["id"])) == ("cancelled", "Slurm")
    ended = [user.end(job_id) for job_id in ids]
    assert [ending(status) for status in ended] == [("cancelled", "Slurm")] * 3
    # Slurm's KILL took the second one's supervisor too, so nothing saw an exit status.
    assert [status["exit_code"] for status in ended[:2]] == [0, None]


def test_slurms_own_time_limit_is_a_timeout(user, servers):
    job_id = user.hold()
    servers.run("scontrol", "update", f"JobId={user.job('status', job_id)['slurm_id']}", "EndTime=now+1")
    assert ending(user.end(job_id)) == ("timed_out", "Slurm")


def test_a_job_on_a_node_that_fails_is_lost_and_is_not_run_again(user, servers):
    silent = user.start("echo run >>runs; kill -STOP $PPID; echo up; sleep 600")["id"]
    user.job("wait", silent, "--pattern=up", "--timeout=90")
    ids = [user.hold(), silent]
    servers.run("scontrol", "update", "NodeName=localhost", "State=DOWN", "Reason=test")
    try:
        ended = [user.end(job_id) for job_id in ids]
    finally:
        servers.run("scontrol", "update", "NodeName=localhost", "State=RESUME")
        servers.await_node()
    assert [(status["state"], status["reason"]) for status in ended] == [("lost", "its node failed")] * 2
    assert (user.cwd / "runs").read_text() == "run\n"


def test_a_result_outlasts_the_controller_and_its_memory(user, servers):
    done, failed = user.run("true"), user.run("exit 5")
    held = user.hold()
    waiting = user.start("true", "--after", held)["id"]
    servers.run("scontrol", "shutdown", "slurmctld")
    try:
        until(lambda: user.job("status", waiting)["state"] == "unreachable")
        user.release()
        assert user.end(held)["state"] == "succeeded"
    finally:
        until(lambda: not servers.run("pgrep", "-x", "slurmctld"))
        servers.run("sh", "-c", "slurmctld -c >/dev/null 2>&1")
        servers.await_node()
    assert servers.run("squeue", "-h", "-t", "all") == ""
    assert user.job("status", failed["id"])["exit_code"] == 5
    assert user.end(waiting)["state"] == "lost"
    assert user.run("true", "--after", done["id"])["state"] == "succeeded"


def test_many_clients_share_one_question_to_the_controller_and_ended_jobs_need_none(user):
    ids = [user.hold() for _ in range(2)]
    asked = user.cwd / "asked"
    in_front_of(user, "squeue", f"date +%s.%N >>'{asked}'; exec REAL \"$@\"")
    for job_id in ids:
        user.job("wait", job_id, "--timeout=2.5")
    user.job("list", "--on=here")
    times = list(map(float, asked.read_text().split()))
    assert len(times) >= 2 and len(times) <= 2 + (times[-1] - times[0]) / 2
    user.release()
    assert [user.end(job_id)["state"] for job_id in ids] == ["succeeded"] * 2
    asked.unlink()
    (user.state / "slurm/squeue-t.json").unlink()
    assert len(user.job("list", "--on=here")["jobs"]) == 2 and not asked.exists()


@pytest.mark.parametrize("script", ['REAL "$@"; kill -9 $PPID', "kill -9 $PPID"], ids=["submitted", "not-submitted"])
def test_a_start_that_was_killed_and_is_retried_runs_once(user, script):
    wrapper = in_front_of(user, "sbatch", script)
    user.text("start", "--on=here", "--key=k", "--", "echo run >>runs")
    wrapper.unlink()
    assert user.run("echo run >>runs", "--key=k")["state"] == "succeeded"
    assert (user.cwd / "runs").read_text() == "run\n"


def test_a_job_whose_start_was_killed_can_be_waited_for_while_it_is_pending(user):
    user.hold("--cpus=8")
    wrapper = in_front_of(user, "sbatch", 'REAL "$@"; kill -9 $PPID')
    user.text("start", "--on=here", "--", "true")
    wrapper.unlink()
    until(lambda: user.job("status", "here:2")["slurm_id"])
    assert user.start("true", "--after=here:2")["state"] == "queued"


@pytest.mark.parametrize("partition", ["main", "nowhere"], ids=["accepted", "rejected"])
def test_an_answer_from_before_the_submission_does_not_make_a_job_lost(user, partition):
    entered, asked, done = (user.cwd / name for name in ("entered", "asked", "done"))
    in_front_of(user, "sbatch", f"touch '{entered}'; until [ -e '{asked}' ]; do sleep 0.05; done; exec REAL \"$@\"")
    in_front_of(user, "squeue", f"REAL \"$@\"; ! mkdir '{asked}' || until [ -e '{done}' ]; do sleep 0.05; done")
    with user.begin(
        "start", "--on=here", f"--partition={partition}", "--", "until [ -e go ]; do sleep 0.05; done"
    ) as starter:
        until(entered.exists)
        with user.begin("status", "here:1", "--json") as asker:
            starter.wait()
            done.touch()
            assert json.loads(asker.stdout.read())["state"] in ("queued", "running")


def test_two_starts_at_once_with_one_key_leave_one_batch_job(user, servers):
    user.hold("--cpus=8")
    both = f"cd '{user.cwd}'; mkdir one || mkdir two; until [ -e two ]; do sleep 0.05; done"
    wrapper = in_front_of(user, "sbatch", f'{both}; exec REAL "$@"')
    starters = [user.begin("start", "--on=here", "--key=k", "--json", "--", "echo run >>runs") for _ in range(2)]
    first, second = (json.loads(each.communicate()[0]) for each in starters)
    wrapper.unlink()
    assert servers.run("squeue", "-h", "-t", "pending", "-o", "%i") == first["slurm_id"] == second["slurm_id"]
    assert len(first["warnings"] + second["warnings"]) == 1
    dependent = user.start("true", "--after", first["id"])["id"]
    user.release()
    assert (user.end(dependent)["state"], (user.cwd / "runs").read_text()) == ("succeeded", "run\n")


def test_a_batch_job_that_is_run_twice_runs_its_command_once(user, servers):
    in_front_of(user, "sbatch", 'script=$(cat); for _ in 1 2; do printf "%s\\n" "$script" | REAL "$@"; done')
    assert user.run("echo run >>runs; sleep 1")["state"] == "succeeded"
    until(lambda: not servers.run("squeue", "-h"))
    assert (user.cwd / "runs").read_text() == "run\n"


def test_a_node_without_our_python_fails_the_job_and_says_so(user):
    in_front_of(user, "sbatch", 'FIRSTHAND_PYTHON=/no/python exec REAL "$@"')
    status = user.run("true")
    assert (status["state"], status["exit_code"], "/no/python" in status["reason"]) == ("failed", None, True)


def test_another_cluster_with_the_same_home_folder_does_not_take_a_job_for_lost(user):
    job_id = user.hold()
    other = user.cwd / "slurm.conf"
    other.write_text("ClusterName=other\n")
    ours, user.env["SLURM_CONF"] = user.env["SLURM_CONF"], str(other)
    status = user.job("status", job_id)
    assert (status["state"], "cluster t" in status["reason"]) == ("unreachable", True)
    user.env["SLURM_CONF"] = ours
    assert user.job("status", job_id)["state"] == "running"


def test_the_batch_script_holds_no_value_of_a_variable(user, servers):
    value = "made-up é\n'$x' a=b"
    job_id = user.start(
        'printf "%s|" "$WORD" "$PYTHONUNBUFFERED" >seen; env | grep -c JOB_ENV_ >>seen; echo up; sleep 60',
        f"--env=WORD={value}",
    )["id"]
    slurm_id = user.job("wait", job_id, "--pattern", "^up$", "--timeout", "40")["slurm_id"]
    script = servers.run("scontrol", "write", "batch_script", slurm_id, "-")
    assert "ORDER" in script and "made-up" not in script
    assert (user.cwd / "seen").read_text() == f"{value}|1|0\n"
