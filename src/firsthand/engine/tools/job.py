"""The `job` tool."""

import re
import shlex
from typing import Any

from firsthand.config import job_settings, user_config_path
from firsthand.engine.jobs import ask_gates, jobs_on, project_of, start_job, working_folder
from firsthand.engine.tools.arguments import require
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.jobs.backend import Backend
from firsthand.jobs.folder import Record
from firsthand.jobs.records import UNENDED
from firsthand.jobs.request import JobError, Request, validate
from firsthand.jobs.summary import after_waiting, summary
from firsthand.text import mask, one_line

START_SECONDS, WAIT_SECONDS, LONGEST_WAIT = 2, 60, 600
AS_GIVEN = ("name", "timeout", "gpus", "cpus", "memory", "partition", "key")
MAX_SHOWN, MAX_LISTED = 1000, 40
RESULT_LINES, RESULT_BYTES, LOG_BYTES = 20, 2000, 8000


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    jobs, action = jobs_on(arguments.get("on"), arguments.get("id", "")), arguments["action"]
    if not 0 <= arguments.get("wait", 0) <= LONGEST_WAIT:
        raise JobError("invalid_request", f"`wait` is from 0 to {LONGEST_WAIT} seconds. Wait again for longer.")
    if action == "start":
        return _start(jobs, arguments, caller, guard)
    if action == "list":
        found = jobs.list(project_of(caller.cwd), arguments.get("name"), limit=10)
        lines = [f"{summary(each)}: `{one_line(each['command'], 60)}`" for each in found[:MAX_LISTED]]
        if older := found[MAX_LISTED:]:
            lines.append(f"[and {len(older)} older; `name` narrows the list]")
        return ToolResult("\n".join(lines) or "This project has no such job.", data={"jobs": found})
    job_id = require(arguments, "id")
    if action == "logs":
        return _logs(jobs, job_id, arguments)
    if action == "wait":
        # Plain text: a regular expression that backtracks would hold up the server, and with it the hooks.
        pattern = re.compile(re.escape(arguments["pattern"])) if "pattern" in arguments else None
        status = jobs.wait(job_id, arguments.get("wait", WAIT_SECONDS), pattern, arguments.get("port"))
        return _with_output(jobs, status, after_waiting(status, bool(pattern or arguments.get("port")))[0])
    if action == "cancel":
        status = jobs.cancel(job_id, f"agent {caller.session}", arguments.get("reason", ""))
    else:
        status = jobs.status(job_id)
    return ToolResult(summary(status), data=status)


def _start(jobs: Backend, arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    request = Request(
        (require(arguments, "command"),),
        working_folder(arguments.get("on"), caller.cwd, arguments.get("cwd", "")),
        project=project_of(caller.cwd),
        by=f"agent {caller.session}",
        locks=tuple(arguments.get("locks", ())),
        after=tuple(arguments.get("after", ())),
        **{name: arguments[name] for name in AS_GIVEN if name in arguments},
    )
    validate(request)
    if caller.has_shell_rules and not job_settings().get("agent_start"):
        return ToolResult(_use_the_shell(arguments, caller), False, {"error": "not_enabled"})
    decision = ask_gates(request.command, request.cwd, caller, guard)
    if decision.refusal:
        return ToolResult(decision.refusal, False, {"error": "refused", "gate": decision.gate})
    status = start_job(jobs, request, arguments.get("wait", START_SECONDS), arguments.get("on"))
    return _with_output(jobs, status, "\n".join(filter(None, (summary(status), *status["warnings"], decision.note))))


def _use_the_shell(arguments: dict[str, Any], caller: Caller) -> str:
    words = ["firsthand", "job", "start", f"--wait={arguments.get('wait', START_SECONDS)}"]
    words += [f"--{name}={arguments[name]}" for name in ("on", "cwd", *AS_GIVEN) if name in arguments]
    words += [f"--lock={name}" for name in arguments.get("locks", ())]
    words += [f"--after={job_id}" for job_id in arguments.get("after", ())]
    if not caller.session_in_shell:
        words.append(f"--session={caller.session}")
    command = arguments["command"]
    shown = command if len(command) < MAX_SHOWN and mask(command) == command else "YOUR COMMAND"
    return (
        "This host's shell rules cannot see inside this tool, so it starts jobs only once the user has set "
        f"`agent_start = true` under [jobs] in {user_config_path()}. Run this in your shell instead:\n"
        f"{shlex.join([*words, '--', shown])}"
    )


def _with_output(jobs: Backend, status: Record, text: str) -> ToolResult:
    """A job that failed is still a call that worked."""
    if status["state"] not in UNENDED:
        try:
            excerpt = jobs.logs(status["id"], RESULT_BYTES, tail=RESULT_LINES)
        except JobError as error:  # A link that breaks just now must not hide the outcome.
            return ToolResult(f"{text}\n[its log could not be read: {error.token}]", data=status)
        if excerpt.earlier:
            text += "\n[the log's end; `logs` has more]"
        text = f"{text}\n{excerpt.text}".rstrip()
    return ToolResult(text, data=status)


def _logs(jobs: Backend, job_id: str, arguments: dict[str, Any]) -> ToolResult:
    status = jobs.status(job_id)
    excerpt = jobs.logs(job_id, LOG_BYTES, arguments.get("tail"), arguments.get("cursor"))
    hints = [summary(status)]
    if excerpt.earlier:
        hints.append("cursor 0 reads from the start")
    if excerpt.more or status["state"] in UNENDED:
        hints.append(f"cursor {excerpt.cursor} reads on")
    text = f"{excerpt.text.rstrip()}\n[{'; '.join(hints)}]"
    return ToolResult(text.lstrip("\n"), data={**status, **excerpt._asdict()})
