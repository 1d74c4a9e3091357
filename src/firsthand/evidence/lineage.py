"""Which commits are a piece of work's own, and which came in from other branches.

A commit is the work's own if one of the agent's git commands made it, on whatever branch, or if it was made on top of
HEAD. Every other commit is theirs. Their commits come in as ancestors of HEAD, or as copies: a squash, a cherry-pick
or a rebase. A copy is never trusted, as a conflict may have been resolved in it; its original is.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from firsthand.errors import StateError
from firsthand.evidence.context import Context
from firsthand.git.graph import Commit, Graph
from firsthand.git.history import History
from firsthand.store.records.work import Work, last_run_at, latest

Commands = Sequence[Sequence[str]]

_COMMITTING = {"commit", "merge", "pull", "rebase", "cherry-pick", "revert", "am"}
_UNDOING = {"reset", "restore", "--abort", "--skip"}
_WATCHED = {*_COMMITTING, *_UNDOING, "checkout", "switch", "push"}
_MOST_ORIGINALS = 1000


class Arrived(NamedTuple):
    heads: list[str]  # the newest commits with nothing of the work's in their history, the latest first
    patches: list[Commit]  # their commits that are copied, or built on the work's own, oldest first
    unproven: set[str]  # the patches that may have been taken back since


def trace(context: Context, work: Work) -> tuple[Work, Arrived]:
    """What has come in, and the work with what that showed about its commits."""
    head, graph = context.tree.head(), Graph(context.root)
    merging, copying = graph.being_merged(), graph.being_copied()
    if not head:
        arrived = Arrived([], [], set())
    elif head == work.commit and not (merging or copying or work.copied):
        arrived = Arrived([head], [], set())
    elif work.commit and not History(context.root).has(work.commit):
        arrived = Arrived([head], [], set())  # It was rewritten and collected.
    else:
        work, arrived = _Tracer(graph, work, head, merging).run(copying)
    followed = tuple(sorted({*arrived.heads, *(patch.id for patch in arrived.patches)} - {work.commit or ""}))
    if followed != work.followed:
        # Recording a run saves the work first, so every run so far is from before.
        work = work._replace(followed=followed, moved_at=max(work.at, last_run_at(context.ledger)))
    return work, arrived


class _Tracer:
    def __init__(self, graph: Graph, work: Work, head: str, merging: list[str]) -> None:
        self.graph, self.work, self.head, self.tips = graph, work, head, [*merging, head]
        self.start = [work.commit] if work.commit else []
        self.new = graph.log(*self.tips, "--not", *self.start)
        self.branch = graph.branch()
        self.theirs = set(work.theirs)
        made_here = graph.made_on_head(head)
        if made_here is None:
            # With no reflog: what is on HEAD's own line, and on no other branch.
            others = (f"--exclude={self.branch}", "--branches", "--remotes", "FETCH_HEAD")
            made_here = dict.fromkeys(graph.ids("--first-parent", head, "--not", *self.start, *others), "")
        self.made_here = made_here

    def run(self, copying: list[str]) -> tuple[Work, Arrived]:
        own = self._own_among(self.new)
        tainted = {commit.id for commit in own}  # with all that is built on them
        patches = []
        for commit in reversed(self.new):
            if commit.id not in tainted and tainted.intersection(commit.parents):
                tainted.add(commit.id)
                patches.append(commit)
        originals = self._originals(own)
        claimed = self._claimed([*self.work.copied, *copying])
        copied = {commit.id: commit for commit in [*claimed, *originals]}
        heads = self._heads(tainted, has_theirs=len(own) < len(self.new))
        work = self.work._replace(
            ours=tuple(dict.fromkeys([*self.work.ours, *(commit.id for commit in own)])),
            theirs=tuple(dict.fromkeys([*self.work.theirs, *heads])),
            copied=tuple(dict.fromkeys([*self.work.copied, *copied])),
        )
        patches = [commit for commit in [*copied.values(), *patches] if len(commit.parents) == 1]
        return work, Arrived(heads, patches, set(copied).difference(commit.id for commit in originals))

    def _own_among(self, commits: list[Commit]) -> list[Commit]:
        own = []
        for commit in commits:
            if commit.id in self.theirs:
                self.theirs.update(commit.parents)
            elif commit.id in self.work.ours or (commit.id in self.made_here and commit.time >= int(self.work.at)):
                own.append(commit)
        return own

    def _heads(self, tainted: set[str], has_theirs: bool) -> list[str]:
        parents = [parent for commit in self.new if commit.id in tainted for parent in reversed(commit.parents)]
        heads = [commit for commit in [*self.tips, *parents] if commit not in tainted]
        if not has_theirs and self.branch and self.branch == self.work.branch:
            heads = [*self.start, *heads]  # Amending or resetting its own branch does not free the work of its tests.
        return self.graph.independent(list(dict.fromkeys(heads)))

    def _originals(self, own: list[Commit]) -> list[Commit]:
        """Their commits that the work's are copies of, oldest first."""
        if not own:
            return []
        anywhere = ("--branches", "--remotes", "--reflog", "FETCH_HEAD", *self.start, *self.work.copied)
        elsewhere = self.graph.log(f"-{_MOST_ORIGINALS}", *anywhere, "--not", *self.tips)
        ours = self._own_among(elsewhere)
        theirs = [commit for commit in reversed(elsewhere) if commit not in ours]
        squashed = self._squashed([commit.id for commit in own if commit.id not in self.work.ours], theirs)
        return [
            commit for commit in theirs if commit.id in squashed or any(self._is_copy(each, commit) for each in own)
        ]

    def _is_copy(self, commit: Commit, original: Commit) -> bool:
        if commit.author != original.author:
            return False
        # Two commits can be written in one second, and a copy can be given a new message.
        was_picked = "cherry-pick" in self.made_here.get(commit.id, "")
        return commit.subject == original.subject or was_picked or commit.time > commit.author[1]

    def _squashed(self, unseen: list[str], theirs: list[Commit]) -> set[str]:
        """A squash that no hook saw is known by its contents: it has each of a commit's files as their branch does."""
        if not (unseen and theirs):
            return set()
        written = self.graph.files_written([*unseen, *(commit.id for commit in theirs)])
        versions = {file for commit in theirs for file in written.get(commit.id, ())}
        found = set()
        for squash in unseen:
            taken = {path for path, _ in written.get(squash, set()) & versions}
            for commit in theirs:
                paths = {path for path, _ in written.get(commit.id, ())}
                if paths and paths <= taken:
                    found.add(commit.id)
        return found

    def _claimed(self, ids: list[str]) -> list[Commit]:
        if not ids:
            return []
        outside = set(self.graph.ids(*ids, "--not", *self.tips))
        commits = {commit.id: commit for commit in self.graph.log("--no-walk", *ids) if commit.id in outside}
        ours = self._own_among(list(commits.values()))
        return [commits[name] for name in ids if name in commits and commits[name] not in ours]


def shows(context: Context, commit: Commit) -> bool:
    """Whether any of what the commit did to tests or harness is in the files now."""
    from firsthand.evidence import outlines
    from firsthand.evidence.inventory import role
    from firsthand.store.records.runs import TestsAtCommit

    if not commit.parents:
        return False
    history = History(context.root)
    paths = history.between(commit.parents[0], commit.id)
    harness = [path for path in paths if role(path) == "harness"]
    earlier = dict(history.contents(commit.parents[0], harness))
    if any(earlier.get(path) != outlines.contents(context, path) for path in harness):
        return True
    before = outlines.tests_of(outlines.as_of(context, TestsAtCommit(commit.parents[0], {}), paths))
    after = outlines.tests_of(outlines.as_of(context, TestsAtCommit(commit.id, {}), paths))
    now = set(outlines.tests_of(outlines.on_disk(context, paths)))
    return bool(set(before).difference(after, now) or now.intersection(after).difference(before))


def before_git(context: Context, commands: Commands, slug: str = "") -> None:
    """Note how things stand: the commands may delete a branch, or commit a squash and so end all trace of it."""
    work = _work_of(context, slug) if _words(commands) & _WATCHED else None
    if not work:
        return
    graph = Graph(context.root)
    with suppress(StateError):  # The commands may be the ones that repair the repository.
        # Two seconds, since the call began a moment ago.
        recent = tuple(graph.made_since(time.time() - 2))
        work, _ = trace(context, work)
        copied = dict.fromkeys([*work.copied, *_to_be_copied(graph, commands)])
        context.ledger.update(work._replace(recent=recent, copied=tuple(copied)), work.slug)


def after_git(context: Context, commands: Commands, began: float, slug: str = "", folders: Iterable[str] = ()) -> None:
    """Note the commits that the agent's commands made or copied, here and in the other `folders` where they ran."""
    words = _words(commands)
    work = _work_of(context, slug) if words & (_COMMITTING | _UNDOING) else None
    if not work:
        return
    graph = Graph(context.root)
    with suppress(StateError):
        fetched = ("--remotes", "FETCH_HEAD") if words & {"pull", "fetch"} else ()
        made = []
        for place in map(Graph, {context.root, *folders}):
            made += place.made_here(place.made_since(began, "--not", *work.recent, *fetched))
        copied = list(dict.fromkeys([*work.copied, *_to_be_copied(graph, commands)]))
        if copied and words & _UNDOING:
            kept = {commit.id for commit in graph.log("--no-walk", *copied) if shows(context, commit)}
            copied = [commit for commit in copied if commit in kept]
        context.ledger.update(work._replace(ours=(*work.ours, *made), copied=tuple(copied)), work.slug)


def _work_of(context: Context, slug: str) -> Work | None:
    declared = context.ledger.load(Work, slug) if slug else None
    return declared or latest(context.ledger)


def _words(commands: Commands) -> set[str]:
    return {word for argv in commands for word in argv}


def _to_be_copied(graph: Graph, commands: Commands) -> list[str]:
    found: list[str] = []
    for argv in commands:
        names = [word for word in argv[1:] if not word.startswith("-")]
        if "cherry-pick" in argv:
            found += graph.ids("--reverse", "--no-walk", *names)
        elif "--squash" in argv and "pull" in argv:
            found += graph.ids("--reverse", "FETCH_HEAD", "--not", "HEAD")
        elif "--squash" in argv and "merge" in argv:
            found += graph.ids("--reverse", *names, "--not", "HEAD")
    return found
