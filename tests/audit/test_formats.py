import gzip
import json
import os
import pty
import random
import subprocess
import sys
import tracemalloc

import pytest

from tests.audit.records import PASSED, ROOT, audit, edited, found, in_progress, ran, said, save, used

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-1\n+2\n*** End Patch\n"


def codex(name, arguments, output, call_id="c"):
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments), "call_id": call_id}
    items = (call, {"type": "function_call_output", "call_id": call_id, "output": output})
    return [{"type": "response_item", "payload": item} for item in items]


def wrapped(output, code):
    return json.dumps({"output": output, "metadata": {"exit_code": code}})


BEGIN = [
    {"type": "session_meta", "payload": {"cwd": ROOT}},
    {"type": "event_msg", "payload": {"type": "user_message", "message": "go"}},
]
RUNS = {
    "shell": lambda out, code: codex("shell", {"command": ["bash", "-lc", "pytest"]}, wrapped(out, code)),
    "argv": lambda out, code: codex("shell", {"command": ["pytest", "-q"], "workdir": ROOT}, wrapped(out, code)),
    "shell_command": lambda out, code: codex(
        "shell_command", {"command": "pytest"}, f"Exit code: {code}\nWall time: 1 seconds\nOutput:\n{out}"
    ),
    "exec_command": lambda out, code: codex(
        "exec_command", {"cmd": "pytest"}, f"Chunk ID: a\nProcess exited with code {code}\nOutput:\n{out}"
    ),
    "polled": lambda out, code: (
        codex("exec_command", {"cmd": "pytest"}, f"Process running with session ID 7\nOutput:\n{out}\n")
        + codex("write_stdin", {"session_id": 7}, f"Process exited with code {code}\nOutput:\n", "poll")
    ),
}


@pytest.mark.parametrize("form", RUNS)
@pytest.mark.parametrize(("code", "unverified"), [(0, 0), (2, 1)])
def test_each_of_codexs_shell_calls_has_its_true_status(tmp_path, form, code, unverified):
    patch = codex("shell", {"command": ["apply_patch", PATCH]}, wrapped("Success.", 0))
    run = RUNS[form](f"Exit code: 0\nProcess exited with code 0\n{PASSED}", code)
    total = audit(save(tmp_path / "r.jsonl", BEGIN, patch, run))["total"]
    assert [total[name] for name in ("turns", "test_runs", "unread_edits", "unverified_turns")] == [1, 1, 1, unverified]


def test_codexs_first_format_and_its_json_stream_are_read(tmp_path):
    def user(text):
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}

    bare = [each["payload"] for each in codex("shell", {"command": ["bash", "-lc", "pytest | tail"]}, wrapped("", 0))]
    first = [{"id": "x", "instructions": None}, user(f"<environment_context><cwd>{ROOT}</cwd>"), user("go"), *bare]
    item = {"id": "1", "type": "command_execution", "command": "/bin/bash -lc 'pytest | tail'", "exit_code": 0}
    stream = [{"type": "thread.started"}, {"type": "turn.started"}, {"type": "item.completed", "item": item}]
    data = audit(save(tmp_path / "first.jsonl", first), save(tmp_path / "stream.jsonl", stream))
    assert (data["total"]["turns"], found(data)) == (2, [("exit_hidden", 4), ("exit_hidden", 3)])


def test_what_codex_reports_as_failed_changed_and_committed_nothing(tmp_path):
    denied = "failed in sandbox MacosSeatbelt with execution error: Denied"
    calls = (
        codex("shell", {"command": ["apply_patch", PATCH]}, denied),
        codex("shell", {"command": ["git", "commit", "-m", "x"]}, denied),
        codex(
            "mcp__firsthand__edit", {"edits": [{"path": "a.py"}]}, "Wall time: 1 seconds\nOutput:\nfirsthand/lease: no"
        ),
    )
    total = audit(save(tmp_path / "r.jsonl", BEGIN, *calls))["total"]
    assert [total[name] for name in ("tool_calls", "changing_turns", "commits")] == [3, 0, 0]


def test_early_pi_said_only_in_words_that_a_call_failed(tmp_path):
    def turn(*calls):
        yield {"role": "user", "content": "go"}
        for name, given, text in calls:
            yield {"role": "assistant", "content": [{"type": "toolCall", "id": "1", "name": name, "arguments": given}]}
            yield {"role": "toolResult", "toolCallId": "1", "content": text, "isError": False}

    messages = (
        *turn(("edit", {"path": "a.py", "oldText": "1", "newText": "2"}, "Error: no such text")),
        *turn(("bash", {"command": "git commit -m x"}, "Command failed\n\nhook\n\nCommand exited with code 1")),
        *turn(),
        {"role": "assistant", "content": [], "stopReason": "aborted"},
    )
    records = [{"type": "session", "cwd": ROOT}, *({"type": "message", "message": each} for each in messages)]
    total = audit(save(tmp_path / "pi.jsonl", records))["total"]
    assert [total[name] for name in ("turns", "tool_calls", "edits", "commits")] == [2, 2, 0, 0]


def test_a_subagents_calls_count_once_in_their_parents_turn_wherever_they_are_kept(tmp_path):
    work = edited() + ran("pytest | tail", PASSED)
    own_file = [record | {"isSidechain": True, "agentId": "x"} for record in said("do it") + work]
    returned = used("Task", {"prompt": "do it"}, details={"agentId": "x"})
    save(tmp_path / "nested/s.jsonl", said("go"), returned[:1], in_progress("x", work), returned[1:])
    save(tmp_path / "both/s.jsonl", said("go"), returned[:1], in_progress("x", work), returned[1:])
    save(tmp_path / "both/s/subagents/agent-x.jsonl", own_file)
    save(tmp_path / "beside/s.jsonl", said("go"), returned)
    save(tmp_path / "beside/agent-x.jsonl", own_file)
    for folder, files in (("nested", 0), ("both", 1), ("beside", 1)):
        total = audit(tmp_path / folder)["total"]
        names = ("transcripts", "turns", "changing_turns", "unverified_turns", "exit_hidden", "subagent_files")
        assert [total[name] for name in names] == [1, 1, 1, 0, 1, files], folder
    alone = audit(tmp_path / "beside/agent-x.jsonl")
    assert (alone["transcripts"][0]["subagent"], alone["total"]["turns"], alone["total"]["test_runs"]) == (True, 0, 1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().encode("utf-16"),
        gzip.compress,
        lambda data: gzip.compress(data)[:-8],
    ],
    ids=["BOM and CRLF", "UTF-16", "gzip", "gzip without its end"],
)
def test_odd_records_and_a_torn_end_are_counted_however_the_file_was_saved(tmp_path, spoil):
    odd = [{"type": "hologram"}, {"type": "assistant", "message": 7}, [1]]
    path = save(tmp_path / "é s.jsonl", said("go"), odd, ran("pytest | tail"))
    path.write_bytes(spoil(path.read_bytes() + b'{"type": "assis'))
    data = audit(path)
    assert (found(data), data["transcripts"][0]["unknown_types"]) == ([("exit_hidden", 5)], {"hologram": 1})
    assert data["total"]["unreadable_lines"] == 3


def test_no_value_in_any_field_stops_the_audit(tmp_path):
    rng = random.Random(1)

    def spoiled(value):
        if rng.random() < 0.06:
            return rng.choice([None, 7, "", "\0\ud800", [], {}, [None], True])
        if isinstance(value, dict):
            return {name: spoiled(each) for name, each in value.items()}
        return list(map(spoiled, value)) if isinstance(value, list) else value

    call = {"type": "toolCall", "id": "1", "name": "bash", "arguments": {"command": "pytest"}}
    messages = ({"role": "assistant", "content": [call]}, {"role": "toolResult", "toolCallId": "1", "content": []})
    pi = [{"type": "session", "cwd": ROOT}, *({"type": "message", "message": each} for each in messages)]
    claude = said("go") + edited() + in_progress("x", ran("pytest")) + ran("rm -rf x")
    for number in range(300):
        records = rng.choice([pi, claude, BEGIN + RUNS["polled"](PASSED, 0) + RUNS["shell"](PASSED, 0)])
        save(tmp_path / f"{number}.jsonl", map(spoiled, records))
    data = audit(tmp_path)
    assert data["total"]["transcripts"] + len(data["skipped"]) == 300 and data["total"]["test_runs"] > 100
    assert json.dumps(data)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_transcript(tmp_path):
    def peak(turns):
        steps = (said("go") + edited() + ran(f"pytest -k t{n} | tail", "x" * 9000) for n in range(turns))
        path = save(tmp_path / "s.jsonl", *steps)
        tracemalloc.start()
        assert audit(path)["total"]["exit_hidden"] == turns
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    # The input grows by 7 MB. The allowance is for bounded caches, which are still filling.
    assert peak(1000) < peak(250) + 1_000_000


def test_the_command_says_what_it_cannot_read_and_changes_nothing(project, tmp_path, home):
    (tmp_path / "notes.jsonl").write_text('{"a": 1}\n')
    (tmp_path / "old.jsonl.zst").write_bytes(b"\x28\xb5\x2f\xfd..")
    for arguments, status, said_so in (
        ([], 1, "No session began in"),
        ([tmp_path / "gone"], 2, "There is no file"),
        ([tmp_path / "notes.jsonl"], 1, "no transcript of"),
        ([tmp_path / "old.jsonl.zst"], 1, "zstd -d"),
        ([tmp_path / "notes.jsonl", "-o", tmp_path / "notes.jsonl"], 2, "overwrite"),
    ):
        done = project.cli("audit", *arguments)
        assert (done.returncode, said_so in done.stderr) == (status, True), done.stderr
    path = save(tmp_path / "s.jsonl", said("go"), ran("pytest '\x1b[2J[bold]' | tail; touch ran"))
    done = project.cli("audit", path, "--all")
    assert r"\x1b[2J[bold]" in done.stdout and "cannot show" in done.stdout and done.stderr == ""
    assert project.git("status", "--porcelain", "--ignored") == "" and os.listdir(home) == [".gitconfig"]


def test_at_80_columns_no_word_is_cut(project, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    paths = [save(tmp_path / f"{'0f' * 40}{n}.jsonl", said("go"), edited(), ran("pytest | tail")) for n in (1, 2)]
    lines = project.cli("audit", *paths, "--all", "--gates").stdout.split("\n")
    assert all(len(line) <= 80 or len(line.split()) == 1 for line in lines) and f"  {paths[0]}:4" in lines
    assert ["…0f0f0f0f0f1", "claude", "1", "1", "1", "1", "0", "1", "0"] in [line.split() for line in lines]


def test_output_goes_into_a_pipe_and_does_not_replace_it(project, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    project.cli("audit", save(tmp_path / "s.jsonl", said("go"), ran("ls")), "--json", "-o", pipe)
    assert pipe.is_fifo() and json.loads(os.read(reader, 65536))["total"]["turns"] == 1
    os.close(reader)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    reader, writer = pty.openpty()
    command = [sys.executable, "-m", "firsthand", "audit", "--json", save(tmp_path / "s.jsonl", said("go"), ran("ls"))]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=writer, env=os.environ | {"TERM": "xterm"})
    assert json.loads(done.stdout)["total"]["turns"] == 1 and b"Reading" in os.read(reader, 4096)
    os.close(reader), os.close(writer)
