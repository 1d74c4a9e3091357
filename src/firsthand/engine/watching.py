"""Whoever waits for a tool's answer: a terminal or an MCP client. They hear of its progress, and can call it off."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Watcher:
    def __init__(self, show: Callable[[str], None] | None = None) -> None:
        self.show = show  # is given a line about what is under way, and "" once that is over
        self.cancelled = threading.Event()


_CURRENT: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def current() -> Watcher:
    return _CURRENT.get() or Watcher()


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _CURRENT.set(watcher)
    try:
        yield
    finally:
        _CURRENT.reset(token)
