"""Running a project's checks, and putting their status into words and data."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from firsthand.config import CONFIG_NAME, UNPINNED, Check
from firsthand.engine import awaiting, findings, watching
from firsthand.engine.project import Project, open_project
from firsthand.errors import UsageError
from firsthand.events import Caller, ToolResult
from firsthand.evidence import checks, recording, work
from firsthand.evidence.checks import Order
from firsthand.evidence.remedies import remedy
from firsthand.evidence.status import CheckStatus, check_status, not_compared
from firsthand.evidence.weakening import Review
from firsthand.jobs.folder import Folder
from firsthand.store import state_folder
from firsthand.text import mask, nearest, one_line, printable
from firsthand.workflow import declarations

SHOWN_FAILURES, SHOWN_LINES = 3, 8
COUNTS = ("passed", "failed", "skipped")


def review(project: Project, slug: str | None) -> Review:
    now = project.tree.snapshot()
    return Review(project, work.current(project, slug, now), now, project.runners(None))


def declared_slug(project: Project, caller: Caller) -> str | None:
    return declarations.slug_of_change(declarations.current(project.ledger, caller))


def chosen(project: Project, caller: Caller, name: str | None) -> Sequence[Check]:
    """The named check, or all that a tick may need."""
    named = {check.name: check for check in project.config.checks}
    if name and named:
        if name not in named:
            raise UsageError(f"There is no check `{one_line(name, 40)}`. {nearest(name, named)}")
        return [named[name]]
    slug = None if named else declared_slug(project, caller)
    found = project.runners(project.features.load(slug) if slug else None)
    if UNPINNED in found:
        from firsthand.detect import example_command

        example = json.dumps(example_command(project.root))
        raise UsageError(
            f"{CONFIG_NAME} has no check. The user can add one: [checks.test] with run = {example} below it."
        )
    return found


def run(
    project: Project, wanted: Sequence[Check], caller: Caller, seconds: float | None, order: Order = checks.PLAIN
) -> None:
    """Start the checks, and wait for them, at most that long. A caller who gives up takes its runs along."""
    slug = declared_slug(project, caller)
    if work.stored(project, slug) is None:
        recording.record_baseline(project, slug)  # Without a declaration, the baseline is from before the first run.
    started: list[str] = []
    try:
        checks.start(project, wanted, order._replace(session=caller.session, slug=slug), started)
        awaiting.wait(project, wanted, seconds)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(awaiting.give_up(project, wanted, started, caller.session))
        raise
    if watching.current().cancelled.is_set():
        awaiting.give_up(project, wanted, started, caller.session)


def answer(project: Project, wanted: Sequence[Check], caller: Caller, under: Review | None = None) -> ToolResult:
    under = under or review(project, declared_slug(project, caller))
    statuses = [check_status(project, check, under) for check in wanted]
    rows = [data_of(project, each) for each in statuses]
    data = {**deciding(rows), "checks": rows}
    for name in COUNTS:
        data[name] = sum(row[name] for row in rows)
    data |= findings.data_of(statuses)
    words = [_words(project, each, row, caller) for each, row in zip(statuses, rows, strict=True)]
    text = printable("\n".join([*words, *findings.lines(statuses)]))
    findings.news(project, caller, statuses)  # so that a tick does not say it again
    for check in wanted:
        checks.await_supervisor(project, check)  # The caller may remove the work tree next.
    return ToolResult(text, data["verdict"] == "green", data)


def deciding(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The first check that did not pass, or else one that is still running."""
    return min(rows, key=lambda row: {"green": 2, "running": 1}.get(row["verdict"], 0))


def unchecked(reasons: Iterable[str]) -> list[dict[str, str]]:
    return [{"signal": "weakened", "why": why} for why in dict.fromkeys(reasons)]


def check_news(root: str) -> str:
    names = {status["name"] for status in checks.check_jobs(state_folder(root)).news(root)}
    if not names:
        return ""
    with open_project(root) as project:
        under = review(project, None)
        found = [
            check_status(project, check, under) for check in project.all_runners() if check.run and check.name in names
        ]
        return "\n".join(f"firsthand: a check has ended. {headline(each)}" for each in found)


def data_of(project: Project, found: CheckStatus) -> dict[str, Any]:
    receipt = found.receipt
    job = found.job or (receipt.job if receipt else "")
    failures = receipt.failures if receipt else ()
    return {
        "check": found.check.name,
        "run": mask(found.check.run),
        "verdict": found.verdict,
        "why": found.why,
        **{name: getattr(receipt, name, 0) for name in COUNTS},
        "exit_code": receipt and receipt.exit_code,
        "exit_only": bool(receipt and receipt.exit_only),
        "by_summary": bool(receipt and receipt.by_summary),
        "by_package": bool(receipt and receipt.by_package),
        "subset": found.subset,
        "flaky": found.flaky,
        "failures": [{"id": each.id, "message": each.message, "path": each.path} for each in failures[:100]],
        "weakened": [each.text for each in found.weakenings],
        **findings.data_of([found]),
        "id": job or None,
        "log": Folder(checks.jobs_root(project.state), job).path("log") if job else None,
    }


def headline(found: CheckStatus) -> str:
    counts = [f"{number} {name}" for name in COUNTS if (number := getattr(found.receipt, name, 0))]
    line = f"{found.check.name or 'runner'}: {', '.join([found.verdict, *counts])}"
    if found.verdict == "green":
        return line + found.outcome.removeprefix("success")
    if found.verdict == "red" and found.flaky:
        return f"{line} (flaky: it also passed on these files)"
    if found.uncompared:
        return f"{line} ({not_compared(found.uncompared)})"
    return line


def _words(project: Project, found: CheckStatus, row: dict[str, Any], caller: Caller) -> str:
    lines = [headline(found)]
    if found.verdict == "red" and row["failures"]:
        for failure in row["failures"][:SHOWN_FAILURES]:
            lines += [f"  {one_line(failure['id'], 200)}", *_indented(failure["message"])]
        if len(row["failures"]) > SHOWN_FAILURES:
            lines.append(f"  and {row['failed'] - SHOWN_FAILURES} more")
    elif row["id"] and found.verdict in ("red", "error", "incomplete", "unknown", "empty"):
        lines += _indented(mask(checks.check_jobs(project.state).logs(row["id"], 1000, SHOWN_LINES).text))
    if found.verdict != "green":
        lines.append(f"{found.why[0].upper()}{found.why[1:]}. {remedy(found, caller)}")
    if row["log"]:
        lines.append(f"Log: {row['log']}")
    return printable("\n".join(lines))


def _indented(text: str) -> list[str]:
    return [f"    {line}" for line in text.splitlines() if line.strip()][:SHOWN_LINES]
