"""A runner's command in a copy: for some of its test files, and without measuring coverage or writing snapshots."""

import glob
import json
import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from firsthand.evidence.change.copies.javascript.packages import SUFFIXES
from firsthand.evidence.change.copies.model import Environment
from firsthand.evidence.resolving import Step

# For each runner, the flags to leave out and those to add.
_FLAGS = {
    "jest": (
        r"-u|--(?:no-)?(?:update-?snapshot|coverage|collect-?coverage|ci)(?:=\w+)?",
        ("--coverage=false", "--ci"),
    ),
    "vitest": (r"-u|--update(?:=\w+)?|--(?:no-)?coverage(?:\.enabled)?(?:=\w+)?", ("--coverage.enabled=false",)),
    "node --test": (r"--test-update-snapshots|--experimental-test-coverage|--test-coverage-\w+=.*", ()),
}
# A path that is a flag's value cannot be left out, and may be where the files are counted from.
_PATH_FLAGS = ("--dir", "--roots", "--testMatch", "--testRegex", "--spec")


def narrowed(step: Step, test_files: Sequence[str]) -> Sequence[str]:
    program, *words = step.call.argv
    if step.run is None or any(word.partition("=")[0] in _PATH_FLAGS for word in words):
        return step.call.argv
    paths, by_pattern = step.run.paths, step.run.runner.operands == "patterns"
    files = [file for file in test_files if file.endswith(SUFFIXES) and is_among(file, paths, by_pattern)]
    if not files:
        return step.call.argv
    words = [word for word in words if word not in paths]
    if step.run.family == "jest":
        words.append("--runTestsByPath")
    return [program, *words, *(f"./{file}" if file.startswith("-") else file for file in files)]


def for_copy(step: Step, words: Sequence[str], folder: str) -> list[str]:
    """No shell starts it, and jest and vitest expand no `*` themselves."""
    if step.run is None:
        return list(words)
    unwanted, added = _FLAGS.get(step.run.family, ("(?!)", ()))
    kept = []
    for word in words:
        if step.run.runner.operands == "patterns" and word in step.run.paths and "*" in word and "**" not in word:
            kept += sorted(glob.glob(word, root_dir=folder)) or [word]
        elif not re.fullmatch(unwanted, word, re.IGNORECASE):
            kept.append(word)
    end = kept.index("--") if "--" in kept else len(kept)
    return [*kept[:end], *added, *kept[end:]]


def preloading(script: str, env: Environment) -> Environment:
    return env | {"NODE_OPTIONS": f"--require {json.dumps(script, ensure_ascii=False)} {env.get('NODE_OPTIONS', '')}"}


def is_among(file: str, paths: Sequence[str], by_pattern: bool) -> bool:
    for path in map(posixpath.normpath, paths):
        if path == "." or f"{file}/".startswith(f"{path}/") or (by_pattern and path in file):
            return True
        if fnmatchcase(file, path.replace("**/", "*")):
            return True
    return not paths
