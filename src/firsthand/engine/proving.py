"""Running a project's checks, and putting their standing into words and data."""

import time
from collections.abc import Sequence
from typing import Any

from firsthand.config import CONFIG_NAME, UNPINNED, Check
from firsthand.engine.project import Project, open_project
from firsthand.errors import UsageError
from firsthand.events import Caller, ToolResult
from firsthand.evidence import checks, work
from firsthand.evidence.standing import Standing, standing
from firsthand.evidence.weakening import Review
from firsthand.jobs.folder import Folder
from firsthand.store import state_folder
from firsthand.text import mask, nearest, one_line, printable
from firsthand.workflow import declarations
from firsthand.workflow.remedies import remedy

SHOWN_FAILURES, SHOWN_LINES = 3, 8


def review(project: Project, slug: str | None) -> Review:
    now = project.tree.snapshot()
    return Review(project, work.current(project, slug, now), now)


def declared_slug(project: Project, caller: Caller) -> str | None:
    declaration = declarations.current(project.ledger, caller)
    return declaration.slug if declaration and declaration.intent == "change" else None


def chosen(project: Project, caller: Caller, name: str | None) -> Sequence[Check]:
    """The named check, or all that a tick may need."""
    named = {check.name: check for check in project.config.checks}
    if name and name not in named and named:
        raise UsageError(f"There is no check `{one_line(name, 40)}`. {nearest(name, named)}")
    slug = declared_slug(project, caller)
    found = (
        [named[name]] if name in named else project.runners(project.features.load(slug) if slug and not named else None)
    )
    if UNPINNED in found:
        raise UsageError(
            f'{CONFIG_NAME} has no check. The user can add one: [checks.test] with run = "pytest" below it.'
        )
    return found


def run(project: Project, wanted: Sequence[Check], caller: Caller, seconds: float | None) -> None:
    """Start the checks, and wait for them, at most that long."""
    slug = declared_slug(project, caller)
    if work.stored(project, slug) is None:
        review(project, slug)  # Without a declaration, the baseline is from before the first run.
    wait(project, checks.start(project, wanted, caller.session), seconds)


def wait(project: Project, ids: Sequence[str], seconds: float | None) -> None:
    jobs, began = checks.check_jobs(project.state), time.monotonic()
    for job_id in ids:
        jobs.wait(job_id, None if seconds is None else max(0, began + seconds - time.monotonic()))


def answer(project: Project, wanted: Sequence[Check], caller: Caller, under: Review | None = None) -> ToolResult:
    under = under or review(project, declared_slug(project, caller))
    standings = [standing(project, check, under) for check in wanted]
    rows = [data_of(project, each) for each in standings]
    deciding = min(rows, key=lambda row: {"green": 2, "running": 1}.get(row["verdict"], 0))
    totals = {name: sum(row[name] for row in rows) for name in ("passed", "failed", "skipped")}
    text = "\n".join(_words(project, each, row, caller) for each, row in zip(standings, rows, strict=True))
    return ToolResult(text, deciding["verdict"] == "green", {**deciding, **totals, "checks": rows})


def check_news(root: str) -> str:
    names = {status["name"] for status in checks.check_jobs(state_folder(root)).news(root)}
    if not names:
        return ""
    with open_project(root) as project:
        under = review(project, None)
        found = [
            standing(project, check, under) for check in project.all_runners() if check.run and check.name in names
        ]
        return "\n".join(f"firsthand: a check has ended. {headline(each)}" for each in found)


def data_of(project: Project, found: Standing) -> dict[str, Any]:
    receipt = found.receipt
    job = found.job or (receipt.job if receipt else "")
    return {
        "check": found.check.name,
        "run": mask(found.check.run),
        "verdict": found.verdict,
        "why": found.why,
        **{name: getattr(receipt, name, 0) for name in ("passed", "failed", "skipped")},
        "exit_code": receipt and receipt.exit_code,
        "exit_only": bool(receipt and receipt.exit_only),
        "flaky": found.flaky,
        "failures": [{"id": each.id, "message": each.message} for each in (receipt.failures if receipt else ())[:100]],
        "weakened": [each.text for each in found.weakenings],
        "id": job or None,
        "log": Folder(checks.jobs_root(project.state), job).path("log") if job else None,
    }


def headline(found: Standing) -> str:
    receipt = found.receipt
    counts = [f"{number} {name}" for name in ("passed", "failed", "skipped") if (number := getattr(receipt, name, 0))]
    labels = (
        found.outcome.removeprefix("success")
        if found.verdict == "green"
        else " (flaky: it also passed on these files)" * (found.flaky and found.verdict == "red")
    )
    return f"{found.check.name or 'runner'}: {', '.join([found.verdict, *counts])}{labels}"


def _words(project: Project, found: Standing, row: dict[str, Any], caller: Caller) -> str:
    lines = [headline(found)]
    if found.verdict != "green":
        failures = row["failures"] if found.verdict == "red" else []
        for failure in failures[:SHOWN_FAILURES]:
            lines += [f"  {one_line(failure['id'], 200)}", *_indented(failure["message"])]
        lines += [f"  and {row['failed'] - SHOWN_FAILURES} more"] * (len(failures) > SHOWN_FAILURES)
        if not failures and row["id"] and found.verdict in ("red", "error", "incomplete", "unknown", "empty"):
            lines += _indented(mask(checks.check_jobs(project.state).logs(row["id"], 1000, SHOWN_LINES).text))
        lines.append(f"{found.why[0].upper()}{found.why[1:]}. {remedy(found, caller)}")
    lines += [f"Log: {row['log']}"] * bool(row["log"])
    return printable("\n".join(lines))


def _indented(text: str) -> list[str]:
    return [f"    {line}" for line in text.splitlines() if line.strip()][:SHOWN_LINES]
