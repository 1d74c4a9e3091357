"""A run that takes a while: going stale, being cancelled, showing progress, and not being started at all."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from firsthand.evidence.checks import check_jobs
from tests.evidence.scenarios import CHECK, FIX, PYTEST, play, set_up, toml
from tests.jobs.conftest import until
from tests.rig.resident import Resident

HOLD = "mkdir -p build; echo collecting; touch build/began; until [ -e build/go ]; do sleep 0.02; done"
HELD = f"{HOLD}; {PYTEST}"
LINT = "[checks.lint]\nrun = 'touch build/linted'\nkind = 'exit-only'\n"
GO = {"build/go": ""}


def state_of(agent, job):
    return check_jobs(str(agent.project.root / ".firsthand/.state")).status(job, seen=False)["state"]


def began(agent):
    until((agent.project.root / "build/began").exists)


def start(agent):
    job = agent.tool("check", wait=0).data["id"]
    began(agent)
    return job


@pytest.fixture
def held(tmp_path):
    agents = []

    def make(run=HELD, more="", files=None):
        agents.append(set_up(tmp_path, toml(run, more) | (files or {})))
        return agents[0]

    yield make
    agents[0].tool("check", cancel=True)


def test_a_stale_run_is_cancelled_and_the_check_behind_it_is_not_lost(held):
    agent = held(more=LINT)
    old = start(agent)
    play(agent, [FIX])
    assert "is stale, as calc.py changed" in agent.tool("check", id=old, wait=0).text
    new = agent.tool("check", name="test", wait=0).data["id"]
    assert new != old and state_of(agent, old) == "cancelled"
    assert play(agent, [GO]).tool("check", id=old).text.startswith("test: green, 2 passed")
    assert agent.tick().ok and (agent.project.root / "build/linted").exists()


def test_a_run_is_joined_despite_its_own_files_and_edits_that_it_does_not_cover(held):
    agent = held(f"echo 1 > junit.xml; echo 1 > scratch.log; {HELD}")
    job = start(agent)
    play(agent, [{"docs/notes.md": "More\n"}])
    assert agent.tool("check", wait=0).data["id"] == job


@pytest.mark.slow
def test_a_caller_whose_run_is_replaced_gets_the_fresh_result(held):
    agent = held()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent.tool, "check")
        began(agent)
        play(agent, [FIX]).tool("check", wait=0)
        play(agent, [GO])
        assert first.result().data["verdict"] == "green"


def test_cancelling_hides_no_earlier_pass(held):
    agent = play(held(), [FIX, GO, CHECK, {"build/go": None, "build/began": None}])
    job = start(agent)
    assert agent.tool("check", cancel=True, id=job).data == {"cancelled": [job]}
    assert agent.tick().ok
    assert f"Run {job} was cancelled" in agent.tool("check", id=job).text
    assert agent.tool("check", cancel=True).text == "There is no run to cancel."


def test_cancel_takes_the_queued_checks_too_and_passes_nothing(held):
    agent = play(held(more=LINT), [FIX])
    start(agent)
    done = agent.project.cli("check", "--cancel")
    assert (done.returncode, done.stdout) == (0, "test: run 1 cancelled\nlint: run 2 cancelled\n")
    assert not agent.tick().ok and not (agent.project.root / "build/linted").exists()


@pytest.mark.parametrize("more", ["", LINT.replace("touch build/linted", "true")])
def test_a_slow_check_starts_only_by_name(more, held):
    agent = play(held("touch ran.txt", f"slow = true\n{more}"), [FIX])
    result = agent.tool("check")
    assert "Not started, as `slow`: test. Run just the tests" in result.text and result.ok == bool(more)
    agent.project.cli("task", "check", "demo", "T1", "--run")
    assert not (agent.project.root / "ran.txt").exists()
    agent.tool("check", name="test")
    assert (agent.project.root / "ran.txt").exists()


class Terminal:
    def __init__(self, agent, *arguments):
        self._screen, side = os.openpty()
        command = [sys.executable, "-m", "firsthand", *arguments]
        self.process = subprocess.Popen(
            command,
            cwd=agent.project.root,
            stdin=side,
            stdout=side,
            stderr=side,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(side)
        self.seen = b""

    def read_until(self, text):
        while text not in self.seen:
            self.seen += os.read(self._screen, 4096)

    def close(self):
        status = self.process.wait(60)
        os.close(self._screen)
        return status


@pytest.mark.slow
@pytest.mark.parametrize("joined", [False, True])
def test_a_terminal_shows_progress_and_an_interrupt_cancels_only_its_own_run(joined, held):
    agent = held()
    if joined:
        start(agent)
    terminal = Terminal(agent, "check")
    terminal.read_until(b" s: collecting")
    terminal.process.send_signal(signal.SIGINT)
    terminal.read_until(b"goes on" if joined else b"Nothing is running")
    assert terminal.close() == 130 and b"\rtest: running, " in terminal.seen
    assert state_of(agent, "1") == ("running" if joined else "cancelled")


@pytest.mark.slow
def test_json_and_pipes_get_no_progress(held):
    agent = held()
    terminal = Terminal(agent, "check", "--json", "--wait", "2")
    assert agent.project.cli("check", "--wait", "2").stderr == ""
    terminal.read_until(b"\n")
    assert terminal.close() == 1 and json.loads(terminal.seen)["verdict"] == "running"


def caller_of(agent):
    return {"firsthand/pi": {"session": "s1", "cwd": str(agent.project.root)}}


@pytest.mark.slow
def test_the_official_client_hears_progress_and_its_cancellation_ends_the_run(held):
    from mcp import Client, StdioServerParameters

    agent, heard = held(), asyncio.Queue()

    async def hear(progress, total, message):
        heard.put_nowait((progress, message))

    async def talk():
        command = {"command": sys.executable, "args": ["-m", "firsthand", "serve"]}
        async with Client(StdioServerParameters(**command, cwd=agent.project.root, env=dict(os.environ))) as client:
            call = asyncio.create_task(client.call_tool("check", {}, meta=caller_of(agent), progress_callback=hear))
            first, second = [await asyncio.wait_for(heard.get(), 30) for _ in range(2)]
            assert first[0] < second[0] and second[1].startswith("test: running, ")
            call.cancel()
            await asyncio.to_thread(until, lambda: state_of(agent, "1") == "cancelled")
            assert (await client.list_tools()).tools

    asyncio.run(talk())


def test_a_cancelled_request_gets_no_response(held):
    agent = held()
    call = {"id": 7, "method": "tools/call", "params": {"name": "check", "_meta": caller_of(agent)}}
    server = Resident(agent.project.root)
    server.process.stdin.write(json.dumps(call).encode() + b"\n")
    server.process.stdin.flush()
    began(agent)
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 7}}
    assert server.process.communicate(json.dumps(cancel).encode() + b"\n", timeout=60)[0] == b""
    assert state_of(agent, "1") == "cancelled"
