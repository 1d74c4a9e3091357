"""A piece of work and its tasks, as values. Fields that hold Markdown were escaped when the text came in."""

import re
from typing import Any, Literal, NamedTuple

from firsthand.errors import FirsthandError
from firsthand.text import some
from firsthand.workflow.declarations import Route
from firsthand.workflow.markdown import escape

PENDING = "pending-commit"
TASK_ID = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,22}[A-Za-z0-9])?"
MAX_TASKS = 500


class Tick(NamedTuple):
    # `elsewhere`: read from a document. Nothing here observed it.
    basis: Literal["observed", "overridden", "elsewhere"]
    lines: tuple[str, ...] = ()  # Markdown: "Evidence: ...", "Overridden: ...", "Reason: ..."
    commit: str = PENDING
    snapshot: str = ""
    at: float = 0
    uncommitted: tuple[str, ...] = ()  # the files of this work that no commit held at the tick


class Task(NamedTuple):
    id: str
    title: str  # Markdown
    tick: Tick | None = None
    refactor: bool = False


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

    def task(self, task_id: str) -> Task:
        for task in self.tasks:
            if task.id == task_id:
                return task
        known = f"Its tasks are {some([task.id for task in self.tasks], 20)}." if self.tasks else "Add it first."
        raise FirsthandError(f"{self.slug} has no task {task_id}. {known}")

    def next_id(self) -> str:
        numbers = [int(task.id[1:]) for task in self.tasks if re.fullmatch(r"T\d+", task.id)]
        return f"T{max(numbers, default=0) + 1}"

    def adding(self, task: Task) -> "Feature":
        if any(each.id == task.id for each in self.tasks):
            raise FirsthandError(f"{self.slug} already has a task {task.id}. The next free id is {self.next_id()}.")
        if len(self.tasks) >= MAX_TASKS:
            raise FirsthandError(f"{self.slug} has {MAX_TASKS} tasks, which is the limit. Declare another slug.")
        return self._replace(tasks=(*self.tasks, task))

    def updating(self, new: Task) -> "Feature":
        return self._replace(tasks=tuple(new if task.id == new.id else task for task in self.tasks))

    def ticking(self, task_id: str, tick: Tick | None) -> "Feature":
        return self.updating(self.task(task_id)._replace(tick=tick))

    def noting(self, text: str) -> "Feature":
        return self._replace(progress=(*self.progress, escape(text)))


def to_json(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: to_json(field) for name, field in value._asdict().items()}
    return [to_json(item) for item in value] if isinstance(value, tuple) else value


def from_json(data: dict[str, Any]) -> Feature:
    tasks = [Task(**{**task, "tick": task["tick"] and tick_from_json(task["tick"])}) for task in data["tasks"]]
    return Feature(**_frozen({**data, "tasks": tasks}))


def tick_from_json(data: dict[str, Any]) -> Tick:
    return Tick(**_frozen(data))


def _frozen(data: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in data.items()}
