import json

import psutil
import pytest

from firsthand import __version__
from firsthand.jobs.ssh import runner
from tests.jobs.conftest import until

pytestmark = [pytest.mark.host, pytest.mark.slow]


@pytest.fixture
def user(user_of):
    return user_of("box")


def far_python(user, script):
    """Put a script in front of the far side's Python."""
    path = user.cwd.parent / "my python"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    user.configure(more=f'python = "{path}"')


def test_a_cut_link_is_no_outcome_and_everything_recovers_with_it(user, servers):
    job_id = user.start("echo up; until [ -e go ]; do sleep 0.05; done; echo down; touch ended; exit 4")["id"]
    with user.begin("logs", job_id, "-f") as follower, user.begin("wait", job_id, "--timeout=120", "--json") as waiter:
        assert follower.stdout.readline() == "up\n"
        with servers.link_cut():
            status = user.job("status", job_id)
            assert (status["id"], status["state"], status["exit_code"]) == (job_id, "unreachable", None)
            assert user.exit_status == 1
            assert user.job("cancel", job_id)["error"] == "unreachable"
            assert user.job("wait", job_id, "--timeout", "0.3")["state"] == "unreachable"
            user.release()
        assert follower.stdout.read() == "down\n"
        assert json.loads(waiter.stdout.read())["exit_code"] == 4
    assert user.job("status", job_id)["state"] == "failed"


def test_a_start_whose_reply_is_lost_runs_once(user, servers):
    lose = user.cwd / "lose"
    far_python(user, f"""rm '{lose}' 2>/dev/null || exec python3 "$@"\npython3 "$@" >/dev/null; kill -9 $PPID""")
    lose.touch()
    assert user.run("echo once >>runs")["state"] == "succeeded"
    assert not lose.exists() and "nothing new" not in user.stderr

    far_python(user, f"""python3 "$@" >/dev/null; touch {servers.folder}/cut""")
    try:
        assert user.start("echo again >>runs")["error"] == "unreachable"
    finally:
        (servers.folder / "cut").unlink()
    user.configure(more='python = "/no/python"')
    assert user.start("echo again >>runs")["error"] == "runner_missing"
    user.configure()
    assert user.run("echo again >>runs", "--session=later")["id"] == "box:2" and "reply was lost" in user.stderr
    assert (user.cwd / "runs").read_text() == "once\nagain\n"
    assert user.run("echo again >>runs")["id"] == "box:3"


@pytest.mark.parametrize("fault", ["echo 'Permission denied' >&2; exit 255", "exit 127"], ids=["login", "python"])
def test_a_wait_that_fails_after_the_start_names_the_job_and_is_no_success(user, fault):
    far_python(user, f"""mkdir '{user.cwd}/once' 2>/dev/null && exec python3 "$@"\n{fault}""")
    status = user.run("exit 3")
    assert (status["id"], status["state"], user.exit_status) == ("box:1", "unreachable", 1)


def test_a_missing_or_different_runner_is_named_and_setup_keeps_the_jobs(user):
    job_id = user.hold()
    installed = user.far_state / "runners" / runner.version(__version__)
    installed.rename(installed.with_name("0.0.1+old"))
    refused = user.job("status", job_id)
    assert refused["error"] == "version_mismatch"
    assert all(
        text in refused["message"] for text in ("0.0.1+old", runner.version(__version__), "firsthand job setup box")
    )
    user.job("setup", "box")
    assert user.job("status", job_id)["state"] == "running"
    user.far_state = user.far_state.with_name("empty")
    user.configure()
    assert user.start("true")["error"] == "runner_missing"
    user.configure(more='python = "~/no/python"')
    assert "Set `python`" in user.job("setup", "box")["message"]


def test_an_unknown_host_key_or_a_bad_option_is_named_without_a_question(user):
    user.configure(f"-oUserKnownHostsFile={user.cwd.parent}/no_hosts")
    refused = user.start("touch ran")
    assert refused["error"] == "unreachable" and "check its host key" in refused["message"]
    assert not (user.cwd / "ran").exists()
    for typo in ("-Z", "-oNoSuch=1"):
        user.configure(typo)
        assert "`ssh_options`" in user.job("setup", "box")["message"]


def test_calls_share_one_connection_and_carry_nothing_on_a_command_line(user, servers):
    logins = (servers.folder / "log").read_text().count("Accepted publickey")
    far_python(user, f"""echo "$@" >>'{user.cwd}/lines'; exec python3 "$@" """)
    for word in ("one", "two"):
        assert user.run(f"echo {word}")["output"] == f"{word}\n"
    assert (servers.folder / "log").read_text().count("Accepted publickey") == logins
    assert len(set((user.cwd / "lines").read_text().splitlines())) == 1


def test_a_job_runs_in_the_far_home_or_the_targets_folder_without_our_environment(user, servers):
    user.env["ONLY_HERE"] = "1"
    (servers.folder / "far/code/sub").mkdir(parents=True, exist_ok=True)

    def place(*options):
        return user.job("start", "--on", "box", "--wait=60", *options, "--", "echo $PWD$ONLY_HERE")["output"]

    assert place() == f"{servers.folder}/far\n"
    user.configure(more='cwd = "~/code"')
    assert place("--cwd", "sub") == f"{servers.folder}/far/code/sub\n"
    assert user.start("true", "--cpus", "2")["error"] == "invalid_request"


def test_a_jump_host_in_the_users_ssh_config_is_used(user, servers):
    config = user.cwd.parent / "ssh_config"
    inner = "Host box\nProxyJump jump\nPort 2222\nHostKeyAlias [127.0.0.1]:2223\n"
    config.write_text(inner + (servers.folder / "ssh_config").read_text().replace("Host box", "Host box jump"))
    settings = user.state / "config.toml"
    settings.write_text(settings.read_text().replace(f"{servers.folder}/ssh_config", str(config)))
    logins = (servers.folder / "log").read_text().count("Accepted publickey")
    assert user.run("true")["state"] == "succeeded"
    assert (servers.folder / "log").read_text().count("Accepted publickey") == logins + 2


def test_a_start_that_is_killed_before_its_reply_runs_once_and_equal_starts_at_once_are_two(user):
    far_python(user, f"""python3 "$@" >'{user.cwd}/reply'; touch '{user.cwd}/sent'; sleep 5""")
    arguments = ("start", "--on=box", "--json", "--cwd", user.cwd, "--wait=60", "--", "echo run >>runs")
    with user.begin(*arguments) as entering:
        until((user.cwd / "sent").exists)
        psutil.Process(entering.pid).children()[0].kill()
    user.configure()
    assert json.loads(user.text(*arguments))["id"] == "box:1"
    with user.begin(*arguments) as one, user.begin(*arguments) as other:
        assert {json.loads(each.stdout.read())["id"] for each in (one, other)} == {"box:2", "box:3"}
    assert (user.cwd / "runs").read_text() == "run\n" * 3


def test_the_control_path_in_the_users_ssh_config_wins(user, servers):
    config, socket = servers.folder / "own_config", servers.folder / "own-socket"
    sharing = f"ControlMaster auto\nControlPersist 5\nControlPath {socket}\n"
    config.write_text((servers.folder / "ssh_config").read_text() + sharing)
    settings = user.state / "config.toml"
    settings.write_text(settings.read_text().replace("/ssh_config", "/own_config"))
    assert user.job("list", "--on=box") == {"jobs": []}
    assert socket.is_socket()
