"""Guards for coding agents that accept only what they observed.

The names below are the API for your own agent loop. They load on first use, as every hook imports this file.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firsthand.engine import TOOLS, Engine
    from firsthand.events import (
        AfterTool,
        BeforeTool,
        Caller,
        Decision,
        FileRead,
        FileWrite,
        OtherTool,
        OwnTool,
        Patch,
        Prompt,
        Replacement,
        Search,
        SessionStart,
        Shell,
        Stop,
        ToolResult,
        UserAnswer,
    )
    from firsthand.shell import explain

__version__ = "0.1.0"
__all__ = [
    "TOOLS",
    "AfterTool",
    "BeforeTool",
    "Caller",
    "Decision",
    "Engine",
    "FileRead",
    "FileWrite",
    "OtherTool",
    "OwnTool",
    "Patch",
    "Prompt",
    "Replacement",
    "Search",
    "SessionStart",
    "Shell",
    "Stop",
    "ToolResult",
    "UserAnswer",
    "explain",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'firsthand' has no attribute {name!r}")
    from importlib import import_module

    module = {"TOOLS": "engine", "Engine": "engine", "explain": "shell"}.get(name, "events")
    return getattr(import_module(f"firsthand.{module}"), name)
