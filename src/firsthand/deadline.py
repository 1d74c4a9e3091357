"""The time that a hook has left. Slow work asks here, so that it can stop before the host gives up on the hook."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from firsthand.errors import OutOfTime

_END: ContextVar[float] = ContextVar("end", default=float("inf"))


@contextmanager
def within(seconds: float) -> Iterator[None]:
    token = _END.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _END.reset(token)


def left() -> float:
    """In seconds. Outside a hook there is no limit."""
    return max(_END.get() - time.monotonic(), 0)


def check(work: str) -> None:
    if not left():
        raise OutOfTime(work)
