"""The running count of what a function checks, in any language."""

from dataclasses import dataclass

MAX_COUNT = 1_000_000
MAX_HELPER_DEPTH = 16


@dataclass
class Body:
    assertions: int = 0
    rows: int = 1  # of the longest table that it asserts over
    open_ended: bool = False
    skips: bool = False
    skips_always: bool = False

    def repeat(self, rows: int | None) -> None:
        self.rows = max(self.rows, rows or 1)
        self.open_ended |= rows is None

    def call(self, helper: "Body") -> int:
        """Takes over what a helper does, and returns its assertions."""
        self.skips |= helper.skips_always
        self.rows = max(self.rows, helper.rows)
        self.open_ended |= helper.open_ended
        return helper.assertions
