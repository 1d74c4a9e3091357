"""JavaScript and TypeScript under node:test, mocha, jest and vitest.

In the check's own run, at most V8 counts what runs (`counts`), unless it would load another checkout (`checkouts`).
In a copy, the installed packages are linked in (`packages`), the changed files report on themselves (`probes`), and
`reads.cjs` notes what else was read.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from firsthand.evidence.change.copies.aiming import folder_of
from firsthand.evidence.change.copies.javascript import builds, checkouts, counts, imports, packages, probes
from firsthand.evidence.change.copies.javascript.commands import for_copy, narrowed, preloading
from firsthand.evidence.change.copies.javascript.packages import MODULES, SUFFIXES
from firsthand.evidence.change.copies.model import Ecosystem, Environment, Trace, Watch
from firsthand.evidence.resolving import Step
from firsthand.files import is_within, relative


class JavaScript(Ecosystem):
    language = "javascript"
    suffixes = SUFFIXES

    def watch(self, watch: Watch, step: Step, env: Environment) -> Environment:
        # V8's counts say nothing of transformed text.
        if _transforms(step):
            return env
        return counts.counting(watch, checkouts.redirecting(watch, env))

    def prepare(self, watch: Watch, step: Step, env: Environment) -> Environment:
        packages.link(watch.root, watch.tree)
        probes.insert(watch)
        if builds.builders(watch):
            builds.remove_stale(watch)
        preload = shutil.copy(Path(__file__).with_name("reads.cjs"), watch.notes)
        names = {packages.owner(watch.root, path).name for path in watch.probes} - {""}
        Path(watch.notes, "names.json").write_text(json.dumps(sorted(names)), encoding="utf-8")
        folder = Path(folder_of(watch, step))
        programs = [str(each / MODULES / ".bin") for each in (folder, *folder.parents)]
        programs = [each for each in programs if is_within(each, os.path.dirname(watch.tree))]
        return preloading(preload, env) | {
            "PATH": os.pathsep.join([*programs, *os.get_exec_path(env)]),
            "INIT_CWD": str(folder),
        }

    def command(self, watch: Watch, step: Step, words: Sequence[str]) -> Sequence[str]:
        if not builds.builders(watch):
            return for_copy(step, words, folder_of(watch, step))
        if not _transforms(step):
            words = step.call.argv  # the tests may be built too, under other names
        return builds.after_building(watch, for_copy(step, words, folder_of(watch, step)))

    def trace(self, watch: Watch) -> Trace | None:
        if watch.tree == watch.root:
            return counts.trace(watch)
        log = Path(watch.notes, probes.LOG)
        notes = set(log.read_text(encoding="utf-8", errors="replace").splitlines()) if log.exists() else set()
        read = sorted(line.removeprefix("read ") for line in notes if line.startswith("read "))
        in_tree = {relative(path, watch.tree) for path in read if is_within(path, watch.tree)}
        if not in_tree:
            return None
        started, ran = probes.results(watch, notes)
        elsewhere = {}
        for path in watch.probes:
            if (original := os.path.normpath(os.path.join(watch.root, path))) in read:
                elsewhere[path] = original
            elif path.endswith(SUFFIXES) and not (path in started and builds.builders(watch)):
                stand_in = _stand_in(watch, path, read, path in started or path in in_tree)
                if stand_in and path not in started:
                    elsewhere[path] = stand_in
                elif stand_in or (path in in_tree and path not in started):
                    _keep_if_all_ran(ran, path, watch)
        return Trace(frozenset(started | in_tree), elsewhere, ran)

    def narrowed(self, step: Step, test_files: Sequence[str]) -> Sequence[str]:
        return narrowed(step, test_files)

    def found_elsewhere(self, root: str, step: Step, env: Environment, paths: Sequence[str]) -> Mapping[str, str]:
        return checkouts.found_elsewhere(root, step, paths)

    def imported(self, root: str, step: Step) -> frozenset[str]:
        return frozenset(relative(str(file), root) for file in imports.reached(root, step))


def _transforms(step: Step) -> bool:
    return step.run is not None and step.run.family in ("jest", "vitest")


def _keep_if_all_ran(ran: dict[str, frozenset[int]], path: str, watch: Watch) -> None:
    """The others may have run where no probe is heard: in a build, or in a browser."""
    if path in ran and any(each.line not in ran[path] for each in watch.probes[path]):
        del ran[path]


def _stand_in(watch: Watch, path: str, read: Sequence[str], is_used: bool) -> str:
    """What the run may have used in the file's place: a build of it, or an installed version of its package.

    Beside the file itself, an installed version is taken to serve some tool.
    """
    package = packages.owner(watch.root, path)
    is_stale = not builds.builders(watch)
    for place in read:
        if MODULES in Path(place).parts:
            if package.name and not is_used and f"/{MODULES}/{package.name}/" in Path(place).as_posix():
                return place
            continue
        for top in (watch.tree, watch.root):
            if is_within(place, os.path.normpath(os.path.join(top, package.folder))):
                other = relative(place, top)
                if other in watch.probes and top == watch.tree:
                    continue
                if (is_stale or top == watch.root) and builds.may_be_bundle_of(other, path):
                    return other
                if builds.is_compiled_from(other, path):
                    return other
    return ""
