"""What a call to one of our tools must be permitted, in the terms of opencode's own rules.

opencode runs a plugin's tool without asking. So ours ask for what `read`, `edit` or `bash` would have needed.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from firsthand import config
from firsthand.engine import TOOLS
from firsthand.errors import FirsthandError
from firsthand.hosts.adapter import Payload
from firsthand.hosts.opencode.settings import TOOL_PREFIX
from firsthand.shell.lexer import parse
from firsthand.shell.tree import Node, Simple, Unsupported, Word, spelling

Ask = dict[str, Any]


def needed(tool: str, arguments: Payload, cwd: str, worktree: str) -> list[Ask] | None:
    """None if that cannot be told, in which case the tool must not run."""
    name = tool.removeprefix(TOOL_PREFIX)
    asks = [] if any(each.name == name and each.preapproved for each in TOOLS) else [_ask(tool, ["*"])]
    try:
        paths = [os.path.join(cwd, path) for path in _paths(name, arguments)]
        folders = [os.path.dirname(form) for path in paths for form in _forms(path)]
        commands = []
        for command, folder in _commands(name, arguments, cwd):
            commands += _simple_commands(command)
            folders += _forms(folder)
        # Outside a repository, the worktree is the root folder.
        inside = [form for folder in (cwd, worktree) if folder != os.sep for form in _forms(folder)]
        outside = [folder for folder in folders if all(os.path.commonpath((folder, top)) != top for top in inside)]
        names = [os.path.relpath(*pair) for path in paths for pair in zip(_forms(path), _forms(worktree), strict=True)]
    except (OSError, ValueError):
        return None
    asks.append(_ask("external_directory", [os.path.join(folder, "*") for folder in outside]))
    asks.append(_ask("read", names))  # `edit` shows rows of the file too.
    if name == "edit":
        asks.append(_ask("edit", names))
    asks.append(_ask("bash", commands))
    return [ask for ask in asks if ask["patterns"]]


def _ask(permission: str, patterns: list[str]) -> Ask:
    patterns = list(dict.fromkeys(patterns))
    return {"permission": permission, "patterns": patterns, "always": patterns, "metadata": {}}


def _forms(path: str) -> tuple[str, str]:
    """A rule may name a link, or where it leads."""
    return os.path.abspath(path), os.path.realpath(path)


def _paths(name: str, arguments: Payload) -> list[str]:
    edits = arguments.get("edits")
    items = [arguments, *(edits if isinstance(edits, list) else ())] if name in ("read", "edit") else []
    paths = [item.get(key) for item in items if isinstance(item, dict) for key in ("path", "undo")]
    return [path for path in paths if isinstance(path, str) and path]


def _commands(name: str, arguments: Payload, cwd: str) -> Iterator[tuple[str, str]]:
    """Each command that the call would start, and its folder."""
    given = {key: value for key, value in arguments.items() if isinstance(value, str) and value.strip()}
    with suppress(FirsthandError):  # The tool meets the same error, and reports it.
        if name == "job" and given.get("action") == "start" and config.job_settings().get("agent_start"):
            yield given.get("command", ""), os.path.join(cwd, given.get("cwd", ""))
        if name == "check" and "id" not in given:
            root = config.require_root(os.path.join(cwd, given.get("project", "")))
            checks = config.load(root).checks
            named = [check for check in checks if check.name == given.get("name")]
            for check in named or [check for check in checks if not check.slow] or checks:
                yield check.run, os.path.join(root, check.cwd)


def _simple_commands(script: str) -> list[str]:
    """opencode holds each command of a script against the rules."""
    try:
        found = [command for command in _walk(parse(script)) if command.words]
    except Unsupported:
        return [script.strip()]
    spelled = [" ".join(map(spelling, command.words)) for command in found]
    return [command for command in spelled if command.split()[:1] != ["cd"]]


def _walk(node: Node) -> Iterator[Simple]:
    words: list[Word] = [*node.words, *(redirect.target for redirect in node.redirects)]
    if isinstance(node, Simple):
        yield node
        words += [value for _, value in node.assignments]
    else:
        for child in node.children:
            yield from _walk(child)
    parts = [part for word in words if not isinstance(word, str) for part in word]
    while parts:
        part = parts.pop()
        parts += part.inner
        if part.body:
            yield from _walk(part.body)
