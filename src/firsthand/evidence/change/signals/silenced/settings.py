"""A lint, type or coverage setting that was lowered, in a tool's own file or in a flag of a script."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from firsthand.config import Check
from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.change.signals.lines import brief, is_authored, line_of
from firsthand.evidence.change.signals.silenced import documents
from firsthand.evidence.change.signals.silenced.lowering import DECIDES, HIDDEN, Comparison, Loss, Settings
from firsthand.evidence.change.signals.silenced.tools import TOOLS, Tool
from firsthand.evidence.inventory import role
from firsthand.evidence.inventory.harness import read_selection
from firsthand.evidence.inventory.reading import source_text
from firsthand.evidence.resolving import resolve
from firsthand.runners import test_run
from firsthand.shell import explain
from firsthand.store.records.findings import Finding, Level

_SCOPES = ("module", "files", "includes", "include", "path")  # what limits one table of a list to some files
_HOLDS_COMMANDS = re.compile(
    r"(?i:(?:gnu)?makefile|\.?justfile|taskfile\.ya?ml)|.*\.(?:mk|sh)|package\.json|pyproject\.toml|setup\.cfg"
    r"|(?:tox|\.?pytest|\.?mise)\.(?:ini|toml)"
)
_FIXTURES = re.compile(r"(?:^|/)(?:testdata|_*fixtures?_*|templates?)/")
# For a program, the files that say what else it starts or switches on.
_ALSO_READS = {
    r"pytest": r"pyproject\.toml|\.?pytest\.(?:ini|toml)|setup\.cfg|tox\.ini",
    r"jest": r"jest\.config\.\w+|package\.json",
    r"vitest": r"vite(?:st)?\.config\.\w+",
}
_SWITCHES = re.compile(r"--cov\b|collectCoverage\W+true|coverage\W[^}]{0,400}enabled\W+true")


def findings(change: Change, check: Check) -> Iterator[Finding]:
    commands = None
    for tool in TOOLS:
        for folder, files in _by_folder(change, tool).items():
            losses = _losses(change, tool, folder, files)
            if not losses or _is_new_folder(change, folder):
                continue
            commands = _commands(change, check) if commands is None else commands
            for loss in losses:
                words = f"{loss.path} {brief(loss.words, 140)}, so {tool.name} asks less"
                reaches = _are_nested(folder, check.cwd) and check.covers(loss.path)
                obeyed = reaches and _obeys(check, commands, tool, loss, change.files[loss.path])
                level: Level = "reason" if obeyed else "noted"
                yield Finding("silenced", level, loss.path, line_of(change.files[loss.path], loss.mark), words)


def _obeys(check: Check, commands: str, tool: Tool, loss: Loss, file: ChangedFile) -> bool:
    if loss.key == DECIDES and loss.mark in check.run.split():
        # The check's own script lost the tool. Another tool may have taken its place.
        return not any(re.search(other.command, commands) for other in TOOLS)
    if not re.search(tool.command, commands):
        return False
    if "addopts" in file.old_text + file.new_text and tool.name == "coverage":
        return True
    # A check that calls the tool itself takes no flags from a script.
    flags = {key for source in (file.old_text, file.new_text) for key, _ in _flags(tool, file.path, source)}
    return loss.key not in flags or not (loss.key == DECIDES or re.search(tool.command, check.run))


def _by_folder(change: Change, tool: Tool) -> dict[str, list[ChangedFile]]:
    """The files of one folder are read together, as a setting may move from one to another."""
    found: dict[str, list[ChangedFile]] = {}
    own = re.compile("|".join(tool.files))
    for path, file in change.files.items():
        folder, name = posixpath.split(path)
        holds_settings = own.fullmatch(name) or _HOLDS_COMMANDS.fullmatch(name)
        if holds_settings and is_authored(file) and not _FIXTURES.search(path):
            found.setdefault(folder, []).append(file)
    return found


def _losses(change: Change, tool: Tool, folder: str, files: list[ChangedFile]) -> list[Loss]:
    old: Settings = {}
    new: Settings = {}
    for file in files:
        with suppress(ValueError):
            after = _settings(tool, file.path, file.new_text)
            for settings, entries in ((old, _settings(tool, file.path, file.old_text)), (new, after)):
                for key, value in entries:
                    settings.setdefault(key, {})[value] = file.path
    return list(Comparison(tool, old, new, partial(_exists, change, folder)).losses())


def _settings(tool: Tool, path: str, source: str) -> list[tuple[str, str]]:
    """Raises ValueError if the file does not parse."""
    name = posixpath.basename(path)
    found = list(_flags(tool, path, source))
    for pattern, start in tool.files.items():
        if re.fullmatch(pattern, name):
            data = documents.read(path, source)
            if data is None:
                raise ValueError(path)
            found += [(key[own.end() :], value) for key, value in _flat(data, "") if (own := re.match(start, key))]
    # Ruff reads these keys with and without their table.
    return [(key.removeprefix("lint."), value) for key, value in found]


def _flat(data: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(data, dict):
        for name, value in data.items():
            is_pattern = "per-file" in key or re.search(r"[*/]", name)
            yield from _flat(value, f"{key}.{name if is_pattern else name.lower().replace('_', '-')}".lstrip("."))
    elif isinstance(data, list):
        for item in data:
            for scope in _scopes(item, key):
                yield from _flat(item, key + scope)
    else:
        yield key, str(data).lower() if isinstance(data, bool) else str(data)


def _scopes(item: Any, key: str) -> list[str]:
    """A table for three modules is read as three tables."""
    if isinstance(item, dict) and (key or "rules" in item):
        for name in _SCOPES:
            if name in item:
                return [f"[{value}]" for _, value in _flat(item[name], "")][:200]
    return [""]


def _flags(tool: Tool, path: str, source: str) -> Iterator[tuple[str, str]]:
    for target, command in _scripts(path, source):
        for call in explain(command).calls if re.search(tool.command, command) else ():
            if call.effect != "reads" and re.search(tool.command, " ".join(call.argv)) and "install" not in call.argv:
                # A test run whose status is hidden is reported as `weakened`.
                is_hidden = call.hidden_by.startswith("`||") and not test_run(call)
                yield HIDDEN if is_hidden else DECIDES, target
                yield from _options(list(call.argv))


@lru_cache(16)
def _scripts(path: str, source: str) -> list[tuple[str, str]]:
    """Each command of a harness file, with its target."""
    if not source or role(path) != "harness" or not _HOLDS_COMMANDS.fullmatch(posixpath.basename(path)):
        return []
    try:
        commands = read_selection(path, source).commands
    except Exception as error:  # each format has errors of its own
        raise ValueError(path) from error
    found = [(target, line) for target, lines in commands.items() for line in lines]
    if "addopts" in source:
        options = [value for key, value in _flat(documents.read(path, source), "") if key.endswith(".addopts")]
        found.append(("addopts", " ".join(["pytest", *options])))
    return found


def _options(words: list[str]) -> Iterator[tuple[str, str]]:
    for word, following in zip(words, [*words[1:], "-"], strict=True):
        if word.startswith("-") and word.strip("-"):
            name, _, value = word.lstrip("-").partition("=")
            # Only the table knows whether the next word is a value or a path, so a flag counts as both.
            yield from ((name.lower(), each) for each in _values(value, following))


def _values(attached: str, following: str) -> list[str]:
    if attached:
        return [each for each in attached.split(",") if each]
    if following.startswith("-") or not following.strip(",]"):
        return ["true"]
    return [*filter(None, following.split(",")), "true"]


def _commands(change: Change, check: Check) -> str:
    """What the check starts, with the text of its shell scripts and the hooks of pre-commit."""
    found = []
    for step in resolve(check.run, os.path.normpath(os.path.join(change.root, check.cwd)), change.root):
        command = " ".join(step.call.argv)
        folder = os.path.relpath(step.folder or change.root, change.root)
        found.append(command)
        for word in step.call.argv[:3]:
            if word.endswith(".sh") or word.startswith(("./", "scripts/", "bin/")):
                found.append(_both_versions(change, posixpath.normpath(posixpath.join(folder, word))))
        if re.search(r"\b(?:pre-commit|prek) run", command):
            found.append(_both_versions(change, ".pre-commit-config.yaml"))
        for program, names in _ALSO_READS.items():
            if re.search(rf"\b{program}\b", command):
                found += _switches(change, folder, names)
    return "\n".join(found)


def _switches(change: Change, folder: str, names: str) -> Iterator[str]:
    for path in change.all_paths:
        parent, name = posixpath.split(path)
        if parent in ("", folder) and re.fullmatch(names, name):
            yield from _SWITCHES.findall(_both_versions(change, path))


def _both_versions(change: Change, path: str) -> str:
    """A check that the change itself stopped from measuring still counts as obeying."""
    if path in change.files:
        return change.files[path].old_text + change.files[path].new_text
    return "" if path.startswith(("..", "/")) else source_text((change.today(path) or b"")[:65536])


def _exists(change: Change, folder: str, pattern: str) -> bool:
    start = posixpath.join(folder, re.split(r"[*?{]", pattern)[0])
    return any(path.startswith(start) or f"/{pattern}/" in path for path in change.all_paths)


def _is_new_folder(change: Change, folder: str) -> bool:
    """A new package's settings lower nothing."""
    inside = (path for path in change.all_paths if path.startswith(f"{folder}/") or not folder)
    return all(path in change.files and change.files[path].old is None for path in inside)


def _are_nested(folder: str, cwd: str) -> bool:
    one, other = f"{folder}/".lstrip("/"), f"{posixpath.normpath(cwd)}/".removeprefix("./")
    return one.startswith(other) or other.startswith(one)
