"""`left_out`: the passing run loaded source that the work wrote and git ignores, so no other checkout will pass."""

import os
import re
from pathlib import PurePosixPath

from firsthand.evidence.change.copies.table import ecosystem_of
from firsthand.evidence.change.experiments.model import Results, Subject, steps_with_tests
from firsthand.evidence.change.files import Change
from firsthand.files import status_of
from firsthand.git import finding, launcher
from firsthand.store.records.findings import Finding

_OUTPUT_FOLDERS = {"build", "dist", "lib", "out", "target", "esm", "cjs"}
_SAYS_GENERATED = rb"(?i)generated|do not edit|don't (?:change|track)"
_MADE_BY_A_TOOL = r"(?:^|/)(?:\.[^/]+|node_modules|site-packages|__pypackages__)/|(?:^|/)_*version_*\.py$|_pb2\w*\.py$"


def run(subject: Subject, results: Results) -> None:
    if subject.receipt.verdict != "green":
        return
    change = subject.change
    unknown_to_git = _loaded(subject) - set(change.all_paths)
    written = [path for path in unknown_to_git if not re.search(_MADE_BY_A_TOOL, path)]
    for path in sorted(change.context.tree.ignored(written) if written else ()):
        if _written_by_the_work(subject, path) and not _is_built(change, path):
            text = f"the tests loaded {path}, which git ignores, so a commit would lack it"
            results.findings.append(Finding("left_out", "noted", path, 0, text))


def _loaded(subject: Subject) -> frozenset[str]:
    if subject.trace:
        return subject.trace.loaded
    root = subject.change.root
    steps = steps_with_tests(subject.check, root)
    return frozenset().union(*(ecosystem_of(step).imported(root, step) for step in steps))


def _written_by_the_work(subject: Subject, path: str) -> bool:
    """What the run itself wrote is the tests' own."""
    try:
        written = status_of(os.path.join(subject.change.root, path)).st_ctime
    except OSError:
        return False
    return _work_began(subject) <= written < subject.began


def _work_began(subject: Subject) -> float:
    """Work that nobody declared began with the commit that it is compared to."""
    work = subject.change.work
    if work.slug and not subject.review.afresh:
        return work.at
    committed = work.commit and launcher.try_ask(subject.change.root, "log", "-1", "--format=%ct", work.commit)
    return float(committed or 0)


def _is_built(change: Change, path: str) -> bool:
    """It says so, or it lies in a folder for output and is named after a source."""
    data, file = finding.text_of(os.path.join(change.root, path)), PurePosixPath(path)
    if re.search(_SAYS_GENERATED, data[:300]) or b"//# sourceMappingURL=" in data:
        return True
    is_output = not _OUTPUT_FOLDERS.isdisjoint(file.parts) and "src" not in file.parts[:1]
    return is_output and any(PurePosixPath(each).stem == file.stem for each in change.all_paths)
