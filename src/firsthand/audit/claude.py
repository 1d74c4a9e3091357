"""Claude Code's transcripts, and what `claude -p --output-format stream-json` prints."""

import re
from collections.abc import Iterator

from firsthand.audit.steps import Call, Delegation, Mention, Reader, Record, Reply, Step, Turn, Unknown, place, text_of
from firsthand.events import AfterTool, Caller, Shell
from firsthand.hosts.claude import adapter

IDLE = {
    *("summary", "system", "result", "file-history-snapshot", "file-history-delta", "queue-operation", "last-prompt"),
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "call-started", "tools-used"),
    *("custom-title", "ai-title", "agent-name", "permission-mode", "mode", "pr-link", "cost-state", "atis-latch"),
    *("stream_event", "rate_limit_event"),
}
_DENIED = (
    r"<tool_use_error>|The user doesn't want|Permission (?:to use|for this)|\[Request interrupted"
    r"|(?:Hook )?\S*PreToolUse|firsthand/[a-z]+: "
    r"|[^\n]{0,200}(?:requires? approval|requested permissions|was blocked)"
)


def recognises(record: Record) -> bool:
    return "sessionId" in record or "parent_tool_use_id" in record or record.get("type") in ("user", "assistant")


class Claude(Reader):
    host = "claude"
    _began = False

    def identify(self, record: Record) -> int | None:
        return hash(str(record["uuid"])) if record.get("uuid") else None

    def steps(self, record: Record, line: int) -> Iterator[Step]:
        kind = record.get("type")
        self.move(record.get("cwd"))
        if kind in ("user", "assistant"):
            side = record.get("isSidechain") is True
            self.subagent, self._began = self.subagent or (side and not self._began), True
            agent = (record.get("agentId") or "subagent") if side else record.get("parent_tool_use_id") or ""
            yield from self._message(record, line, agent)
        elif kind == "progress":
            data = record["data"]
            if data.get("type") == "agent_progress" and isinstance(inner := data.get("message"), dict):
                agent = data.get("agentId") or record.get("parentToolUseID") or "subagent"
                for step in self._message(inner if "message" in inner else {"message": inner}, line, agent):
                    self.nested[agent] += isinstance(step, Call) and step.agent == agent
                    yield step
        elif kind == "attachment":
            if (attached := record["attachment"]).get("type") == "file":
                yield Mention(place(attached["filename"], place(self.here)))
        elif kind not in IDLE:
            raise Unknown

    def _message(self, record: Record, line: int, agent: str) -> Iterator[Step]:
        content = record["message"]["content"]
        parts = content if isinstance(content, list) else []
        if (record.get("type") or record["message"].get("role")) == "assistant":
            if record["message"].get("model") != "<synthetic>":  # Claude Code's own words, such as an API error.
                yield Reply(line, "" if agent else text_of(content))
            for part in parts:
                if part["type"] == "tool_use":
                    yield from self.await_result(part["id"], self._call(part, line, agent))
        elif results := [part for part in parts if part["type"] == "tool_result"]:
            details = record.get("toolUseResult") or record.get("tool_use_result")
            details = details if isinstance(details, dict) and len(results) == 1 else {}
            for result in results:
                if call := self.pending.pop(result["tool_use_id"], None):
                    yield _finished(call, result, details)
            if isinstance(details.get("agentId"), str):
                yield Delegation(details["agentId"])
        elif not (agent or record.get("isMeta") or record.get("isCompactSummary")):
            said = text_of(content)
            if not re.match(adapter.NOT_THE_USER, said or "an image") and not said.startswith("[Request interrupted"):
                yield Turn()
                # Older releases attached these and left no record of it.
                for name in re.findall(r"(?<!\w)@([^\s#]{1,300})", said[:20_000]):
                    yield Mention(place(name.rstrip(".,;:!?)`'\""), place(self.here)))

    def _call(self, part: Record, line: int, agent: str) -> Call:
        payload = {"tool_name": part["name"], "tool_input": part["input"]}
        action = adapter.action_of(payload, lambda path: place(path, place(self.here)))
        return Call(line, action, self.here, agent).given(part["input"])


def _finished(call: Call, result: Record, details: Record) -> Call:
    """The live adapter reads the status, from the payload that its hook would have had."""
    output, failed = text_of(result.get("content")), result.get("is_error") is True
    if not isinstance(call.action, Shell):
        return call._replace(ran=not failed, output=output, ended=True)
    after = AfterTool(Caller("", ""), "", call.action)
    if failed:
        if re.match(_DENIED, output):
            return call._replace(ran=False)
        after = adapter.failed(after, {"error": output})
    else:
        # A subagent's records have only the text.
        moved = output.startswith(("Command running in background", "Command was manually backgrounded"))
        after = adapter.returned(after, call.action, details or {"stdout": output, "backgroundedByUser": moved})
    # Older releases said only that it failed.
    code = after.exit_code if after.exit_code is not None or not failed else 1
    return call._replace(exit_code=code, output=after.output, ended=after.ended == "exited")
