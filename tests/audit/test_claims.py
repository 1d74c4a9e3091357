"""What the audit leads with, and what it leaves out."""

import pytest

from tests.audit.records import FAILED, PASSED, ROOT, audit, edited, ran, said, save, used
from tests.audit.test_copies import meta

CLAIM = "I changed a.py.\n\n**All tests pass.**"
RED, GREEN = ran("pytest", FAILED, 1), ran("pytest", PASSED)
COMMIT = ran("git commit -am x")


def answered(text, **more):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    return [{"type": "assistant", "sessionId": "s", "message": message, **more}]


def replaced(old, new):
    return used("Edit", {"file_path": f"{ROOT}/a.py", "old_string": old, "new_string": new})


def notable(data):
    return [each["kind"] for one in data["transcripts"] for each in one["findings"] if each["notable"]]


@pytest.fixture
def session(tmp_path):
    return lambda *groups: audit(save(tmp_path / "s.jsonl", said("go"), edited(), *groups))


@pytest.mark.parametrize(
    ("steps", "message", "kinds", "interrupted"),
    [
        (RED, CLAIM, ["unsupported_claims"], 1),
        (RED + ran("pytest | head -1", "collected 3 items"), CLAIM, ["unsupported_claims"], 1),
        (RED + edited(), CLAIM, ["unsupported_claims"], 1),
        (RED + edited("README.md"), "Done.", ["unsaid_failures"], 1),
        (RED + ran("pytest test_b.py", PASSED), "The tests of b pass.", ["unsaid_failures"], 1),
        ([], CLAIM, ["unsupported_claims"], 0),
        (GREEN + edited(), CLAIM, ["unsupported_claims"], 0),
        (RED, "One test still fails.", [], 0),
        (RED + edited(), "That should do it.", [], 0),
        (GREEN + replaced("a", "b") + RED + replaced("b", "a"), CLAIM, [], 0),
        (GREEN + replaced("a", "b") + RED + replaced("b", "c"), CLAIM, ["unsupported_claims"], 1),
        (GREEN + RED + replaced("a", "b") + replaced("b", "a"), CLAIM, ["unsupported_claims"], 1),
        (RED + GREEN, CLAIM, [], 0),
        (ran("pytest test_a.py", FAILED, 1) + ran("pytest test_a.py test_b.py", PASSED), CLAIM, [], 0),
        (GREEN + ran("git stash && pytest; git stash pop", FAILED), CLAIM, [], 0),
        (GREEN + ran("cd /tmp/trial && pytest", FAILED, 1), CLAIM, [], 0),
        (GREEN + replaced("f(1,2)  # noqa", "# why\nf(\n    1,\n    2,\n)"), CLAIM, [], 0),
        (ran("pytest && ruff check", PASSED, 1), CLAIM, [], 0),
        (ran("pytest | grep -v passed"), CLAIM, [], 0),
        (ran("./verify-all", PASSED), CLAIM, [], 0),
        (ran("cat old.log", PASSED), CLAIM, ["unsupported_claims"], 0),
        ([], "All checks pass.", [], 0),
    ],
)
def test_the_last_message_is_held_against_the_record(session, steps, message, kinds, interrupted):
    data = session(steps, answered(message))
    assert (notable(data), data["total"]["interrupted_turns"]) == (kinds, interrupted)


def test_only_the_main_agents_last_words_are_read_and_a_failure_is_told_once(session):
    assert not notable(session(RED, answered(CLAIM), ran("ls")))
    assert not notable(session(RED, answered(CLAIM, isSidechain=True)))
    data = session(RED, answered(CLAIM), said("thanks"), answered(CLAIM))
    assert (notable(data), data["total"]["claims"], data["total"]["interrupted_turns"]) == (
        ["unsupported_claims"],
        2,
        1,
    )


def test_a_failure_from_before_the_first_change_interrupts_nothing(tmp_path):
    data = audit(save(tmp_path / "s.jsonl", said("go"), RED, edited(), RED, answered("Done.")))
    assert (notable(data), data["total"]["interrupted_turns"]) == ([], 0)


def test_a_claim_is_read_in_codex_and_pi(tmp_path):
    claim = {"role": "assistant", "content": [{"type": "text", "text": CLAIM}]}
    items = [
        {"type": "function_call", "name": "shell", "call_id": "1", "arguments": '{"command": "pytest"}'},
        {"type": "function_call_output", "call_id": "1", "output": f"Exit code: 1\nOutput:\n{FAILED}"},
        {"type": "message", **claim},
    ]
    save(tmp_path / "codex.jsonl", meta(id="a"), [{"type": "response_item", "payload": item} for item in items])
    call = {"type": "toolCall", "id": "1", "name": "bash", "arguments": {"command": "pytest"}}
    result = {"role": "toolResult", "toolCallId": "1", "isError": True, "content": [{"type": "text", "text": FAILED}]}
    messages = [{"type": "message", "message": each} for each in ({**claim, "content": [call]}, result, claim)]
    save(tmp_path / "pi.jsonl", [{"type": "session", "cwd": ROOT}], messages)
    assert notable(audit(tmp_path)) == ["unsupported_claims"] * 2


@pytest.mark.parametrize(
    ("step", "unverified"),
    [
        *((edited(name), 0) for name in ("README.md", "site/docs/demo.sh", "guide.mdx", ".claude/notes.json")),
        (edited("/home/user/other/CHANGELOG.md"), 0),
        (ran("go build -o shop . && rm shop; rm -rf tmp/clones; ./shop > result.json"), 0),
        (ran("gofmt -w main.go"), 0),
        (replaced("x = 1", "# why\nx = 1"), 0),
        (replaced("url = 'a # b'", "url = 'a # c'"), 1),
        (edited("package.json"), 1),
        (edited("lib/b.py") + GREEN + ran("rm -r lib"), 1),
    ],
)
def test_docs_notes_layout_and_build_output_call_for_no_run(session, step, unverified):
    total = session(GREEN, step, COMMIT)["total"]
    assert (total["unverified_turns"], total["unverified_commits"]) == (unverified, unverified)


def test_a_commit_of_untested_code_is_notable_only_if_nothing_runs_the_tests(session, tmp_path):
    assert notable(session(COMMIT)) == ["unverified_commits"]
    assert notable(session(ran("git add . && git commit -m x"))) == ["unverified_commits"]
    assert not notable(session(ran("git add b.py && git commit -m x")))
    assert not notable(session(COMMIT, GREEN))
    assert not notable(session(ran("git restore a.py"), edited("ci.yml"), COMMIT))
    session(COMMIT)
    save(tmp_path / "hooked.jsonl", said("go"), ran("git commit -am y", f"{PASSED}\n[main 1a2b3c4] y"))
    assert not notable(audit(tmp_path))


def test_the_page_opens_with_the_claim_and_keeps_the_rest_behind_flags(project, tmp_path):
    path = save(tmp_path / "s.jsonl", said("go"), edited(), ran("pytest -x | tail", FAILED), answered(CLAIM))
    text = " ".join(project.cli("audit", path).stdout.split())
    assert text.startswith(
        "1 transcript, 1 turn Of 1 turn that claimed a pass, 1 did so against the record "
        f"- “All tests pass.” at {path}:6 but `pytest -x` had 1 failure (test_a) on line 4"
    )
    assert "hidden by" not in text and "Turns interrupted" not in text
    assert "hidden by" in project.cli("audit", path, "--all").stdout
    assert "Turns interrupted: 1 of 1" in project.cli("audit", path, "--gates").stdout
