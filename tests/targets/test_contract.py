"""What holds on every back end: this machine, SSH, Slurm, and Slurm over SSH."""

import json

import pytest

from tests.jobs.conftest import until

pytestmark = [pytest.mark.host, pytest.mark.slow]


@pytest.fixture(params=[None, "box", "here", "hpc"], ids=["local", "ssh", "slurm", "slurm-over-ssh"])
def user(request, user_of):
    return user_of(request.param)


def outcome(status):
    return status["state"], status["exit_code"], status["signal"]


def test_the_outcome_is_the_commands_own(user):
    forged = "echo '*** JOB 1 ON localhost CANCELLED AT 1 DUE TO TIME LIMIT ***' >&2; trap 'exit 0' EXIT; false"
    expected = {
        "exit 255": ("failed", 255, None),
        "exit 137": ("failed", 137, None),
        "kill -9 $$": ("signalled", None, 9),
        forged: ("succeeded", 0, None),
    }
    ids = [user.start(command)["id"] for command in expected]
    assert [outcome(user.end(job_id)) for job_id in ids] == list(expected.values())
    assert [each["id"] for each in user.job("list", *user.target)["jobs"]] == ids[::-1]


def test_text_stays_text_and_variables_are_in_no_record(user):
    text = "'\"$(touch ran) `touch ran` %j é\\\nORDER\n"
    script = 'printf "%s|%s|" "$1" "$HIDDEN" >out; cat >>out; pwd'
    status = user.run(["sh", "-c", script, "sh", text], "--env", "HIDDEN=a b;swordfish")
    assert (status["state"], status["output"]) == ("succeeded", f"{user.cwd}\n")
    assert (user.cwd / "out").read_text() == f"{text}|a b;swordfish|" and not (user.cwd / "ran").exists()
    kept = [path for state in (user.state, user.far_state) for path in state.rglob("*") if path.is_file()]
    assert [path for path in kept if b"swordfish" in path.read_bytes() or path.stat().st_mode & 0o077] == [
        user.state / "config.toml"
    ]


def test_a_missing_folder_fails_the_job_and_bad_requests_have_their_tokens(user):
    status = user.run(f"touch '{user.cwd}/ran'", "--cwd", user.cwd / "gone")
    assert outcome(status) == ("failed", None, None) and "working folder" in status["output"]
    assert not (user.cwd / "ran").exists()
    missing = user.job("status", *user.target, "99")
    assert missing["error"] == "not_found" and " ".join(["job list", *user.target]) in missing["message"]
    assert user.start("true", "--after", "elsewhere:1")["error"] == "invalid_request"
    assert (user.start("true", "--gpus", "3")["error"], user.exit_status) == ("invalid_request", 2)


def test_a_cancel_and_a_timeout_stop_the_whole_tree_and_say_who_did_it(user):
    stubborn = f"(setsid sh -c 'trap \"\" TERM; sleep 600; : {user.cwd.parent.name}' &)"
    job_id = user.start(f"trap 'exit 0' TERM; {stubborn}; echo up; sleep 600 & wait")["id"]
    slow = user.start("sleep 600", "--timeout", "0.5")["id"]
    user.job("wait", job_id, "--pattern", "up", "--timeout", "90")
    until(lambda: user.servers.run("pgrep", "-xf", f"sh -c trap .. TERM; sleep 600; : {user.cwd.parent.name}"))
    status = user.job("cancel", job_id, "--reason", "wrong data")
    assert (status["state"], status["stopped_by"], status["reason"]) == ("cancelled", "user ada", "wrong data")
    assert user.end(slow)["state"] == "timed_out"
    assert user.servers.run("pgrep", "-f", "sleep 600") == ""


def test_a_dependent_job_runs_only_after_a_success_and_a_key_starts_one_job(user):
    first = user.hold("--key", "k")
    assert user.start("touch twice", "--key", "k")["id"] == first
    second = user.start("exit 3", "--after", first)
    third, dropped = (user.start("touch ran", "--after", second["id"])["id"] for _ in range(2))
    assert (second["state"], user.job("cancel", dropped)["state"]) == ("queued", "cancelled")
    user.release()
    assert outcome(user.end(second["id"])) == ("failed", 3, None)
    assert (user.end(third)["state"], user.job("status", third)["stopped_by"]) == ("cancelled", "queue")
    assert user.start("true", "--after", second["id"])["error"] == "invalid_request"
    assert [path.name for path in user.cwd.iterdir()] == ["go"]


def test_three_one_gpu_jobs_share_two_gpus(user):
    script = "echo card $CUDA_VISIBLE_DEVICES; mkdir held$CUDA_VISIBLE_DEVICES || exit 9; "
    script += "until [ -e go ]; do sleep 0.05; done; rmdir held$CUDA_VISIBLE_DEVICES"
    ids = [user.start(script, "--gpus", "1", "--env", "CUDA_VISIBLE_DEVICES=7")["id"] for _ in range(3)]
    running = [user.job("wait", job_id, "--pattern", r"card \d", "--timeout", "90") for job_id in ids[:2]]
    assert sorted((each["line"], each["gpus"]) for each in running) == [("card 0", [0]), ("card 1", [1])]
    waiting = user.job("status", ids[2])
    assert waiting["state"] == "queued" and waiting["reason"]
    user.release()
    assert [user.end(job_id)["state"] for job_id in ids] == ["succeeded"] * 3


def test_a_log_is_followed_to_its_end_and_old_jobs_are_collected(user):
    job_id = user.start("echo up; until [ -e go ]; do sleep 0.05; done; seq 3")["id"]
    with user.begin("logs", job_id, "--follow", "--cursor", "0") as follower:
        assert follower.stdout.readline() == "up\n"
        user.release()
        assert follower.stdout.read() == "1\n2\n3\n"
    assert json.loads(user.text("logs", job_id, "--tail", "1", "--json"))["text"] == "3\n"
    assert user.job("gc", *user.target)["removed"] == []
    with (user.state / "config.toml").open("a") as settings:
        settings.write("[jobs]\nkeep_days = 0.0000001\n")
    assert until(lambda: user.job("gc", *user.target)["removed"]) == [job_id]


def test_a_job_whose_supervisor_is_killed_is_lost(user):
    status = user.run("kill -9 $PPID; sleep 0.2")
    assert outcome(status) == ("lost", None, None)
