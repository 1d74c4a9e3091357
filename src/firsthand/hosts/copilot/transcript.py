"""The agent's last message, which the payload of a stop lacks."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

TAIL_BYTES = 512 << 10
WAIT_SECONDS = 1


def last_message(path: str, stopped_at: object) -> str | None:
    """None if it is unknown. The file is written in batches, so it counts only once it holds this very stop."""
    deadline = time.monotonic() + WAIT_SECONDS
    while os.path.isfile(path) and time.monotonic() < deadline:
        with suppress(OSError, AttributeError, LookupError, TypeError):
            records = _newest_first(path)
            if any(_is_stop(record, stopped_at) for record in records):
                return _latest_words(records)
        time.sleep(0.02)
    return None


def words_of(message: dict[str, Any]) -> str:
    """What an `assistant.message` tells the user. On autopilot a turn ends with the summary in `task_complete`."""
    requests = message.get("toolRequests") or ()
    summaries = [call["arguments"].get("summary") for call in requests if call["name"] == "task_complete"]
    return "\n".join(filter(None, [message.get("content"), *summaries]))


def _is_stop(record: dict[str, Any], stopped_at: object) -> bool:
    if record["type"] != "hook.start" or record["data"]["hookType"] != "agentStop":
        return False
    return bool(record["data"]["input"]["timestamp"] == stopped_at)


def _latest_words(records: Iterator[dict[str, Any]]) -> str | None:
    for record in records:
        if record["type"] == "user.message":
            break
        if record["type"] == "assistant.message":
            return words_of(record["data"])
    return None


def _newest_first(path: str) -> Iterator[dict[str, Any]]:
    """The main agent's records near the end of the file."""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
        lines = file.read().split(b"\n")
    for line in reversed(lines):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):  # The first and the last line may be torn.
            continue
        if "agentId" not in record:
            yield record
