"""Variables that make a runner print each test, where by default it prints a line for a whole package."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from firsthand.text import decode

# The same setting in tox.ini, tox.toml and pyproject.toml.
_TOX_SECTIONS = ("testenv", "env_run_base", "tool.tox.env_run_base")


def counting_tests(command: str, folder: str, env: Mapping[str, str]) -> dict[str, str]:
    """What to add to the environment of a check that runs in the folder."""
    added = {}
    is_module = any(os.path.isfile(os.path.join(folder, name)) for name in ("go.mod", "go.work"))
    if is_module or re.search(r"\bgo\b.* test\b", command):
        # Unlike `-v`, this spelling means nothing to a `go build` that a test starts.
        added["GOFLAGS"] = f"-test.v {env.get('GOFLAGS') or _saved_go_flags(env)}".strip()
    if re.search(r"\btox\b", command):
        overrides = [f"{section}.parallel_show_output=true" for section in _TOX_SECTIONS]
        if own := env.get("TOX_OVERRIDE"):
            overrides.append(own)
        added["TOX_OVERRIDE"] = ";".join(overrides)
    return added


def _saved_go_flags(env: Mapping[str, str]) -> str:
    """Those of `go env -w`, which the variable would otherwise hide."""
    if sys.platform == "win32":
        settings = env.get("APPDATA", "")
    elif sys.platform == "darwin":
        settings = os.path.join(env.get("HOME", ""), "Library", "Application Support")
    else:
        settings = env.get("XDG_CONFIG_HOME") or os.path.join(env.get("HOME", ""), ".config")
    try:
        text = decode(Path(env.get("GOENV") or os.path.join(settings, "go", "env")).read_bytes())
    except OSError:
        return ""
    return " ".join(re.findall(r"(?m)^GOFLAGS=(.*?)\r?$", text))
