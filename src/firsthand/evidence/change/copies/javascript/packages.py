"""The copy's `node_modules`: real folders with a link for each package, so that caches stay in the copy."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from firsthand.evidence.inventory.roles import SCRIPTS
from firsthand.files import is_within, relative

SUFFIXES = tuple(sorted(f".{suffix}" for suffix in SCRIPTS))
MODULES = "node_modules"
# Any other hidden entry is some tool's cache or state.
_STORES = (".pnpm", ".store", ".bun", ".prisma")
_LINKED = ".firsthand-linked"


class Package(NamedTuple):
    folder: str  # from the project's root
    name: str


def manifest(folder: str | Path) -> dict[str, Any]:
    try:
        found = json.loads(Path(folder, "package.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def owner(root: str, path: str) -> Package:
    for folder in PurePosixPath(path).parents:
        if name := manifest(Path(root, folder)).get("name"):
            return Package(str(folder), str(name))
    return Package(".", "")


def link(root: str, tree: str) -> None:
    """The folder above `tree` stands for those above `root`, in which Node looks too."""
    above = Path(tree).parent
    if (above / _LINKED).exists():
        return
    folders = list(_folders(tree))
    members = {str(manifest(folder).get("name")): folder for folder in folders}
    for folder in folders:
        _mirror(Path(root, relative(folder, tree), MODULES), Path(folder, MODULES), root, tree, members)
    for parent in Path(root).parents:
        _mirror(parent / MODULES, above / MODULES, root, tree, members)
    (above / _LINKED).touch()


def _folders(tree: str) -> Iterator[str]:
    for folder, inside, files in os.walk(tree):
        inside[:] = [name for name in inside if name not in (MODULES, ".git")]
        if folder == tree or "package.json" in files:
            yield folder


def _mirror(source: Path, target: Path, root: str, tree: str, members: Mapping[str, str]) -> None:
    if not source.is_dir():
        return
    if target.is_symlink():
        target.unlink()
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        twin = target / entry.name
        if entry.name.startswith("@") or entry.name == ".bin":
            _mirror(entry, twin, root, tree, members)
        elif os.path.lexists(twin) or (entry.name.startswith(".") and entry.name not in _STORES):
            continue
        elif source.name != ".bin":
            twin.symlink_to(_aim(entry, root, tree, members), entry.is_dir())
        elif entry.is_symlink():
            twin.symlink_to(os.readlink(entry))
        elif entry.is_file():
            shutil.copy(entry, twin)  # a script that finds its package from its own place


def _aim(entry: Path, root: str, tree: str, members: Mapping[str, str]) -> str:
    """A link to one of the project's own packages, in whichever checkout, leads to the copy's."""
    real = os.path.realpath(entry)
    if is_within(real, root):
        path = relative(real, root)
        return real if MODULES in Path(path).parts else os.path.normpath(os.path.join(tree, path))
    if MODULES in Path(real).parts:
        return real
    return members.get(manifest(real).get("name", ""), real)
