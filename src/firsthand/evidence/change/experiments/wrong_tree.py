"""`wrong_tree`: the tests loaded another checkout's copy of a changed file."""

from firsthand.evidence.change.experiments.model import Results, Subject, steps_with_tests
from firsthand.evidence.change.unwatched import loaded_elsewhere
from firsthand.store.records.findings import Finding


def run(subject: Subject, results: Results) -> None:
    if subject.trace:
        elsewhere = subject.trace.elsewhere
    else:
        steps = steps_with_tests(subject.check, subject.change.root)
        elsewhere = loaded_elsewhere(subject.change, subject.check, steps, subject.env)
    for path, place in sorted(elsewhere.items()):
        results.findings.append(Finding("wrong_tree", "not_green", path, 0, f"the tests loaded {place}, not {path}"))
