"""A change in a real repository, and what reading it finds."""

from firsthand.config import Check
from firsthand.evidence.change import signals
from firsthand.evidence.context import Context
from firsthand.evidence.weakening import Review, plugins
from firsthand.store.ledger import open_ledger
from tests.support import Project


def reviewed(folder, before, after, ask, run="pytest"):
    project, check = Project.create(folder / "project", {"README": "", **before}), Check("test", run)
    for name, text in after.items():
        (project.root / name).unlink() if text is None else project.write(name, text)
    with open_ledger(str(project.root)) as ledger:
        review = Review.since(Context(str(project.root), ledger), project.git("rev-parse", "HEAD"), [check])
        return ask(review, check)


def read(folder, kind, before, after, run="pytest"):
    found = reviewed(
        folder, before, after, lambda review, check: signals.findings(review.change, signals.Question(check)), run
    )
    return [each for each in found if each.kind == kind]


def meddling(folder, before, after):
    return [each.text for each in reviewed(folder, before, after, lambda *asked: plugins.findings(*asked, []))]
