"""`firsthand verify`: trusting nothing that was recorded, run every check and read every feature.md."""

from typing import Any

from firsthand.config import CONFIG_NAME, Check, checks_in
from firsthand.engine import proving
from firsthand.engine.project import Project
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, ToolResult
from firsthand.evidence.checks import Order
from firsthand.evidence.receipts import runner_key
from firsthand.evidence.status import check_status
from firsthand.evidence.weakening import Review, settings
from firsthand.evidence.weakening.review import runs_tests
from firsthand.git.history import History
from firsthand.text import printable, some
from firsthand.workflow.features import document_name


def verify(
    project: Project, caller: Caller, base: str | None, allow_weakened: bool, mutate: bool = False
) -> ToolResult:
    commit = History(project.root).merge_base(base) if base else project.tree.head()
    base_checks, unread = _checks_at(project, commit) if base and commit else ((), [])
    if base and base_checks:
        unread += _added_since(project, base, base_checks)
    checks = project.config.checks or base_checks or proving.chosen(project, caller, None)
    replaced = [check for check in base_checks if runner_key(check) not in map(runner_key, checks)]
    proving.run(project, [*checks, *replaced], caller, None, Order(afresh=True, base=commit, mutate=mutate))

    review = Review.since(project, commit, checks)
    result = proving.answer(project, checks, caller, review)
    files = sorted({*project.tree.files(review.snapshot), *review.paths})
    lowered = settings.lowered(base_checks, project.config.checks, project.root, files)
    base_rows, base_lines = _of_base(project, replaced, review)
    problems, notes = _read_ticks(project)

    data = {**result.data, "base_checks": base_rows, "problems": problems, "notes": notes}
    data["weakened"] = [*data["weakened"], *lowered]
    data["unchecked"] = [*data["unchecked"], *proving.unchecked(unread)]
    if lowered and data["verdict"] == "green":
        data |= {"verdict": "weakened", "why": f"the checks are weakened: {some(lowered, 2, 200)}"}
    allowed = ("green", "weakened") if allow_weakened else ("green",)
    # A check of the base that can no longer start says nothing about the code, but a test that fails does.
    failing = [row for row in data["checks"] if row["verdict"] not in allowed]
    for check, row in zip(replaced, base_rows, strict=True):
        if row["verdict"] == "red" and (row["failed"] or (check.kind == "exit-only" and runs_tests(check))):
            failing.append(row)
    if data["verdict"] in allowed and failing:
        data |= {"verdict": failing[0]["verdict"], "why": failing[0]["why"]}
    elif data["verdict"] in allowed and problems:
        data["verdict"] = "unknown"

    lines = [result.text, *base_lines, *(f"Weakened: {text}" for text in lowered)]
    if lowered and not allow_weakened:
        lines.append("Restore that; or, once a reviewer has agreed, verify with --allow-weakened.")
    lines += [*(f"Not compared: {text}" for text in unread), *problems, *notes]
    return ToolResult(printable("\n".join(lines)), data["verdict"] in allowed, data)


def _checks_at(project: Project, commit: str) -> tuple[tuple[Check, ...], list[str]]:
    """The base's checks, or else why they are not known."""
    history = History(project.root)
    for _, data in history.contents(commit, [CONFIG_NAME]):
        try:
            checks = checks_in(data, CONFIG_NAME)
        except UsageError as error:
            return (), [f"{CONFIG_NAME}, as the base's cannot be read: {error}"]
        return checks, [] if checks else [f"{CONFIG_NAME}, as the base's has no check"]
    why = history.unavailable(commit, [CONFIG_NAME]).get(CONFIG_NAME, "the base has none")
    return (), [f"{CONFIG_NAME}, as {why}"]


def _added_since(project: Project, base: str, at_fork: tuple[Check, ...]) -> list[str]:
    """This branch may lack the files for a check that the base has gained since, so it is only mentioned."""
    known = set(map(runner_key, (*at_fork, *project.config.checks)))
    newer = [check for check in _checks_at(project, base)[0] if runner_key(check) not in known]
    return [f"the check `{check.name}`, as the base set it after this branch left; merge the base" for check in newer]


def _of_base(project: Project, checks: list[Check], review: Review) -> tuple[list[dict[str, Any]], list[str]]:
    rows, lines = [], []
    for check in checks:
        status = check_status(project, check, review)
        row = proving.data_of(project, status)
        rows.append(row)
        lines.append(f"As the base runs it, {proving.headline(status)}")
        lines += [f"  {each['id']}" for each in row["failures"][: proving.SHOWN_FAILURES]]
        if status.verdict != "green":
            lines.append(f"Log: {row['log']}")
    return rows, lines


def _read_ticks(project: Project) -> tuple[list[str], list[str]]:
    """What fails the verification, and what else a reviewer should know."""
    problems, notes = [], []
    for slug in project.features.slugs():
        try:
            feature = project.features.load(slug)
        except FirsthandError as error:
            problems.append(str(error))
            continue
        for task in feature.tasks if feature else ():
            if task.tick is None:
                continue
            name = f"{document_name(slug)}: {task.id}"
            evidence = [line for line in task.tick.lines if line.startswith("Evidence: ")]
            if not evidence:
                problems.append(f"{name} is ticked without an evidence line. Tick it through firsthand.")
            elif any(line.startswith("Evidence: overridden") for line in evidence):
                notes.append(f"{name} was ticked by an override.")
    return problems, notes
