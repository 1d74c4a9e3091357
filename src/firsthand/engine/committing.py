"""What came of a command line that was to make a commit."""

import re

from firsthand.engine.project import Project
from firsthand.engine.rulings import enforce
from firsthand.engine.world import LiveWorld
from firsthand.events import AfterTool, Decision
from firsthand.gates.commands import calls_of, git_options
from firsthand.gates.commit import hooks_switch
from firsthand.gates.judging import judge
from firsthand.gates.model import Committed
from firsthand.store.records.calls import PendingCall
from firsthand.store.records.sessions import CommitRejected

# git says nothing of its own when a hook rejects a commit.
_GITS_OWN_REASONS = r"(?m)^(nothing (added )?to commit|no changes added to commit|fatal: |error: (pathspec|gpg))"


def after_commit(project: Project, event: AfterTool, call: PendingCall) -> Decision:
    commits = [each for each in calls_of(event.action) if git_options(each).operands[:1] == ["commit"]]
    if not commits or event.ended != "exited":
        return Decision()
    head = project.tree.head()
    if head != call.head:
        return enforce(project, event.caller, judge(Committed(event.caller), LiveWorld(project, event.caller))).decision
    succeeded = event.exit_code == 0 and all(each.status_shown for each in commits)  # in another repository
    if not (succeeded or hooks_switch(event.action) or re.search(_GITS_OWN_REASONS, event.output)):
        project.ledger.save(CommitRejected(head or "", call.at), session=event.caller.session)
    return Decision()
