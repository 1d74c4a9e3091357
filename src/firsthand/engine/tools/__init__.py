"""The agent's tools, defined once for the command line, MCP and the shims.

Each has a module of its name with `run(arguments, caller)`, imported when the tool is first called.
"""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from firsthand.errors import UsageError
from firsthand.events import Caller, ToolResult
from firsthand.text import nearest, one_line


class Tool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]
    preapproved: bool = False  # `install` lets it run unasked: it runs no command and writes only our own files
    read_only: bool = False


def _object(required: list[str], **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required}


def _text(description: str = "", **rules: Any) -> dict[str, Any]:
    return {"type": "string", **({"description": description} if description else {}), **rules}


_PROJECT = _text("Project folder, if not the working one")

TOOLS = (
    Tool(
        "declare",
        "Say what you are doing, before you change files. Route inline: a small fix. tracked: several steps, with a "
        "task list. forge: needs a specification.",
        _object(
            ["intent", "route", "slug", "summary"],
            intent=_text(enum=["read-only", "change"]),
            route=_text(enum=["inline", "tracked", "forge"]),
            slug=_text("Plain name, like fix-login"),
            summary=_text(),
            title=_text(),
            problem=_text(),
            scope=_text(),
            constraints=_text(),
            runner=_text("Test command, only if the project has no check"),
            tdd=_text(enum=["strict", "off"]),
            files={"type": "array", "items": _text()},
            project=_PROJECT,
        ),
        preapproved=True,
    ),
    Tool(
        "task",
        "Keep the task list of tracked work. add needs title. check ticks id, after a passing test run on today's "
        "files. reopen needs id and reason.",
        _object(
            ["action"],
            action=_text(enum=["add", "check", "reopen"]),
            slug=_text("Default: the declared one"),
            id=_text("Like T1"),
            title=_text(),
            reason=_text(),
            project=_PROJECT,
        ),
        preapproved=True,
    ),
)


def run_tool(name: str, arguments: Mapping[str, Any], caller: Caller) -> ToolResult:
    from firsthand.engine.tools.arguments import validated

    tools = {tool.name: tool for tool in TOOLS}
    if name not in tools:
        raise UsageError(f"There is no tool `{one_line(name, 40)}`. {nearest(name, tools)}")
    checked = validated(arguments, tools[name].schema)
    result: ToolResult = importlib.import_module(f"{__name__}.{name}").run(checked, caller)
    return result
