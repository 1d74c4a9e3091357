"""A session that works in several work trees of one repository, each of which has a ledger of its own.

A declaration goes with the session from the main checkout into a work tree. Evidence never does. And an agent that
stays in one work tree while it declares for another has its tools act on that other one.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from firsthand.config import find_root, require_root
from firsthand.engine.project import Project, open_project
from firsthand.errors import FirsthandError
from firsthand.events import Caller
from firsthand.git.finding import main_checkout
from firsthand.store.folder import state_path
from firsthand.store.ledger import open_ledger
from firsthand.store.records.sessions import Declaration, UserTurns
from firsthand.store.records.work_trees import CarriedOver, DeclaredFor, WorkedIn
from firsthand.workflow import declarations


def carry_over(project: Project, caller: Caller) -> None:
    """Take up what the session declared in the main checkout, unless it has declared for this work tree."""
    main_root = main_checkout(project.root)
    if main_root == project.root or not os.path.isdir(state_path(main_root)):
        return
    here = project.ledger.load(Declaration, session=caller.session)
    if here and project.ledger.load(CarriedOver, session=caller.session) != CarriedOver(here.at):
        return
    # Without it the agent is asked to declare again, which is a way out.
    with suppress(FirsthandError, OSError), open_project(main_root) as main:
        there = main.ledger.load(Declaration, session=caller.session)
        if there and (here is None or here.at < there.at):
            _take_up(project, main, there, caller.session)


def _take_up(project: Project, main: Project, declaration: Declaration, session: str) -> None:
    from firsthand.evidence import recording, work

    slug, ledger = declaration.slug, project.ledger
    feature = main.features.load(slug)
    begun = None
    if declaration.intent == "change" and work.stored(project, slug) is None:
        begun = work.begin(project, slug, session, project.tree.snapshot())
    # Each ledger counts the user's turns for itself.
    turns_since = _user_turns(main, session) - declaration.user_turns
    user_turns = _user_turns(project, session) - turns_since
    with ledger.transaction():
        ledger.save(declaration._replace(user_turns=user_turns), session=session)
        ledger.save(CarriedOver(declaration.at), session=session)
        if begun:
            recording.begin_work(project, begun)
        if feature and project.features.load(slug) is None:
            # A tick speaks of the files that it was made on.
            project.features.save(feature._replace(tasks=feature.open_tasks))


def _user_turns(project: Project, session: str) -> int:
    return (project.ledger.load(UserTurns, session=session) or UserTurns()).number


def note_visit(project: Project, caller: Caller, since: float) -> None:
    """If the caller reached this project from another of its work trees, leave word there, also of a declaration."""
    home = find_root(caller.cwd)
    if home is None or home == project.root or main_checkout(home) != main_checkout(project.root):
        return
    declaration = declarations.current(project.ledger, caller)
    with open_ledger(home) as ledger, ledger.transaction():
        visited = ledger.load(WorkedIn, session=caller.session) or WorkedIn()
        if project.root not in visited.roots:
            ledger.save(WorkedIn((*visited.roots, project.root)), session=caller.session)
        if declaration and declaration.at >= since and caller.role not in declarations.READ_ONLY:
            ledger.save(DeclaredFor(project.root, declaration.at), session=caller.session, agent=caller.agent)


def declared_root(home: str, caller: Caller) -> str:
    """The work tree that the caller's latest declaration from `home` was for, while it exists."""
    with open_ledger(home) as ledger:
        words = (ledger.load(DeclaredFor, session=caller.session, agent=agent) for agent in {"", caller.agent})
        elsewhere = max(filter(None, words), key=lambda word: word.at, default=None)
        if elsewhere is None or find_root(elsewhere.root) != elsewhere.root:
            return home
        here = declarations.current(ledger, caller._replace(role=""))
    if here and here.at > elsewhere.at:
        return home
    return elsewhere.root


@contextmanager
def tools_project(arguments: Mapping[str, Any], caller: Caller, as_declared: bool = True) -> Iterator[Project]:
    """The named project, or else the caller's. The command line always acts on the folder that it is typed in."""
    root = require_root(os.path.join(caller.cwd, arguments.get("project", "")))
    if as_declared and "project" not in arguments and caller.host != "cli":
        root = declared_root(root, caller)
    with open_project(root) as project:
        carry_over(project, caller)
        yield project
