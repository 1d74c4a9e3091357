"""turbo and nx, which run a script in many packages, after those that it depends on."""

import os
from collections.abc import Sequence
from typing import Any

from firsthand.argv.options import Options
from firsthand.evidence.resolving.files import Unreadable
from firsthand.evidence.resolving.launchers.workspaces import Workspace, holds_sources, workspace
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_TURBO = (
    "-F= --filter= --force --continue? --concurrency= --output-logs= --log-order= --log-prefix= --ui= --no-cache "
    "--cache= --cache-dir= --no-daemon --no-color --color --summarize"
)
_NX = (
    "-tp= --target= --targets= --projects= --exclude= --all --parallel? --skip-nx-cache --skipNxCache --output-style= "
    "--verbose"
)


def turbo(launch: Launch) -> list[Script]:
    options = Options(launch.args, _TURBO)
    split = len(options.operands) if options.separator is None else options.separator
    names = [word for word in options.operands[:split] if word != "run"]
    members = workspace(launch.files, launch.folder)
    settings = _turbo_settings(launch, members.top)
    tasks = settings.get("tasks") or settings["pipeline"]
    if options.stray or any("#" in name for name in names):
        raise Unreadable
    for folder, manifest in members.packages.items():
        own = _turbo_settings(launch, folder)
        if own.get("extends", ["//"]) != ["//"] or "$TURBO_EXTENDS$" in str(own):
            raise Unreadable
        for name, task in own.get("tasks", {}).items():
            if "extends" in task:
                raise Unreadable
            tasks[f"{manifest['name']}#{name}"] = tasks.get(name, {}) | task
    filters = options.values("-F", "--filter")
    if not filters and launch.folder != members.top:
        filters = [launch.files.nearest(launch.folder, "package.json")[0]]
    if any(f"//#{name}" in tasks for name in names):
        raise Unreadable
    return _scripts(launch, members, tasks, members.select(filters, launch.folder), names, options.operands[split:])


def _turbo_settings(launch: Launch, folder: str) -> Any:
    return launch.files.data(folder, "turbo.json") or launch.files.data(folder, "turbo.jsonc")


def nx(launch: Launch) -> list[Script]:
    """Only where every target is a script of a package.json. An executor or a plugin is a program."""
    options = Options(launch.args, _NX)
    members = workspace(launch.files, launch.folder)
    settings = launch.files.data(members.top, "nx.json")
    tasks = settings.get("targetDefaults", {})
    if options.stray or settings.get("plugins") or any("nx" in each for each in members.packages.values()):
        raise Unreadable
    if any({"executor", "options", "command"} & set(task) for task in tasks.values()):
        raise Unreadable
    if any(os.path.basename(path) == "project.json" for path in launch.files.walk(members.top, holds_sources)):
        raise Unreadable
    verb, *rest = options.operands
    if verb == "run-many":
        if rest and options.has("-p", "--projects"):
            raise Unreadable
        names = [*_split(options.values("-t", "--target", "--targets")), *rest]
        filters = _split(options.values("-p", "--projects"))
        filters += [f"!{name}" for name in _split(options.values("--exclude"))]
    elif verb == "run":
        (target,) = rest
        project, name = target.split(":")
        names, filters = [name], [project]
    else:
        (project,) = rest
        names, filters = [verb], [project]
    return _scripts(launch, members, tasks, members.select(filters, launch.folder), names, ())


def _split(values: list[str]) -> list[str]:
    return [part for value in values for part in value.split(",")]


def _scripts(
    launch: Launch, members: Workspace, tasks: dict[str, Any], folders: list[str], names: list[str], args: Sequence[str]
) -> list[Script]:
    manager = "yarn run" if launch.files.text(members.top, ".yarnrc.yml") else "npm run"
    scripts: list[Script] = []
    seen = set()

    def visit(folder: str, name: str) -> None:
        if (folder, name) in seen:
            return
        seen.add((folder, name))
        manifest = members.packages[folder]
        task = tasks.get(f"{manifest.get('name')}#{name}", tasks.get(name, {}))
        for need in task.get("dependsOn", ()):
            package, _, needed = need.lstrip("^").rpartition("#")
            holders = members.select([package], folder) if package else [folder]
            for holder in members.dependencies(folder) if need.startswith("^") else holders:
                visit(holder, needed)
        if name in manifest.get("scripts", {}):
            words = [name, "--", *args] if args and name in names else [name]
            scripts.append(Script(with_arguments(manager, words), folder))

    for name in names:
        for folder in folders:
            visit(folder, name)
    return scripts
