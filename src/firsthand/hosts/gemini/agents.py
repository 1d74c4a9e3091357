"""Subagent definitions as Gemini CLI reads them. The format has no field for a thinking level."""

import json
import os

from firsthand.hosts.gemini.places import folder
from firsthand.workflow.agents import Definition

# No shell: a hook cannot tell a subagent's command from its parent's, so it could not hold one to reading.
READERS = ("read_file", "grep_search", "glob", "list_directory", "web_fetch", "google_web_search")


def path(root: str | None, name: str) -> str:
    return os.path.join(folder(root), "agents", f"{name}.md")


def render(definition: Definition, signature: str) -> str:
    fields: dict[str, object] = {
        "name": definition.name,
        "description": definition.description,
        "model": definition.choice.model or "inherit",
    }
    prompt = definition.prompt
    if definition.read_only:
        fields["tools"] = READERS
        prompt += " You have no shell here, so name any run that would help."
    lines = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items() if value)
    return f"---\n# {signature}\n{lines}---\n{prompt}\n"
