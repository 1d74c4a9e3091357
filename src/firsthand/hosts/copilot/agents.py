"""Subagent definitions as Copilot CLI reads them."""

import json
import os

from firsthand.hosts.copilot.places import folder
from firsthand.workflow.agents import Definition

READERS = ("view", "grep", "glob", "bash", "web_fetch", "firsthand/read")


def path(root: str | None, name: str) -> str:
    return os.path.join(folder(root), "agents", f"{name}.agent.md")


def render(definition: Definition, signature: str) -> str:
    fields: dict[str, object] = {
        "name": definition.name,
        "description": definition.description,
        "model": definition.choice.model,
        "reasoning-effort": definition.choice.thinking,
    }
    if definition.read_only:
        fields["tools"] = READERS
    lines = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items() if value)
    return f"---\n# {signature}\n{lines}---\n{definition.prompt}\n"
