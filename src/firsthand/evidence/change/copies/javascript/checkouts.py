"""Workspace packages that Node loads from another checkout, as when a work tree shares its `node_modules`."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from firsthand.evidence.change.copies.javascript.commands import preloading
from firsthand.evidence.change.copies.javascript.imports import files_under, reached, text_of
from firsthand.evidence.change.copies.javascript.packages import MODULES, SUFFIXES, manifest, owner
from firsthand.evidence.change.copies.model import Environment, Watch
from firsthand.evidence.resolving import Step
from firsthand.files import is_within, relative

_SETTINGS = r"(?:vite|vitest|jest|babel)[.-].*|\.babelrc|package\.json"
_FOLLOWS_TSCONFIG = r"(?i)tsconfig-?paths|pathsToModuleNameMapper|next/jest|@nx/"


def found_elsewhere(root: str, step: Step, paths: Sequence[str]) -> dict[str, str]:
    """The changed files in packages that the step's tests import by name, if that leads to another checkout."""
    twins = twins_of(root, paths)
    if not twins or step.folder is None:
        return {}
    files = list(files_under(step.folder))
    imported = set(_imported_from_elsewhere(root, step))
    files += [file for folder in Path(step.folder).parents if is_within(str(folder), root) for file in folder.iterdir()]
    found = {}
    for path, twin in twins.items():
        package = owner(root, path)
        if package.name in imported and not _has_alias(step, files, package.name):
            found[path] = twin if os.path.isfile(twin) else os.path.dirname(twin)
    return found


def twins_of(root: str, paths: Collection[str]) -> dict[str, str]:
    """Each changed file's place in the checkout to which its package's name leads, unless it is the same there."""
    twins = {}
    importers = [Path(root), *(each.parent for depth in ("*", "*/*") for each in Path(root).glob(f"{depth}/{MODULES}"))]
    importers = [each for each in importers if MODULES not in each.relative_to(root).parts and _is_ours(root, each)]
    packages = {path: owner(root, path) for path in paths if path.endswith(SUFFIXES)}
    for package in {each for each in packages.values() if each.name}:
        other = max(_leads_away(root, folder, package.name) for folder in importers)
        for path in [path for path in packages if packages[path] == package] if other else ():
            twin = Path(other, os.path.relpath(path, package.folder))
            if _contents(twin) != _contents(Path(root, path)):
                twins[path] = str(twin)
    return twins


def _contents(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def redirecting(watch: Watch, env: Environment) -> Environment:
    """If a changed file would be loaded from another checkout, have Node take this one's files instead."""
    twins = twins_of(watch.root, watch.probes)
    others = {twin.removesuffix(str(Path(path))) for path, twin in twins.items() if twin.endswith(str(Path(path)))}
    if not others:
        return env
    plan = {"root": watch.root + os.sep, "others": sorted(others)}
    Path(watch.notes, "checkouts.json").write_text(json.dumps(plan), encoding="utf-8")
    return preloading(shutil.copy(Path(__file__).with_name("redirects.cjs"), watch.notes), env)


def _is_ours(root: str, folder: Path) -> bool:
    """A work tree may lie inside the checkout."""
    return folder == Path(root) or not (folder / ".git").exists()


def _leads_away(root: str, folder: Path, name: str) -> str:
    for above in (folder, *folder.parents):
        entry = above / MODULES / name
        if entry.exists():
            real = os.path.realpath(entry)
            if is_within(real, root) or MODULES in Path(real).parts:  # our own, or a published version
                return ""
            return real
    return ""


def _imported_from_elsewhere(root: str, step: Step) -> Iterator[str]:
    """The names of such packages, and of those that they need."""
    leads_away = cache(_leads_away)
    for file, names in reached(root, step).items():
        for name in names:
            if (other := leads_away(root, file.parent, name)) and not _finds_itself(root, file, name):
                yield from (name, *(manifest(other).get("dependencies") or ()))


def _finds_itself(root: str, file: Path, name: str) -> bool:
    package = owner(root, relative(str(file), root))
    return package.name == name and "exports" in manifest(Path(root, package.folder))


def _has_alias(step: Step, files: Sequence[Path], name: str) -> bool:
    """Whether a setting may lead the name, or all of its scope, past `node_modules`."""
    settings = [text_of(file) for file in files if re.fullmatch(_SETTINGS, file.name)]
    has_own_resolver = step.run is not None and step.run.family in ("jest", "vitest")
    if not has_own_resolver or any(re.search(_FOLLOWS_TSCONFIG, each) for each in settings):
        settings += [text_of(file) for file in files if re.fullmatch(r"[tj]sconfig.*\.json", file.name)]
    for source in settings:
        aliases = re.search(r"\b(?:alias|paths|moduleNameMapper)\b", source)
        if aliases and name.partition("/")[0] in source[aliases.end() :]:
            return True
    return False
