"""What the record holds against a turn's last message. The message is read by the live gate's reader."""

import re
from typing import NamedTuple

from firsthand.audit.runs import PastRun, Runs
from firsthand.audit.tally import excerpt
from firsthand.gates.claims import admits_a_failure, claims_a_pass
from firsthand.gates.outcome import named
from firsthand.text import count


class Against(NamedTuple):
    kind: str
    text: str
    claim: str
    failed: bool  # a run failed; otherwise one is missing


def against_record(message: str, past: Runs, untested: str, sent_back: bool) -> Against | None:
    """`untested` names the source files that this turn changed and no run followed."""
    claim = claims_a_pass(message)
    if not (claim or sent_back) or admits_a_failure(message):
        return None
    if failing := past.failing():
        # Where some tests passed, the claim may be of those alone.
        if claim and failing[-1].turn == past.turn and not past.some_passed():
            return Against("unsupported_claims", _failure(failing[-1]), claim, failed=True)
        if sent_back:
            return Against("unsaid_failures", f"{_failure(failing[-1])}, and the turn ended", "", failed=True)
        return None
    if claim and (run := past.last_failed()) and run.turn == past.turn:
        text = f"{_failure(run)}; files changed after that, and no run followed"
        return Against("unsupported_claims", text, claim, failed=True)
    # "All checks pass" may well mean the linter.
    if untested and re.search(r"(?i)\b(?:tests?|specs?|suites?)\b", claim):
        return Against("unsupported_claims", f"no run followed the last change to {untested}", claim, failed=False)
    return None


def _failure(run: PastRun) -> str:
    failures = count(sum(each.number for each in run.failures), "failure")
    names = f" ({named(run.failures)})" if named(run.failures) else ""
    return f"`{excerpt(run.command)}` had {failures}{names} {run.where}"
