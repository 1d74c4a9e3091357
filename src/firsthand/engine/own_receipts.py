"""The receipt of a run in the agent's shell, from what the host hands on."""

import os
import re

from firsthand.config import Check
from firsthand.engine.project import Project
from firsthand.events import AfterTool, Shell
from firsthand.evidence import work
from firsthand.evidence.change.unwatched import loaded_elsewhere_by_line
from firsthand.evidence.failures import is_on
from firsthand.evidence.matching import Match
from firsthand.evidence.receipts import NOT_ZSH, OTHER_CHECKOUT, history
from firsthand.evidence.verdicts import Run, imitates_results, receipt_of
from firsthand.evidence.weakening import Review
from firsthand.gates.commands import calls_of
from firsthand.store.records.runs import Receipt
from firsthand.text import one_line
from firsthand.workflow import declarations

ENDINGS = {"timed_out": "it timed out", "interrupted": "it was interrupted"}


def receipt_of_own_run(
    project: Project,
    check: Check,
    found: Match,
    event: AfterTool,
    shell: Shell,
    before: str,
    reports: dict[str, list[int]],
) -> Receipt:
    unseen = Receipt(shell.command, "unknown", flaw=found.why, whole=found.flaw in ("", "hidden"), snapshot=before)
    if found.flaw == "elsewhere":
        return unseen
    if shell.background or event.ended == "backgrounded":
        return unseen._replace(verdict="running", flaw="it went to the background")
    if event.ended != "exited":
        return unseen._replace(verdict="incomplete", flaw=ENDINGS[event.ended])
    if check.kind == "test" and imitates_results(calls_of(shell)):
        return unseen._replace(flaw="the line prints test results of its own")
    if not found.flaw and not event.exit_code and _needs_zsh(shell) and not _ran_in_zsh(shell, event.output):
        found = Match("hidden", NOT_ZSH)
    code = None if found.flaw else event.exit_code
    direct = not re.search(r"\||(?<!2)>|>(?!&1)", shell.command)
    cwd = event.caller.cwd
    receipt = receipt_of(project, check, Run(shell.command, code, [event.output], before, reports, direct, cwd))
    if receipt.verdict in ("green", "red") and (other := _other_checkout(project, check, event, shell, receipt)):
        return unseen._replace(flaw=f"{OTHER_CHECKOUT}: {one_line(other, 120)}")
    flaw = found.why
    if found.flaw == "hidden" and event.exit_code == 0 and receipt.verdict == "green" and receipt.finished:
        from firsthand.evidence.summaries import objection

        reason = objection(check, shell.command, cwd, project.root, event.output)
        if not reason and _failed_after_passing(project, check, receipt.snapshot):
            reason = "on these files the check has failed although its tests passed"
        if not reason:
            return receipt._replace(by_summary=True)
        if "pipe" in flaw:
            flaw += f", and {reason}"
    if not flaw and code is None:
        flaw = "the host did not report its exit status"
    if not flaw and not direct and receipt.verdict in ("unknown", "incomplete") and not code:
        flaw = "its results were not in the output"
    return receipt._replace(flaw=flaw, whole=unseen.whole)


def _failed_after_passing(project: Project, check: Check, snapshot: str) -> bool:
    """Then its summary is known not to tell its exit status."""
    latest = next((run for run in history(project.ledger, check) if run.counts), None)
    if latest is None or latest.verdict != "red" or latest.failed or not latest.passed:
        return False
    return is_on(project, check, latest, snapshot)


def _needs_zsh(shell: Shell) -> bool:
    return bool(re.search(r"(?i:setopt\b[^;&|\n]*(?:pipe_?fail|err_?exit))|\$\{?pipestatus\[", shell.command))


def _ran_in_zsh(shell: Shell, output: str) -> bool:
    """Hosts do not say which shell they ran. Most take the user's, and bash complains of `setopt`."""
    if re.search(r"setopt: (?:command )?not found", output) or re.search(r"\b(?:ba|da)?sh +-", shell.command):
        return False
    return os.path.basename(os.environ.get("SHELL", "")) == "zsh"


def _other_checkout(project: Project, check: Check, event: AfterTool, shell: Shell, receipt: Receipt) -> str:
    """A file that the run loaded in place of a changed one."""
    if check.kind != "test":
        return ""
    slug = declarations.slug_of_change(declarations.current(project.ledger, event.caller))
    review = Review(project, work.current(project, slug, receipt.snapshot), receipt.snapshot)
    return min(loaded_elsewhere_by_line(review.change, check, shell.command, event.caller.cwd).values(), default="")
