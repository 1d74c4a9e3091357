"""Stored tests beside today's, when an earlier version of the reader made them.

Its digests and shapes say nothing about today's, but a test's words are spelled alike in both.
"""

from firsthand.evidence.inventory.sketches import hashed, share, unpack
from firsthand.store.records.inventory import TestCase

# Keywords, which one version may take for a name where another does not.
_KEYWORDS = """default select map chan interface type goto fallthrough import export from class extends static get set
    delete void instanceof yield do finally with debugger satisfies keyof readonly private public protected implements
    declare enum namespace abstract override is asserts infer any unknown never string number boolean object symbol
    using target meta use pub mod impl trait where move ref dyn unsafe extern union raw macro_rules expr _ $
    if else for in of range while loop return func fn function const let var mut async await new new_ try catch throw
    match switch case break continue struct typeof as defer go undefined :"""


def same_version(old: TestCase, new: TestCase) -> bool:
    return old.digest.rpartition(":")[0] == new.digest.rpartition(":")[0]


def same_body(old: TestCase, new: TestCase) -> bool:
    """Whether two tests have the same code. Across versions, only a changed name or literal shows."""
    if same_version(old, new):
        return old.digest == new.digest
    return _keeps_words(old, new) and _keeps_words(new, old)


def may_be_recounted(old: TestCase, new: TestCase) -> bool:
    """Whether a lower count may be the reader's doing. Python is counted alike in both versions."""
    return not same_version(old, new) and not old.path.endswith(".py") and _keeps_words(old, new)


def _keeps_words(old: TestCase, new: TestCase) -> bool:
    words = unpack(old.sketch).words - set(map(hashed, _KEYWORDS.split()))
    return not words or share(words, unpack(new.sketch).words) == 1
