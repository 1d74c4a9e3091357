"""Which names in a folder are part of a snapshot."""

import os
import stat
from collections.abc import Iterable
from hashlib import sha256

from firsthand.evidence.tree.disk import as_folder, slashed
from firsthand.git.finding import text_of
from firsthand.git.patterns import parse
from firsthand.git.repository import Repository, Settings

NEVER = (b".git", b".git/", b".firsthand", b".firsthand/")

# What running, testing or merely opening a project leaves behind, in gitignore syntax. It counts only when tracked.
LITTER = {
    "Python": "__pycache__ *.pyc *.pyo *.egg-info .eggs .venv .tox .nox .ipynb_checkpoints",
    "Python tools": ".pytest_cache .mypy_cache .ruff_cache .hypothesis .import_linter_cache .dmypy.json",
    "Coverage data": ".coverage .coverage.* .coverage-journal .nyc_output",
    "JavaScript": "node_modules .eslintcache .parcel-cache .turbo *.tsbuildinfo",
    "Other builds": ".gradle .zig-cache",
    "Editors and systems": ".DS_Store Thumbs.db .*.sw[a-p] *~ .#* [#]*# .nfs[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*",
    "Agents": "**/.claude/settings.local.json",
}
_LITTER = "\n".join(" ".join(LITTER.values()).split()).encode()


class Scope:
    """The rules in force in a folder. Paths are absolute, and a folder's path or name ends in a slash.

    Subfolders that add nothing share their parent's scope. Equal keys mean equal rules.
    """

    def __init__(
        self,
        repositories: tuple[Repository, ...],
        files: tuple[tuple[bytes, bytes], ...],
        ignore_case: bool,
        only_tracked: bool = False,
    ) -> None:
        self.repositories = repositories
        self.repository = repositories[-1] if repositories else None
        self._files = files  # (folder, text) of each ignore file, the one that wins first
        self._ignore_case = ignore_case
        self._only_tracked = only_tracked
        top = self.repository and self.repository.top
        key = sha256(repr((top, ignore_case, only_tracked, [(folder, len(text)) for folder, text in files])).encode())
        key.update(b"".join([_LITTER, *(text for _, text in files)]))
        self.key = key.digest()[:16]

    @classmethod
    def of_repository(cls, top: bytes, repositories: tuple[Repository, ...]) -> "Scope":
        settings = Settings(top)
        local = text_of(repositories[-1].common + b"/info/exclude") if repositories else b""
        return cls(repositories, ((top, local), (top, settings.global_excludes())), settings.enabled(b"ignorecase"))

    @classmethod
    def above(cls, root: bytes) -> "Scope":
        """The rules that reach the root from outside it."""
        repository = Repository.around(root)
        if not repository:
            return cls.of_repository(root, ())
        folder = repository.top
        scope = outermost = cls.of_repository(folder, (repository,))
        for name in root[len(folder) :].split(b"/")[:-1]:
            scope = scope.with_ignore_file(folder)
            if scope._ignores(folder, name + b"/"):
                # Obeying a repository that ignores the whole project would make all its states look alike.
                return cls((repository,), ((root, outermost._files[-1][1]),), outermost._ignore_case)
            folder += name + b"/"
        return scope

    def with_repository(self, folder: bytes) -> "Scope | None":
        """A repository starts afresh. None for a linked worktree of an enclosing one, which is its own project."""
        found = None if self.repository and self.repository.top == folder else Repository.at(folder)
        if not found:
            return self
        if any(found.common == outer.common for outer in self.repositories):
            return None
        return self.of_repository(folder, (*self.repositories, found))

    def with_ignore_file(self, folder: bytes) -> "Scope":
        text = b"" if self._only_tracked else text_of(folder + b".gitignore", follow=False)
        return Scope(self.repositories, ((folder, text), *self._files), self._ignore_case) if text else self

    def only_tracked(self) -> "Scope":
        """The scope inside an excluded folder that holds tracked files."""
        return self if self._only_tracked else Scope(self.repositories, (), self._ignore_case, only_tracked=True)

    def excludes(self, folder: bytes, name: bytes) -> bool:
        """Whether the name counts only if it is tracked."""
        if self._only_tracked or self._ignores(folder, name):
            return True
        parent = folder[folder.rfind(b"/", 0, -1) + 1 :]
        return bool(parse(_LITTER, False).excludes(parent, name))

    def tracks(self, path: bytes) -> bool:
        return self.repository is not None and self.repository.tracks(path[len(self.repository.top) :])

    def _ignores(self, folder: bytes, name: bytes) -> bool:
        for base, text in self._files:
            if text and (verdict := parse(text, self._ignore_case).excludes(folder[len(base) :], name)) is not None:
                return verdict
        return False


def left_out(root: bytes, paths: Iterable[str]) -> set[str]:
    root = as_folder(root)
    scopes: dict[bytes, Scope | None] = {}

    def inside(folder: bytes) -> Scope | None:
        """None if nothing in the folder counts."""
        if not scopes:
            scopes[root] = Scope.above(root).with_ignore_file(root)
        here, scope = root, scopes[root]
        for name in folder[len(root) :].split(b"/")[:-1]:
            parent, here = here, here + name + b"/"
            if here not in scopes:
                scopes[here] = scope and _enter(scope, parent, name + b"/")
            scope = scopes[here]
        return scope

    def counts(given: str) -> bool:
        try:
            path = os.fsencode(given)
        except UnicodeEncodeError:
            return False
        if b"\0" in path:
            return False
        # A write through a linked folder lands in the folder that it names.
        parent, name = os.path.split(os.path.join(root, path))
        whole = slashed(os.path.normpath(os.path.join(os.path.realpath(parent), name)))
        if not (whole + b"/").startswith(root):
            return False
        try:
            mode = os.lstat(whole).st_mode
        except OSError:
            mode = 0
        if stat.S_ISDIR(mode) or not name:
            return inside(whole + b"/") is not None
        folder = whole.removesuffix(name)
        scope = inside(folder)
        if not scope or name in NEVER or (mode and not stat.S_ISREG(mode) and not stat.S_ISLNK(mode)):
            return False
        # What does not exist yet may become a folder, unless its name has a file's extension.
        may_be_folder = not mode and b"." not in name[1:]
        excluded = scope.excludes(folder, name) or (may_be_folder and scope.excludes(folder, name + b"/"))
        return not excluded or scope.tracks(whole if mode else whole + b"/")

    return {path for path in paths if not counts(path)}


def _enter(scope: Scope, parent: bytes, name: bytes) -> Scope | None:
    excluded = scope.excludes(parent, name)
    if name in NEVER or (excluded and not scope.tracks(parent + name)):
        return None
    inner = (scope.only_tracked() if excluded else scope).with_repository(parent + name)
    return inner and inner.with_ignore_file(parent + name)
