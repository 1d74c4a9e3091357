"""Telling the reports and scratch files that a run leaves from changes to the files that it tests."""

import time
from collections.abc import Container

from firsthand.config import CONFIG_NAME, Check
from firsthand.config.patterns import matches
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import role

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
    if not changed:
        return [UNKNOWN_FILES] * (changed is None)
    added = context.tree.added(before, after)
    with context.ledger.transaction():
        known = context.ledger.recall("artefacts") or {}
        suspects = set(context.ledger.recall("changed-in-run") or ())

        def is_own(path: str) -> bool:
            if path in reports or matches(REPORTS, path):
                return True
            return role(path) == "other" and (path in added or path in known or path in suspects)

        own = dict.fromkeys(filter(is_own, changed), time.time())
        others = [path for path in changed if path not in own]
        kept = [*((path, at) for path, at in known.items() if path not in own), *own.items()]
        context.ledger.remember("artefacts", dict(kept[-MOST:]))
    untracked = context.tree.untracked(others)
    context.ledger.remember("changed-in-run", sorted(untracked)[:MOST])
    return list(filter(check.covers, others))


def changes(context: Context, before: str, after: str, since: float = 0) -> list[str]:
    """The files that differ between two snapshots, but for those that a run has left after the time `since`."""
    changed = context.tree.changed(before, after)
    if not changed:
        return [UNKNOWN_FILES] * (changed is None)
    known = context.ledger.recall("artefacts") or {}
    return [
        path for path in changed if path != CONFIG_NAME and known.get(path, 0) <= since and not matches(REPORTS, path)
    ]


def left_by_runs(context: Context, paths: list[str]) -> set[str]:
    known = context.ledger.recall("artefacts") or {}
    return {path for path in paths if path in known}


def covered(check: Check, paths: list[str]) -> list[str]:
    return [path for path in paths if path == UNKNOWN_FILES or check.covers(path)]
