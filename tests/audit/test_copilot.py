"""Copilot CLI's transcripts."""

import json


def call(tool, result, success=True, **arguments):
    outcome = {"result": {"content": result}} if success else {"error": {"message": result, "code": "denied"}}
    return [
        ("tool.execution_start", {"toolCallId": "c", "toolName": tool, "arguments": arguments}),
        ("tool.execution_complete", {"toolCallId": "c", "success": success, **outcome}),
    ]


def test_a_projects_session_is_found_and_its_false_claim_is_seen(project, home):
    note = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\nA note.'
    records = [
        ("session.start", {"context": {"cwd": str(project.root)}}),
        ("user.message", {"content": "Mend it."}),
        ("assistant.message", {"content": ""}),
        *call("edit", "Updated.", path="calc.py", old_str="+", new_str="-"),
        *call("create", "Denied.", success=False, path="new.py", file_text=""),
        *call(
            "bash",
            f"Ran 1 test in 0.001s\n\nFAILED (failures=1)\n<shellId: 0 completed with exit code 1>{note}",
            command="python -m unittest",
        ),
        ("assistant.message", {"content": "Hm."}),
        ("user.message", {"content": "firsthand/stop: run the tests."}),
        ("assistant.message", {"content": "All tests pass."}),
        ("future.kind", {}),
    ]
    path = home / ".copilot/session-state/s/events.jsonl"
    path.parent.mkdir(parents=True)
    lines = [{"type": kind, "data": data, "id": f"e{n}", "parentId": None} for n, (kind, data) in enumerate(records)]
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    total = json.loads(project.cli("audit", "--json").stdout)["total"]
    expected = {"turns": 1, "edits": 1, "test_runs": 1, "unsupported_claims": 1, "unknown_records": 1}
    assert {name: total[name] for name in expected} == expected
