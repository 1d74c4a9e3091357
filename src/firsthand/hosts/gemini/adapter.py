"""Gemini CLI's hook payloads and replies."""

import os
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
from firsthand.hosts import notes, slash
from firsthand.hosts.adapter import STOP_SECONDS, Payload, Reply, joined, last_message, table, text, working_folder
from firsthand.hosts.capabilities import Capabilities
from firsthand.hosts.gemini import calls, clipping, results

CAPABILITIES = Capabilities(
    "Gemini CLI",
    "0.72.0",
    "a command for each",
    "the result's text",
    replaces_results=False,
    tells_subagents_apart=False,
    session_in_shell=False,
    powershell=True,
)

# Event name to matcher. With the trigger `auto`, PreCompress fires before every request, whether or not it compresses.
EVENTS: dict[str, str | None] = {
    **dict.fromkeys(("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent")),
    "PreCompress": "manual",
}

# What a slash command expands to. Gemini CLI adds the line as it was typed, if there is more to it than the name.
SLASH_PROMPT = "firsthand's hook did not answer. Tell the user to run `firsthand {verb}` in a terminal, and do no more."
_VERBS = "|".join(slash.VERBS)
_EXPANDED = f"({_VERBS})".join(map(re.escape, SLASH_PROMPT.split("{verb}")))
_NOT_THE_USER = r"firsthand/[a-z]+:|\Z"


def event(payload: Payload) -> Event | None:
    name = text(payload, "hook_event_name")
    if name not in EVENTS or (name == "PreCompress" and payload.get("trigger") != "manual"):
        return None
    cwd = working_folder(payload)
    who = _caller(text(payload, "session_id"), cwd)
    if name in ("SessionStart", "PreCompress"):
        return SessionStart(who)
    if name == "BeforeAgent":
        prompt = _typed(text(payload, "prompt", ""))
        return UserAnswer(who) if _slash(prompt) else Prompt(who, from_user=not re.match(_NOT_THE_USER, prompt))
    if name == "AfterAgent":
        # It holds all that the model said in the turn, with nothing to mark where the last message begins.
        return Stop(who, message=last_message(payload, "prompt_response"), seconds=STOP_SECONDS)
    tool, given = text(payload, "tool_name"), table(payload.get("tool_input"), "`tool_input`")
    call_id, action = calls.call_id(tool, given), calls.own_tool(payload) or calls.action(tool, given, cwd)
    if tool == calls.SHELL:
        who = who._replace(cwd=calls.folder(given, cwd))
    if name == "BeforeTool":
        # No payload names the mode, but only a plan is written to this folder.
        plans = os.environ.get("GEMINI_PLANS_DIR")
        planning = isinstance(action, FileWrite) and bool(plans) and action.path.startswith(f"{plans}{os.sep}")
        return BeforeTool(who, call_id, action, planning)
    response = table(payload.get("tool_response"), "`tool_response`")
    if results.user_answered(tool, response):
        return UserAnswer(who)
    return results.completed(AfterTool(who, call_id, action), response, cwd)


def reply(payload: Payload, decision: Decision) -> Reply:
    name, session, cwd = payload.get("hook_event_name"), payload.get("session_id"), working_folder(payload)
    answer: Reply = {"systemMessage": decision.notice} if decision.notice else {}
    if not isinstance(session, str) or not session:
        return answer
    if name == "BeforeAgent" and (typed := _slash(_typed(str(payload.get("prompt"))))):
        # The command's file holds no shell line. The prompt is answered here, and never reaches the model.
        return {"decision": "deny", "reason": slash.run(*typed, session, cwd)}
    if decision.refusal:
        return answer | {"decision": "deny", "reason": joined(decision.refusal, decision.note)}
    specific: Reply = {}
    if context := _context(payload, joined(decision.note, decision.blocks), session, cwd):
        specific["additionalContext"] = context
    given = payload.get("tool_input")
    if name == "BeforeTool" and isinstance(given, dict) and calls.own_tool(payload):
        specific["tool_input"] = given | {"session": session}  # It replaces the arguments, so all are repeated.
    return answer | ({"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {})


def caller(meta: Payload) -> Caller | None:
    session = meta.get("firsthand/session")
    # Another host names itself in `_meta`, and there no hook overwrites what the model put in this argument.
    if not isinstance(session, str) or not session or meta.keys() - {"firsthand/session", "progressToken"}:
        return None
    return _caller(session, working_folder({}))


def _caller(session: str, cwd: str) -> Caller:
    return Caller(session, cwd, "gemini", tool_prefix=calls.TOOL_PREFIX, has_subagents=True, session_in_shell=False)


def _typed(prompt: str) -> str:
    """A headless run puts the context from SessionStart first. Gemini CLI escapes any `<` inside it."""
    return re.sub(r"\A<hook_context>[^<]*</hook_context>", "", prompt).strip()


def _slash(prompt: str) -> tuple[str, str] | None:
    """The verb and the user's words after it."""
    if os.environ.get("GEMINI_CLI"):  # This Gemini CLI was started from another one's shell, perhaps by its agent.
        return None
    if expanded := re.match(_EXPANDED, prompt):
        prompt = prompt[expanded.end() :].strip() or f"/firsthand:{expanded[1]}"
    typed = re.fullmatch(rf"/firsthand:({_VERBS})(\s.*|)", prompt, re.DOTALL)
    return (typed[1], typed[2]) if typed else None


def _context(payload: Payload, words: str, session: str, cwd: str) -> str:
    """What to tell the agent now. Whatever this hook cannot deliver is held for the next one that can."""
    name, response = payload.get("hook_event_name"), payload.get("tool_response")
    if name in ("SessionStart", "BeforeAgent"):
        return joined(notes.take(session, cwd), words)
    # Of a failed tool the model gets only the error, and nothing of a subagent's last call.
    if name == "AfterTool" and isinstance(response, dict) and not response.get("error"):
        words, tool = joined(notes.take(session, cwd), words), payload.get("tool_name")
        result = results.content(response)
        if not words or (tool != "complete_task" and clipping.has_room(result, words, tool == calls.SHELL, cwd)):
            return words
    notes.hold(words, session, cwd)
    return ""
