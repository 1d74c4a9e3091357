import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from firsthand.jobs.queue import MAX_OVERTAKEN
from firsthand.jobs.request import JobError
from tests.jobs.conftest import until


def test_the_queue_advances_in_order_with_no_client(bench):
    bench.limit(max_running=1)
    bench.hold()
    later = [bench.start(f"echo {n} >> pids") for n in range(3)]
    assert list(map(bench.state, later)) == ["queued"] * 3
    with pytest.raises(JobError, match=r"^too_many_jobs: .*job 1"):
        bench.start("true", queue=False)
    bench.release()
    assert bench.pids(3) == [0, 1, 2]


def test_the_queue_has_a_limit(bench):
    bench.limit(max_running=1, max_queued=1)
    bench.hold(), bench.hold()
    with pytest.raises(JobError, match=r"^too_many_jobs: "):
        bench.hold()


def test_gpus_are_exclusive_and_named_to_the_job(bench, two_gpus):
    first, _ = bench.hold("a", gpu_indexes=(1,)), bench.hold("b", gpus=1)
    third = bench.start("echo $CUDA_VISIBLE_DEVICES", gpus=1, env={"CUDA_VISIBLE_DEVICES": "0"})
    assert bench.state(third) == "queued"
    with pytest.raises(JobError, match=f"^gpu_busy: GPU 1 is taken by job {first}"):
        bench.start("true", gpu_indexes=(1,), queue=False)
    bench.release("a")
    assert (bench.end(third)["gpus"], bench.log(third)) == ([1], "1\n")


@pytest.mark.parametrize("visible", ["1", "GPU-bbbb", "1,7,0"])
def test_only_visible_gpus_are_granted_and_the_impossible_is_refused(bench, two_gpus, monkeypatch, visible):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert bench.run("true", gpus=1)["gpus"] == [1]
    for impossible in ({"gpus": 2}, {"gpu_indexes": (0,)}):
        with pytest.raises(JobError, match=r"^invalid_request: .*never"):
            bench.start("true", **impossible)


def test_locks_are_taken_all_or_none_and_a_large_request_does_not_starve(bench):
    bench.hold(locks=("a",))
    both = bench.start("true", locks=("a", "b"))
    for _ in range(MAX_OVERTAKEN):
        assert bench.run("true", locks=("b",), queue=False)["state"] == "succeeded"
    with pytest.raises(JobError, match=f"^lock_busy: lock b is taken by job {both}"):
        bench.start("true", locks=("b",), queue=False)
    bench.release()
    assert bench.end(both)["state"] == "succeeded"


@pytest.mark.parametrize("supervised", [True, False])
def test_a_lock_is_held_until_the_whole_tree_is_gone(bench, supervised):
    holder = bench.start("setsid sleep 600 >/dev/null 2>&1 & echo $! > pids", locks=("a",))
    (leftover,) = bench.pids(1)
    bench.end(holder)
    waiter = bench.start("echo ran > ran", locks=("a",))
    if not supervised:
        bench.kill_supervisor(holder)
    bench.run("true")
    assert bench.state(waiter) == "queued"
    os.kill(leftover, signal.SIGKILL)
    until((bench.cwd / "ran").exists)


def test_after_waits_for_success_and_a_failure_cancels_the_chain(bench):
    first = bench.hold()
    second = bench.start("exit 1", after=(first,))
    third = bench.start("true", after=(second,))
    fourth = bench.start("true", after=(third,))
    assert bench.state(second) == "queued"
    bench.release()
    assert [bench.end(job)["state"] for job in (second, third, fourth)] == ["failed", "cancelled", "cancelled"]
    assert bench.end(third)["reason"] == f"job {second}, which it waited for, ended as failed"
    with pytest.raises(JobError, match="could never run"):
        bench.start("true", after=(second,))


def test_a_queued_job_can_be_cancelled_and_never_runs(bench):
    bench.hold(locks=("a",))
    job = bench.start("touch ran", locks=("a",))
    assert bench.jobs.cancel(job, "test")["state"] == "cancelled"
    bench.release()
    bench.run("true", locks=("a",))
    assert not (bench.cwd / "ran").exists()


def test_starts_with_one_key_run_once(bench):
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda _: bench.run("echo 1 >> pids", key="k")["id"], range(6)))
    assert (len(ids), bench.pids(1)) == (1, [1])


def test_old_jobs_go_and_running_ones_never(bench):
    running, ended = bench.hold(), bench.run("true", key="k")["id"]
    until(lambda: bench.jobs.status(ended)["supervisor_pid"] is None)
    assert bench.jobs.collect()["removed"] == []
    for path in bench.root.glob("records/*/*"):
        os.utime(path, (0, 8 * 86400))
    assert bench.jobs.collect()["removed"] == [ended]
    assert [status["id"] for status in bench.jobs.list()] == [running]
    assert bench.start("true", key="k") not in (running, ended)


def test_the_oldest_jobs_go_by_themselves_past_the_size_budget(bench):
    bench.limit(keep_mib=2.5)
    ids = [bench.run("head -c 1000000 /dev/zero")["id"] for _ in range(3)]
    until(lambda: [status["id"] for status in bench.jobs.list()] == ids[:0:-1])


def test_list_finds_jobs_by_project_and_name_and_never_hides_a_running_one(bench):
    running = bench.hold(project="/a", name="serve")
    ids = [
        bench.run("true", project=project, name=name)["id"]
        for project, name in (("/a", "x"), ("/b", "x"), ("/a", "/b"))
    ]
    until(lambda: len(bench.jobs.list(limit=0)) == 1)

    def found(**filters):
        return [status["id"] for status in bench.jobs.list(**filters)]

    assert found(project="/a", limit=1) == [ids[2], running]
    assert (found(name="x"), found(project="/b"), found(project="/a", name="x")) == (ids[1::-1], [ids[1]], [ids[0]])
