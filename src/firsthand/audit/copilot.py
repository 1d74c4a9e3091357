"""Copilot CLI's `events.jsonl`. A subagent's records are in its session's file."""

import re
from collections.abc import Iterator

from firsthand.audit.steps import Call, Mention, Reader, Record, Reply, Step, Turn, Unknown, place
from firsthand.events import AfterTool, Caller, Shell
from firsthand.hosts.copilot import adapter, calls, transcript

# A type is `FAMILY.EVENT`, and each release adds events to these families.
FAMILIES = {"session", "user", "assistant", "tool", "system", "hook", "permission", "subagent", "skill", "abort"}
_HOOKS_WORDS = r'\n+Tool "[^"\n]+" succeeded\. Additional guidance from postToolUse hooks:\n'


def recognises(record: Record) -> bool:
    return "parentId" in record and isinstance(record.get("data"), dict) and "." in str(record.get("type"))


class Copilot(Reader):
    host = "copilot"

    def identify(self, record: Record) -> int | None:
        return hash(str(record["id"])) if record.get("id") else None

    def steps(self, record: Record, line: int) -> Iterator[Step]:
        kind, data = record["type"], record["data"]
        agent = record.get("agentId") or data.get("parentToolCallId") or ""
        if kind in ("session.start", "session.resume"):
            self.move(data.get("context", {}).get("cwd"))
        elif kind == "session.context_changed" and not agent:
            self.move(data.get("cwd"))
        elif kind == "user.message" and not agent:
            yield from self._prompt(data)
        elif kind == "assistant.message":
            yield Reply(line, "" if agent else transcript.words_of(data))
        elif kind == "tool.execution_start":
            yield from self.await_result(data["toolCallId"], self._call(data, line, agent))
        elif kind == "tool.execution_complete" and data["toolCallId"] in self.pending:
            yield _finished(self.pending.pop(data["toolCallId"]), data)
        elif kind.partition(".")[0] not in FAMILIES:
            raise Unknown

    def _prompt(self, data: Record) -> Iterator[Step]:
        if not re.match(adapter.NOT_THE_USER, data["content"] or "an image"):
            yield Turn()
        for attached in data.get("attachments") or ():
            if attached.get("type") == "file":
                yield Mention(place(attached["path"], place(self.here)))

    def _call(self, data: Record, line: int, agent: str) -> Call:
        arguments = data.get("arguments") or {}
        action = calls.action(data["toolName"], arguments, lambda path: place(path, place(self.here)))
        return Call(line, action, self.here, agent).given(arguments)


def _finished(call: Call, data: Record) -> Call:
    if not data["success"]:
        return call._replace(ran=False, output=data.get("error", {}).get("message", ""), ended=True)
    output = re.split(_HOOKS_WORDS, data.get("result", {}).get("content", ""), maxsplit=1)[0]
    if not isinstance(call.action, Shell):
        return call._replace(output=output, ended=True)
    after = calls.completed(AfterTool(Caller("", ""), "", call.action), output)
    return call._replace(exit_code=after.exit_code, output=after.output, ended=after.ended == "exited")
