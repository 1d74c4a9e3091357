"""`firsthand verify`: trusting nothing that was recorded, run every check and read every feature.md."""

from collections.abc import Iterator

from firsthand.engine import proving
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError
from firsthand.events import Caller, ToolResult
from firsthand.evidence.history import History
from firsthand.evidence.weakening import Review
from firsthand.evidence.work import Work
from firsthand.workflow.features import document_name


def verify(project: Project, caller: Caller, base: str | None, allow_weakened: bool) -> ToolResult:
    checks = project.config.checks or proving.chosen(project, caller, None)
    commit = History(project.root).merge_base(base) if base else project.tree.head()
    work = Work("", "", float("inf"), project.tree.snapshot(), commit, [])
    proving.run(project, checks, caller, None)
    result = proving.answer(project, checks, caller, Review(project, work, project.tree.snapshot(), afresh=True))
    verdicts = {row["verdict"] for row in result.data["checks"]} - {"green", *["weakened"] * allow_weakened}
    found = list(_ticks(project))
    problems, notes = [text for text, bad in found if bad], [text for text, bad in found if not bad]
    verdict = result.data["verdict"] if verdicts or not problems else "unknown"
    data = {**result.data, "verdict": verdict, "problems": problems, "notes": notes}
    return ToolResult("\n".join([result.text, *problems, *notes]), not verdicts and not problems, data)


def _ticks(project: Project) -> Iterator[tuple[str, bool]]:
    """What a reviewer should know, and whether it fails the verification."""
    for slug in project.features.slugs():
        try:
            feature = project.features.load(slug)
        except FirsthandError as error:
            yield str(error), True
            continue
        for task in feature.tasks if feature else ():
            evidence = [line for line in (task.tick.lines if task.tick else ()) if line.startswith("Evidence: ")]
            if task.tick and not evidence:
                yield (
                    f"{document_name(slug)}: {task.id} is ticked without an evidence line. Tick it through firsthand.",
                    True,
                )
            elif any(line.startswith("Evidence: overridden") for line in evidence):
                yield f"{document_name(slug)}: {task.id} was ticked by an override.", False
