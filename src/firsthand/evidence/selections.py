"""Which tests a run took in. Runners name only the tests that fail, so the rest is read from the command."""

import glob
import os
import re
import zlib
from fnmatch import fnmatch
from typing import NamedTuple

from firsthand.config import Check
from firsthand.evidence.context import Context
from firsthand.evidence.quoting import checksum
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.resolving.files import Files
from firsthand.evidence.resolving.flags import weighty
from firsthand.evidence.resolving.steps import UNREADABLE, resolve
from firsthand.files import is_within, relative
from firsthand.runners import test_run
from firsthand.shell import Call, explain
from firsthand.store.records import runs
from firsthand.store.records.review import SelectedRun, SelectedRuns, Selection
from firsthand.store.records.runs import Receipt
from firsthand.text import mask, without_secrets_of, without_values

MOST_RUNS = 50
_PLAIN_PIPES = r"(?:(?<!\|)\|&? *(?:(?:head|tail)(?: -n ?\d+| -\d+)?|cat|tee [\w./ -]*[\w.]) *)+$"
_AFTER_FILE = r"::.*|(:\d+)+$|/\.\.\.$"
_TEST_NAME = r"(?:-[\w-]+ )?(?:test_\w+|Test[A-Z]\w*)"
_EXCLUDING = r"ignore|exclude|deselect|skip|invert"
_BARE_RUNS = {"pytest": ("pytest",), "unittest": ("python", "-m", "unittest")}
_SCRIPT_SETTINGS = ("package.json", "vite*.config.*", "jest.config.*", ".mocharc.*")


class SeenRun(NamedTuple):
    runner: str
    receipt: Receipt
    selections: tuple[Selection, ...]
    plain: bool
    checksum: int


def of_command(command: str, cwd: str, root: str) -> tuple[Selection, ...]:
    found = []
    for step in resolve(command, cwd, root):
        if step.run and step.folder and not step.unresolved and is_within(step.folder, root):
            paths = tuple(_stored_path(path, step.folder, command) for path in step.run.paths)
            filters = tuple(_stored(each, command) for each in step.run.filters)
            flags = [without_secrets_of(command, mask(without_values(flag))) for flag in weighty(step.run)]
            options = (*flags, *(f"{name}=" for name, _ in step.call.env))
            found.append(Selection(step.run.family, relative(step.folder, root), paths, filters, options))
    return tuple(found)


def _stored_path(path: str, folder: str, command: str) -> str:
    """The name of a file or module is no secret, but the value of a plugin's flag is taken for a path too."""
    file = re.sub(_AFTER_FILE, "", path)
    module = file.partition(".")[0]
    spellings = (glob.escape(file), file, module, f"{module}.py")
    if file.startswith("../") or any(glob.glob(each, root_dir=folder) for each in spellings):
        return file + _stored(path.removeprefix(file), command)
    return _stored(path, command)


def _stored(word: str, command: str) -> str:
    """Two words that are masked alike choose different tests. The checksum is too short to give either away."""
    masked = without_secrets_of(command, mask(word))
    if masked == word or re.fullmatch(_TEST_NAME, word):
        return word
    return masked.replace("***", f"***<{zlib.crc32(ascii(word).encode()) & 0xFFFF:04x}>")


def describe(check: Check, receipt: Receipt, command: str, cwd: str, root: str) -> SelectedRun:
    # A subset speaks only for its own tests, so a pipe that leaves its summary as it is hides nothing.
    plain = not explain(re.sub(_PLAIN_PIPES, "", command)).exit_hidden
    return SelectedRun(runner_key(check), receipt.at, of_command(command, cwd, root), plain, checksum(check, command))


def latest_runs(context: Context) -> list[SeenRun]:
    """Oldest first."""
    selected = (context.ledger.load(SelectedRuns) or SelectedRuns()).runs
    if not selected:
        return []
    times = [each.at for each in selected]
    # A row's own time is a moment after its receipt's.
    by_time = {receipt.at: receipt for receipt in runs.between(context.ledger, min(times) - 60, max(times) + 60)}
    return [
        SeenRun(each.runner, by_time[each.at], each.selections, each.plain, each.checksum)
        for each in selected
        if each.at in by_time
    ]


def takes_in(selection: Selection, root: str, path: str, name: str, failed_as: str = "") -> bool:
    """Whether it ran this test; with no name, every test of the file. `failed_as` is its id in an earlier run."""
    if failed_as:
        selection = selection._replace(filters=tuple(each for each in selection.filters if each != "--lf"))
    if not _passes_filters(selection, path, name):
        return False
    if not selection.paths:
        return _is_below(path, selection.folder) and _is_found(selection, root, path)
    return any(_names(selection, root, written, path, name, failed_as) for written in selection.paths)


def includes(wider: Selection, other: Selection, root: str) -> bool:
    """Whether the first ran every test of the second."""
    if wider.family != other.family or not set(wider.filters) <= set(other.filters):
        return False
    if wider.folder == other.folder and wider.paths == other.paths:
        return True
    places = [_place(other, root, written) for written in other.paths or (".",)]
    return all(takes_in(wider._replace(filters=()), root, place, "") for place in places)


def has_other_settings(selection: Selection, other: Selection, root: str) -> bool:
    """Whether a JavaScript runner in the other's folder goes by other files, which may name other tests."""
    folder = os.path.join(root, other.folder)
    return selection.folder != other.folder and any(glob.glob(name, root_dir=folder) for name in _SCRIPT_SETTINGS)


def is_outside(selection: Selection, root: str) -> bool:
    """Whether it names only tests that are not the project's."""
    places = [_place(selection, root, written) for written in selection.paths]
    return bool(places) and all(place.startswith("../") for place in places)


def _place(selection: Selection, root: str, written: str) -> str:
    file = re.sub(_AFTER_FILE, "", written)
    return os.path.relpath(os.path.join(root, selection.folder, file), root).replace(os.sep, "/")


def _is_below(path: str, folder: str) -> bool:
    return folder == "." or path == folder or path.startswith(f"{folder}/")


def _names(selection: Selection, root: str, written: str, path: str, name: str, failed_as: str) -> bool:
    place = _place(selection, root, written)
    if "::" in written:
        return place == path and _is_named(written.partition("::")[2].replace("::", "."), path, name, failed_as)
    if re.search(r":\d+$", written):
        return False  # one test, by a line that may have moved
    if path.endswith(".go") and not written.endswith("/..."):
        return place in (path, os.path.dirname(path) or ".")
    if _is_below(path, place) or fnmatch(path, place):
        return True
    if path.endswith(".py"):
        # unittest and Django take a dotted name.
        module = path.removesuffix(".py").replace("/", ".")
        dotted = place.replace("/", ".")
        if dotted.startswith(f"{module}."):
            return _is_named(dotted.removeprefix(f"{module}."), path, name, failed_as)
        return f"{module}.".startswith(f"{dotted}.")
    return written in path  # Jest takes a part of a path, and Cargo a package's name.


def _is_named(written: str, path: str, name: str, failed_as: str) -> bool:
    """By `Class.test`, its class, or one of its cases. Only an id shows the class and the case."""
    if not (name and failed_as):
        return bool(name) and written.rpartition(".")[2] == name
    stem = os.path.basename(path).removesuffix(".py")
    in_file = failed_as.partition("::")[2].replace("::", ".") or f".{failed_as}".partition(f".{stem}.")[2]
    return in_file == written or in_file.startswith((f"{written}.", f"{written}["))


def _passes_filters(selection: Selection, path: str, name: str) -> bool:
    """Only a filter that names the test, or its file, is known to let it through."""
    stem = os.path.basename(path).partition(".")[0]
    for each in selection.filters:
        value = re.sub(r"^-[\w-]+[ =]", "", each)
        if re.search(_EXCLUDING, each.removesuffix(value)) or re.search(r"\b(?:not|and)\b|!|^-", value):
            return False
        words = [word.strip("^$*() ") for word in re.split(r" or |[|,]", value)]
        last_parts = [re.split(r"::|[.#~]", word)[-1] for word in words]
        if each.startswith("-m ") or not any(part and (part in name or part == stem) for part in last_parts):
            return False
    return True


def _is_found(selection: Selection, root: str, path: str) -> bool:
    """With no path, a runner goes by its defaults and settings, which may leave a folder out."""
    folder = os.path.normpath(os.path.join(root, selection.folder))
    if selection.family == "mocha":
        return _mocha_finds(selection, folder, relative(os.path.join(root, path), folder))
    everything = test_run(Call(_BARE_RUNS[selection.family])) if selection.family in _BARE_RUNS else None
    if everything is None:
        return True
    from firsthand.evidence.resolving.scopes import left_out

    one = everything._replace(paths=(os.path.join(root, path),))
    try:
        return not left_out(one, folder, everything, folder, Files(root))
    except UNREADABLE:
        return True


def _mocha_finds(selection: Selection, folder: str, path: str) -> bool:
    """Settings may name any file. Without them it takes `test/*`."""
    try:
        in_package = Files(folder).data(folder, "package.json", "mocha")
    except UNREADABLE:
        return True
    has_flag = any(flag.startswith("--config") for flag in selection.options)
    if in_package or has_flag or glob.glob(".mocharc.*", root_dir=folder):
        return True
    if "--recursive" in selection.options:
        return _is_below(path, "test")
    return path in (".", "test") or os.path.dirname(path) == "test"
