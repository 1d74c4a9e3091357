"""`uv run` installs only dependencies and default groups. Any other group or extra must be asked for."""

import re
import shlex
import tomllib
from typing import Any


def run_command(pyproject: str, program: str) -> str:
    try:
        return shlex.join(["uv", "run", *_flags(tomllib.loads(pyproject), program)])
    except (ValueError, TypeError, AttributeError, RecursionError):
        return "uv run"  # uv will say what is wrong with the file


def _flags(settings: dict[str, Any], program: str) -> list[str]:
    project, groups = settings.get("project", {}), settings.get("dependency-groups", {})
    own = settings.get("tool", {}).get("uv", {})

    def brings(requirements: list[Any]) -> bool:
        for each in requirements:
            if isinstance(each, dict):
                if brings(groups.get(each.get("include-group"), [])):
                    return True
            elif re.match(rf"{program}\b", each, re.IGNORECASE):  # a plugin, such as pytest-cov, brings it too
                return True
        return False

    defaults = own.get("default-groups", ["dev"])
    holding = [name for name, requirements in groups.items() if brings(requirements)]
    if brings(project.get("dependencies", [])) or brings(own.get("dev-dependencies", [])):
        return []
    if any(defaults == "all" or name in defaults for name in holding):
        return []
    extras = [name for name, requirements in project.get("optional-dependencies", {}).items() if brings(requirements)]
    choices = [*(["--group", name] for name in holding), *(["--extra", name] for name in extras)]
    return min(choices, key=lambda choice: "test" not in choice[1], default=[])
