"""Making the copy's go.mod and go.work files lead to the copy."""

import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from firsthand.config.places import user_folder
from firsthand.errors import StateError
from firsthand.evidence.change.copies.manifests import aiming, in_copy, manifests, nearest, read, replace
from firsthand.evidence.change.copies.model import Environment, Watch
from firsthand.evidence.inventory.sketches import digest
from firsthand.files import is_within, locked, relative

_FOLDER = re.compile(r'//.*|"((?:\.|/|\w:)[^"\n]*)"|(?<![^\s(])(\.\.?(?![^\s)])|(?:\.\.?|\w:)?[/\\][^\s)]*)')
_MODULE = re.compile(r'(?m)^\s*module\s+"?([^\s"]+)')


def aim_at_copy(watch: Watch, folder: str, env: Environment) -> Environment:
    """`folder` is the project's own, in which go would have run."""
    for manifest in manifests(watch, "go.mod"):
        own = os.path.join(watch.root, relative(manifest, watch.tree))
        aim = aiming(watch, os.path.dirname(own), os.path.dirname(manifest))
        replace(manifest, _with_folders(read(manifest), aim))
    workspace = env.get("GOWORK", "").replace(watch.tree, watch.root) or nearest("go.work", folder)
    if workspace in ("", "off"):
        return env | {"GOWORK": "off", "PWD": _by_a_lasting_name(watch, env["PWD"])}
    place = in_copy(watch, workspace)
    if not is_within(place, watch.tree):
        place = os.path.join(watch.notes, "go.work")
    aim = aiming(watch, os.path.dirname(workspace), os.path.dirname(place))
    replace(place, _with_folders(read(workspace), aim))
    with suppress(FileNotFoundError, shutil.SameFileError):
        shutil.copyfile(workspace + ".sum", place + ".sum")
    return env | {"GOWORK": place}


def import_path(folder: str) -> str:
    """Of the package in this folder. Empty outside any module."""
    manifest = nearest("go.mod", folder)
    module = _MODULE.search(read(manifest)) if manifest else None
    if module is None:
        return ""
    return f"{module[1]}/{relative(folder, os.path.dirname(manifest))}".removesuffix("/.")


def _by_a_lasting_name(watch: Watch, folder: str) -> str:
    """Go's build cache knows a package by its folder as `PWD` spells it, and each copy has a new one."""
    links, above = os.path.join(user_folder(), "go-copies"), os.path.dirname(watch.tree)
    link = os.path.join(links, digest([watch.root]))
    with suppress(OSError, StateError):
        os.makedirs(links, mode=0o700, exist_ok=True)
        with locked(links):
            if not os.path.exists(link):  # or it is this check's, or that of another that is running
                Path(link).unlink(missing_ok=True)
                os.symlink(above, link, target_is_directory=True)
    if os.path.realpath(link) != above:
        return folder
    return os.path.join(link, os.path.relpath(folder, above))


def _with_folders(text: str, aim: Callable[[str], str]) -> str:
    def aimed(found: re.Match[str]) -> str:
        written = found[1] or found[2]
        if not written or aim(written) == written:
            return found[0]
        return json.dumps(aim(written), ensure_ascii=False)

    return _FOLDER.sub(aimed, text)
