"""The keys of starts that got no reply, so that the same start again finds its job.

Each is an empty file, made before anything is sent and locked while its start is under way. So it outlasts a client
that is killed, and equal starts at the same moment do not share one.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from firsthand.files import locked, try_lock

KEPT_SECONDS = 86400


@contextmanager
def key_for(folder: str, digest: str) -> Iterator[tuple[str, bool]]:
    """The key, and whether it is an earlier start's. It is kept unless the block succeeds."""
    os.makedirs(folder, 0o700, exist_ok=True)
    fresh = f"{digest}.once-{os.urandom(12).hex()}"
    with locked(folder):
        name, held = _abandoned(folder, digest) or (fresh, try_lock(os.path.join(folder, fresh)))
    try:
        yield name.partition(".")[2], name != fresh
    except BaseException:
        os.close(held)
        raise
    with locked(folder):
        os.close(held)
        os.unlink(os.path.join(folder, name))


def _abandoned(folder: str, digest: str) -> tuple[str, int] | None:
    for name in sorted(name for name in os.listdir(folder) if ".once-" in name):
        path = os.path.join(folder, name)
        with suppress(BlockingIOError):
            if time.time() - os.path.getmtime(path) > KEPT_SECONDS:
                os.close(try_lock(path))
                os.unlink(path)
            elif name.startswith(digest):
                return name, try_lock(path)
    return None
