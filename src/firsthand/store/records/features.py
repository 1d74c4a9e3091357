"""A piece of work and its tasks. Fields that hold Markdown were escaped when the text came in."""

from typing import Literal, NamedTuple

from firsthand.store.ledger import Ledger
from firsthand.store.records import memory, stored_as
from firsthand.store.records.sessions import Route

PENDING = "pending-commit"


@memory("tick\n")
class Tick(NamedTuple):
    """Each tick that firsthand wrote is also kept by its text, so that it is known again on any branch."""

    # `elsewhere`: read from a document. Nothing here observed it.
    basis: Literal["observed", "overridden", "elsewhere"]
    lines: tuple[str, ...] = ()  # Markdown: "Evidence: ...", "Overridden: ...", "Reason: ..."
    commit: str = PENDING
    snapshot: str = ""
    at: float = 0
    uncommitted: tuple[str, ...] = ()  # the files of this work that no commit held at the tick


@stored_as("object")
class Task(NamedTuple):
    id: str
    title: str  # Markdown
    tick: Tick | None = None
    refactor: bool = False


@stored_as("object")
class Feature(NamedTuple):
    slug: str
    route: Route = "inline"
    title: str = ""  # this and the next four are Markdown
    objective: str = ""
    problem: str = ""
    scope: str = ""
    constraints: str = ""
    runner: str = ""
    strict: bool = False
    files: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()
    progress: tuple[str, ...] = ()  # Markdown

    @property
    def open_tasks(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if not task.tick)

    def updating(self, new: Task) -> "Feature":
        return self._replace(tasks=tuple(new if task.id == new.id else task for task in self.tasks))

    def noting(self, markdown: str) -> "Feature":
        return self._replace(progress=(*self.progress, markdown))


@memory("reds:", "value")
class SpentFailures(NamedTuple):
    """Under strict TDD, the failing test that served each task. Its subject is the slug."""

    by_task: dict[str, str]


@memory("settled", "value")
class SettledAt(NamedTuple):
    """The last HEAD in which the commits of ticked tasks were looked for."""

    commit: str


def load(ledger: Ledger, slug: str) -> Feature | None:
    return ledger.first(Feature, "SELECT data FROM features WHERE slug = ?", slug)


def save(ledger: Ledger, feature: Feature) -> None:
    waiting = any(task.tick and task.tick.snapshot and task.tick.commit == PENDING for task in feature.tasks)
    ledger.put("features", feature, slug=feature.slug, waiting=waiting)


def slugs(ledger: Ledger) -> list[str]:
    """Newest first."""
    return [slug for (slug,) in ledger.query("SELECT slug FROM features ORDER BY at DESC")]


def awaiting_commit(ledger: Ledger) -> list[str]:
    return [slug for (slug,) in ledger.query("SELECT slug FROM features WHERE waiting")]


def runners(ledger: Ledger) -> list[str]:
    rows = ledger.query("SELECT DISTINCT json_extract(data, '$.runner') FROM features")
    return [runner for (runner,) in rows if runner]
