"""Subagent definitions as Claude Code reads them."""

import json
import os

from firsthand.hosts.claude.settings import claude_folder
from firsthand.hosts.hook_format import TOOL_PREFIX
from firsthand.workflow.agents import Definition

# They keep the shell, where the hooks hold them to reading.
WRITERS = ("Write", "Edit", "NotebookEdit", "Agent", f"{TOOL_PREFIX}edit", f"{TOOL_PREFIX}job")
EFFORT = {"off": "low", "minimal": "low"}


def path(root: str | None, name: str) -> str:
    return os.path.join(os.path.join(root, ".claude") if root else claude_folder(), "agents", f"{name}.md")


def render(definition: Definition, signature: str) -> str:
    model, thinking = definition.choice
    fields = {
        "name": definition.name,
        "description": definition.description,
        "model": model or "inherit",
        "effort": EFFORT.get(thinking, thinking),
    }
    if definition.read_only:
        fields["disallowedTools"] = ", ".join(WRITERS)
    lines = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items() if value)
    return f"---\n# {signature}\n{lines}---\n{definition.prompt}\n"
