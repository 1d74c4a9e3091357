"""Work that a repository holds in one place only: in a stash, on one branch, or in a conflict being resolved."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from firsthand.git import finding, launcher
from firsthand.git.history import History

Conflict = Literal["untouched", "edited"]


class Stash(NamedTuple):
    top: str
    id: str
    at: int
    parents: list[str]  # the commit that it was made on, the index, and perhaps the untracked files


def stashes(folder: str) -> list[Stash]:
    """Newest first."""
    top = finding.top(folder)
    if top is None:
        return []
    rows = (line.split() for line in _lines(top, "rev-list", "-g", "--timestamp", "--parents", "refs/stash", "--"))
    return [Stash(top, name, int(at), parents) for at, name, *parents in rows]


def only_in(stash: Stash) -> list[str]:
    """The files whose stashed changes the work tree lacks. Lines are compared, as applying a stash merges."""
    history, base = History(stash.top), stash.parents[0]
    paths = _changed(stash.top, base, stash.id)
    old, new = dict(history.contents(base, paths)), dict(history.contents(stash.id, paths))
    for untracked in stash.parents[2:]:
        new.update(history.contents(untracked, _names(stash.top, "ls-tree", "-r", "-z", "--name-only", untracked)))
    lacking = []
    for path, data in new.items():
        before, after = set(old.get(path, b"").splitlines()), set(data.splitlines())
        now = set(finding.text_of(os.path.join(stash.top, path)).splitlines())
        if after - before - now or (after < before and (before - after) & now):
            lacking.append(path)
    return lacking


def loose_object(top: str, name: str) -> str:
    """Where git keeps an object until it is packed."""
    return os.path.join(finding.git_folders(top)[1], "objects", name[:2], name[2:])


def commits_only_on(top: str, branch: str, deleted: Sequence[str]) -> int:
    """None count if the branch was pushed and then removed there, or if HEAD has its changes, as after a squash."""
    ref = f"refs/heads/{branch}"
    if f"{ref} [gone]" in _lines(top, "for-each-ref", "--format=%(refname) %(upstream:track)", ref):
        return 0
    excluded = [f"--exclude={name}" for name in deleted]
    others = ("--not", *excluded, "--branches", "--tags", "--remotes", "--")
    commits = _lines(top, "rev-list", ref, "^HEAD", *others)
    bases = _lines(top, "merge-base", "HEAD", ref) if commits else []
    if not bases:
        return len(commits)
    if set(_changed(top, bases[0], ref)).isdisjoint(_changed(top, "HEAD", ref)):
        return 0
    unpicked = _lines(top, "rev-list", "--cherry-pick", "--right-only", f"HEAD...{ref}", "--")
    return len(set(commits).intersection(unpicked))


def branch_log(top: str, branch: str) -> tuple[str, list[int]]:
    """The file of a branch's reflog, and the time of each entry."""
    path = os.path.join(finding.git_folders(top)[1], "logs", "refs", "heads", branch)
    entries = (line.partition(b"\t")[0].split() for line in finding.text_of(path).splitlines())
    return path, [int(fields[-2]) for fields in entries if len(fields) > 3 and fields[-2].isdigit()]


def has_unpushed_commits(top: str) -> bool:
    return bool(_lines(top, "rev-list", "--max-count=1", "--branches", "--not", "--remotes", "--"))


def conflicts(top: str) -> dict[str, Conflict]:
    """By absolute path. Git keeps what it wrote into the files as the tree AUTO_MERGE."""
    paths = list(dict.fromkeys(entry.partition("\t")[2] for entry in _names(top, "ls-files", "-z", "--unmerged")))
    trees = _lines(top, "rev-parse", "--quiet", "--verify", "AUTO_MERGE") if paths else []
    written = dict(History(top).contents(trees[0], paths)) if trees else {}
    found: dict[str, Conflict] = {}
    for path in paths:
        whole = os.path.normpath(os.path.join(top, path))
        is_untouched = path in written and written[path].splitlines() == finding.text_of(whole).splitlines()
        found[whole] = "untouched" if is_untouched else "edited"
    return found


def _changed(top: str, old: str, new: str) -> list[str]:
    return _names(top, "diff-tree", "-r", "-z", "--name-only", old, new, "--")


def _names(top: str, *arguments: str) -> list[str]:
    return [os.fsdecode(name) for name in launcher.try_ask(top, *arguments).split(b"\0") if name]


def _lines(top: str, *arguments: str) -> list[str]:
    return os.fsdecode(launcher.try_ask(top, *arguments)).splitlines()
