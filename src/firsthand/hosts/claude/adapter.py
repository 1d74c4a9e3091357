"""Claude Code's hook payloads and replies."""

import json
import os
import re
from collections.abc import Callable

from firsthand.events import (
    Action,
    AfterTool,
    BeforeTool,
    Decision,
    Event,
    FileRead,
    FileWrite,
    OtherTool,
    OwnTool,
    Prompt,
    Replacement,
    Search,
    SessionStart,
    Shell,
    Stop,
    UserAnswer,
)
from firsthand.hosts import slash
from firsthand.hosts.adapter import (
    STOP_SECONDS,
    Malformed,
    Payload,
    Reply,
    absolute,
    joined,
    last_message,
    table,
    text,
    working_folder,
)
from firsthand.hosts.capabilities import Capabilities
from firsthand.hosts.claude import screen
from firsthand.hosts.hook_format import TOOL_PREFIX, caller_in, hook_reply

CAPABILITIES = Capabilities("Claude Code", "2.1.358", "resident, or commands", "the event and its text", oldest="2.1.0")

# Event name to matcher. These go to the resident server, where `readers` allows it.
RESIDENT_EVENTS = {"PreToolUse": "*", "PostToolUse": "*", "PostToolUseFailure": "*"}
# These are rare and run `firsthand hook claude`, which works before the server is up and can see that it is down.
COMMAND_EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop")

# Through this template a missing field arrives as "", and an object or a boolean as JSON text.
_FIELDS = (
    *("hook_event_name", "session_id", "cwd", "agent_id", "agent_type", "permission_mode"),
    *("tool_name", "tool_use_id", "tool_input", "tool_response", "error", "is_interrupt"),
)
HOOK_INPUT: dict[str, str] = {"host": "claude"} | {name: f"${{{name}}}" for name in _FIELDS}

# Tools that change no project file themselves. A subagent's own calls fire their own hooks.
_HARMLESS = {
    *("Glob", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch"),
    *("ListMcpResourcesTool", "ReadMcpResourceTool", "ReadMcpResourceDirTool", "ReadNotifications"),
    *("Agent", "Task", "Workflow", "Skill", "ListAgents", "SendMessage", "ReportFindings", "PushNotification"),
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TaskOutput", "TaskStop"),
    *("BashOutput", "KillShell", "CronList", "ScheduleWakeup"),
    *("EnterPlanMode", "ExitPlanMode", "AskUserQuestion", "EnterWorktree", "ExitWorktree"),
}

# In UTF-16 units. Of a result that is put in a file the model gets a preview, and only Bash's hook is told.
_PREVIEW, _LONGEST_GREP = 2000, 20_000
# A failure loses its middle, but first all past 30,000 bytes. From about this size on, its end is not the real one.
_LONGEST_FAILURE = 29_000
_CUT = r"\n\n(\.\.\. \[(\d{1,12}) characters truncated\] \.\.\.)\n\n"

_SLASH = rf"\s*/firsthand:({'|'.join(slash.VERBS)})(\s.*|$)"
# A prompt that these submit later looks like the user's, so a slash command in it is judged as the agent's call.
_SUBMIT_PROMPTS = ("CronCreate", "ScheduleWakeup", "SendMessage")

# How the prompts begin that Claude Code, a hook or another agent submits.
NOT_THE_USER = (
    r"\s*(?:<(?:task-notification|system-reminder|local-command-\w+|channel|[\w-]+-message(?<!command-message))[\s>]"
    r"|[\w:]+ hook (?:feedback|error|blocking error)|firsthand/[a-z]+:|$)"
)

DIED = (
    "firsthand: the resident process died during this session and was restarted. "
    "A tool call made at that moment may have run unchecked."
)
ABSENT = (
    "firsthand: the resident process is not running, so its tools are missing and tool calls may run unchecked. "
    "Enable or reconnect the `firsthand` server in /mcp, or start Claude Code without --strict-mcp-config."
)


def event(payload: Payload) -> Event | None:
    if _from_another_agent(payload):
        return None
    name = text(payload, "hook_event_name")
    if name not in RESIDENT_EVENTS and name not in COMMAND_EVENTS:
        return None
    who = caller_in(payload, "claude")
    planning = payload.get("permission_mode") == "plan"
    if name in ("SessionStart", "SubagentStart"):
        return SessionStart(who)
    if name == "UserPromptSubmit" and re.match(_SLASH, text(payload, "prompt", "")):
        return UserAnswer(who)
    if name == "UserPromptSubmit":
        return Prompt(who, from_user=not who.agent and not re.match(NOT_THE_USER, text(payload, "prompt", "")))
    if name == "Stop":
        return Stop(who, planning, message=last_message(payload, "last_assistant_message"), seconds=STOP_SECONDS)
    call_id, action = text(payload, "tool_use_id", ""), action_of(payload, lambda path: absolute(path, who.cwd))
    if name == "PreToolUse":
        return BeforeTool(who, call_id, action, planning)
    after = AfterTool(who, call_id, action)
    if name == "PostToolUseFailure":
        return failed(after, payload)
    if isinstance(action, Shell):
        return returned(after, action, _response(payload))
    if isinstance(action, FileRead):
        return _read(after, action, _response(payload))
    if isinstance(action, Search):
        return _searched(after, payload)
    return UserAnswer(who) if _user_answered(payload) else after


def reply(payload: Payload, decision: Decision) -> Reply:
    name = payload.get("hook_event_name")
    if name == "UserPromptSubmit" and (typed := re.match(_SLASH, str(payload.get("prompt")), re.DOTALL)):
        # The command's file holds no shell line. The prompt is answered here, and never reaches the model.
        printed = slash.run(typed[1], typed[2], str(payload.get("session_id")), working_folder(payload))
        return {"decision": "block", "reason": printed}
    output = None
    if name == "PostToolUse" and decision.output is not None:
        # Anything but the response's own shape is ignored.
        output = {**_response(payload), "stdout": decision.output, "stderr": ""}
    notice = joined(decision.notice, _server_trouble(payload) if name in ("UserPromptSubmit", "Stop") else "")
    if name == "SessionStart" and payload.get("source") != "compact":
        notice = joined(decision.greeting, notice)
    if name == "Stop" and decision.refusal and screen.sends_back_quietly():
        context = {"hookEventName": name, "additionalContext": decision.refusal}
        return hook_reply(name, "", "", notice) | {"hookSpecificOutput": context}
    return hook_reply(name, decision.refusal, joined(decision.note, decision.blocks), notice, output)


def caller(meta: Payload) -> str | None:
    call_id = meta.get("claudecode/toolUseId")
    return call_id if isinstance(call_id, str) and call_id else None


def _server_trouble(payload: Payload) -> str:
    """Claude Code restarts a dead server without a word, and does not say whose hook went unanswered."""
    host_pid = os.environ.get("CLAUDE_PID", "")
    if not host_pid.isdecimal():
        return ""
    from firsthand.hosts import presence

    cwd, turn_ended = working_folder(payload), payload["hook_event_name"] == "Stop"
    presence.note_host(int(host_pid), cwd, turn_ended)
    trouble = presence.trouble(int(host_pid), cwd) if turn_ended else ""
    return {presence.DIED: DIED, presence.ABSENT: ABSENT}.get(trouble, "")


def _from_another_agent(payload: Payload) -> bool:
    """Copilot CLI and Cursor run Claude Code's hooks too, but lack the tools that answer a refusal."""
    # The variable alone could be inherited, by a Claude Code that Copilot started.
    return "cursor_version" in payload or ("timestamp" in payload and "COPILOT_CLI" in os.environ)


def _decoded(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _response(payload: Payload) -> Payload:
    response = _decoded(payload.get("tool_response"))
    return response if isinstance(response, dict) else {}


def _given(payload: Payload) -> Payload:
    return table(_decoded(payload.get("tool_input")), "`tool_input`")


def action_of(payload: Payload, resolve: Callable[[str], str]) -> Action:
    tool = text(payload, "tool_name")
    if tool in _SUBMIT_PROMPTS and (
        verb := re.search(r'"\s*/firsthand:(\w+)([^"]*)', json.dumps(_decoded(payload.get("tool_input"))))
    ):
        return Shell(f"firsthand {verb[1]}{verb[2]}")
    if tool.startswith(TOOL_PREFIX):
        return OwnTool(tool.removeprefix(TOOL_PREFIX))
    if tool not in ("Bash", "Monitor", "Read", "Grep", "Write", "Edit", "MultiEdit", "NotebookEdit"):
        return OtherTool(tool, may_write=tool not in _HARMLESS)
    given = _given(payload)
    if tool == "Grep":
        return Search(resolve(text(given, "path", "").strip()))
    if tool in ("Bash", "Monitor"):
        return Shell(text(given, "command", ""), background=tool == "Monitor" or given.get("run_in_background") is True)
    path = resolve(text(given, "notebook_path" if tool == "NotebookEdit" else "file_path").strip())
    if tool == "Read":
        return FileRead(path)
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


def failed(after: AfterTool, payload: Payload) -> AfterTool:
    error = text(payload, "error", "")
    after = after._replace(output=error)
    if _decoded(payload.get("is_interrupt")) is True:
        return after._replace(ended="interrupted")
    if not isinstance(after.action, Shell):
        return after._replace(shown="")
    status = re.match(r"Exit code ([1-9]\d{0,9})(?:\n|$)", error)
    output = error[status.end() :] if status else error
    if output.startswith("Command timed out"):
        return after._replace(ended="timed_out")
    return after._replace(exit_code=int(status[1]) if status else None, output=output, shown=_around_cut(output))


def _around_cut(output: str) -> str | None:
    """A long failure loses its middle. The broken lines and the blank ones around the mark are no file's lines."""
    cut = re.search(_CUT, output)
    if cut is None:
        return None
    size = len(output.encode(errors="replace")) * (1 + 2 * int(cut[2]) / len(_units(output)))
    end = output[cut.end() :].partition("\n")[2] if size < _LONGEST_FAILURE else ""
    return "\n".join((output[: cut.start()].rpartition("\n")[0], cut[1], end))


def _units(output: str) -> bytes:
    return output.encode("utf-16-le", "surrogatepass")


def _preview(output: str) -> str:
    """The whole lines of it."""
    start = _units(output[:_PREVIEW])[: 2 * _PREVIEW].decode("utf-16-le", "surrogatepass")
    return start[: start.rfind("\n") + 1]


def _read(after: AfterTool, action: FileRead, response: Payload) -> AfterTool:
    """An image, a notebook or a file that is said to be unchanged has no text."""
    file = response.get("file")
    if response.get("type") != "text" or not isinstance(file, dict) or type(file.get("startLine")) is not int:
        return after
    return after._replace(action=action._replace(first=max(1, file["startLine"])), output=text(file, "content", ""))


def _searched(after: AfterTool, payload: Payload) -> AfterTool:
    response = _response(payload)
    if response.get("mode") != "content" or _given(payload).get("-n") is False:
        return after
    output = text(response, "content", "")
    # The note on paging counts towards the limit.
    paging = ", ".join(f"{key.lower()}: {n}" for key in ("Limit", "Offset") if (n := response.get(f"applied{key}")))
    note = f"\n\n[Showing results with pagination = {paging}]" if paging else ""
    spilled = len(_units(output + note)) > 2 * _LONGEST_GREP
    return after._replace(output=output, shown=_preview(output) if spilled else None)


def returned(after: AfterTool, shell: Shell, response: Payload) -> AfterTool:
    """PostToolUse carries no status, and fires too for a command that still runs or whose exit 1 is excused."""
    after = after._replace(output="\n".join(filter(None, (text(response, "stdout", ""), text(response, "stderr", "")))))
    if response.get("isImage") or response.get("persistedOutputPath"):
        after = after._replace(shown="" if response.get("isImage") else _preview(after.output))
    if response.get("timedOutAfterMs") is not None:
        return after._replace(ended="timed_out")
    if shell.background or response.get("backgroundTaskId") or response.get("backgroundedByUser"):
        return after._replace(ended="backgrounded")
    if response.get("interrupted"):
        return after._replace(ended="interrupted")
    after = after._replace(replaceable="stdout" in response and after.shown is None)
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
