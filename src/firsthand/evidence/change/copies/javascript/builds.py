"""Tests that load what a compiler made of the source. A copy is built anew only if the check itself builds."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from firsthand.argv.values import base_name
from firsthand.evidence.change.copies import aiming
from firsthand.evidence.change.copies.javascript.packages import MODULES, SUFFIXES
from firsthand.evidence.change.copies.model import Watch
from firsthand.evidence.inventory import role
from firsthand.evidence.resolving import Step
from firsthand.files import relative

_BUILDER = r"(?:tsc|tsgo|tshy|tsup|tsdown|unbuild|esbuild|rollup|rolldown|babel|swc|webpack|vite build)(?: .*)?"
_OUTPUT = r"(?:dist|build|out|\.output|cjs|esm|umd)(?:[.-].*)?"


def builders(watch: Watch) -> list[Step]:
    found = []
    for step in watch.earlier:
        words = [*map(base_name, step.call.argv[:1]), *step.call.argv[1:]]
        if re.fullmatch(_BUILDER, " ".join(words)) and "--noEmit" not in words and step.call.literal:
            found.append(step)
    return found


def after_building(watch: Watch, words: Sequence[str]) -> list[str]:
    """A builder's status is passed over: old code often lacks a type that today's tests name, and is built anyway."""
    script = ""
    for step in builders(watch):
        variables = [f"{name}={value}" for name, value in step.call.env]
        command = aiming.words(watch, step, ["env", *variables, *step.call.argv], {})
        script += f"(cd {shlex.quote(aiming.folder_of(watch, step))} && {shlex.join(command)}) >/dev/null 2>&1; "
    return ["sh", "-c", f'{script}exec "$@"', "sh", *words]


def remove_stale(watch: Watch) -> None:
    """No builder removes what it once made of a file that the old code lacks."""
    missing = [path for path in watch.probes if not os.path.exists(os.path.join(watch.tree, path))]
    for folder, inside, names in os.walk(watch.tree) if missing else ():
        inside[:] = [name for name in inside if name != MODULES]
        for file in (os.path.join(folder, name) for name in names):
            path = relative(file, watch.tree)
            if path not in watch.probes and any(is_compiled_from(path, source) for source in missing):
                os.unlink(file)


def is_compiled_from(other: str, source: str) -> bool:
    """As `dist/a/b.js` is from `src/a/b.ts`."""
    if other == source or not other.endswith("js") or not source.endswith(SUFFIXES):
        return False
    if source.endswith("js") and not _is_output(other) and Path(other).parts.count("lib") <= source.count("lib/"):
        return False
    return _module(other) == _module(source)


def may_be_bundle_of(other: str, source: str) -> bool:
    return _is_output(other) and not _is_output(source) and role(other) != "test"


def _is_output(path: str) -> bool:
    return any(re.fullmatch(_OUTPUT, folder) for folder in PurePosixPath(path).parent.parts)


def _module(path: str) -> list[str]:
    *folders, name = PurePosixPath(path).with_suffix("").parts
    return [*(folder for folder in folders if not re.fullmatch(f"src|source|lib|{_OUTPUT}", folder)), name]
