"""Makes imports that would find another copy of the project's code find the tree under test."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any


class Redirector:
    def __init__(self, plan: dict[str, Any]) -> None:
        own_places = [plan["tree"], *(entry for entry in sys.path if entry.endswith("-packages"))]
        own_places.append(os.path.dirname(os.__file__))
        moves = {os.path.realpath(place): os.path.realpath(place) for place in own_places} | plan["moves"]
        self._moves: list[tuple[str, str]] = sorted(moves.items(), key=lambda move: -len(move[0]))
        self._generated: dict[str, str] = plan["generated"]
        self._asking: set[str] = set()

    def start(self) -> None:
        for index, entry in enumerate(sys.path):
            if entry and (moved := self._moved(entry)) and os.path.isdir(moved):
                sys.path[index] = moved
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self._asking:
            return None
        self._asking.add(name)
        try:
            spec = self._as_others_find(name, path, target)
        finally:
            self._asking.discard(name)
        if spec is None:
            return self._from_generated(name, path)
        if not (spec.has_location and spec.origin):
            return self._namespace(spec)
        moved = self._moved(spec.origin)
        if moved is None:
            return spec
        if os.path.isfile(moved):
            return spec_from_file_location(name, moved)
        if self._is_generated(moved):
            return spec
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    def _as_others_find(self, name: str, path: Sequence[str] | None, target: ModuleType | None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                return spec
        return None

    def _namespace(self, spec: ModuleSpec) -> ModuleSpec:
        places = list(spec.submodule_search_locations or ())
        moved = [place for place in map(self._moved, places) if place and os.path.isdir(place)]
        if moved:
            spec.submodule_search_locations = moved + places
        return spec

    def _moved(self, place: str) -> str | None:
        """None if it stays where it is."""
        real = os.path.realpath(place)
        for old, new in self._moves:
            if real == old or real.startswith(old + os.sep):
                moved = new + real[len(old) :]
                return None if old == new or moved == os.path.abspath(place) else moved
        return None

    def _is_generated(self, file: str) -> bool:
        folder, name = os.path.split(file)
        module = os.path.join(folder, name.partition(".")[0]) + os.sep
        return any(module.startswith(each + os.sep) for each in self._generated)

    def _from_generated(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """What a build wrote, such as `_version.py`, is only in the place that was built."""
        for folder in (sys.path if path is None else path) if self._generated else ():
            built = self._generated.get(os.path.join(os.path.abspath(folder), name.rpartition(".")[2]))
            if built:
                return PathFinder.find_spec(name, [built])
        return None
