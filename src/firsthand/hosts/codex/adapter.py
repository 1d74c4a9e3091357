"""Codex's hook payloads and replies."""

import json

from firsthand.events import (
    Action,
    AfterTool,
    BeforeTool,
    CommandRule,
    Decision,
    Event,
    OtherTool,
    OwnTool,
    Prompt,
    SessionStart,
    Shell,
    Stop,
    UserAnswer,
)
from firsthand.hosts.adapter import STOP_SECONDS, Payload, Reply, joined, last_message, table, text
from firsthand.hosts.capabilities import Capabilities
from firsthand.hosts.hook_format import TOOL_PREFIX, caller_in, hook_reply

CAPABILITIES = Capabilities(
    "Codex",
    "0.177.3",
    "a command for each",
    "the transcript",
    headless_notices=False,
    replaces_results=False,
    slash_commands=False,
    powershell=True,
)

EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
# Codex does not restart a server that died.
FALLBACK = "If firsthand's tools do not answer, its command line has the same verbs: see `firsthand --help`."

# Tools that change no project file themselves. A hook may get the name with its namespace run on in front.
_HARMLESS = (
    *("view_image", "update_plan", "tool_search", "web_search", "request_user_input", "sleep"),
    *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
    *("spawn_agent", "wait_agent", "close_agent", "resume_agent", "interrupt_agent", "list_agents"),
    *("list_agent_models", "send_input", "send_message", "followup_task", "create_goal", "get_goal", "update_goal"),
)


def event(payload: Payload) -> Event | None:
    name = text(payload, "hook_event_name")
    if name not in EVENTS:
        return None
    who = caller_in(payload, "codex")
    planning = payload.get("permission_mode") == "plan"
    if name in ("SessionStart", "SubagentStart"):
        return SessionStart(who)
    if name == "UserPromptSubmit":
        return Prompt(who, from_user=not who.agent)
    if name == "Stop":
        return Stop(who, planning, message=last_message(payload, "last_assistant_message"), seconds=STOP_SECONDS)
    action, parent = _action(payload, who.cwd), _judged_as(payload)
    call_id = parent or text(payload, "tool_use_id", "")
    if name == "PreToolUse":
        return None if parent else BeforeTool(who, call_id, action, planning, _rules_for(action, who.cwd))
    if isinstance(action, Shell):
        return _ended(AfterTool(who, call_id, action), payload)
    return UserAnswer(who) if not who.agent and _user_answered(payload) else AfterTool(who, call_id, action)


def reply(payload: Payload, decision: Decision) -> Reply:
    name = payload.get("hook_event_name")
    fallback = FALLBACK if name == "SessionStart" and decision.blocks else ""
    return hook_reply(name, decision.refusal, joined(decision.note, decision.blocks, fallback), decision.notice)


def caller(meta: Payload) -> str | None:
    """`_meta` names the session too, but only the pre-hook knows the folder and the subagent's type."""
    call_id = meta.get("callId")
    return call_id if isinstance(call_id, str) and call_id and "threadId" in meta else None


def _rules_for(action: Action, cwd: str) -> tuple[CommandRule, ...]:
    """Codex applies them itself, except inside a job."""
    if not (isinstance(action, Shell) and "firsthand" in action.command and "job" in action.command):
        return ()
    from firsthand.hosts.codex.rules import read_rules

    return tuple(read_rules(cwd))


def _command(payload: Payload) -> str:
    return text(table(payload.get("tool_input"), "`tool_input`"), "command", "")


def _action(payload: Payload, cwd: str) -> Action:
    tool = text(payload, "tool_name")
    if tool.startswith(TOOL_PREFIX):
        return OwnTool(tool.removeprefix(TOOL_PREFIX))
    if tool not in ("Bash", "apply_patch"):
        return OtherTool(tool, may_write=tool.startswith("mcp__") or not tool.endswith(_HARMLESS))
    command = _command(payload)
    if tool == "Bash" and "*** Begin Patch" not in command:
        return Shell(command)
    from firsthand.hosts import patches

    return (patches.of_command(command, cwd) or Shell(command)) if tool == "Bash" else patches.of_text(command, cwd)


def _judged_as(payload: Payload) -> str:
    """The id of the shell call that this one stands in for, if the gates have already seen all of it there.

    Codex runs `apply_patch <<EOF` itself, as a second call with both hooks. The first gets no hook after it.
    """
    if payload["tool_name"] != "apply_patch" or not (parent := text(payload, "parent_tool_use_id", "")):
        return ""
    from firsthand.hosts.patches import is_plain_to_the_shell_rules

    return parent if is_plain_to_the_shell_rules(_command(payload)) else ""


def _ended(after: AfterTool, payload: Payload) -> AfterTool:
    """The payload has no status, and of a command that outlived its yield only the last chunk of output."""
    from firsthand.hosts.codex import shown, transcript

    path, response = text(payload, "transcript_path", ""), text(payload, "tool_response", "")
    exit_code, output = transcript.outcome(path, after.call_id, text(payload, "turn_id", ""))
    if after.call_id.startswith("exec-"):
        seen = shown.through_script(response, transcript.running_script(path))
    else:
        seen = shown.whole_lines(response)
    return after._replace(exit_code=exit_code, output=output or response, shown=seen)


def _user_answered(payload: Payload) -> bool:
    if payload["tool_name"].startswith("mcp__") or not payload["tool_name"].endswith("request_user_input"):
        return False
    response = payload.get("tool_response")
    try:
        answers = (json.loads(response) if isinstance(response, str) else response)["answers"]  # type: ignore[index]
        return any(answer["answers"] for answer in answers.values())
    except (ValueError, TypeError, KeyError, AttributeError):
        return False
