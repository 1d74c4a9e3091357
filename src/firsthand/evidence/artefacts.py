"""Telling the reports and scratch files that a run leaves from changes to the files that it tests."""

import time
from collections.abc import Container

from firsthand.config import CONFIG_NAME, Check
from firsthand.config.patterns import matches
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import role
from firsthand.store.records.runs import Artefacts, ChangedInRun

# Output by name, whether or not it was there before. The fingerprint holds a cache only if it was committed.
REPORTS = (
    "__pycache__/",
    ".pytest_cache/",
    "junit*.xml",
    "TEST-*.xml",
    "report.xml",
    "results.xml",
    "test-results*",
    "test-report*",
    "surefire-reports/",
    "coverage.xml",
    "coverage.json",
    "coverage.out",
    "cover.out",
    "lcov.info",
    "*.lcov",
    "*.profraw",
    "htmlcov/",
    "**/coverage/lcov-report/",
    "coverage-final.json",
    "clover.xml",
    ".nyc_output/",
    "*.tap",
    "*.tsbuildinfo",
    "**/target/debug/",
    "**/target/tmp/",
    "**/target/.rustc_info.json",
)
MOST = 2000
UNKNOWN_FILES = "files that are no longer known by name"


def sort_out(context: Context, check: Check, before: str, after: str, reports: Container[str]) -> list[str]:
    """Remember what this run left, and return the other covered files that changed while it ran.

    A report is the run's own. So is a file without code that is new, or untracked and changed by the last run too.
    """
    changed = context.tree.changed(before, after)
    if changed is None:
        return [UNKNOWN_FILES]
    if not changed:
        return []
    last_run = context.ledger.load(ChangedInRun) or ChangedInRun()
    scratch = {*context.tree.added(before, after), *_known(context), *last_run.paths}

    def is_own(path: str) -> bool:
        return path in reports or matches(REPORTS, path) or (path in scratch and role(path) == "other")

    own = dict.fromkeys(filter(is_own, changed), time.time())
    others = [path for path in changed if path not in own]
    untracked = sorted(context.tree.untracked(others))
    with context.ledger.transaction():
        older = [(path, at) for path, at in _known(context).items() if path not in own]
        context.ledger.save(Artefacts(dict([*older, *own.items()][-MOST:])))
        context.ledger.save(ChangedInRun(tuple(untracked[:MOST])))
    return list(filter(check.covers, others))


def changes(context: Context, before: str, after: str, since: float = 0) -> list[str]:
    """The files that differ between two snapshots, but for those that a run has left after the time `since`."""
    changed = context.tree.changed(before, after)
    if changed is None:
        return [UNKNOWN_FILES]
    if not changed:
        return []
    known = _known(context)
    return [
        path for path in changed if path != CONFIG_NAME and known.get(path, 0) <= since and not matches(REPORTS, path)
    ]


def is_report(path: str) -> bool:
    return matches(REPORTS, path)


def left_by_runs(context: Context, paths: list[str]) -> set[str]:
    return set(paths) & set(_known(context))


def _known(context: Context) -> dict[str, float]:
    stored = context.ledger.load(Artefacts)
    return stored.left_at if stored else {}


def covered(check: Check, paths: list[str]) -> list[str]:
    return [path for path in paths if path == UNKNOWN_FILES or check.covers(path)]
