"""Codex's payloads, transcript and patches, without Codex."""

import json
from pathlib import Path

import pytest

from firsthand.events import FileWrite, OtherTool, Patch, Replacement, Shell, UserAnswer
from firsthand.hosts.adapter import Dispatcher
from firsthand.hosts.codex import adapter, shown, transcript
from firsthand.shell import explain

CAPTURED = [json.loads(line) for line in (Path(__file__).parent / "payloads/codex.jsonl").read_text().splitlines()]


def payload(command, name="PreToolUse", tool="Bash", cwd="/p", **more):
    fields = {"hook_event_name": name, "session_id": "s1", "turn_id": "t1", "cwd": str(cwd), "tool_use_id": "c1"}
    return fields | {"tool_name": tool, "tool_input": {"command": command}} | more


def patch(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


def record(exit_code, turn="t1", output="", call="c1"):
    item = {"type": "CommandExecution", "id": call, "exit_code": exit_code, "aggregated_output": output}
    return json.dumps({"payload": {"type": "item_completed", "turn_id": turn, "item": item}}) + "\n"


def replayed(command, tmp_path):
    found = next(p for p in CAPTURED if "transcript_at_hook_time" in p and p["tool_input"]["command"] == command)
    (tmp_path / "rollout").write_text(json.dumps(found["transcript_at_hook_time"]) + "\n")
    return adapter.event(found | {"transcript_path": str(tmp_path / "rollout")})


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [("pwd", 0), ("echo out; echo err >&2; exit 3", 3), ("grep nomatch a.txt", 1), ("sh -c 'kill -TERM $$'", 143)],
)
def test_the_exit_code_is_the_transcripts(command, exit_code, tmp_path):
    assert replayed(command, tmp_path).exit_code == exit_code


def test_a_polled_command_is_judged_on_all_its_output_but_shows_only_the_last_chunk(tmp_path):
    after = replayed("echo first; sleep 2; echo second; exit 7", tmp_path)
    assert (after.exit_code, after.output, after.shown) == (7, "first\nsecond\n", "second\n")


@pytest.mark.parametrize(
    "text",
    [
        None,
        record(0, turn="earlier"),
        record(0)[:-9],
        record(False),
        record(-1),
        record(0, call="c2", output=record(0)),
        record(0) + json.dumps({"payload": {"type": "function_call", "call_id": "c1"}}),
        record(0) + "x" * transcript.FARTHEST,
    ],
    ids=["no file", "another turn", "half written", "no number", "no status", "imitated", "a reused id", "far back"],
)
def test_a_miss_in_the_transcript_is_unknown(text, tmp_path):
    path = tmp_path / "rollout"
    if text:
        path.write_text(text)
    after = payload("true", "PostToolUse", transcript_path=str(path), tool_response="Process exited with code 0\n")
    assert adapter.event(after).exit_code is None


def test_only_the_end_of_a_huge_transcript_is_read(tmp_path):
    with open(tmp_path / "rollout", "wb") as file:
        file.seek(1 << 36)
        file.write(f"\n{record(5, output='x' * 300_000)}{record(0, call='c2')}".encode())
    assert transcript.outcome(str(tmp_path / "rollout"), "c1", "t1").exit_code == 5


def test_the_lines_that_a_cut_breaks_were_not_seen():
    clipped = (
        "Warning: truncated output (original token count: 9)\nTotal output lines: 9\n\n1\n2…7 tokens truncated…8\n9\n"
    )
    assert shown.whole_lines(clipped) == "1\n…7 tokens truncated…\n9\n"
    assert shown.whole_lines("a…7 tokens truncated…b\n") == "a…7 tokens truncated…b\n"


RUN = "await tools.exec_command({cmd: \"echo '(a); // b'\"})"


@pytest.mark.parametrize(
    ("source", "size", "is_shown"),
    [
        (f"text({RUN})", 30_000, True),
        (f"// Look.\ntext(({RUN}).output);", 10, True),
        (f"const a = {RUN};\nconst b = {RUN};\ntext(a.output); text(JSON.stringify(b));", 10, True),
        (f"text({RUN}); text({RUN})", 30_000, False),
        (f"const a = {RUN}; const b = {RUN}; text(a)", 10, False),
        (f"const a = {RUN}; text(a.output.slice(0, 5))", 10, False),
        (f"const a = {RUN}; if (a.exit_code) text(a.output)", 10, False),
        (f'// @exec: {{"max_output_tokens": 1}}\ntext({RUN})', 10, False),
        (RUN, 10, False),
        (None, 10, False),
    ],
)
def test_a_scripts_result_was_seen_only_if_the_script_prints_all_of_it(source, size, is_shown):
    assert shown.through_script("x" * size, source) == ("x" * size if is_shown else "")


BODY = (
    "*** Add File: new file.py\n+a\n+\n"
    "*** Update File: old.py\n@@ def f():\n keep\n\n-was\n+is\n@@\n+last\n*** End of File\n"
    "*** Update File: from.py\n*** Move to: to.py\n@@\n-a\n+b\n"
    "  *** Delete File: /q/gone.py\n"
)


@pytest.mark.parametrize(
    ("tool", "command", "cwd"),
    [
        ("apply_patch", patch(BODY), "/p"),
        ("apply_patch", patch(BODY).replace("\n", "\r\n"), "/p"),
        ("Bash", f"apply_patch '{patch(BODY)}'", "/p"),
        ("Bash", f"cd p && applypatch <<'EOF'\n{patch(BODY)}EOF", "/"),
    ],
    ids=["tool", "CRLF", "argument", "heredoc"],
)
def test_every_form_of_a_patch_says_the_same(tool, command, cwd):
    hunks = (Replacement("keep\n\nwas\n", "keep\n\nis\n"), Replacement("", "last\n"))
    writes = (FileWrite("/p/new file.py", "a\n\n"), FileWrite("/p/old.py", None, hunks), FileWrite("/p/to.py"))
    assert adapter.event(payload(command, tool=tool, cwd=cwd)).action == Patch(writes, ("/p/from.py", "/q/gone.py"))


def test_a_patch_among_other_commands_is_left_to_the_shell_rules_which_see_its_paths():
    command = f"apply_patch <<'EOF' && make\n{patch(BODY)}EOF"
    assert adapter.event(payload(command)).action == Shell(command)
    writes = {(write.kind, write.path) for write in explain(command).writes}
    assert writes == {("file", "new file.py"), ("file", "old.py"), ("file", "to.py")} | {
        ("remove", "from.py"),
        ("remove", "/q/gone.py"),
    }


def test_the_call_that_codex_makes_for_a_heredoc_is_judged_if_the_shell_could_not_tell_its_paths():
    plain, vague = (patch(f"*** Add File: {name}\n+x\n") for name in ("a", "$A"))
    assert [write.path for write in explain(f"apply_patch <<EOF\n{vague}EOF").writes] == [None]
    assert adapter.event(payload(plain, tool="apply_patch", parent_tool_use_id="c0")) is None
    assert adapter.event(payload(plain, "PostToolUse", "apply_patch", parent_tool_use_id="c0")).call_id == "c0"
    assert adapter.event(payload(vague, tool="apply_patch", parent_tool_use_id="c0")).action.writes[0].path == "/p/$A"


@pytest.mark.parametrize(
    ("tool", "may_write"), [("collaborationspawn_agent", False), ("mcp__db__sleep", True), ("new_tool", True)]
)
def test_only_codexs_own_harmless_tools_are_taken_to_write_nothing(tool, may_write):
    assert adapter.event(payload("", tool=tool)).action == OtherTool(tool, may_write)


@pytest.mark.parametrize(
    ("response", "spoke"),
    [('{"answers": {"q": {"answers": ["Yes"]}}}', True), ('{"answers": {}}', False), ("[", False)],
)
def test_the_user_has_spoken_only_if_a_question_got_an_answer(response, spoke):
    event = adapter.event(payload("", "PostToolUse", "request_user_input", tool_response=response))
    assert isinstance(event, UserAnswer) == spoke


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("firsthand job start -- git push origin", "forbid `git push`"),
        ("python -m firsthand job start --name x -- 'make && /usr/bin/git fetch'", "forbid `/usr/bin/git fetch`"),
        ("firsthand job start -- deploy now", "ask before `deploy` runs"),
        ("deploy; firsthand job start -- git status", ""),
    ],
)
def test_a_job_is_held_to_the_users_rules(command, said, project, agent, home):
    (home / ".codex/rules").mkdir(parents=True)
    (home / ".codex/rules/mine.rules").write_text(
        'prefix_rule(pattern=["git", ["push", "fetch"]], decision="forbidden", justification="No")\n'
        'prefix_rule(pattern=["git"])\nprefix_rule(pattern=NAMES, decision="forbidden")\n'
    )
    (home / ".codex/rules/broken.rules").write_text("prefix_rule(")
    project.write(".codex/rules/team.rules", 'prefix_rule(["deploy"], "prompt")\n')
    agent.declare(route="inline")
    reply = json.dumps(Dispatcher().answer("codex", payload(command, cwd=project.root)))
    assert (said in reply, "deny" in reply) == (True, bool(said))


@pytest.mark.parametrize(
    "fields", [{"tool_input": "SECRET"}, {"tool_input": {"command": ["SECRET"]}}, {"tool_name": 1}]
)
def test_a_malformed_payload_lets_the_call_run_and_tells_the_user(fields, project):
    reply = Dispatcher().answer("codex", payload("", cwd=project.root) | fields)
    assert list(reply) == ["systemMessage"] and "malformed" in str(reply) and "SECRET" not in str(reply)
