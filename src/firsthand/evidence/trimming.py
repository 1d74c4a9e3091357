"""Holding the store of file contents to its budget. Others' work is the last to go."""

import time

from firsthand.evidence import spare
from firsthand.evidence.context import Context
from firsthand.store.contents import Contents
from firsthand.store.records import saved, work
from firsthand.store.records.saved import USER, SavedState, Version

KEPT_DAYS = 30
MOST_VERSIONS = 50_000
# Copies go in this order. The files as they stand always fit.
OWN, REVIEWED, OTHERS, TAKEN_FROM_OTHERS, CURRENT = range(5)


def trim(context: Context) -> None:
    ledger, contents, now = context.ledger, Contents(context.state), time.time()
    with contents.locked():
        versions = sorted(saved.everything(ledger), key=_rank, reverse=True)
        oldest = now - KEPT_DAYS * 86_400
        wanted = [each for each in versions if each.digest and each.ended > oldest][:MOST_VERSIONS]
        wanted += [each for each in versions if not each.ended]

        ranks = dict.fromkeys(work.kept_digests(ledger), REVIEWED)
        for version in wanted:
            ranks[version.digest] = max(_rank(version), ranks.get(version.digest, OWN))
        left = contents.trim(ranks)

        staying = {each.id for each in wanted if each.digest in left or not each.ended}
        with ledger.transaction():
            saved.delete(ledger, (each for each in versions if each.id not in staying))
            state = ledger.load(SavedState) or SavedState()
            ledger.save(state._replace(added=0, trimmed_at=now))
    spare.drop_unused(oldest)


def _rank(version: Version) -> int:
    if not version.ended:
        return CURRENT
    if version.call and {version.author, *version.earlier} != {version.ended_by}:
        return TAKEN_FROM_OTHERS
    if version.author == USER or version.ended_by not in ("", version.author):
        return OTHERS
    return OWN
