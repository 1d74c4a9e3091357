"""What makes a tree's fingerprint slow or coarse, in words for `doctor`."""

import os
import time
from collections import Counter
from contextlib import suppress

from firsthand.evidence.tree import Tree
from firsthand.evidence.tree.contents import SMALL
from firsthand.text import count

MANY_FILES, MANY_BYTES = 20_000, 256 << 20
SHOWN_FOLDERS = 3


def costs(root: str, tree: Tree) -> list[str]:
    """Nothing for an ordinary project. It also finishes a first fingerprint that no hook had time for."""
    paths = tree.files(tree.snapshot())
    files, large_bytes = Counter(map(_top_folder, paths)), Counter[str]()
    for path in paths:
        with suppress(OSError):
            if (size := os.lstat(os.path.join(root, path)).st_size) > SMALL:
                large_bytes[_top_folder(path)] += size
    found = []
    if len(paths) > MANY_FILES:
        start = time.monotonic()
        tree.snapshot()
        most = ", ".join(f"{folder} ({number:,})" for folder, number in files.most_common(SHOWN_FOLDERS))
        found.append(
            f"A hook takes {time.monotonic() - start:.1f} s to look at {count(len(paths), 'file')}. Most are in {most}."
            " Put generated files in .gitignore."
        )
    if large_bytes.total() > MANY_BYTES:
        most = ", ".join(f"{folder} ({size / 1e9:.1f} GB)" for folder, size in large_bytes.most_common(SHOWN_FOLDERS))
        found.append(
            f"Large files are in {most}. Reading some slows a hook, and for the others a `touch` counts as a change."
            " Put data in .gitignore, or in each check's `ignore`."
        )
    return found


def _top_folder(path: str) -> str:
    folder, slash, _ = path.partition("/")
    return folder + slash if slash else "the top folder"
