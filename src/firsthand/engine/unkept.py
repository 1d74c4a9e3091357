"""Looking through what a call would take, for files that nothing could bring back."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from firsthand.config import find_root
from firsthand.config.patterns import matches
from firsthand.engine import authorship
from firsthand.evidence.tree import Tree
from firsthand.files import is_within, relative
from firsthand.gates.disposable import is_in_cache, is_output_file, is_output_folder
from firsthand.gates.world import Loss, OthersWork, Unkept, Why, World
from firsthand.git import finding
from firsthand.store.records.made import Made

MOST_FILES = 20_000
MOST_NAMED = 4
BATCH = 500
MOST_COMPARED = 4 << 20
MOST_LINES_DROPPED = 10
OUTPUT_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta")
SOURCES = {".js": (".ts", ".tsx"), ".css": (".scss", ".less"), ".c": (".pyx",), ".pdf": (".tex",)}
_BACKUP = r"(?i)ba(?:k|ckup)|orig|old|save|~$"
# Programs for Linux and macOS, and files that say that they are generated.
_BUILT = rb"(?is)\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe|.*(?:@generated|auto-?generated|generated (?:by|file))"


class Search:
    def __init__(self, world: World, made: Made) -> None:
        self._world, self._root, self._disk = world, world.root, world.disk
        self._made = made
        self._settings = set(world.guard.files(world.root)) if world.guard else set()
        self._tops: dict[str, str | None] = {}
        self._disposable: dict[str, bool] = {}

    def run(self, losses: Iterable[Loss]) -> list[Unkept]:
        reached = islice((path for loss in losses for path in self._reached(loss)), MOST_FILES)
        while batch := list(islice(reached, BATCH)):
            ignored = self._world.ignored(batch)
            found = (each for path in batch for each in self._judge(path, path in ignored))
            if named := list(islice(found, MOST_NAMED)):
                return named
        return []

    def others_work(self, top: str) -> OthersWork:
        """In another repository than the project's. A file is the agent's if it was the last to change it."""
        if self._is_disposable(top) and top not in self._work_trees_in(top):
            return OthersWork(top)
        names = [relative(path, top) for path in self._others_files(top)]
        untracked = _tree(top).untracked(names)
        tracked = sorted(set(names).difference(untracked))
        return OthersWork(top, *([os.path.join(top, name) for name in each] for each in (tracked, untracked)))

    def _others_files(self, top: str) -> list[str]:
        made, paths = self._made, _uncommitted_in(top)
        return [path for path in paths if not (authorship.changed_last(made, path) or authorship.has_made(made, path))]

    def _reached(self, loss: Loss) -> Iterator[str]:
        """The files that would be gone, and the folders of whole repositories."""
        if loss.loses == "tree":
            yield from (top for top in self._work_trees_in(loss.path) if not os.path.isdir(f"{top}/.git"))
        pending = [loss.path]
        while pending:
            path = pending.pop()
            inside = relative(path, loss.path) if path != loss.path else ""
            source = loss.source and (os.path.join(loss.source, inside) if inside else loss.source)
            if self._is_exempt(path) or (inside and matches(loss.spared, inside)):
                continue
            if loss.loses == "copy" and inside and not os.path.lexists(source):
                continue
            if not os.path.isdir(path) or os.path.islink(path):
                is_spared = self._is_disposable(os.path.dirname(path)) or self._is_put_back(path, source)
                if not is_spared and _is_lost(path, source, loss.text):
                    yield path
            elif not self._enters(loss, path) or (inside and matches(loss.spared, f"{inside}/-")):
                continue
            elif loss.loses == "tree" and path != self._root and os.path.lexists(os.path.join(path, ".git")):
                if path not in self._work_trees_in(path) or os.path.isdir(f"{path}/.git"):
                    yield path
            else:
                with suppress(OSError):
                    pending += (os.path.join(path, name) for name in sorted(os.listdir(path), reverse=True))

    def _is_put_back(self, path: str, source: str) -> bool:
        """The agent changed the file, and now restores its own backup."""
        is_backup = re.search(_BACKUP, os.path.basename(source)) and authorship.has_made(self._made, source)
        return bool(is_backup) and authorship.changed_last(self._made, path)

    def _enters(self, loss: Loss, folder: str) -> bool:
        return (loss.loses == "tree" or os.path.isdir(loss.source)) and not self._is_disposable(folder)

    def _work_trees_in(self, folder: str) -> list[str]:
        """The project's own count even in a temp folder or among build output."""
        if not os.path.isdir(folder) or os.path.islink(folder):
            return []
        tops = finding.work_trees(finding.top(self._root) or self._root)
        return [top for top in tops if is_within(top, folder) and top != self._root and os.path.isdir(top)]

    def _is_exempt(self, path: str) -> bool:
        """Git's files, firsthand's and the hosts' settings have other rules."""
        if path in self._settings or "/commands/firsthand/" in path:
            return True
        return not {".git", ".firsthand"}.isdisjoint(path.split(os.sep)) or is_within(path, self._disk.personal_folder)

    def _is_disposable(self, folder: str) -> bool:
        if folder not in self._disposable:
            self._disposable[folder] = self._looks_disposable(folder)
        return self._disposable[folder]

    def _looks_disposable(self, folder: str) -> bool:
        parent, name = os.path.split(folder)
        if folder in (self._root, self._disk.home) or not name:
            return False
        if not is_within(folder, self._root):
            if self._disk.is_temporary(folder, but=self._disk.home) or is_in_cache(folder):
                return True
            if is_within(self._root, folder):
                return False
        if self._is_disposable(parent):
            return True
        if any(os.path.lexists(os.path.join(folder, marker)) for marker in OUTPUT_MARKERS):
            return True
        top = self._top(parent)
        return top is not None and (is_output_folder(name) or is_in_cache(name)) and bool(_tree(top).ignored([folder]))

    def _top(self, folder: str) -> str | None:
        """The project or other repository whose rules say what is ignored here."""
        if folder not in self._tops:
            top = finding.top(folder)
            is_ours = is_within(folder, self._root) and (top is None or is_within(self._root, top))
            self._tops[folder] = self._root if is_ours else top
        return self._tops[folder]

    def _judge(self, path: str, is_ignored: bool) -> Iterator[Unkept]:
        if os.path.isdir(path):
            yield from self._of_repository(path)
        elif why := self._of_file(path, is_ignored):
            yield Unkept(path, why)

    def _of_file(self, path: str, is_ignored: bool) -> Why | None:
        if is_within(path, self._root) and not is_ignored:
            file = (self._world.uncommitted_files() or {}).get(relative(path, self._root))
            return "unkept" if file and not file.kept and file.whose != "mine" else None
        if authorship.has_made(self._made, path):
            return None
        top = self._top(os.path.dirname(path))
        if top is None:
            return "outside"
        if top == self._root or _tree(top).ignored([path]):
            return None if is_output_file(os.path.basename(path)) or _is_built(path) else "ignored"
        # Another project keeps its own copies.
        if find_root(os.path.dirname(path)) not in (None, self._root):
            return None
        name, tree = relative(path, top), _tree(top)
        if not tree.untracked([name]) and (authorship.changed_last(self._made, path) or not tree.unstaged([name])):
            return None
        return "repository"

    def _of_repository(self, top: str) -> Iterator[Unkept]:
        from firsthand.git.unshared import has_unpushed_commits

        yield from (Unkept(path, "repository") for path in self._others_files(top))
        records = os.path.join(top, ".git")
        if os.path.isdir(records) and not authorship.has_made(self._made, records) and has_unpushed_commits(top):
            yield Unkept(top, "history")


def _uncommitted_in(top: str) -> list[str]:
    """The uncommitted files of another repository, as absolute paths. Nothing is written there."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(ignore_cleanup_errors=True) as state:
        tree = Tree(top, state)
        snapshot = tree.snapshot()
        names = tree.uncommitted(snapshot)
        if names is None:
            names = tree.files(snapshot)
    paths = (os.path.join(top, name) for name in names)
    return [path for path in paths if os.path.lexists(path) and not is_in_cache(relative(path, top))]


def _tree(top: str) -> Tree:
    """For the questions that need no cache."""
    return Tree(top, "")


def _is_lost(path: str, source: str, text: str) -> bool:
    """Not if it is empty or no plain file, nor if what takes its place still has most of its lines."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    if not stat.S_ISREG(status.st_mode) or not status.st_size:
        return False
    new = text.encode(errors="replace")
    if source and os.path.isfile(source):
        other = os.stat(source)
        if max(status.st_size, other.st_size) > MOST_COMPARED:
            return (status.st_size, int(status.st_mtime)) != (other.st_size, int(other.st_mtime))
        new = finding.text_of(source)
    if not new.strip() or status.st_size > MOST_COMPARED:
        return True
    lines = set(finding.text_of(path).splitlines()) - {b""}
    dropped = len(lines.difference(new.splitlines()))
    return dropped > MOST_LINES_DROPPED or 2 * dropped > len(lines)


def _is_built(path: str) -> bool:
    stem, extension = os.path.splitext(path)
    if any(os.path.exists(stem + source) for source in SOURCES.get(extension, ())):
        return True
    try:
        with open(path, "rb") as file:
            return not os.path.basename(path).startswith(".env") and bool(re.match(_BUILT, file.read(300)))
    except OSError:
        return False
