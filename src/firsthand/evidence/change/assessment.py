"""All that is known of a change under one check: what reading finds, and what the experiments recorded."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from firsthand.config import Check
from firsthand.evidence import artefacts
from firsthand.evidence.change import carried, signals
from firsthand.evidence.change.failing import fails_alike
from firsthand.evidence.change.mending import mended
from firsthand.evidence.cosmetic import same_code
from firsthand.evidence.inventory import Weakening
from firsthand.evidence.receipts import history, runner_key
from firsthand.evidence.weakening import Review
from firsthand.store.records.findings import Experiments, Finding, Level, Unchecked
from firsthand.store.records.runs import Failed, Receipt

LEVELS: tuple[Level, ...] = ("not_green", "reason", "noted")
# Within a level, the worst first.
KINDS = ("wrong_tree", "special_case", "silenced", "expectation", "removed", "left_out", "vacuous", "unrun", "survivor")
NEED_A_RUN = ("fails_on_old", "unrun")
NOT_LOOKED_FOR = "only firsthand's own run of the check looks for them"
MAY_HAVE_FAILED = Unchecked("old_failures", "the changed test may have failed before this work; `check` finds out")


class Assessment(NamedTuple):
    findings: tuple[Finding, ...] = ()  # the worst first
    unchecked: tuple[Unchecked, ...] = ()
    fails_on_old: tuple[Failed, ...] = ()
    failed_before: tuple[Failed, ...] = ()
    statements: Mapping[str, int] = {}  # by file, how many changed ones were watched
    experimented: bool = False

    @property
    def may_hide_a_bent_test(self) -> bool:
        """An expectation changed, and only a run on the old code can tell whether its test had been failing."""
        return MAY_HAVE_FAILED in self.unchecked

    def at(self, level: Level) -> list[Finding]:
        return [each for each in self.findings if each.level == level]

    def needing_a_reason(self) -> list[Weakening]:
        return [Weakening("finding", None, each.text) for each in self.at("reason")]

    def failed_alike_before(self, failure: Failed) -> bool:
        return any(fails_alike(each, failure) for each in self.failed_before)


def assess(review: Review, check: Check, runs: Sequence[Receipt]) -> Assessment:
    """`runs` is the check's history, from a run of today's files backwards."""
    change = review.change
    recorded = review.context.ledger.load(Experiments, runner_key(check))
    if recorded and recorded.baseline != change.baseline:
        recorded = None
    old_runs = _of_the_old_files(review, check, [run for run in runs if run.failures])
    failed_before = _failed_before(old_runs, recorded)
    found = signals.findings(change, signals.Question(check, failed_before))
    found = [each for each in found if _is_for(review, check, each)]
    found += [each for each in carried.findings(review, check) if each not in found]
    passing_now = mended(change, failed_before, runs[0])
    if recorded is None or not _holds_today(review, check, recorded):
        unchecked = []
        if check.kind == "test" and any(check.covers(file.path) for file in change.of_role("source")):
            unchecked = [Unchecked(signal, NOT_LOOKED_FOR) for signal in NEED_A_RUN]
            if change.of_role("test"):
                unchecked.insert(1, Unchecked("vacuous", NOT_LOOKED_FOR))
        if check.kind == "test" and any(each[:2] == ("expectation", "noted") for each in found):
            whole = [run for run in runs if run.whole and run.finished]
            if not _of_the_old_files(review, check, whole):
                unchecked.append(MAY_HAVE_FAILED)
        return Assessment(_settled(review, found), tuple(unchecked), passing_now, failed_before)
    findings = _settled(review, [*found, *recorded.findings])
    fails_on_old = tuple({each.id: each for each in (*passing_now, *recorded.fails_on_old)}.values())
    return Assessment(findings, recorded.unchecked, fails_on_old, failed_before, dict(recorded.statements), True)


def known_to_fail(review: Review, check: Check) -> tuple[Failed, ...]:
    """The tests that are known to have failed before the work."""
    ledger = review.context.ledger
    recorded = ledger.load(Experiments, runner_key(check))
    if recorded and recorded.baseline != review.change.baseline:
        recorded = None
    red_runs = [run for run in history(ledger, check) if run.failures]
    return _failed_before(_of_the_old_files(review, check, red_runs), recorded)


def _holds_today(review: Review, check: Check, recorded: Experiments) -> bool:
    return not artefacts.covered(check, artefacts.changes(review.context, recorded.snapshot, review.snapshot))


def _is_for(review: Review, check: Check, finding: Finding) -> bool:
    """A setting may silence any check. The other findings are about tests."""
    return finding.kind == "silenced" or review.speaks_for(check, finding.path)


def _failed_before(old_runs: Sequence[Receipt], recorded: Experiments | None) -> tuple[Failed, ...]:
    """By an experiment, or by a run that happened to be of the code that the work began with."""
    found = {each.id: each for each in (recorded.failed_before if recorded else ())}
    for run in old_runs:
        found = {each.id: each for each in run.failures} | found
    return tuple(found.values())


def _of_the_old_files(review: Review, check: Check, runs: Sequence[Receipt]) -> list[Receipt]:
    if review.afresh or review.work.moved_at:
        return []
    steady = [run for run in runs if not run.during]
    return [run for run in steady[:20] if _is_of_the_old_files(review, check, run)]


def _is_of_the_old_files(review: Review, check: Check, run: Receipt) -> bool:
    context, work = review.context, review.work
    edited = artefacts.covered(check, artefacts.changes(context, run.snapshot, work.snapshot))
    if edited and not _had_only_other_comments(review, run, edited):
        return False
    if work.slug or not work.commit:
        return True
    # Work that nobody declared begins at a commit, from which its first files may already differ.
    uncommitted = context.tree.uncommitted(run.snapshot) if context.tree.head() == work.commit else None
    return uncommitted is not None and not artefacts.covered(check, uncommitted)


def _had_only_other_comments(review: Review, run: Receipt, paths: Collection[str]) -> bool:
    """What a file held at the run is known only if it holds the same today."""
    files = review.change.files
    if not all(path in files for path in paths):
        return False
    if not set(paths).isdisjoint(artefacts.changes(review.context, run.snapshot, review.snapshot)):
        return False
    return all(same_code(path, files[path].old, files[path].new) for path in paths)


def _settled(review: Review, findings: list[Finding]) -> tuple[Finding, ...]:
    """What the user has accepted is only noted."""
    findings = [each._replace(level="noted") if _is_settled(review, each) else each for each in findings]
    return tuple(in_order(findings))


def in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (LEVELS.index(each.level), KINDS.index(each.kind), each.path, each.line))


def _is_settled(review: Review, finding: Finding) -> bool:
    return finding.level == "reason" and finding.text in review.accepted
