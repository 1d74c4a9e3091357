"""The requirements.md that hands a feature to a spec-driven flow."""

from firsthand.store.records.features import Feature, Task
from firsthand.workflow.document import EMPTY, render_task


def requirements_name(slug: str) -> str:
    return f".sdd/{slug}/requirements.md"


def render(feature: Feature) -> str:
    def tasks(kind: str) -> str:
        return "\n".join(render_task(task) for task in feature.tasks if _kind(task) == kind)

    files = ", ".join(f"`{name}`" for name in feature.files)
    sections = {
        "Objective": feature.objective,
        "Problem": feature.problem,
        "Scope": "\n\n".join(filter(None, (feature.scope, files and f"Declared files: {files}"))),
        "Constraints": feature.constraints,
        "Remaining work": tasks("open"),
        "Finished work": tasks("finished"),
        "Ticked by an override, without evidence": tasks("overridden"),
    }
    return f"# {feature.title}\n" + "".join(f"\n## {name}\n\n{body or EMPTY}\n" for name, body in sections.items())


def _kind(task: Task) -> str:
    """An override stays one in a clone, where only its lines say so."""
    if task.tick is None:
        return "open"
    proven = any(line.startswith("Evidence: `") for line in task.tick.lines)
    return "finished" if proven else "overridden"
