"""The hook fields that Claude Code and Codex have in common."""

from firsthand.events import Caller
from firsthand.hosts.adapter import Payload, Reply, text, working_folder

TOOL_PREFIX = "mcp__firsthand__"


def caller_in(payload: Payload, host: str) -> Caller:
    session, agent = text(payload, "session_id"), text(payload, "agent_id", "")
    role = text(payload, "agent_type", "") if agent else ""
    return Caller(session, working_folder(payload), host, agent, TOOL_PREFIX, has_subagents=True, role=role)


def hook_reply(name: object, refusal: str, context: str, notice: str, output: Reply | None = None) -> Reply:
    """`context` is for the model and `notice` for the user. `output` replaces a tool's response."""
    answer: Reply = {}
    specific: Reply = {}
    if refusal and name == "PreToolUse":
        specific = {"permissionDecision": "deny", "permissionDecisionReason": refusal}
    elif refusal:
        answer = {"decision": "block", "reason": refusal}
    if output is not None:
        specific["updatedToolOutput"] = output
    if context and name != "Stop":
        specific["additionalContext"] = context
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": name, **specific}
    if notice:
        answer["systemMessage"] = notice
    return answer
