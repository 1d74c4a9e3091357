"""The agent's own runs of a check, in its shell, judged from what the host hands on."""

import re

from firsthand.config import UNPINNED, Check
from firsthand.engine import advice
from firsthand.engine.disk import DISK
from firsthand.engine.project import Project
from firsthand.events import AfterTool, BeforeTool, Caller, Decision, Shell
from firsthand.evidence.matching import Match, match
from firsthand.evidence.receipts import NOT_ZSH, OTHER_CHECKOUT, runner_key
from firsthand.files import relative
from firsthand.gates.commands import analyse, calls_of, is_git
from firsthand.gates.targets import targets_of
from firsthand.runners import test_run
from firsthand.shell import Analysis, Call, explain
from firsthand.store.records.calls import PendingCall, PlannedRun
from firsthand.store.records.runs import Receipt
from firsthand.store.records.sessions import Told
from firsthand.text import without_secrets_of

SWAPPED = Match("elsewhere", "the same line changed project files before and after it")
UNRECOGNISED = "was not recognised"
UNDOING = ("checkout", "restore", "stash", "reset", "apply")
RECORDING = ("add", "commit", "tag", "push")


def plan(project: Project, event: BeforeTool, shell: Shell, call: PendingCall) -> PendingCall:
    """Note the runs of checks that the line is about to make."""
    runs = {}
    for check, found in _matches(project, event, shell).items():
        from firsthand.evidence.verdicts import report_files

        if _swaps_files(project, event, shell):
            found = SWAPPED
        why = without_secrets_of(shell.command, found.why)
        runs[runner_key(check)] = PlannedRun((found.flaw, why), report_files(project.root, check))
    if not runs or not _edits_first(shell):
        return call._replace(runs=runs)
    edited = tuple(relative(target.path, project.root) for target in targets_of(event, DISK) if target.exact)
    return call._replace(runs=runs, edited=edited)


def record(project: Project, event: AfterTool, call: PendingCall) -> Decision:
    if not call.runs or not isinstance(event.action, Shell):
        return Decision()
    from firsthand.engine.own_receipts import receipt_of_own_run
    from firsthand.evidence.recording import record_run

    caller, note = event.caller, ""
    for check in dict.fromkeys((*project.all_runners(), UNPINNED)):
        planned = call.runs.get(runner_key(check))
        if planned is None:
            continue
        found = Match(*planned.flaw)
        receipt = receipt_of_own_run(project, check, found, event, event.action, call.before, planned.reports)
        if call.edited is not None:
            during = tuple(path for path in receipt.during if path not in call.edited)
            receipt = receipt._replace(during=during, edited_first=True)
        record_run(project, check, receipt._replace(session=caller.session), caller.cwd)
        if check in project.all_runners():
            note = advice.after_run(project, caller, check) or note
            note = _note(project, caller, check, found, receipt) or note
    return Decision(note=note)


def _matches(project: Project, event: BeforeTool, shell: Shell) -> dict[Check, Match]:
    """A test run whose results no check will read is kept as unpinned, so that its failures are not lost."""

    def against(check: Check) -> Match | None:
        return match(check, shell.command, analyse(shell.command), event.caller.cwd, project.root)

    found = {check: each for check in project.all_runners() if (each := against(check))}
    if any(check.name and each.flaw in ("", "hidden") for check, each in found.items()):
        found = {check: each for check, each in found.items() if UNRECOGNISED not in each.why}
    is_read = any(_reads_results(check, each) for check, each in found.items())
    if project.config.checks and not is_read and (other := against(UNPINNED)) and other.flaw != "elsewhere":
        found[UNPINNED] = other
    return found


def _reads_results(check: Check, found: Match) -> bool:
    """A subset seldom writes the check's report."""
    if check.kind != "test" or found.flaw == "elsewhere":
        return False
    return found.flaw != "partial" or not check.report


def _note(project: Project, caller: Caller, check: Check, found: Match, receipt: Receipt) -> str:
    """Why the run cannot tick a task, where the agent would not expect that. Each reason is given once."""
    if check.slow:
        return ""
    if UNRECOGNISED in found.why and project.ledger.update(Told(), f"unrecognised:{found.why}", session=caller.session):
        return f"firsthand: that run cannot tick a task, as {found.why}."
    if receipt.flaw.startswith(OTHER_CHECKOUT) and project.ledger.update(Told(), "checkout", session=caller.session):
        way = (
            f"`{caller.tool_prefix}check` runs this one's where it can"
            if check.name
            else "Install the project from here"
        )
        return f"firsthand: that test run cannot tick a task, as {receipt.flaw}. {way}."
    status_hidden = found.flaw == "hidden" or receipt.flaw.startswith(NOT_ZSH)
    is_hidden = status_hidden and not receipt.by_summary and receipt.verdict != "red"
    if is_hidden and project.ledger.update(Told(), "hidden", session=caller.session):
        way = f"`{caller.tool_prefix}check` gives a short summary" if check.name else "Run it on its own"
        return f"firsthand: that test run cannot tick a task, as {receipt.flaw or found.why}. {way}."
    return ""


def _halves(shell: Shell) -> tuple[Analysis, Analysis] | None:
    """The line before its only test run, and from there on. A redirection is no call, so only the text orders it."""
    calls = calls_of(shell)
    places = [index for index, call in enumerate(calls) if test_run(call)]
    at = shell.command.rfind(calls[places[0]].argv[0]) if len(places) == 1 else -1
    if at <= 0:
        return None
    head, tail = explain(f"{shell.command[:at]}true"), explain(shell.command[at:])
    return (head, tail) if [call.argv for call in tail.calls] == [call.argv for call in calls[places[0] :]] else None


def _edits_first(shell: Shell) -> bool:
    """In `sed -i ... && pytest` the fingerprints differ, but the edit was over before the tests began."""
    halves = _halves(shell)
    if not halves or re.search(r"(?<![&>|])&(?![&>])", shell.command):
        return False
    head, tail = halves
    writes = [write for write in tail.writes if write.kind != "housekeeping"]
    return head.effect != "reads" and not writes and all(_step(call) == "r" for call in tail.calls[1:])


def _step(call: Call) -> str:
    """A letter for what it does to the files: reads, writes, unknown, or g where git swaps them."""
    if is_git(call, *UNDOING):
        return "g"
    return "r" if is_git(call, *RECORDING) else call.effect[0]


def _swaps_files(project: Project, event: BeforeTool, shell: Shell) -> bool:
    """`git stash && pytest && git stash pop` tests other files than those that both fingerprints see."""
    steps = "".join(map(_step, calls_of(shell)))
    written = [{each.path for each in half.writes if each.kind == "file"} for half in _halves(shell) or ()]
    if not re.search("[wg].*u.*[wg]|u.*u.*g", steps) and not (written and written[0] & written[1]):
        return False
    root = project.root
    names = {relative(each.path, root) for each in targets_of(event, DISK) if each.place(root, DISK) == "project"}
    return bool(names - project.tree.ignored(names - {"."}))
