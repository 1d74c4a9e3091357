"""What a folder's package.json says, and which package manager it belongs to."""

import json
import re
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import Any

from firsthand.detect.folders import Folder

MAX_MEMBERS = 500
LOCKS = (("pnpm-*.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock*", "bun"), ("package-lock.json", "npm"))
EXECUTORS = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}


def manifest(folder: Folder) -> dict[str, Any]:
    try:
        return _table(json.loads(folder.text("package.json")))
    except (ValueError, RecursionError):
        return {}


def scripts(folder: Folder) -> dict[str, str]:
    found = _table(manifest(folder).get("scripts"))
    texts = {name: text for name, text in found.items() if isinstance(text, str) and text.strip()}
    return {name: text for name, text in texts.items() if "no test specified" not in text}


def dependencies(folder: Folder) -> set[str]:
    """With those of the packages above it, whose programs it can start too."""
    manifests = [manifest(each) for each in folder.upwards()]
    return {name for each in manifests for key in ("dependencies", "devDependencies") for name in _table(each.get(key))}


def manager(folder: Folder) -> str:
    for each in folder.upwards():
        named = str(manifest(each).get("packageManager")).partition("@")[0]
        if named in EXECUTORS:
            return named
        if locked := each.by_marker(LOCKS):
            return locked
    return "npm"


def script_command(folder: Folder, name: str, flag: str = "") -> str:
    program = manager(folder)
    words = [program, "run", name]
    if name == "test" and program != "bun":  # `bun test` is Bun's own runner
        words.remove("run")
    if flag and program == "npm":
        words.append("--")
    return " ".join([*words, flag]).strip()


def program_command(folder: Folder, command: str) -> str:
    return f"{EXECUTORS[manager(folder)]} {command}"


def is_member(top: Folder, inner: Folder) -> bool:
    if inner.path == top.path or not top.holds(inner) or not inner.lists("package.json"):
        return False
    path, patterns = top.way_to(inner), _workspace_patterns(top)
    if "node_modules" in path or any(fnmatch(path, each[1:]) for each in patterns if each.startswith("!")):
        return False
    return any(fnmatch(path, each) and ("**" in each or each.count("/") == path.count("/")) for each in patterns)


def members(folder: Folder) -> list[Folder]:
    """The first packages of the workspace whose top this is."""
    found: dict[str, Folder] = {}
    for pattern in _workspace_patterns(folder):
        if not pattern or pattern.startswith("!") or Path(pattern).anchor:
            continue
        # `**` is followed three levels down, so that the walk ends.
        for stars in ("*", "*/*", "*/*/*") if "**" in pattern else ("",):
            files = folder.root.glob(re.sub(r"\*\*+", stars, pattern) + "/package.json")
            for file in islice(files, MAX_MEMBERS):
                member = folder.at(str(file.parent))
                if member and is_member(folder, member):
                    found[member.path] = member
    return [found[path] for path in sorted(found)]


def _workspace_patterns(folder: Folder) -> list[str]:
    listed = manifest(folder).get("workspaces") or []
    if isinstance(listed, dict):
        listed = listed.get("packages")
    patterns = [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    if block := re.search(r"^packages:(.*(?:\n(?![a-zA-Z]).*)*)", folder.text("pnpm-workspace.yaml"), re.MULTILINE):
        patterns += re.findall(r"[!\w.*@][^\s'\",\]]*", re.sub(r"#.*", "", block[1]))
    return [re.sub(r"^(!?)\./", r"\1", pattern).rstrip("/") for pattern in patterns]


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
