"""opencode's plugin hooks and replies.

A payload is `{"payload": {"hook", "input", "output"}}` with a hook's name and its two arguments, or
`{"payload": {"hook": "event", "type", "properties"}}`. Beside it go `cwd` and what the hooks leave out: `worktree`,
the session's `agent`, whether it is `busy`, and for a subagent the `root` session that it descends from.

A reply may hold `refusal` (to throw), `output` (in place of the result), `note` (to add to the result), `blocks`
(for the system prompt), `notice` (for the user) and `asks` (the permissions that one of our tools needs).
"""

import os
import re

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
from firsthand.hosts.adapter import Malformed, Payload, Reply, last_message, table, text, working_folder
from firsthand.hosts.capabilities import Capabilities
from firsthand.hosts.opencode.settings import TOOL_PREFIX

CAPABILITIES = Capabilities(
    "opencode", "1.19.5", "a plugin", "given", refuses_stop=False, session_in_shell=False, powershell=True
)
BEFORE, AFTER = "tool.execute.before", "tool.execute.after"

_ANSWERED = {"question", "plan_exit"}  # these return only once the user has answered
# The calls of a subagent (`task`) and of a script (`execute`) fire their own hooks.
_HARMLESS = {"glob", "list", "lsp", "skill", "todowrite", "webfetch", "websearch", "invalid", "task", "execute"}
_CUT = r"\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n.*\n?"
_PATCH_HEADER = r"(?m)^(\*\*\* (?:Add File|Update File|Delete File|Move to):)(.*\S.*)"
_CUT_SHORT = "\n\n<shell_metadata>\n"


def event(payload: Payload) -> Event | None:
    fields = table(payload.get("payload"), "`payload`")
    hook = text(fields, "hook")
    if hook == "event":
        return _from_bus(payload, fields)
    if hook not in ("chat.message", BEFORE, AFTER):
        return None
    given, result = table(fields.get("input"), "`input`"), table(fields.get("output"), "`output`")
    who = _caller(payload, text(given, "sessionID"))
    if hook == "chat.message":
        return _message(who, result, busy=payload.get("busy") is True)
    tool, call_id = text(given, "tool"), text(given, "callID", "")
    arguments = (result if hook == BEFORE else given).get("args")
    action = _action(tool, arguments, who.cwd)
    if isinstance(action, Shell):
        who = who._replace(cwd=_path(text(table(arguments, "`args`"), "workdir", ""), who.cwd))
    if hook == BEFORE:
        return BeforeTool(who, call_id, action, _plans(payload))
    return UserAnswer(who) if tool in _ANSWERED else _outcome(AfterTool(who, call_id, action), result)


def reply(payload: Payload, decision: Decision) -> Reply:
    fields = _members(payload.get("payload"))
    tool = str(_members(fields.get("input")).get("tool"))
    answer: Reply = {name: getattr(decision, name) for name in ("refusal", "note", "blocks", "notice", "output")}
    answer = {name: value for name, value in answer.items() if value}
    if decision.footer and fields.get("hook") != AFTER:
        answer["blocks"] = decision.blocks  # empty with the gates off, so that the plugin drops the old ones
    if fields.get("hook") == BEFORE and tool.startswith(TOOL_PREFIX) and not decision.refusal:
        from firsthand.hosts.opencode.permissions import needed

        cwd, worktree = working_folder(payload), payload.get("worktree")
        arguments = _members(_members(fields.get("output")).get("args"))
        answer["asks"] = needed(tool, arguments, cwd, worktree if isinstance(worktree, str) and worktree else cwd)
    return answer


def caller(meta: Payload) -> Caller | None:
    try:
        fields = table(meta.get("firsthand/opencode"), "the caller")
        return _caller(fields, text(fields, "sessionID"))
    except Malformed:
        return None


def _caller(payload: Payload, session: str) -> Caller:
    """A subagent has a session of its own. The engine knows it as an agent within the session at the top."""
    root = text(payload, "root", session)
    who = Caller(
        root, working_folder(payload), "opencode", tool_prefix=TOOL_PREFIX, has_subagents=True, session_in_shell=False
    )
    return who if root == session else who._replace(agent=session, role=text(payload, "agent", ""))


def _members(value: object) -> Payload:
    return value if isinstance(value, dict) else {}


def _plans(payload: Payload) -> bool:
    return payload.get("agent") == "plan"


def _from_bus(payload: Payload, fields: Payload) -> Event | None:
    kind = text(fields, "type")
    if kind not in ("session.idle", "session.compacted"):
        return None
    who = _caller(payload, text(table(fields.get("properties"), "`properties`"), "sessionID"))
    if kind == "session.compacted":
        return SessionStart(who)
    if who.agent:
        return None
    return Stop(who, _plans(payload), refusable=False, message=last_message(fields, "lastMessage"))


def _message(who: Caller, result: Payload, busy: bool) -> Event | None:
    if who.agent:
        return SessionStart(who)
    parts = result.get("parts")
    # opencode marks what it writes itself, such as a background task's result.
    typed = isinstance(parts, list) and any(not _members(part).get("synthetic") for part in parts)
    if busy:
        return UserAnswer(who) if typed else None
    return Prompt(who, from_user=typed, fresh=True)


def _path(path: str, cwd: str) -> str:
    """opencode does not expand `~`."""
    return os.path.normpath(os.path.join(cwd, path))


def _action(tool: str, arguments: object, cwd: str) -> Action:
    if tool.startswith(TOOL_PREFIX):
        return OwnTool(tool.removeprefix(TOOL_PREFIX))
    if tool not in ("bash", "read", "grep", "write", "edit", "apply_patch"):
        return OtherTool(tool, may_write=tool not in _HARMLESS | _ANSWERED)
    given = table(arguments, "`args`")
    if tool == "bash":
        return Shell(text(given, "command", ""))
    if tool == "grep":
        return Search(_path(text(given, "path", ""), cwd))
    if tool == "apply_patch":
        return _patch(text(given, "patchText", ""), cwd)
    # The hook comes before opencode checks the arguments, so a model's slip is not a broken payload.
    if not given.get("filePath"):
        return OtherTool(tool, may_write=False)
    path = _path(text(given, "filePath"), cwd)
    if tool == "read":
        return FileRead(path)
    if tool == "write":
        return FileWrite(path, text(given, "content", ""))
    old, new = text(given, "oldString", ""), text(given, "newString", "")
    # With no old text, `edit` creates the file.
    return (
        FileWrite(path, None, (Replacement(old, new, given.get("replaceAll") is True),))
        if old
        else FileWrite(path, new)
    )


def _patch(patch: str, cwd: str) -> Action:
    """The format is Codex's, but opencode needs no space before a path, and resolves it in its own way."""
    from firsthand.hosts.patches import of_text

    return of_text(re.sub(_PATCH_HEADER, lambda found: f"{found[1]} {_path(found[2].strip(), cwd)}", patch), cwd)


def _outcome(after: AfterTool, result: Payload) -> AfterTool:
    if not isinstance(after.action, Shell | FileRead | Search):
        return after
    output = text(result, "output", "")
    if isinstance(after.action, Shell):
        return _ran(after, output, _members(result.get("metadata")))
    if isinstance(after.action, Search):
        return after._replace(output=_as_grep(output))
    # The rows end at the first blank line. Notes and nearby instruction files follow them.
    rows = re.findall(r"(?m)^(\d{1,12}): (.*)$", output.partition("\n<content>\n")[2].partition("\n\n")[0])
    if not rows:
        return after
    action = after.action._replace(first=int(rows[0][0]))
    return after._replace(action=action, output="".join(f"{line}\n" for _, line in rows))


def _ran(after: AfterTool, output: str, metadata: Payload) -> AfterTool:
    status, cut = metadata.get("exit"), metadata.get("truncated") is True
    if type(status) is int:
        after = after._replace(exit_code=status, replaceable=not cut)
    elif _CUT_SHORT in output:
        output, _, why = output.rpartition(_CUT_SHORT)
        after = after._replace(ended="timed_out" if "exceeding timeout" in why else "interrupted")
    if cut:  # The first line that was kept may have lost its start.
        output = re.sub(rf"\A{_CUT}", "", output)
    return after._replace(output="" if output == "(no output)" else output)


def _as_grep(output: str) -> str:
    """opencode names each file once, above its rows."""
    rows, path = [], ""
    for line in output.split("\n"):
        if row := re.fullmatch(r"  Line (\d+): (.*)", line):
            rows.append(f"{path}:{row[1]}:{row[2]}\n")
        elif line:
            path = line.removesuffix(":")
    return "".join(rows)
