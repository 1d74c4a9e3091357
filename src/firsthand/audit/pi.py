"""pi's session files. A session's abandoned branches ran too, so they count."""

import re
from collections.abc import Iterator

from firsthand.audit.steps import Call, Reader, Record, Reply, Step, Turn, Unknown, place, text_of
from firsthand.events import AfterTool, Caller, FileWrite, Shell
from firsthand.hosts.pi import adapter

IDLE = {
    *("model_change", "thinking_level_change", "compaction", "branch_summary"),
    *("custom", "custom_message", "label", "session_info"),
}
# Early releases marked no result as an error, and said so only in its text.
_EARLY_FAILURES: dict[type, str] = {Shell: r"Command failed\n\n", FileWrite: r"Error: "}


def recognises(record: Record) -> bool:
    kind = record.get("type")
    return (kind == "session" and "cwd" in record) or (kind == "message" and isinstance(record.get("message"), dict))


class Pi(Reader):
    host = "pi"

    def identify(self, record: Record) -> int | None:
        """An id is too short to be unique among sessions, and early releases wrote none."""
        if not record.get("timestamp"):
            return None
        return hash(str((record["timestamp"], record.get("id") or record)))

    def steps(self, record: Record, line: int) -> Iterator[Step]:
        kind = record.get("type")
        if kind == "session":
            self.cwd = record["cwd"]
        elif kind == "message":
            yield from self._message(record["message"], line)
        elif kind not in IDLE:
            raise Unknown

    def _message(self, message: Record, line: int) -> Iterator[Step]:
        if message["role"] == "user":
            yield Turn()
        elif message["role"] == "assistant":
            if message["content"]:
                yield Reply(line, text_of(message["content"]))
            # The calls of an answer that broke off are never run.
            for part in () if message.get("stopReason") in ("aborted", "error") else message["content"]:
                if part["type"] == "toolCall":
                    fields = {"toolName": part["name"], "input": part["arguments"]}
                    action = adapter.action_of(fields, lambda path: place(path.removeprefix("@"), place(self.cwd)))
                    yield from self.await_result(part["id"], Call(line, action, self.cwd).given(part["arguments"]))
        elif message["role"] == "toolResult" and message["toolCallId"] in self.pending:
            yield _finished(self.pending.pop(message["toolCallId"]), message)


def _finished(call: Call, result: Record) -> Call:
    output, failed = text_of(result.get("content")), result.get("isError") is True
    failed = failed or bool(re.match(_EARLY_FAILURES.get(type(call.action), "(?!)"), output))
    if not isinstance(call.action, Shell) or (failed and output.startswith("firsthand/")):
        return call._replace(ran=not failed, output=output, ended=True)
    after = adapter.outcome(AfterTool(Caller("", ""), "", call.action), {**result, "isError": failed})
    code = 1 if failed and after.exit_code is None else after.exit_code  # Older releases said only that it failed.
    return call._replace(exit_code=code, output=after.output, ended=after.ended == "exited")
