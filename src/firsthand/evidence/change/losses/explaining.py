"""Asks, of each loss, the things that may account for it."""

from collections.abc import Iterator, Sequence

from firsthand.evidence.change.files import Change
from firsthand.evidence.change.losses.code import Code
from firsthand.evidence.change.losses.errors import Errors
from firsthand.evidence.change.losses.model import Explained
from firsthand.evidence.change.losses.options import went_with_option
from firsthand.evidence.change.losses.reading import Files, Written
from firsthand.evidence.change.losses.respelled import dropped_repeated_rows, return_became_mark
from firsthand.evidence.change.losses.reverts import Reverts
from firsthand.evidence.change.losses.set_up import went_with_set_up
from firsthand.evidence.change.losses.stronger import is_stronger
from firsthand.evidence.change.losses.successors import Successors, guards_only_new, moved_to_helpers, twin
from firsthand.evidence.inventory import TestCase, Weakening

MOST_SEARCHES = 200  # for a successor, each of which goes through all of the changed files' tests


def explain(
    change: Change, losses: Sequence[Weakening], before: Sequence[TestCase], after: Sequence[TestCase]
) -> Iterator[Explained]:
    files = Files(change)
    code, heirs, reverts = Code(files), Successors(files, before, after), Reverts(change)
    errors = Errors(files, code)
    searches = 0
    for loss in losses:
        if loss.test is None or (old := files.old_test(loss.test)) is None:
            continue
        new = files.new_test(loss.test)
        if loss.kind == "skipped":
            if new and (guards_only_new(old, new) or return_became_mark(files, old, new)):
                yield Explained(loss, old.case, "kept", "")
        elif new and _checks_as_much(files, code, old, new):
            yield Explained(loss, old.case, "kept", "")
        elif why := code.went_with(old, new):
            yield Explained(loss, old.case, "gone", why)
        elif why := errors.changed_for(old, new) or went_with_option(files, code, old, new):
            yield Explained(loss, old.case, "replaced", why)
        elif searches < MOST_SEARCHES:
            searches += 1
            why = twin(files, old) or heirs.repeating(old, new) or heirs.replacing(old, new) or reverts.of(old, new)
            if why:
                yield Explained(loss, old.case, "replaced", why)


def _checks_as_much(files: Files, code: Code, old: Written, new: Written) -> bool:
    return (
        is_stronger(old, new)
        or dropped_repeated_rows(old, new)
        or went_with_set_up(code, old, new)
        or moved_to_helpers(files, old, new)
    )
