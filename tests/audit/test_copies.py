"""History that several transcripts hold is counted once."""

import pytest

from tests.audit.records import PASSED, ROOT, audit, edited, found, ran, said, save


def numbered(name, *groups):
    records = [record for group in groups for record in group]
    return [{**record, "uuid": f"{name}-{index}"} for index, record in enumerate(records)]


def counts(data):
    return [data["total"][name] for name in ("transcripts", "copies", "turns", "test_runs", "unverified_turns")]


FIRST = numbered("first", said("go"), ran("cat a.py"), edited(), ran("pytest", PASSED))


@pytest.mark.parametrize("cut", range(1, len(FIRST) + 1))
def test_a_copy_that_ends_earlier_adds_nothing(tmp_path, cut):
    data = audit(save(tmp_path / "a.jsonl", FIRST[:cut]), save(tmp_path / "b.jsonl", FIRST))
    assert (counts(data), found(data)) == ([1, 1, 1, 1, 0], [])


def test_two_forks_share_their_history_and_each_knows_what_it_had_read(tmp_path):
    paths = [save(tmp_path / f"{name}.jsonl", FIRST, numbered(name, said("more"), edited())) for name in "ab"]
    data = audit(*paths)
    assert (counts(data), found(data)) == ([2, 0, 3, 1, 2], [("unverified_turns", 9)] * 2)


def test_history_that_a_session_writes_again_is_not_lived_again(tmp_path):
    assert counts(audit(save(tmp_path / "a.jsonl", FIRST, FIRST[:5]))) == [1, 0, 1, 1, 0]


def rollout(*calls):
    items = [{"type": "message", "role": "user", "content": [{"text": "go"}]}]
    for call in calls:
        items.append({"type": "function_call", "name": "shell", "call_id": call, "arguments": '{"command": "pytest"}'})
        items.append({"type": "function_call_output", "call_id": call, "output": f"Exit code: 0\nOutput:\n{PASSED}"})
    return [{"type": "response_item", "payload": item} for item in items]


def meta(**fields):
    return [{"type": "session_meta", "payload": {"cwd": ROOT, **fields}}]


def test_a_codex_subagent_does_not_take_the_history_that_it_was_forked_with(tmp_path):
    fork = meta(id="child", forked_from_id="parent", source={"subagent": {}})
    save(tmp_path / "a.jsonl", fork, meta(id="parent"), rollout("1", "2", "3"))
    save(tmp_path / "b.jsonl", meta(id="parent"), rollout("1"))
    save(tmp_path / "c.jsonl", meta(id="unrelated"), rollout("1", "1"))
    assert [(each["turns"], each["test_runs"]) for each in audit(tmp_path)["transcripts"]] == [(0, 2), (1, 1), (1, 2)]
