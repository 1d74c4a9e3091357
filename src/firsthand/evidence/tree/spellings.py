"""Files that git and the disk spell differently: git composes accents on macOS, and overlooks a change of case."""

import os

from firsthand.git.repository import Repository
from firsthand.names import folded


def join_spellings(unequal: dict[bytes, tuple[bytes, bytes]], repository: Repository, folder: bytes) -> None:
    """Such a file seems to be one that is gone and one that is new. Make it one again, under the disk's name.

    `unequal` has each path's value in the commit and on disk, by its path from `folder`.
    """
    gone = {folded(os.fsdecode(path)): path for path, (_, ours) in unequal.items() if not ours}
    if not gone:
        return
    prefix = folder[len(repository.top) :]
    for path in [path for path, (theirs, _) in unequal.items() if not theirs]:
        old = gone.get(folded(os.fsdecode(path)))
        # A rename that was staged is in the index, and waits for its commit.
        if old in unequal and (b"/" + repository.index_name(prefix + path)).endswith(b"/" + old):
            committed, ours = unequal.pop(old)[0], unequal.pop(path)[1]
            if committed != ours:
                unequal[path] = (committed, ours)
