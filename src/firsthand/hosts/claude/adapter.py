"""Claude Code's hook payloads and replies."""

import json
import os
import re

from firsthand.events import (
    Action,
    AfterTool,
    BeforeTool,
    Caller,
    Decision,
    Event,
    FileWrite,
    OtherTool,
    OwnTool,
    Prompt,
    Replacement,
    SessionStart,
    Shell,
    Stop,
    UserAnswer,
)
from firsthand.hosts.adapter import Malformed, Payload, Reply, absolute, joined, table, text, working_folder

# Event name to matcher. These go to the resident server.
RESIDENT_EVENTS: dict[str, str | None] = {"PreToolUse": "*", "PostToolUse": "*", "PostToolUseFailure": "*"}
# These are rare and run `firsthand hook claude`, which works before the server is up and can see that it is down.
COMMAND_EVENTS: dict[str, str | None] = dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop"))

# Through this template a missing field arrives as "", and an object or a boolean as JSON text.
_FIELDS = (
    *("hook_event_name", "session_id", "cwd", "agent_id", "permission_mode"),
    *("tool_name", "tool_use_id", "tool_input", "tool_response", "error", "is_interrupt"),
)
HOOK_INPUT: dict[str, str] = {"host": "claude"} | {name: f"${{{name}}}" for name in _FIELDS}

TOOL_PREFIX = "mcp__firsthand__"

# Tools that change no project file themselves. A subagent's own calls fire their own hooks.
_HARMLESS = {
    *("Read", "Glob", "Grep", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch"),
    *("ListMcpResourcesTool", "ReadMcpResourceTool", "ReadMcpResourceDirTool", "ReadNotifications"),
    *("Agent", "Task", "Workflow", "Skill", "ListAgents", "SendMessage", "ReportFindings", "PushNotification"),
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TaskOutput", "TaskStop"),
    *("BashOutput", "KillShell", "CronList", "ScheduleWakeup"),
    *("EnterPlanMode", "ExitPlanMode", "AskUserQuestion", "EnterWorktree", "ExitWorktree"),
}

# How the prompts begin that Claude Code, a hook or another agent submits.
_NOT_THE_USER = (
    r"\s*(?:<(?:task-notification|system-reminder|local-command-\w+|channel|[\w-]+-message(?<!command-message))[\s>]"
    r"|[\w:]+ hook (?:feedback|error|blocking error)|firsthand/[a-z]+:|$)"
)


def event(payload: Payload) -> Event | None:
    name = text(payload, "hook_event_name")
    if name not in RESIDENT_EVENTS and name not in COMMAND_EVENTS:
        return None
    who = Caller(
        text(payload, "session_id"), working_folder(payload), "claude", text(payload, "agent_id", ""), TOOL_PREFIX
    )
    planning = payload.get("permission_mode") == "plan"
    if name in ("SessionStart", "SubagentStart"):
        return SessionStart(who)
    if name == "UserPromptSubmit":
        return Prompt(who, from_user=not who.agent and not re.match(_NOT_THE_USER, text(payload, "prompt", "")))
    if name == "Stop":
        return Stop(who, planning)
    call_id, action = text(payload, "tool_use_id", ""), _action(payload, who.cwd)
    if name == "PreToolUse":
        return BeforeTool(who, call_id, action, planning)
    after = AfterTool(who, call_id, action)
    if name == "PostToolUseFailure":
        return _failed(after, payload)
    if isinstance(action, Shell):
        return _returned(after, action, _response(payload))
    return UserAnswer(who) if _user_answered(payload) else after


def reply(payload: Payload, decision: Decision) -> Reply:
    name = payload.get("hook_event_name")
    answer: Reply = {}
    specific: Reply = {}
    if decision.refusal and name == "PreToolUse":
        specific = {"permissionDecision": "deny", "permissionDecisionReason": decision.refusal}
    elif decision.refusal:
        answer = {"decision": "block", "reason": decision.refusal}
    if name != "Stop" and (context := joined(decision.note, decision.blocks)):
        specific["additionalContext"] = context
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": name, **specific}
    if notice := joined(decision.notice, _server_trouble(payload) if name == "Stop" else ""):
        answer["systemMessage"] = notice
    return answer


def caller(meta: Payload) -> str | None:
    call_id = meta.get("claudecode/toolUseId")
    return call_id if isinstance(call_id, str) and call_id else None


def _server_trouble(payload: Payload) -> str:
    """Claude Code restarts a dead server without a word, and does not say whose hook went unanswered."""
    host_pid = os.environ.get("CLAUDE_PID", "")
    if not host_pid.isdecimal():
        return ""
    from firsthand.hosts.presence import trouble

    return trouble(int(host_pid), working_folder(payload))


def _decoded(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _response(payload: Payload) -> Payload:
    response = _decoded(payload.get("tool_response"))
    return response if isinstance(response, dict) else {}


def _action(payload: Payload, cwd: str) -> Action:
    tool = text(payload, "tool_name")
    if tool.startswith(TOOL_PREFIX):
        return OwnTool(tool.removeprefix(TOOL_PREFIX))
    if tool not in ("Bash", "Monitor", "Write", "Edit", "MultiEdit", "NotebookEdit"):
        return OtherTool(tool, may_write=tool not in _HARMLESS)
    given = table(_decoded(payload.get("tool_input")), "`tool_input`")
    if tool in ("Bash", "Monitor"):
        return Shell(text(given, "command", ""), background=tool == "Monitor" or given.get("run_in_background") is True)
    path = absolute(text(given, "notebook_path" if tool == "NotebookEdit" else "file_path").strip(), cwd)
    if tool == "NotebookEdit":
        return FileWrite(path)
    if tool == "Write":
        return FileWrite(path, text(given, "content", ""))
    edits = given.get("edits") if tool == "MultiEdit" else [given]
    if not isinstance(edits, list):
        raise Malformed("`edits` is not a list")
    return FileWrite(path, replacements=tuple(_replacement(table(edit, "an edit")) for edit in edits))


def _replacement(edit: Payload) -> Replacement:
    return Replacement(text(edit, "old_string", ""), text(edit, "new_string", ""), edit.get("replace_all") is True)


def _failed(after: AfterTool, payload: Payload) -> AfterTool:
    error = text(payload, "error", "")
    after = after._replace(output=error)
    if _decoded(payload.get("is_interrupt")) is True:
        return after._replace(ended="interrupted")
    if not isinstance(after.action, Shell):
        return after
    status = re.match(r"Exit code ([1-9]\d{0,9})(?:\n|$)", error)
    output = error[status.end() :] if status else error
    if output.startswith("Command timed out"):
        return after._replace(ended="timed_out")
    return after._replace(exit_code=int(status[1]) if status else None, output=output)


def _returned(after: AfterTool, shell: Shell, response: Payload) -> AfterTool:
    """PostToolUse carries no status, and fires too for a command that still runs or whose exit 1 is excused."""
    after = after._replace(output="\n".join(filter(None, (text(response, "stdout", ""), text(response, "stderr", "")))))
    if response.get("timedOutAfterMs") is not None:
        return after._replace(ended="timed_out")
    if shell.background or response.get("backgroundTaskId") or response.get("backgroundedByUser"):
        return after._replace(ended="backgrounded")
    if response.get("interrupted"):
        return after._replace(ended="interrupted")
    if response.get("returnCodeInterpretation") or response.get("exitMeaning"):
        return after._replace(exit_code=1)
    return after._replace(exit_code=0) if "stdout" in response else after


def _user_answered(payload: Payload) -> bool:
    if payload["tool_name"] == "ExitPlanMode":
        response = _response(payload)
        return not (payload.get("agent_id") or response.get("isAgent") or response.get("awaitingLeaderApproval"))
    if payload["tool_name"] == "AskUserQuestion":
        response = _response(payload)
        # The dialog answers itself when the user stays away.
        return bool(response.get("answers") or response.get("response")) and response.get("afkTimeoutMs") is None
    return False
