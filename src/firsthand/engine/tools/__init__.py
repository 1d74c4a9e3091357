"""The agent's tools, defined once for the command line, MCP and the shims.

Each has a module of its name with `run(arguments, caller, guard)`, imported when the tool is first called.
"""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from firsthand.errors import UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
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


_TEXTS = {"type": "array", "items": _text()}
_PROJECT = _text("Folder, if not the working one")

TOOLS = (
    Tool(
        "declare",
        "Call before you change files. A small fix needs only intent. Several steps: add slug, "
        "summary and tasks. Route forge: needs a specification.",
        _object(
            ["intent"],
            intent=_text(enum=["read-only", "change"]),
            route=_text(enum=["inline", "tracked", "forge"]),
            slug=_text("Like fix-login"),
            summary=_text(),
            tasks=_TEXTS,
            title=_text(),
            problem=_text(),
            scope=_text(),
            constraints=_text(),
            runner=_text("Test command, if there is no check"),
            tdd=_text(enum=["strict", "off"]),
            files=_TEXTS,
            reason=_text("Why files grew"),
            project=_PROJECT,
        ),
        preapproved=True,
    ),
    Tool(
        "task",
        "Change the task list. add needs title. check ticks id, after a passing run in your shell. reopen needs id "
        "and reason.",
        _object(
            ["action"],
            action=_text(enum=["add", "check", "reopen", "explain"]),
            slug=_text(),
            id=_text("Like T1"),
            title=_text(),
            reason=_text(),
            refactor={"type": "boolean", "description": "Changes no behaviour"},
            project=_PROJECT,
        ),
        preapproved=True,
    ),
    Tool(
        "check",
        "Run the project's checks (tests): verdict, counts, first failures. A long one returns an id: call again "
        "with it.",
        _object(
            [],
            name=_text("Default: all but slow"),
            tick={**_TEXTS, "description": "Task ids to tick on a pass"},
            reason=_text("Why tests were weakened, or nothing changed"),
            id=_text(),
            wait={"type": "number", "description": "Seconds; 120"},
            cancel={"type": "boolean"},
            mutate={"type": "boolean"},
            project=_PROJECT,
        ),
    ),
    Tool(
        "read",
        "Read a project file as anchored rows: 42kq|text is line 42, and 42kq its anchor for edit.",
        _object(["path"], path=_text(), lines=_text("Like 10-20,35,90-")),
        preapproved=True,
        read_only=True,
    ),
    Tool(
        "edit",
        "Edit lines that you have seen, by any tool or shell read; several files, all or nothing. Each edit has path "
        "and: from [to] + text (replace; empty deletes), before or after + text, or old + new (unique among the lines "
        "you saw). Anchors stay good after your own edits.",
        _object(
            [],
            edits={
                "type": "array",
                "items": _object(
                    ["path"],
                    **{name: _text() for name in ("path", "from", "to", "before", "after", "text", "old", "new")},
                ),
            },
            literal={"type": "boolean", "description": "The text really holds anchors"},
            undo=_text("A path: take back its last edit instead"),
        ),
    ),
    Tool(
        "job",
        "Run a long command (build, server) that outlives you and reports its true outcome. start returns "
        "the result if it is quick, else an id. wait blocks until the end, or a pattern or port: do not poll.",
        _object(
            ["action"],
            action=_text(enum=["start", "wait", "logs", "status", "cancel", "list"]),
            id=_text(),
            command=_text("Shell script"),
            name=_text(),
            cwd=_text(),
            wait={"type": "number", "description": "Seconds; start 2, wait 60, at most 600"},
            timeout={"type": "number", "description": "Seconds until it is stopped"},
            on=_text("SSH or Slurm target"),
            gpus={"type": "integer"},
            cpus={"type": "integer"},
            memory=_text(),
            partition=_text(),
            locks=_TEXTS,
            after={**_TEXTS, "description": "Ids that must succeed first"},
            key=_text("Makes start idempotent"),
            pattern=_text("Plain text in the log"),
            port={"type": "integer"},
            tail={"type": "integer"},
            cursor={"type": "integer"},
            reason=_text(),
        ),
    ),
)


def run_tool(name: str, arguments: Mapping[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    from firsthand.engine.tools.arguments import validated

    tools = {tool.name: tool for tool in TOOLS}
    if name not in tools:
        raise UsageError(f"There is no tool `{one_line(name, 40)}`. {nearest(name, tools)}")
    checked = validated(arguments, tools[name].schema)
    result: ToolResult = importlib.import_module(f"{__name__}.{name}").run(checked, caller, guard)
    return result
