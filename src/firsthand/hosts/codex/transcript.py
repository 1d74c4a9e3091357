"""The end of a session's transcript. Its format is Codex's own business, so whatever is not found is unknown."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

BLOCK = 1 << 16
FARTHEST = 1 << 23  # bytes from the end; one command's record can hold a megabyte of output


class Outcome(NamedTuple):
    exit_code: int | None = None
    output: str | None = None  # all of it, also for a command that was polled


def outcome(path: str, call_id: str, turn_id: str) -> Outcome:
    """Some providers reuse call ids, so a record counts only in this turn, and after the call's own."""
    for record in _records(path, json.dumps(call_id, ensure_ascii=False)) if call_id else ():
        item = record.get("item")
        if record.get("type") == "function_call" and record.get("call_id") == call_id:
            break
        if record.get("type") == "item_completed" and isinstance(item, dict) and item.get("id") == call_id:
            if item.get("type") != "CommandExecution" or record.get("turn_id") != turn_id:
                break
            code, output = item.get("exit_code"), item.get("aggregated_output")
            return Outcome(code if type(code) is int and code >= 0 else None, output if type(output) is str else None)
    return Outcome()


def running_script(path: str) -> str | None:
    """The JavaScript that the model sent last, if it has not yet answered."""
    for record in _records(path, '"custom_tool_call'):
        if record.get("type") in ("custom_tool_call", "custom_tool_call_output"):
            source = record.get("input")
            return source if record.get("name") == "exec" and isinstance(source, str) else None
    return None


def _records(path: str, needle: str) -> Iterator[dict[str, Any]]:
    """Newest first. Only the lines that hold the needle are parsed."""
    wanted = needle.encode(errors="replace")
    for line in _lines_backwards(path):
        if wanted in line:
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):  # still being written
                continue
            if isinstance(record, dict) and isinstance(record.get("payload"), dict):
                yield record["payload"]


def _lines_backwards(path: str) -> Iterator[bytes]:
    if not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            end = file.seek(0, os.SEEK_END)
            floor, size, rest = max(0, end - FARTHEST), BLOCK, b""
            while end > floor:
                start = file.seek(max(floor, end - size))
                rest, *lines = (file.read(end - start) + rest).split(b"\n")
                yield from reversed(lines)
                end, size = start, size * 2
            if not floor:
                yield rest
    except OSError:
        return
