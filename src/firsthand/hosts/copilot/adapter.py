"""Copilot CLI's hook payloads and replies."""

import re

from firsthand.events import (
    AfterTool,
    BeforeTool,
    Caller,
    Decision,
    Event,
    FileWrite,
    Prompt,
    SessionStart,
    Stop,
    UserAnswer,
)
from firsthand.files import is_within
from firsthand.hosts import notes
from firsthand.hosts.adapter import (
    FIRST_LINE,
    STOP_SECONDS,
    Malformed,
    Payload,
    Reply,
    absolute,
    joined,
    table,
    text,
    working_folder,
)
from firsthand.hosts.capabilities import Capabilities
from firsthand.hosts.copilot import calls, places, sessions, transcript

CAPABILITIES = Capabilities(
    "Copilot CLI", "1.0.102", "a command for each", "the result's text", replaces_results=False, slash_commands=False
)

# A payload does not name its event. The first of these fields that it has does.
EVENTS = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "prompt": "userPromptSubmitted",
    "stopReason": "agentStop",
    "agentName": "subagentStart",
    "trigger": "preCompact",
    "source": "sessionStart",
}
# How the prompts begin that Copilot CLI or a hook submits.
NOT_THE_USER = r"\s*(?:<system_\w+>|firsthand/[a-z]+:|You have not yet marked the task as complete|$)"


def event(payload: Payload) -> Event | None:
    if "hook_event_name" in payload:  # VS Code reads the same files, and has other tools.
        return None
    name, cwd = _name(payload), working_folder(payload)
    if name is None:
        raise Malformed("it has no field that tells its event")
    if name == "subagentStart":
        sessions.note_parent(text(payload, "parentAgentId", ""), text(payload, "transcriptPath", ""), cwd)
    who = _who(payload)
    if name in ("sessionStart", "subagentStart", "preCompact"):
        return SessionStart(who, fresh=payload.get("source") != "new")
    if name in ("userPromptSubmitted", "agentStop") and who.agent:
        return None
    if name == "userPromptSubmitted":
        return Prompt(who, from_user=not re.match(NOT_THE_USER, text(payload, "prompt", "")))
    if name == "agentStop":
        message = transcript.last_message(text(payload, "transcriptPath", ""), payload.get("timestamp"))
        return Stop(who, message=message, seconds=STOP_SECONDS)
    tool, arguments = text(payload, "toolName"), payload.get("toolArgs")
    action = calls.action(tool, arguments, lambda path: absolute(path, cwd))
    call_id = calls.call_id(tool, arguments, who.agent)
    if name == "preToolUse":
        # No payload names the mode, but only a plan and its notes are written to this folder.
        planning = isinstance(action, FileWrite) and is_within(action.path, places.sessions_folder())
        return BeforeTool(who, call_id, action, planning)
    after = AfterTool(who, call_id, action)
    if name == "postToolUseFailure":
        return after._replace(output=text(payload, "error", ""), shown="")
    result = text(table(payload["toolResult"], "`toolResult`"), "textResultForLlm", "")
    if tool == "ask_user" and re.match(r"User (?:selected|responded)", result):
        return UserAnswer(who)
    return calls.with_saved_output(calls.completed(after, result))


def reply(payload: Payload, decision: Decision) -> Reply:
    name, words = _name(payload), joined(decision.note, decision.blocks)
    answer: Reply = {}
    if decision.notice:  # Only a line of progress reaches the user.
        answer[FIRST_LINE] = {"type": "progress", "message": decision.notice}
    if decision.refusal and name == "preToolUse":
        return answer | {"permissionDecision": "deny", "permissionDecisionReason": joined(decision.refusal, words)}
    if decision.refusal:
        return answer | {"decision": "block", "reason": joined(decision.refusal, words)}
    try:
        who = _who(payload)
    except Malformed:
        return answer
    if name in ("preCompact", "agentStop"):
        notes.hold(words, who.session + who.agent, who.cwd)
    elif context := joined(notes.take(who.session + who.agent, who.cwd), words):
        answer["additionalContext"] = context
    given = payload.get("toolArgs") or {}
    if name == "preToolUse" and calls.own_tool(str(payload["toolName"])) and isinstance(given, dict):
        # The server is not told who calls. This replaces the arguments, so all are repeated.
        answer["modifiedArgs"] = given | {"session": {"copilot": [who.session, who.cwd, who.agent, who.role]}}
    return answer


def caller(meta: Payload) -> Caller | None:
    # Another host names itself in `_meta`, and there no hook overwrites what the model put in this argument.
    if meta.keys() - {"firsthand/session", "progressToken", "traceparent", "tracestate"}:
        return None
    match meta.get("firsthand/session"):
        case {"copilot": [str(session), str(cwd), str(agent), str(role)]}:
            return _caller(session, working_folder({"cwd": cwd}), agent, role)
    return None


def _name(payload: Payload) -> str | None:
    return next((name for field, name in EVENTS.items() if field in payload), None)


def _who(payload: Payload) -> Caller:
    cwd, agent = working_folder(payload), text(payload, "agentId", "")
    if not agent:
        return _caller(text(payload, "sessionId"), cwd)
    return _caller(sessions.session_of(text(payload, "parentAgentId"), cwd), cwd, agent, text(payload, "agentType", ""))


def _caller(session: str, cwd: str, agent: str = "", role: str = "") -> Caller:
    return Caller(session, cwd, "copilot", agent, calls.TOOL_PREFIX, has_subagents=True, role=role)
