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
            files=_TEXTS,
            reason=_text("Why files grew"),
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
            reason=_text("On check: why tests were weakened, or nothing changed"),
            refactor={"type": "boolean", "description": "It changes no behaviour"},
            project=_PROJECT,
        ),
        preapproved=True,
    ),
    Tool(
        "check",
        "Run the project's checks (tests) and get the verdict, counts and first failures. A long one returns an id: "
        "call again with it.",
        _object(
            [],
            name=_text("Default: all"),
            id=_text(),
            wait={"type": "number", "description": "Seconds; 120"},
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
        "Run a long command (build, server, training) that outlives you and reports its true outcome. start returns "
        "the result if it is quick, else an id. wait blocks until the end, or a pattern or port: do not poll.",
        _object(
            ["action"],
            action=_text(enum=["start", "wait", "logs", "status", "cancel", "list"]),
            id=_text(),
            command=_text("Shell script"),
            name=_text(),
            cwd=_text(),
            wait={"type": "number", "description": "Seconds to block; start 2, wait 60, at most 600"},
            timeout={"type": "number", "description": "Seconds until the job is stopped"},
            on=_text("An SSH or Slurm target of the user's"),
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
