"""Where a piece of work began. Tests are compared with that, and it follows what others did in between."""

import time
from typing import NamedTuple

from firsthand.evidence import stock
from firsthand.evidence.context import Context
from firsthand.evidence.history import History, Move
from firsthand.evidence.inventory import Comparison, TestCase, compare, role
from firsthand.evidence.stock import Stock

MOST_HARNESS_FILES, MOST_HARNESS_BYTES = 50, 64 << 10


class Work(NamedTuple):
    slug: str  # empty for checks that are run with nothing declared
    session: str
    at: float
    snapshot: str
    commit: str | None
    position: list[object]
    moved_at: float = 0  # when the commit last followed a pull, merge or checkout
    extra: tuple[TestCase, ...] = ()  # tests that must be kept, although the commit lacks them or has them weaker
    own: tuple[TestCase, ...] = ()  # tests that the commit holds, but that this work wrote
    harness: dict[str, str] | None = None  # with no commit to read them from: the harness files as they were


def begin(context: Context, slug: str, session: str, snapshot: str) -> Work:
    now = stock.take(context, snapshot)
    committed = stock.in_stock(context, Stock(now.commit, {}), now.files)
    added = compare(stock.tests_of(committed), stock.tests_of(now.files)).added
    position, harness = History(context.root).position(), None if now.commit else _harness(context, snapshot)
    return Work(slug, session, time.time(), snapshot, now.commit, position, extra=tuple(added), harness=harness)


def _harness(context: Context, snapshot: str) -> dict[str, str] | None:
    """None if it is too much to keep: a file that is left out would look new."""
    kept: dict[str, str] = {}
    for path in context.tree.files(snapshot):
        if role(path) == "harness":
            data = stock.contents(context, path)
            if data is None or len(data) > MOST_HARNESS_BYTES or len(kept) == MOST_HARNESS_FILES:
                return None
            kept[path] = data.decode("latin-1")
    return kept


def save(context: Context, work: Work) -> None:
    context.ledger.remember(f"work:{work.slug}", work._asdict())


def stored(context: Context, slug: str | None) -> Work | None:
    """Without a slug, the work that began last."""
    sql = (
        "SELECT data FROM memory WHERE session = '' AND agent = '' AND key GLOB 'work:*' "
        "ORDER BY json_extract(data, '$.at') DESC LIMIT 1"
    )
    data = context.ledger.value(sql) if slug is None else context.ledger.recall(f"work:{slug}")
    return data and Work(**{**data, "extra": stock.cases(data["extra"]), "own": stock.cases(data["own"])})


def current(context: Context, slug: str | None, snapshot: str) -> Work:
    """The work's baseline as of now. One that was never begun, as in a fresh clone, begins here."""
    found = stored(context, slug)
    history = History(context.root)
    if found is None:
        work = begin(context, slug or "", "", snapshot)
    elif (position := history.position()) != found.position:
        work = found._replace(position=position)
        for move in history.moves(found.position):
            work = _follow(context, history, work, move)
    else:
        work = found
    if work.commit and work.commit != (head := context.tree.head()) and not history.has(work.commit):
        work = work._replace(commit=head)  # It was rewritten and collected.
    if work != found:
        save(context, work)
    return work


def _follow(context: Context, history: History, work: Work, move: Move) -> Work:
    """Adopt the new commit, but not what this work's own commits did on the way there."""
    if not (work.commit and all(map(history.has, (work.commit, move.old, move.new)))):
        return work._replace(commit=move.new, moved_at=time.time())
    ours, theirs = _compare(context, history, work.commit, move.old), _compare(context, history, move.old, move.new)
    gone = {identity(each.test) for each in theirs.weakenings if each.test}
    extra = [test for test in work.extra if identity(test) not in gone]
    # A checkout leaves those commits behind on their branch.
    extra += [each.test for each in ours.weakenings if each.test and not move.checkout]
    own = [test for test in ours.added if identity(test) not in map(identity, work.extra)]
    return work._replace(commit=move.new, moved_at=time.time(), extra=tuple(extra), own=(*work.own, *own))


def _compare(context: Context, history: History, old: str, new: str) -> Comparison:
    paths = history.between(old, new)
    before, after = (stock.tests_of(stock.in_stock(context, Stock(commit, {}), paths)) for commit in (old, new))
    return compare(before, after)


def identity(test: TestCase) -> tuple[str, str, str]:
    return test.path, test.group, test.name
