"""Subagent definitions as Codex reads them."""

import json
import os

from firsthand.hosts.codex.settings import codex_folder
from firsthand.workflow.agents import Definition

# Codex refuses to start a subagent with an effort that its model lacks, and its models begin at `low`.
EFFORT = {"off": "low", "minimal": "low"}


def path(root: str | None, name: str) -> str:
    return os.path.join(os.path.join(root, ".codex") if root else codex_folder(), "agents", f"{name}.toml")


def render(definition: Definition, signature: str) -> str:
    """The hooks hold the read-only ones to reading. A read-only sandbox would also deny them /tmp."""
    model, thinking = definition.choice
    fields = {
        "name": definition.name,
        "description": definition.description,
        "model": model,
        "model_reasoning_effort": EFFORT.get(thinking, thinking),
        "developer_instructions": definition.prompt,
    }
    lines = (f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items() if value)
    return f"# {signature}\n{''.join(lines)}"
