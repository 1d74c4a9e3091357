"""Finding and adding a feature's tasks."""

import re

from firsthand.errors import FirsthandError
from firsthand.store.records.features import Feature, Task
from firsthand.text import some

TASK_ID = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,22}[A-Za-z0-9])?"
MAX_TASKS = 500


def find(feature: Feature, task_id: str) -> Task:
    for task in feature.tasks:
        if task.id == task_id:
            return task
    known = f"Its tasks are {some([task.id for task in feature.tasks], 20)}." if feature.tasks else "Add it first."
    raise FirsthandError(f"{feature.slug} has no task {task_id}. {known}")


def next_id(feature: Feature) -> str:
    numbers = [int(task.id[1:]) for task in feature.tasks if re.fullmatch(r"T\d+", task.id)]
    return f"T{max(numbers, default=0) + 1}"


def add(feature: Feature, task: Task) -> Feature:
    if any(each.id == task.id for each in feature.tasks):
        raise FirsthandError(f"{feature.slug} already has a task {task.id}. The next free id is {next_id(feature)}.")
    if len(feature.tasks) >= MAX_TASKS:
        raise FirsthandError(f"{feature.slug} has {MAX_TASKS} tasks, which is the limit. Declare another slug.")
    return feature._replace(tasks=(*feature.tasks, task))
