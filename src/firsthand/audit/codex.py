"""Codex's rollout files, old and new, and what `codex exec --json` prints.

A newer release writes a call twice: as the model made it, and as it completed. Whichever ends first counts.
"""

import json
import re
import shlex
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from firsthand.audit.steps import Call, Reader, Record, Reply, Step, Turn, Unknown, place, text_of
from firsthand.events import Action, FileRead, FileWrite, OwnTool, Patch, Replacement, Shell
from firsthand.hosts import patches

SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell")
ITEMS = ("message", "reasoning", "function_call", "function_call_output", "local_shell_call")
IDLE = {
    *("compacted", "world_state", "token_usage_record", "state"),
    *("thread.started", "turn.completed", "turn.failed", "item.started", "item.updated", "error"),
}
_STATUS = r"(?m)^(?:Exit code: (-?\d+)|Process exited with code (-?\d+)|Process running with session ID (\d+))$"
_FAILED = r"apply_patch|patch rejected|aborted|error|execution error|failed (?:in|to) |firsthand/|Command blocked"


def recognises(record: Record) -> bool:
    kind = record.get("type") or record.get("record_type")
    known = (*ITEMS, "session_meta", "response_item", "event_msg", "turn_context", "thread.started", "item.completed")
    return kind in known and "message" not in record


def begins_subagent(record: Record) -> bool:
    payload = record.get("payload")
    source = payload.get("source") if isinstance(payload, dict) else None
    return isinstance(source, dict) and "subagent" in source


class Codex(Reader):
    host = "codex"

    def __init__(self) -> None:
        super().__init__()
        self._marks_turns = False
        self._running: dict[str, str] = {}  # a session's number, or the id of a call that polls it, to its call
        self._done: deque[str] = deque(maxlen=64)
        self._history: int | None = None

    def identify(self, record: Record) -> int | None:
        """Records have no ids, and a fork stamps its copies anew. So each is known by all that was said before it."""
        kind, payload = record.get("type"), record.get("payload")
        if not isinstance(payload, dict):
            return None
        if kind == "session_meta" and payload.get("id"):
            self._history = hash(str(payload.get("forked_from_id") or payload["id"]))
        if self._history is None or kind not in ("response_item", "event_msg"):
            return None
        item = payload["item"] if isinstance(payload.get("item"), dict) else payload
        own = str(item.get("call_id") or text_of(item.get("content")) or item.get("id"))
        identity = hash((self._history, str(payload.get("type")), own))
        if kind == "response_item" and payload.get("type") != "reasoning":
            self._history = identity
        return identity

    def steps(self, record: Record, line: int) -> Iterator[Step]:
        kind, payload = record.get("type") or record.get("record_type"), record.get("payload", record)
        if kind in ("session_meta", "turn_context"):
            self.move(payload.get("cwd"))
            self.subagent |= begins_subagent(record)
        elif kind == "response_item" or kind in ITEMS:
            yield from self._said(payload, line)
        elif kind in ("event_msg", "item.completed"):
            yield from self._happened(payload.get("item") or payload, line, payload.get("type") != "item_started")
        elif kind == "turn.started":
            yield from (Turn(), Reply())
        elif kind not in IDLE:
            raise Unknown

    def _said(self, item: Record, line: int) -> Iterator[Step]:
        kind = item["type"]
        if kind == "message" and item["role"] == "user":
            said = text_of(item["content"]).lstrip()
            if not self.cwd and (found := re.search(r"<cwd>(.*?)</cwd>|working directory: (.*)", said)):
                self.move(found[1] or found[2])
            if not self._marks_turns and not said.startswith(("<", "# AGENTS.md", "Warning:")):
                yield Turn()
        elif kind == "message" and item["role"] == "assistant":
            yield Reply(line, text_of(item["content"]))
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            yield Reply()
            yield from self._called(item, line)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._answered(item)

    def _called(self, item: Record, line: int) -> Iterator[Call]:
        name, call_id = item.get("name", "local_shell"), item.get("call_id") or item.get("id", "")
        given = item.get("action") or ({"input": item["input"]} if "input" in item else json.loads(item["arguments"]))
        cwd = place(given.get("workdir") or given.get("working_directory") or "", place(self.here))
        action: Action
        if name == "write_stdin":
            if polled := self._running.get(str(given["session_id"])):
                self._running[call_id] = polled
            return
        if name in SHELLS:
            action = _command(given.get("cmd") or given["command"], cwd)
        elif name == "apply_patch":
            action = patches.of_text(given["input"], cwd)
        elif name == "read_file":
            action = FileRead(given.get("file_path") or given["path"])
        elif "mcp__firsthand" in f"{item.get('namespace')}{name}":
            action = OwnTool(name.rpartition("__")[2])
        else:
            return
        with suppress(ValueError):
            self._done.remove(call_id)  # Some providers reuse ids.
        yield from self.await_result(call_id, Call(line, action, cwd).given(given))

    def _answered(self, item: Record) -> Iterator[Call]:
        call_id = self._running.pop(item["call_id"], item["call_id"])
        if call_id not in self.pending:
            return
        output, code, session = _result(item["output"])
        call = self.pending[call_id]
        call = call._replace(output=(call.output + output)[-(1 << 20) :])
        if session:
            self.pending[call_id], self._running[session] = call, call_id
            return
        del self.pending[call_id]
        self._done.append(call_id)
        self._running = {key: each for key, each in self._running.items() if each in self.pending}
        if not isinstance(call.action, Shell):
            yield call._replace(ran=not (code or re.match(_FAILED, output)), ended=True)
        else:
            denied = code is None and re.match(r"[^\n]{0,200}(rejected|blocked|not allowed)", output, re.IGNORECASE)
            yield call._replace(ran=not denied, exit_code=code, ended=code is not None)

    def _happened(self, item: Record, line: int, complete: bool) -> Iterator[Step]:
        kind, call_id = item.get("type"), item.get("call_id") or item.get("id", "")
        if kind in ("user_message", "UserMessage"):
            self._marks_turns = True
            yield Turn()
        elif kind == "agent_message" and item.get("text"):  # as `exec --json` prints it
            yield Reply(line, text_of(item["text"]))
        commands = ("CommandExecution", "command_execution", "exec_command_end")
        if not complete or kind not in (*commands, "FileChange", "file_change", "patch_apply_end"):
            return
        made = self.pending.pop(call_id, None)
        if made is None and call_id in self._done:
            return
        cwd = place(unquote(item.get("cwd", "").removeprefix("file://")), place(self.here))
        if kind in commands:
            code = item.get("exit_code")
            call = (made or Call(line, _command(item["command"], cwd), cwd))._replace(exit_code=code)
            ran = item.get("status") != "declined" and (isinstance(call.action, Shell) or code == 0)
            yield call._replace(ran=ran, output=item.get("aggregated_output") or "", ended=code is not None)
        else:
            ran = item.get("success", item.get("status") == "completed") is True
            yield (made or Call(line, _changes(item["changes"]), cwd))._replace(ran=ran, ended=True)


def _command(given: str | list[str], cwd: str) -> Action:
    if isinstance(given, list):
        if given[:1] in (["apply_patch"], ["applypatch"]):
            return patches.of_text(given[1], cwd)
        given = given[2] if len(given) == 3 and given[1] in ("-c", "-lc") else shlex.join(given)
    return patches.of_command(given, cwd) or Shell(given)


def _changes(changes: Record | list[Record]) -> Patch:
    kinds = (
        {path: change.get("type") or next(iter(change)) for path, change in changes.items()}
        if isinstance(changes, dict)
        else {change["path"]: change["kind"] for change in changes}
    )
    writes = [
        FileWrite(path, "") if kind == "add" else FileWrite(path, None, (Replacement("", ""),))
        for path, kind in kinds.items()
        if kind != "delete"
    ]
    return Patch(tuple(writes), tuple(path for path, kind in kinds.items() if kind == "delete"))


def _result(value: object) -> tuple[str, int | None, str]:
    """The output, the exit status, and the session's number if the command still runs. Only the header is believed."""
    text = text_of(value.get("content") if isinstance(value, dict) else value)
    if text.startswith("{"):
        with suppress(ValueError, KeyError, TypeError):
            wrapped = json.loads(text)
            return str(wrapped["output"]), int(wrapped["metadata"]["exit_code"]), ""
    if text.startswith("failed in sandbox"):
        return text, 1, ""
    head, mark, output = text.partition("Output:\n")
    found = re.search(_STATUS, head) if mark or head.startswith("Exit code") else None
    if found is None:
        return output if mark and head.startswith("Wall time") else text, None, ""  # as an MCP tool's is headed
    return output, None if found[3] else int(found[1] or found[2]), found[3] or ""
