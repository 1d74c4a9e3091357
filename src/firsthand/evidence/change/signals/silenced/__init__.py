"""A linter, a type checker, a coverage floor or CI was told to look away."""

from firsthand.evidence.change.files import Change
from firsthand.evidence.change.signals import Question
from firsthand.evidence.change.signals.lines import language_of
from firsthand.evidence.change.signals.silenced import comments
from firsthand.store.records.findings import Finding


def findings(change: Change, question: Question) -> list[Finding]:
    found = list(comments.findings(change))
    if any(map(_may_hold_settings, change.files)):
        from firsthand.evidence.change.signals.silenced import ci, settings

        found += [*settings.findings(change, question.check), *ci.findings(change)]
    return list(dict.fromkeys(found))


def _may_hold_settings(path: str) -> bool:
    """Most changes are to code alone, and need not wait for the tables to load."""
    return not language_of(path) or ".config." in path or "rc." in path
