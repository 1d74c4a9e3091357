"""The `check` tool."""

from collections.abc import Sequence
from typing import Any

from firsthand.config import Check, find_root, is_approved
from firsthand.engine import advice, awaiting, proving, ticking
from firsthand.engine.project import Project
from firsthand.engine.tools import task
from firsthand.engine.work_trees import tools_project
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.evidence import checks
from firsthand.store.records.features import Feature
from firsthand.text import mask, one_line, printable, some

WAIT_SECONDS, LONGEST_WAIT = 120, 600


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    """The command line is a shell command, which the host's own permissions have seen. The tool is not."""
    typed = caller.host == "cli"
    seconds = arguments.get("wait", None if typed else WAIT_SECONDS)
    if not typed and not 0 <= (seconds or 0) <= LONGEST_WAIT:
        raise UsageError(f"`wait` is from 0 to {LONGEST_WAIT} seconds. Call again with the id to wait longer.")
    if arguments.get("cancel") and arguments.get("tick"):
        raise UsageError("A cancelled run ticks nothing. Give `cancel` or `tick`, not both.")
    with tools_project(arguments, caller) as project:
        if arguments.get("cancel"):
            result = _cancel(project, arguments, caller)
        elif arguments.get("tick"):
            result = _run_and_tick(project, arguments, caller, seconds)
        else:
            result = _run(project, arguments, caller, seconds)
            if reason := arguments.get("reason"):
                result = _with_notes(result, task.explain(project, reason, caller).text)
        if "project" not in arguments and project.root != find_root(caller.cwd):
            return _with_notes(result, f"That is in {project.root}, which you declared for; `project` names another.")
        return result


def _run(project: Project, arguments: dict[str, Any], caller: Caller, seconds: float | None) -> ToolResult:
    if "id" in arguments:
        return _wait(project, arguments["id"], caller, seconds)
    return _start(project, arguments.get("name"), caller, seconds, arguments.get("mutate", False))


def _run_and_tick(project: Project, arguments: dict[str, Any], caller: Caller, seconds: float | None) -> ToolResult:
    """Where this tool may run nothing, a run in the agent's shell can still earn the ticks."""
    ids, reason = list(dict.fromkeys(arguments["tick"])), arguments.get("reason", "")
    feature = task.declared_feature(project, ids, caller)
    runners = project.runners(feature)
    if all(check.slow or not check.run for check in runners) and not arguments.keys() & {"name", "id"}:
        return task.tick_each(project, feature.slug, ids, reason, caller)
    ran = _run(project, arguments, caller, seconds)
    if ran.data.get("error") == "not_approved":
        ticks = task.tick_each(project, feature.slug, ids, reason, caller)
        return ticks if ticks.ok else _with_notes(ticks._replace(text=ran.text), ticks.text)

    is_running = ran.data["verdict"] == "running"
    if is_running or not (ran.ok or reason or _suffices(project, feature, caller)):
        left = f"Not ticked: {some(ids, 10)}. Give `tick` again with the next call."
        return _with_notes(ran._replace(ok=False, data={**ran.data, "ticked": []}), left)
    ticks = task.tick_each(project, feature.slug, ids, reason, caller)
    return _with_notes(ToolResult(ran.text, ticks.ok, {**ran.data, **ticks.data}), ticks.text)


def _suffices(project: Project, feature: Feature, caller: Caller) -> bool:
    """A tick asks less than green: not for failures from before the work, nor for a check that covers none of it."""
    return all(status.suffices for status in ticking.WorkWorld(project, caller, feature).statuses())


def _start(project: Project, name: str | None, caller: Caller, seconds: float | None, mutate: bool) -> ToolResult:
    wanted = proving.chosen(project, caller, name)
    notes = []
    if not name:
        quick = [check for check in wanted if not check.slow]
        slow = [check for check in project.config.checks if check.slow]
        if not quick:
            standing = proving.answer(project, slow, caller)
            if standing.ok or standing.data["verdict"] == "running":
                return standing
            return standing._replace(text=_instead_of(slow))
        if any(check.kind == "test" for check in slow) and not any(check.kind == "test" for check in quick):
            notes.append(_instead_of(slow))
        wanted = quick
    for check in wanted:
        if caller.host != "cli" and not (check.name and is_approved(project.root, check)):
            return _not_approved(check)
    proving.run(project, wanted, caller, seconds, checks.Order(mutate=mutate))
    result = proving.answer(project, wanted, caller)
    notes += [advice.after_run(project, caller, check) for check in wanted]
    return _with_notes(result, *_cancellations(project, wanted), *notes)


def _instead_of(slow: Sequence[Check]) -> str:
    text = f"Not started, as `slow`: {some([check.name for check in slow], 3, 130)}."
    if any(check.kind == "test" for check in slow):
        text += " Run just the tests that bear on your change in your shell, with every test file that you changed."
    return f"{text} The user can run a slow check by its name."


def _wait(project: Project, job_id: str, caller: Caller, seconds: float | None) -> ToolResult:
    wanted = proving.chosen(project, caller, _status(project, job_id)["name"])
    awaiting.wait(project, wanted, seconds)
    notes = _cancellations(project, wanted)
    for check in wanted:
        if (job := checks.under_way(project, check)) and (edits := checks.edits_since(project, check, job)):
            notes.append(f"Run {job} is stale, as {some(edits, 2)} changed. Call again without an id to start afresh.")
    return _with_notes(proving.answer(project, wanted, caller), *notes)


def _cancellations(project: Project, wanted: Sequence[Check]) -> list[str]:
    """An earlier result must not be taken for that of the run which was waited for."""
    jobs = filter(None, (checks.cancelled_job(project, check) for check in wanted))
    return [f"Run {job} was cancelled, and left no result." for job in jobs]


def _cancel(project: Project, arguments: dict[str, Any], caller: Caller) -> ToolResult:
    with checks.turn(project):
        found = checks.all_under_way(project)
        if "id" in arguments:
            job_id = _status(project, arguments["id"])["id"]
            found = [status for status in found if status["id"] == job_id]
        elif "name" in arguments:
            names = [check.name for check in proving.chosen(project, caller, arguments["name"])]
            found = [status for status in found if status["name"] in names]
        ids = [status["id"] for status in found]
        checks.cancel(project, ids, caller.session, "on request")
    lines = [f"{status['name'] or 'runner'}: run {status['id']} cancelled" for status in found]
    return ToolResult("\n".join(lines) or "There is no run to cancel.", data={"cancelled": ids})


def _status(project: Project, job_id: str) -> dict[str, Any]:
    try:
        return checks.check_jobs(project.state).status(job_id, seen=False)
    except FirsthandError as error:
        # The jobs' own advice, `job list`, does not show checks.
        unknown = one_line(job_id, 40)
        raise FirsthandError(f"No run of a check has the id `{unknown}`. Call again without an id.") from error


def _with_notes(result: ToolResult, *notes: str) -> ToolResult:
    return result._replace(text=printable("\n".join(filter(None, (result.text, *notes)))))


def _not_approved(check: Check) -> ToolResult:
    command = f"`{one_line(mask(check.run), 200)}`"
    if check.cwd != ".":
        command += f" in `{check.cwd}`"
    way_out = "Run it in your shell"
    if check.name:
        way_out += ", or ask the user to run `firsthand trust`"
    text = f"The user has not approved {command}, so this tool will not run it. {way_out}."
    return ToolResult(text, False, {"error": "not_approved"})
