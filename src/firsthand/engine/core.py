"""The engine's front: it routes each event, and keeps its own faults from trapping anyone."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from firsthand import deadline
from firsthand.config import find_root, load
from firsthand.engine import jobs
from firsthand.engine.tools import run_tool
from firsthand.errors import FirsthandError, OutOfTime
from firsthand.events import (
    PROBE_SESSION,
    AfterTool,
    BeforeTool,
    Caller,
    Decision,
    Event,
    FileRead,
    OtherTool,
    OwnTool,
    Search,
    SettingsGuard,
    Shell,
    Stop,
    ToolResult,
    UserAnswer,
)
from firsthand.store import first_time, log, mark_event
from firsthand.store.folder import state_path
from firsthand.store.marks import is_watching
from firsthand.text import one_line

MARK_SECONDS = 1
MAX_CALLERS = 256
# The least patient hosts wait 30 s for a hook. At a stop, judging follows the time that checks may take.
HOOK_SECONDS, JUDGING_SECONDS = 20, 7


class Engine:
    """Safe to share between threads. Whatever decides an answer is in the project's store, not in this object."""

    def __init__(self, guard: SettingsGuard | None = None) -> None:
        self._guard = guard
        self._marked: tuple[tuple[str, str, str], float] = (("", "", ""), 0)
        self._callers: dict[str, Caller] = {}
        self._told: set[str] = set()

    def handle(self, event: Event) -> Decision:
        """Never raises. After a fault the user is told once, and only what needs no record is still refused."""
        try:
            with deadline.within(event.seconds + JUDGING_SECONDS if isinstance(event, Stop) else HOOK_SECONDS):
                return self._handle(event)
        except OutOfTime as error:
            return self._despite_fault(event).plus(Decision(notice=f"firsthand: {error} {_left_undone(event)}"))
        except Exception as error:
            return self._despite_fault(event).plus(self.fault(event.caller.cwd, _describe(error), event.caller.session))

    def call_tool(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> ToolResult:
        """Run one of `TOOLS`. Never raises."""
        try:
            return run_tool(name, arguments, caller, self._guard)
        except Exception as error:
            message = _describe(error)
            if not isinstance(error, FirsthandError | OSError):
                self.fault(caller.cwd, message, caller.session)
                return ToolResult(message, False, {"error": "internal"})
            return ToolResult(message, False, {"error": error.token if isinstance(error, FirsthandError) else "failed"})

    def caller_of(self, call_id: str, cwd: str) -> Caller | None:
        """Who is calling one of our tools, as its pre-hook recorded."""
        if caller := self._callers.pop(call_id, None):
            return caller
        from firsthand.engine.calls import recorded_caller

        with suppress(FirsthandError, OSError):
            return recorded_caller(call_id, cwd)
        return None

    def fault(self, cwd: str, message: str, session: str = "") -> Decision:
        root = None
        with suppress(OSError, ValueError):
            root = find_root(cwd)
        subject = f"{root} {session or time.strftime('%F %H')} {message}"
        if subject in self._told:
            return Decision()
        self._told.add(subject)
        if root and not first_time(root, subject):
            return Decision()
        if root:
            log(root, one_line(message, 1000))
        return Decision(notice=f"firsthand: {one_line(message, 600)} Until that is fixed, most calls run unchecked.")

    def _despite_fault(self, event: Event) -> Decision:
        if isinstance(event, BeforeTool) and event.caller.session != PROBE_SESSION:
            with suppress(Exception):
                from firsthand.engine.calls import without_records

                return without_records(event, self._guard)
        return Decision()

    def _handle(self, event: Event) -> Decision:
        root = find_root(event.caller.cwd)
        if event.caller.session == PROBE_SESSION:
            from firsthand.engine.turns import answer_probe

            return answer_probe(event, root)
        if root:
            self._mark(root, event.caller)
        decision = self._decide(event, root)
        could_delegate = event.caller.has_subagents and not event.caller.agent
        if root and could_delegate and isinstance(event, AfterTool) and load(root).gates["delegate"].mode != "off":
            from firsthand.engine.advice import after_call

            decision = decision.plus(after_call(event, root))
        # News goes only where the agent will read it. Our own tool may be about to deliver it.
        unread = isinstance(event, Stop | UserAnswer) or (
            isinstance(event, BeforeTool) and isinstance(event.action, OwnTool)
        )
        if (
            root
            and not decision.refusal
            and (not unread or isinstance(event, Stop))
            and is_watching(root, event.caller)
        ):
            from firsthand.engine import background

            decision = decision.plus(background.report(event, root))
        return decision.plus(jobs.news(root)) if root and not unread and not decision.refusal else decision

    def _decide(self, event: Event, root: str | None) -> Decision:
        if not isinstance(event, BeforeTool | AfterTool):
            from firsthand.engine.turns import handle_turn

            return handle_turn(event, root) if root else Decision()
        if isinstance(event, BeforeTool) and root:
            _prepare(event, root)
        if _only_reads(event):
            return _earn(event, root) if isinstance(event, AfterTool) else Decision()
        from firsthand.engine import calls

        if isinstance(event, AfterTool):
            decision = calls.after(event, root)
            return _earn(event, root).plus(decision)
        if isinstance(event.action, OwnTool):
            # The ledger has it too, but a server finds only the ledger of the folder it was started in.
            if len(self._callers) > MAX_CALLERS:
                self._callers.clear()
            self._callers[event.call_id] = event.caller
        return calls.before(event, root, self._guard)

    def _mark(self, root: str, caller: Caller) -> None:
        source, now = (root, caller.host, caller.session), time.monotonic()
        if source != self._marked[0] or now - self._marked[1] > MARK_SECONDS:
            self._marked = (source, now)
            with suppress(OSError):
                mark_event(*source)


def _left_undone(event: Event) -> str:
    if isinstance(event, BeforeTool):
        return "This call runs unobserved."
    if isinstance(event, Stop):
        return "This turn's changes were not judged; `firsthand check` does that."
    return "What this step changed or proved may not be recorded."


def _only_reads(event: BeforeTool | AfterTool) -> bool:
    """Most calls end here, before the settings or the ledger are opened."""
    if isinstance(event.action, Shell):
        from firsthand.gates.commands import analyse

        return analyse(event.action.command).effect == "reads"
    return isinstance(event.action, FileRead | Search) or (
        isinstance(event.action, OtherTool) and not event.action.may_write
    )


def _prepare(event: BeforeTool, root: str) -> None:
    """Both cases are rare, and cheap to rule out."""
    crashed = os.path.exists(os.path.join(state_path(root), "journal"))
    moves = isinstance(event.action, Shell) and ("cd " in event.action.command or "pushd " in event.action.command)
    if crashed:
        from firsthand.engine.leasing import recover

        recover(root, event.caller)
    if moves:
        from firsthand.store.ledger import open_ledger
        from firsthand.store.records.sessions import StartedIn

        # A host's shell may keep a `cd`, and then names the new folder in the hook after the call.
        with open_ledger(root) as ledger:
            caller = event.caller
            ledger.save(StartedIn(event.call_id, caller.cwd), session=caller.session, agent=caller.agent)


def _earn(event: AfterTool, root: str | None) -> Decision:
    if isinstance(event.action, Shell):
        from firsthand.shell.views import views

        if not event.output or not views(event.action.command):
            return Decision()
    elif not isinstance(event.action, FileRead | Search):
        return Decision()
    from firsthand.engine.leasing import earn

    return earn(event, root)


def _describe(error: Exception) -> str:
    """An unexpected error is named by its type and place, as its text could quote a payload."""
    if isinstance(error, FirsthandError):
        return str(error)
    if isinstance(error, OSError):
        return f"Cannot use {error.filename or 'a file'}: {error.strerror}. Fix that and try again."
    if os.environ.get("FIRSTHAND_DEBUG"):
        import traceback

        traceback.print_exception(error)
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else "an unknown place"
    return f"Internal error: {type(error).__name__} at {place}. This is a bug in firsthand; please report it."
