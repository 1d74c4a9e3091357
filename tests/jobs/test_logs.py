import re
import socket
import sys

import pytest

from firsthand.errors import StateError
from firsthand.jobs import log
from firsthand.jobs.folder import Folder
from tests.jobs.conftest import until


def pages(bench, job, budget):
    excerpt = bench.jobs.logs(job, budget, cursor=0)
    yield excerpt.text
    while excerpt.more:
        excerpt = bench.jobs.logs(job, budget, cursor=excerpt.cursor)
        yield excerpt.text


def test_output_is_folded_and_safe(bench):
    job = bench.run(r"printf '10%%\r55%%\r100%%\n\033[31mred\033[0m\033]0;title\007\r\nab\bc\0\377\a\n'")["id"]
    assert bench.log(job) == "100%\nred\nac\ufffd\n"


def test_tail_and_cursor_keep_to_the_budget(bench):
    job = bench.run("seq 5000; printf 'é%.0s' $(seq 300)")["id"]
    whole = "".join(f"{n}\n" for n in range(1, 5001)) + "é" * 300
    assert bench.log(job, tail=3) == whole[whole.index("4999") :]
    assert bench.log(job, 611) == whole[whole.index("4999") :]
    assert (bench.log(job, 11), bench.log(job, tail=0), bench.log(job)) == ("é" * 5, "", whole)
    parts = list(pages(bench, job, 101))
    assert ("".join(parts), max(len(part.encode()) for part in parts) <= 101) == (whole, True)


def test_yes_does_not_fill_the_disk(bench):
    bench.limit(log_mib=1)
    status = bench.run("echo first; yes | head -c 50000000; echo last")
    used = sum(path.stat().st_blocks * 512 for path in (bench.root / "records" / status["id"]).glob("log*"))
    text = "".join(pages(bench, status["id"], 1 << 16))
    assert used <= 1 << 20
    assert re.fullmatch(r"first\n[y\n]+\[firsthand: [\d,]+ bytes were dropped[^\n]+\n[y\n]+last\n", text)


@pytest.mark.parametrize("punches", [True, False])
def test_the_head_and_the_latest_tail_are_kept_with_or_without_holes(bench, monkeypatch, punches):
    if not punches:
        monkeypatch.setattr(log, "punch", lambda *_: False)
    job, stream = Folder(str(bench.root), bench.run("true")["id"]), ""
    with open(job.path("log"), "a") as writer:
        for first in range(0, 200_000, 8000):
            stream += (lines := "".join(f"{n}\n" for n in range(first, first + 8000)))
            print(lines, end="", file=writer, flush=True)
            log.cap_log(job, 1 << 16, writing=False)
    head, dropped, tail = re.split(r"\n\[firsthand: ([\d,]+) bytes.*\n", "".join(pages(bench, job.id, 5000)))
    assert (stream.startswith(head), stream.endswith(tail)) == (True, True)
    assert len(head) + int(dropped.replace(",", "")) + len(tail) == len(stream)
    assert 1 << 15 <= len(head) + len(tail) <= 1 << 16


def test_follow_delivers_everything_until_the_end(bench):
    job = bench.start("echo one; until [ -e go ]; do sleep 0.02; done; printf two")
    text = ""
    for excerpt in bench.jobs.follow(job, 0, 100):
        text += excerpt.text
        if text:
            bench.release()
    assert text == "one\ntwo"


def test_wait_ends_on_a_pattern_a_timeout_or_the_end(bench):
    job = bench.start(r"printf '\033[1mrea'; sleep 0.1; printf 'dy\033[0m on 80'; until [ -e go ]; do sleep 0.02; done")
    assert bench.jobs.wait(job, 60, re.compile(r"^ready on \d+"))["line"] == "ready on 80"
    assert bench.jobs.wait(job, 0.05)["woke"] == "timeout"
    bench.release()
    assert bench.jobs.wait(job, 60, re.compile("never"))["woke"] == "ended"


def test_wait_ends_when_a_port_opens(bench):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = f"import socket, time; time.sleep(0.2); s = socket.create_server(('127.0.0.1', {port})); time.sleep(600)"
    assert bench.jobs.wait(bench.start(sys.executable, "-c", server), 60, port=port)["woke"] == "port"


def test_a_job_that_truncates_its_own_output_can_still_be_read(bench):
    bench.limit(log_mib=0.1)
    job = bench.start("seq 100000; until [ -e go ]; do sleep 0.02; done; echo anew > /dev/stdout")
    until((bench.root / "records" / job / "gap.json").exists)
    bench.release()
    bench.end(job)
    assert bench.log(job).endswith("anew\n")


@pytest.mark.parametrize(
    ("writes", "expected"),
    [
        (["\r1%", "\r2%\r3%", "\n"], "1%\n3%\n"),
        (["1%\r", "2%\r", "\ndone"], "1%\n2%\ndone"),
        (["a", "b\r", "\n", "\rc"], "ab\nc"),
    ],
)
def test_frames_that_are_read_one_by_one_are_not_glued_together(bench, writes, expected):
    status, text, cursor = bench.run("true"), "", 0
    for piece in writes:
        with open(status["log"], "ab") as file:
            file.write(piece.encode())
        excerpt = bench.jobs.logs(status["id"], 100, cursor=cursor)
        text, cursor = text + excerpt.text, excerpt.cursor
    assert text == expected


def test_capping_on_a_full_disk_does_not_end_the_supervision(bench, monkeypatch):
    job, attempts = Folder(str(bench.root), bench.run("seq 100000")["id"]), []

    def full(_, name, *__, **___):
        attempts.append(name)
        raise StateError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "write", full)
        until(lambda: log.cap_log(job, 1 << 16) or attempts)
    assert attempts == ["gap"]
