"""dsh's plugin events and replies.

A payload is `{"payload": {"hook": <the event's name>, ...}}`. A reply has a listener's `kind`, `reason` and `content`,
and `note`, `notice`, `blocks` and `steer`, which the plugin delivers.
"""

import os

from firsthand.events import (
    Action,
    AfterTool,
    BeforeTool,
    Caller,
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
from firsthand.hosts.adapter import Malformed, Payload, Reply, joined, last_message, table, text, working_folder
from firsthand.hosts.capabilities import Capabilities
from firsthand.hosts.dsh.results import completed

CAPABILITIES = Capabilities("dsh", "0.1.0-rc.8", "a plugin", "given", project_install=False, agent_definitions=False)
TOOL_PREFIX = "firsthand_"
BEFORE, AFTER = "tools/pre-execute", "tools/post-execute"
START, CLAIMED, STOPPING = "agent/session-start", "agent/inbox/claimed", "agent/turn-stopping"
_ASK_THE_USER = {"ask_user_question", "exit_plan_mode"}
_HARMLESS = {
    *_ASK_THE_USER,
    *("glob", "read_image", "skill", "todo_write", "web_search", "web_fetch", "job_output", "job_list", "job_kill"),
    *("get_goal", "create_goal", "update_goal", "schedule_create", "schedule_list", "schedule_delete"),
    # The calls that a subagent makes fire their own events.
    *("subagent", "subagent_fork", "workflow", "ralph", "send_message", "interrupt_agent", "list_agents", "report"),
    "run_code",
}


def event(payload: Payload) -> Event | None:
    fields = table(payload.get("payload"), "`payload`")
    hook = text(fields, "hook")
    if hook in (BEFORE, AFTER):
        return _call(hook, fields)
    if hook not in (START, CLAIMED, STOPPING):
        return None
    who = _caller(fields.get("agent"))
    if hook == STOPPING:
        # The main agent answers for what its subagents changed.
        if who.agent:
            return None
        return Stop(who, plan_mode=fields.get("planning") is True, message=last_message(fields, "lastMessage"))
    # A subagent's task is marked as the user's too.
    from_user = not who.agent and isinstance(fields.get("sources"), list) and "user" in fields["sources"]
    if hook == CLAIMED and not fields.get("opensTurn"):
        return UserAnswer(who) if from_user else None
    return SessionStart(who) if hook == START or who.agent else Prompt(who, from_user, fresh=True)


def reply(payload: Payload, decision: Decision) -> Reply:
    hook = payload["payload"].get("hook") if isinstance(payload.get("payload"), dict) else None
    note = joined(decision.blocks, decision.note)
    answer: Reply = {"notice": decision.notice}
    if hook == BEFORE and decision.refusal:
        answer |= {"kind": "deny", "reason": joined(decision.refusal, note)}
    elif hook == AFTER and decision.output is not None:
        answer |= {"kind": "accept", "content": [{"type": "text", "text": decision.output}], "note": note}
    elif hook == STOPPING:
        answer["steer"] = decision.refusal
    else:
        answer["blocks" if hook in (START, CLAIMED) else "note"] = note
    return {name: value for name, value in answer.items() if value}


def caller(meta: Payload) -> Caller | None:
    try:
        return _caller(meta.get("firsthand/dsh"))
    except Malformed:
        return None


def _caller(agent: object) -> Caller:
    """A subagent is a session of its own to dsh, and to us an agent of the session at the top."""
    fields = table(agent, "`agent`")
    own, header = text(fields, "id"), table(fields.get("header", {}), "`header`")
    parent = text(header, "parentSession", own) if header.get("origin") == "subagent" else own
    session = text(fields, "root", parent)
    folder = os.path.realpath(working_folder(header))
    return Caller(session, folder, "dsh", "" if own == session else own, TOOL_PREFIX, has_subagents=True)


def _call(hook: str, fields: Payload) -> Event | None:
    call = table(fields.get("exec"), "`exec`")
    who, tool, call_id = _caller(call.get("agent")), text(call, "name"), text(call, "callId", "")
    given = call["arguments"] if isinstance(call.get("arguments"), dict) else {}
    try:
        action = _action(tool, given, who.cwd)
        if isinstance(action, Shell):
            who = who._replace(cwd=_path(given, "workdir", who.cwd, "."))
    except Malformed:
        # The model's mistake, which dsh finds only after the hook, or another plugin's tool of the same name.
        action = OtherTool(tool)
    if hook == BEFORE:
        # dsh keeps no plan file, so plan mode must not excuse a write.
        return BeforeTool(who, call_id, action, fields.get("planning") is True and isinstance(action, OwnTool))
    result = table(fields.get("result"), "`result`")
    if tool in _ASK_THE_USER and result.get("isError") is False:
        return UserAnswer(who)
    return completed(AfterTool(who, call_id, action), tool, result, nested=bool(call.get("nested")))


def _action(tool: str, given: Payload, cwd: str) -> Action:
    if tool.startswith(TOOL_PREFIX):
        return OwnTool(tool.removeprefix(TOOL_PREFIX))
    if tool == "bash":
        return Shell(text(given, "command"), background=given.get("run_in_background") is True)
    if tool == "grep":
        return Search(_path(given, "path", cwd, "."))
    if tool == "read":
        return FileRead(_path(given, "file_path", cwd))
    if tool == "write":
        return FileWrite(_path(given, "file_path", cwd), text(given, "content", ""))
    if tool == "edit":
        change = Replacement(text(given, "old_string"), text(given, "new_string", ""), given.get("replace_all") is True)
        return FileWrite(_path(given, "file_path", cwd), None, (change,))
    if tool == "str_replace_editor":
        return _editor_action(given, _path(given, "path", cwd))
    return OtherTool(tool, may_write=tool not in _HARMLESS)


def _editor_action(given: Payload, path: str) -> Action:
    command = text(given, "command")
    if command == "view":
        return FileRead(path)
    if command == "create":
        return FileWrite(path, text(given, "file_text", ""))
    if command == "str_replace":
        return FileWrite(path, None, (Replacement(text(given, "old_str"), text(given, "new_str", "")),))
    return FileWrite(path)


def _path(given: Payload, name: str, cwd: str, default: str | None = None) -> str:
    """dsh does not expand `~`."""
    path = text(given, name, default)
    if "\0" in path:
        raise Malformed(f"`{name}` is not a path")
    return os.path.normpath(os.path.join(cwd, path))
