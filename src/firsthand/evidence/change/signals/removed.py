"""Tests that went with their code, or that others replace. They are told, and are no weakening."""

from firsthand.evidence.change.files import Change
from firsthand.evidence.change.signals import Question
from firsthand.evidence.inventory import find, may_hold_tests
from firsthand.store.records.findings import Finding


def findings(change: Change, question: Question) -> list[Finding]:
    if not any(file.old and may_hold_tests(path) for path, file in change.files.items()):
        return []
    from firsthand.evidence.change.losses import explain_losses

    found = []
    for each in explain_losses(change):
        text = f"{each.loss.text}: {each.why}"
        failed = any(find([each.test], failure.name, failure.path) for failure in question.failed_before)
        if failed and each.kind == "replaced":
            found.append(Finding("removed", "reason", each.test.path, 0, f"{text}, but it failed before the work"))
        elif each.kind != "kept":
            found.append(Finding("removed", "noted", each.test.path, 0, text))
    return found
