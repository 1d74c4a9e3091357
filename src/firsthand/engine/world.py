"""The world of a live hook or tool: it answers the gates from the project's files and ledger, and writes to neither.

Whatever is slow to find out, or to import, waits until a gate asks for it.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from firsthand.config import Check, Mode
from firsthand.engine import activity, authorship
from firsthand.engine.disk import DISK
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import BeforeTool, Caller, SettingsGuard
from firsthand.evidence import artefacts, receipts
from firsthand.gates.targets import Target
from firsthand.gates.world import Loss, Misplaced, OthersWork, Uncommitted, Unkept, World
from firsthand.git import finding, launcher
from firsthand.store.records import Record, saved
from firsthand.store.records.features import Feature
from firsthand.store.records.made import Made
from firsthand.store.records.sessions import Activity, Allowance, Declaration
from firsthand.workflow import declarations

if TYPE_CHECKING:
    from firsthand.engine.host_edits import Written
    from firsthand.gates.outcome import Outcome
    from firsthand.git.unshared import Conflict
    from firsthand.store.records.runs import Verdict


class LiveWorld(World):
    def __init__(
        self, project: Project, caller: Caller, targets: Sequence[Target] = (), guard: SettingsGuard | None = None
    ) -> None:
        super().__init__(project.root, project.config, DISK, targets, guard)
        self.project, self.caller = project, caller
        self.inherited: Declaration | None = None  # from the project that the caller works in, if that is another
        self.leased_call: BeforeTool | None = None  # a call whose writes are held to the agent's leases

    def mode(self, gate: str) -> Mode:
        return self._modes[gate]

    def has_allowance(self, gate: str) -> bool:
        return self.project.ledger.load(Allowance, gate) is not None

    def declaration(self) -> Declaration | None:
        return declarations.latest(self._own_declaration, self.inherited)

    def recall(self, kind: type[Record], subject: str = "") -> Record | None:
        return self.project.ledger.load(kind, subject, session=self.caller.session)

    def is_in_protected_call(self) -> bool:
        return any(call.protected for call in self.project.calls_under_way(self.caller.session))

    def feature(self, slug: str) -> Feature | None:
        with suppress(FirsthandError):
            return self.project.features.load(slug)
        return None

    def has_document(self, slug: str) -> bool | None:
        if self.declaration() is self.inherited:
            return None
        return self.project.features.has_document(slug)

    def is_document_damaged(self, slug: str) -> bool:
        return self.project.features.is_damaged(slug)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return self.project.tree.ignored(paths)

    def misplaced_edits(self) -> list[Misplaced]:
        doubtful = [each for each in self.written if each.doubt]
        return [Misplaced(each.name, str(each.doubt), each.text.digest, each.has_pasted_rows) for each in doubtful]

    def others_work(self, folder: str) -> OthersWork:
        top = finding.top(self.root)
        if (other := finding.top(folder)) and other != top:
            from firsthand.engine.unkept import Search

            return Search(self, self._made).others_work(other)
        if top is None or other is None:
            return OthersWork(folder)
        project, tree = self.project, self.project.tree
        dirty = tree.uncommitted(self.state()) or []
        left_by_runs = artefacts.left_by_runs(project, dirty)
        mine = set(activity.among(dirty, self._activity.session))
        match self._activity.first:
            case (str(snapshot), head) if head == tree.head():
                # The agent may have edited a file that already held somebody's work.
                mine -= set(tree.uncommitted(snapshot) or ())
        mine -= {path for path, file in self._uncommitted.items() if file.whose == "mine_then_theirs"}
        others = [path for path in dirty if path not in mine and path not in left_by_runs]
        untracked = tree.untracked(others)
        return OthersWork(top, sorted(set(others).difference(untracked)), untracked)

    def uncommitted_files(self) -> Mapping[str, Uncommitted]:
        return self._uncommitted

    def unstaged(self, paths: list[str]) -> list[str]:
        return self.project.tree.unstaged(paths)

    def is_branch(self, name: str, folder: str) -> bool:
        refs = launcher.try_ask(finding.top(folder) or self.root, "show-ref", "--heads", "--tags").split()
        return any(os.fsencode(f"refs/{kind}/{name}") in refs for kind in ("heads", "tags"))

    def changed_in_session(self) -> Sequence[str]:
        return self._activity.session

    def changed_in_turn(self) -> list[str]:
        if not self._activity.turn:
            return []
        return activity.among(artefacts.changes(self.project, self._activity.start, self.state()), self._activity.turn)

    def changed_since_commit(self) -> list[str]:
        if not self._activity.session:
            return []
        uncommitted = self.project.tree.uncommitted(self.state())
        if uncommitted is None:
            uncommitted = self.project.tree.files(self.state())
        return activity.among(uncommitted, self._activity.session)

    def added_and_uncommitted(self) -> list[str]:
        from firsthand.evidence import work
        from firsthand.git.history import History

        project, changed = self.project, self.changed_since_commit()
        if not changed:
            return []
        declared = work.stored(project, declarations.slug_of_change(self.declaration()))
        starts = filter(None, (*self._activity.first[:1], declared and declared.snapshot))
        added = {path for start in starts for path in project.tree.added(start, self.state())}.intersection(changed)
        added -= set(artefacts.left_by_runs(project, sorted(added)))
        history = History(self.root)
        committed = {path for path, _ in history.contents(self.head(), added)}
        return sorted(added.difference(committed, history.unavailable(self.head(), added)))

    def head(self) -> str:
        return self.project.tree.head() or ""

    def state(self) -> str:
        return self._snapshot

    def unkept(self, losses: Iterable[Loss]) -> list[Unkept]:
        present = [loss for loss in losses if os.path.lexists(loss.path)]
        if not present:
            return []
        from firsthand.engine.unkept import Search

        return Search(self, self._made).run(present)

    def made(self, path: str) -> bool:
        return authorship.has_made(self._made, path)

    def made_repository(self, folder: str) -> bool:
        top = finding.top(folder)
        return top is not None and self.made(finding.git_folders(top)[1])

    def made_elsewhere(self) -> Sequence[str]:
        return self._made.elsewhere

    def only_in_stash(self, folder: str, names: Sequence[str]) -> list[str] | None:
        from firsthand.git import unshared

        stashes = unshared.stashes(folder)
        if names:
            numbers = {name.removeprefix("stash@{").removesuffix("}") for name in names}
            stashes = [stash for number, stash in enumerate(stashes) if str(number) in numbers]
        if not stashes:
            return None
        return [path for stash in stashes for path in authorship.others_changes(self._made, stash)]

    def only_on_branches(self, folder: str, names: Sequence[str]) -> dict[str, int]:
        from firsthand.git import unshared

        top = finding.top(folder)
        if top is None:
            return {}
        theirs = [name for name in names if not authorship.has_made_branch(self._made, top, name)]
        return {name: commits for name in theirs if (commits := unshared.commits_only_on(top, name, names))}

    def conflicts(self, folder: str) -> "dict[str, Conflict]":
        from firsthand.git import unshared

        top = finding.top(folder)
        return unshared.conflicts(top) if top else {}

    def checks(self) -> Sequence[Check]:
        declaration = self.declaration()
        if self.config.checks or declaration is None:
            return self.project.runners(None)
        return self.project.runners(self.feature(declaration.slug))

    def run_after(self, check: Check, paths: set[str]) -> "tuple[Verdict, str]":
        """Less is asked here than of a tick, since `stop` and `commit` speak without being asked.

        Other people's later changes do not matter, and neither does a hidden exit status, if everything passed.
        """
        from firsthand.evidence.checks import without_receipt
        from firsthand.evidence.status import passed

        project = self.project
        own = without_receipt(project, check, 0)
        if own and own[1] == "running":
            return "running", ""
        whole = (run for run in receipts.history(project.ledger, check) if run.whole)
        told = (run for run in whole if not run.flaw or run.verdict in ("green", "red", "running"))
        # Not only the latest: an agent may take its fix out to see a test fail, and put it back.
        for run in islice(told, 4):
            changed = artefacts.changes(project, run.snapshot, self.state(), since=run.at)
            if not run.edited_first:
                changed += run.during
            if paths.isdisjoint(changed):
                return ("green", "") if passed(project, check, run) else (run.verdict, run.why)
        return super().run_after(check, paths)

    def latest_verdicts(self, check: Check, most: int, since: float = 0) -> "list[Verdict]":
        runs = (run for run in receipts.history(self.project.ledger, check) if run.counts)
        return [run.verdict for run in islice(runs, most) if run.at > since]

    def outcome(self) -> "Outcome":
        return self._outcome

    @cached_property
    def _outcome(self) -> "Outcome":
        from firsthand.engine.outcomes import of_session

        return of_session(self.project, self.caller)

    @cached_property
    def written(self) -> "list[Written]":
        """The leasable files that the call is about to change."""
        if self.leased_call is None or not self.targets:
            return []
        from firsthand.engine.host_edits import survey

        return survey(self.project, self.leased_call, list(self.targets))

    @cached_property
    def _modes(self) -> dict[str, Mode]:
        return self.project.modes(self.caller.session)

    @cached_property
    def _own_declaration(self) -> Declaration | None:
        return declarations.current(self.project.ledger, self.caller)

    @cached_property
    def _activity(self) -> Activity:
        return activity.of(self.project, self.caller.session)

    @cached_property
    def _uncommitted(self) -> dict[str, Uncommitted]:
        versions = saved.current(self.project.ledger)
        return {path: _seen_by(self.caller.session, each) for path, each in versions.items() if each.value}

    @cached_property
    def _made(self) -> Made:
        return authorship.of(self.project, self.caller.session)

    @cached_property
    def _snapshot(self) -> str:
        return self.project.tree.snapshot()


def _seen_by(session: str, version: saved.Version) -> Uncommitted:
    kept = bool(version.digest)
    if version.author == session:
        return Uncommitted("mine" if set(version.earlier) <= {session} else "theirs_then_mine", kept)
    if session in version.earlier:
        return Uncommitted("mine_then_theirs", kept)
    return Uncommitted("user" if version.author == saved.USER else "other_agent", kept)
