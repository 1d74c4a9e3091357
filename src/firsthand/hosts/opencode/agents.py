"""Subagent definitions as opencode reads them."""

import json
import os

from firsthand.hosts.opencode.settings import TOOL_PREFIX, folder
from firsthand.workflow.agents import Definition

# They keep the shell, where the hooks hold them to reading. Nothing is allowed here: it would outrank the user's rules.
WRITERS = ("edit", f"{TOOL_PREFIX}edit", f"{TOOL_PREFIX}job")


def path(root: str | None, name: str) -> str:
    return os.path.join(folder(root), "agents", f"{name}.md")


def render(definition: Definition, signature: str) -> str:
    model, thinking = definition.choice
    fields = {"description": definition.description, "mode": "subagent"}
    # A name without its provider, such as `sonnet`, was meant for another host and would fail every call here.
    if "/" in model:
        fields["model"] = model
        fields["variant"] = "none" if thinking == "off" else thinking  # variants belong to a model
    lines = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items() if value)
    if definition.read_only:
        lines += "permission:\n" + "".join(f"  {tool}: deny\n" for tool in WRITERS)
    return f"---\n# {signature}\n{lines}---\n{definition.prompt}\n"
