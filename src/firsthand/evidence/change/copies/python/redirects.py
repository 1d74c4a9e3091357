"""Which places a run must not load the project's code from, and which it did."""

import filecmp
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from firsthand.evidence.change.copies.model import Environment, Watch
from firsthand.evidence.change.copies.python import installs
from firsthand.files import is_within, relative
from firsthand.git import finding, launcher

_MODULE = r"([^/]+(?=/)|\w+)(?:/|\.py|(?:\.[\w-]+)?\.(?:so|pyd))"


class Redirects(NamedTuple):
    moves: dict[str, str]  # what would be loaded from one file or folder is loaded from the other
    generated: dict[str, str]  # modules that the tree lacks, by their path there without a suffix, and their folders


def redirects(watch: Watch, sites: Sequence[str], env: Environment) -> Redirects:
    """The check's own run is only led away from other checkouts: a build may make more of the code than a copy."""
    search_path = env.get("PYTHONPATH", "").split(os.pathsep)
    places = [*installs.editable_places(sites), *map(os.path.realpath, filter(os.path.isabs, search_path))]
    checkouts = sorted({other for place in places if (other := installs.other_checkout(watch.root, place))})
    in_copy = watch.tree != watch.root
    found = Redirects({}, {})
    for checkout in [*checkouts, watch.root] if in_copy else checkouts:
        found.moves[checkout] = watch.tree
        listing = launcher.try_ask(checkout, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        _add_generated(found, checkout, os.fsdecode(listing).split("\0"))
    for library in _nested_repositories(watch.root, checkouts, places):
        found.moves.setdefault(library, library)
    for site in sites if in_copy else ():
        copies = {installs.installed_copy(watch.root, path, site) for path in watch.probes if path.endswith(".py")}
        for installed, own in filter(None, copies):
            found.moves[installed] = os.path.join(watch.tree, own)
            _add_generated(found, installed, _built_files(watch, installed, own))
    return found


def _nested_repositories(root: str, checkouts: Sequence[str], places: Sequence[str]) -> Iterator[str]:
    """Editable libraries inside another checkout that this one lacks, as a new work tree lacks its submodules."""
    for top in {finding.top(place) for place in places} - {finding.top(root)}:
        for checkout in checkouts:
            is_inside = top and top != checkout and is_within(top, checkout)
            if top and is_inside and not os.path.exists(os.path.join(root, relative(top, checkout), ".git")):
                yield top


def _add_generated(found: Redirects, place: str, paths: Iterable[str]) -> None:
    for path in paths:
        folder = os.path.dirname(path.rstrip("/"))
        if module := re.fullmatch(_MODULE, path[len(folder) :].lstrip("/")):
            missing = os.path.normpath(os.path.join(found.moves[place], folder, module[1]))
            found.generated[missing] = os.path.join(place, folder)


def _built_files(watch: Watch, installed: str, own: str) -> Iterator[str]:
    for folder, _, names in os.walk(installed):
        for path in (relative(os.path.join(folder, name), installed) for name in names):
            source = os.path.join(watch.root, own, path)
            if relative(source, watch.root) not in watch.probes and not os.path.exists(source):
                yield path


def sort_loaded(watch: Watch, files: Collection[str]) -> tuple[frozenset[str], dict[str, str]]:
    """The `loaded` and the `elsewhere` of a trace."""
    real = {os.path.realpath(file) for file in files}
    inside = [file for file in (*files, *real) if is_within(file, watch.tree) and not _is_installed(file)]
    loaded = {relative(file, watch.tree) for file in inside}
    in_copy = watch.tree != watch.root
    elsewhere = {}
    for path in watch.probes:
        own, ending = os.path.realpath(os.path.join(watch.tree, path)), os.sep + os.path.basename(path)
        for file in sorted(file for file in real if file.endswith(ending) and file != own):
            is_namesake = file.endswith(os.path.join("-packages", installs.import_path(watch.root, path)))
            if is_namesake and not in_copy and os.path.exists(own) and filecmp.cmp(own, file, shallow=False):
                loaded.add(path)
            elif _is_twin(watch, path, file) and (in_copy or path not in loaded):
                elsewhere[path] = file
            elif is_namesake and in_copy and path not in loaded:
                elsewhere[path] = file  # Here a doubt only costs the answer.
    return frozenset(loaded), elsewhere


def _is_installed(file: str) -> bool:
    return "-packages" + os.sep in file


def _is_twin(watch: Watch, path: str, file: str) -> bool:
    """Whether a file is another copy of the project's `path`, rather than a stranger of the same name."""
    if _is_installed(file):
        site = file.removesuffix(os.sep + installs.import_path(watch.root, path))
        return site != file and installs.installed_copy(watch.root, path, site) is not None
    place = file.removesuffix(os.sep + os.path.normpath(path))
    return place != file and place in (watch.root, installs.other_checkout(watch.root, file))
