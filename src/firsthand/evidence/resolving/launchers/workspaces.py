"""The packages of a JavaScript workspace, and the filters that pick among them."""

import glob
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from firsthand.evidence.resolving.files import Files, Unreadable, inside


class Workspace(NamedTuple):
    top: str
    packages: dict[str, Any]  # each member's package.json by its folder, without the top's
    links_with: str  # what a dependency's version starts with, if it stands for a member

    def dependencies(self, folder: str) -> list[str]:
        manifest = self.packages.get(folder, {})
        versions = manifest.get("dependencies", {}) | manifest.get("devDependencies", {})
        names = [name for name, version in versions.items() if version.startswith(self.links_with)]
        return [each for each, other in self.packages.items() if other.get("name") in names]

    def select(self, filters: Sequence[str], cwd: str) -> list[str]:
        """With no filter, all."""
        wanted = [each for each in filters if not each.startswith("!")]
        kept = {folder for each in wanted for folder in self._named(each, cwd)} if wanted else set(self.packages)
        dropped = {folder for each in filters if each.startswith("!") for folder in self._named(each[1:], cwd)}
        return sorted(kept - dropped)

    def _named(self, pattern: str, cwd: str) -> list[str]:
        if re.search(r"^\.\.\.|[\[^#]", pattern):  # by dependents, or by what has changed
            raise Unreadable
        if pattern.endswith("..."):
            found = self._named(pattern[:-3], cwd)
            for folder in found:
                found += [each for each in self.dependencies(folder) if each not in found]
            return found
        names = {folder: manifest.get("name", "") for folder, manifest in self.packages.items()}
        found = [folder for folder, name in names.items() if fnmatchcase(name, pattern)]
        path = re.escape(inside(cwd, pattern.strip("{}"))).replace(r"\*\*", ".*").replace(r"\*", r"[^/\\]*")
        found = found or [folder for folder in names if re.fullmatch(path, folder)]
        unscoped = [folder for folder, name in names.items() if name.partition("/")[2] == pattern]
        if not found and len(unscoped) != 1:
            raise Unreadable
        return found or unscoped


def workspace(files: Files, folder: str) -> Workspace:
    for top in files.upwards(folder):
        if patterns := _patterns(files, top):
            break
    else:
        raise Unreadable
    members: set[str] = set()
    for pattern in patterns:
        if not pattern.startswith("!"):
            members.update(_folders(files, top, pattern))
    for pattern in patterns:
        if pattern.startswith("!"):
            members = {each for each in members if not _is_excluded(os.path.relpath(each, top), pattern[1:])}
    manifests = {each: files.data(each, "package.json") for each in sorted(members - {top})}
    links_with = "workspace:" if files.text(top, "pnpm-workspace.yaml") else ""
    return Workspace(top, {each: manifest for each, manifest in manifests.items() if manifest}, links_with)


def _patterns(files: Files, folder: str) -> list[str]:
    text = re.sub(r"(?m)(?:^| )#.*", "", files.text(folder, "pnpm-workspace.yaml"))
    if block := re.search(r"(?m)^packages: *(\[[^\]]*\]|(?:\n(?:[ -].*)?)+)", text):
        return [word for word in re.findall(r"""[^\s'",\[\]]+""", block[1]) if word != "-"]
    listed = files.data(folder, "package.json", "workspaces")
    return list(listed.get("packages", ()) if isinstance(listed, dict) else listed)


def _folders(files: Files, top: str, pattern: str) -> list[str]:
    if "{" in pattern:
        raise Unreadable
    fixed, deep, rest = pattern.partition("**")
    starts = [inside(top, each) for each in glob.glob(fixed or ".", root_dir=top)]
    if not deep:
        return starts
    if rest.strip("/*"):
        raise Unreadable
    paths = (path for start in starts for path in files.walk(start, holds_sources))
    return [os.path.dirname(path) for path in paths if os.path.basename(path) == "package.json"]


def holds_sources(folder: str) -> bool:
    return not re.match(r"\.|node_modules$", os.path.basename(folder))


def _is_excluded(path: str, pattern: str) -> bool:
    path, pattern = path.replace(os.sep, "/"), pattern.removeprefix("./")
    return any(fnmatchcase(each, pattern) for each in (path, f"{path}/", f"/{path}/"))
