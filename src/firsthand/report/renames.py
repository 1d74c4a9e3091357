"""Which deleted file each new file came from."""

import os
from collections import Counter
from collections.abc import Mapping

from firsthand.leases.text import Text

ALIKE = 0.5  # the share of the longer file that must be kept, as in git


def renames(deleted: Mapping[str, Text], added: Mapping[str, Text]) -> dict[str, str]:
    """From new path to old. The most alike are paired first, and among equals those that kept their name."""
    old_lines = {path: _lines(text) for path, text in deleted.items()}
    pairs = []
    for new, text in added.items():
        now = _lines(text)
        for old, was in old_lines.items():
            same_name = os.path.basename(old) == os.path.basename(new)
            longer = max(was.total(), now.total())
            share = (was & now).total() / longer if longer else float(same_name)
            if share >= ALIKE:
                pairs.append((share, same_name, new, old))
    found: dict[str, str] = {}
    taken = set()
    for _, _, new, old in sorted(pairs, reverse=True):
        if new not in found and old not in taken:
            found[new] = old
            taken.add(old)
    return found


def _lines(text: Text) -> Counter[bytes]:
    return Counter(line.strip() for line in text.lines if line.strip())
