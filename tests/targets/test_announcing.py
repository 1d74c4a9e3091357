"""A job on a target that ends unseen is announced, though no hook calls the target."""

import json
import subprocess
import sys

import pytest

from firsthand.files import is_locked
from tests.jobs.conftest import until
from tests.rig.resident import claude_payload

pytestmark = [pytest.mark.host, pytest.mark.slow]


def news(user):
    argv = user.servers.inside([sys.executable, "-m", "firsthand", "hook", "claude"], user.cwd)
    payload = json.dumps(claude_payload("PreToolUse", user.cwd, given={"command": "ls"}))
    return subprocess.run(argv, env=user.env, input=payload, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("on", ["box", "here"])
def test_it_is_announced_once_unless_the_agent_saw_it_end(user_of, on):
    user = user_of(on)
    (user.cwd / "firsthand.toml").touch()
    hold = "until [ -e go ]; do sleep 0.05; done"
    unseen, seen = (user.start(f"{hold}; exit {code}")["id"] for code in (3, 0))
    assert "job" not in news(user)
    user.release()
    assert user.job("wait", seen, "--session=s1")["state"] == "succeeded"
    until(lambda: list(user.state.glob("notices/*/*.ended")) and not is_locked(str(user.state / "lookout.lock")))
    user.job("list", *user.target)
    told = news(user)
    assert f"job {unseen} failed (exit 3)" in told and seen not in told
    assert "job" not in news(user)
