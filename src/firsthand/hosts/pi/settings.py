"""Where pi keeps our extension, and what keeps it from loading that: the `SettingsGuard` for those files."""

import os
import re
from fnmatch import fnmatchcase

from firsthand.hosts.folders import folder_from

EXTENSION = "firsthand.js"
# In the extensions folder, an ignore file can hide ours, and an entry point is loaded instead of its neighbours.
NEIGHBOURS = (".gitignore", ".ignore", ".fdignore", "index.ts", "index.js", "package.json")


def pi_folder() -> str:
    return folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")


def files(root: str) -> list[str]:
    found = []
    for folder in (pi_folder(), f"{root}/.pi"):
        extension = f"{folder}/extensions/{EXTENSION}"
        found += [extension, f"{folder}/settings.json"]
        if os.path.exists(extension):
            found += [f"{folder}/extensions/{name}" for name in NEIGHBOURS]
    return found


def harm(path: str, before: str, after: str | None, command: str = "") -> str | None:
    from firsthand.hosts.setup import entries

    name = os.path.basename(path)
    if name == EXTENSION:
        return f"{entries.verb_for(after)} firsthand's pi extension" if before or after else None
    if name in NEIGHBOURS:
        hidden = "firsthand" in command if after is None else hides_extension(name, after)
        return "keeps pi from loading firsthand" if hidden and not hides_extension(name, before) else None
    if after is None:
        switch = re.search(r"[!-][\w./*-]*firsthand\.(?:js|\*)", command)
        return f"may turn firsthand off with `{switch[0]}`" if switch else None
    if entries.breaks_json(before, after):
        return entries.INVALID_JSON
    return min(set(switches(path, after)) - set(switches(path, before)), default=None)


def switches(path: str, text: str) -> list[str]:
    """Each entry of these settings that turns our extension off, as a phrase."""
    from firsthand.hosts.setup import entries, jsonedit

    listed = map(str, entries.listed(jsonedit.object_in(text), "extensions"))
    return [f"excludes firsthand's extension with `{entry}`" for entry in listed if _excludes(entry, path)]


def _excludes(entry: str, settings: str) -> bool:
    names = (f"extensions/{EXTENSION}", f"{os.path.dirname(settings)}/extensions/{EXTENSION}")
    pattern = os.path.expanduser(entry[1:].removeprefix("./"))
    if entry.startswith("-"):
        return pattern.endswith(names[0])
    patterns = (pattern, pattern.replace("**/", ""))
    return entry.startswith("!") and any(fnmatchcase(name, p) for name in (EXTENSION, *names) for p in patterns)


def hides_extension(name: str, text: str) -> bool:
    """Whether the neighbour of this name and text keeps pi from loading our extension."""
    if name == "package.json":
        return re.search(r'"pi"\s*:[\s\S]*"extensions"', text) is not None and EXTENSION not in text
    if name.startswith("index."):
        return bool(text)
    hidden = False
    for line in map(str.strip, text.splitlines()):
        if fnmatchcase(EXTENSION, line.lstrip("!/").removeprefix("**/")):
            hidden = not line.startswith("!")
    return hidden
