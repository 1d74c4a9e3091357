"""`firsthand hook HOST`: one payload in, one reply out. It always exits 0, as hosts read other statuses as refusals."""

import json
import os
import sys
from contextlib import suppress

from firsthand.errors import UsageError
from firsthand.hosts import HOSTS
from firsthand.hosts.adapter import FIRST_LINE, Dispatcher, adapter_for
from firsthand.text import decode


def run_hook(arguments: list[str]) -> None:
    try:
        if len(arguments) != 1 or sys.stdin.isatty():
            raise UsageError(f"Usage: firsthand hook {'|'.join(HOSTS)} < payload.json")
        adapter_for(arguments[0])
        if reply := Dispatcher().answer(arguments[0], _payload()):
            lines = [reply.pop(FIRST_LINE, None), reply]
            # Unbuffered, or a closed pipe would fail the flush at exit and with it the status.
            data = "".join(f"{json.dumps(line)}\n" for line in lines if line).encode()
            while data:
                data = data[os.write(1, data) :]
    except UsageError as error:
        _say(str(error))
    except (Exception, KeyboardInterrupt) as error:
        _say(f"firsthand: the hook failed with {type(error).__name__}, so this event was not checked.")


def _payload() -> object:
    try:
        return json.loads(decode(sys.stdin.buffer.read()))
    except (ValueError, RecursionError):
        return None


def _say(message: str) -> None:
    with suppress(OSError):
        os.write(2, f"{message}\n".encode())
