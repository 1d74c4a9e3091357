"""What accounts for a loss."""

from typing import Literal, NamedTuple

from firsthand.evidence.inventory import TestCase, Weakening

# kept: as much is checked as before.  gone: so is the code that it tested.  replaced: something else is checked.
Kind = Literal["kept", "gone", "replaced"]


class Explained(NamedTuple):
    loss: Weakening
    test: TestCase  # as it was
    kind: Kind
    why: str
