"""Transcripts in the shapes that older releases wrote. test_live.py has today's, from the hosts themselves."""

import itertools
import json

from firsthand import config
from firsthand.audit import sources
from firsthand.audit.auditing import Auditor

ROOT = "/home/user/shop"
PASSED = "============ 3 passed in 0.01s ============"
FAILED = "FAILED test_a.py::test_a - assert 0\n======= 1 failed, 2 passed in 0.01s ======="
_ids = itertools.count()


def said(text, **more):
    return [{"type": "user", "sessionId": "s", "cwd": ROOT, "message": {"role": "user", "content": text}, **more}]


def used(name, given, output="", failed=False, details=None, **more):
    call_id, shared = f"toolu_{next(_ids)}", {"sessionId": "s", "cwd": ROOT, **more}
    call = {"type": "tool_use", "id": call_id, "name": name, "input": given}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
    return [
        {"type": "assistant", "message": {"role": "assistant", "content": [call]}, **shared},
        {"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": details, **shared},
    ]


def ran(command, output="", code=0, **more):
    return used("Bash", {"command": command}, f"Exit code {code}\n{output}" if code else output, bool(code), **more)


def edited(path="a.py", **more):
    given = {"file_path": path if path.startswith("/") else f"{ROOT}/{path}", "old_string": "1", "new_string": "2"}
    return used("Edit", given, **more)


def in_progress(agent, records):
    data = ({"type": "agent_progress", "agentId": agent, "message": record} for record in records)
    return [{"type": "progress", "sessionId": "s", "cwd": ROOT, "data": each} for each in data]


def save(path, *groups):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for group in groups for record in group))
    return path


def audit(*paths, root="/nowhere"):
    return Auditor(config.load(str(root)), str(root)).audit(sources.named(list(map(str, paths))))


def found(data):
    return [(each["kind"], each["line"]) for one in data["transcripts"] for each in one["findings"]]
