"""A report, for people."""

import re
import time
from collections.abc import Iterator
from itertools import groupby, islice

from firsthand.evidence.inventory import role
from firsthand.leases import spans
from firsthand.leases.text import Text
from firsthand.pages import (
    Block,
    Diff,
    DiffRow,
    Figure,
    Figures,
    Folded,
    Heading,
    Line,
    Page,
    Paragraph,
    Span,
    Table,
    Tone,
)
from firsthand.report import opening
from firsthand.report.changes import ChangedFile
from firsthand.report.gathering import Report
from firsthand.report.opening import result, with_code
from firsthand.report.points import holds_secrets
from firsthand.report.timeline import Entry, numbered
from firsthand.store.records.features import Task
from firsthand.text import clip, count, mask, some
from firsthand.workflow.markdown import uncode, unescape

CONTEXT, MOST_DIFF_ROWS = 2, 600
KIND_TONES: dict[str, Tone] = {"refusal": "bad", "override": "bad", "warning": "warn", "read": "dim"}
STATES = {
    "observed": Span("ticked, observed", "good"),
    "overridden": Span("ticked by an override", "bad"),
    "elsewhere": Span("ticked elsewhere", "warn"),
}
ELSEWHERE = "This clone observed none of this work. The ticks below are only what its feature.md says."
SEEN = (
    "A removed line was seen if the agent was shown it before it went. An added line was seen if the agent typed it or "
    "was shown it since. A script, a formatter or a person wrote the others."
)


def page(report: Report, most: int) -> Page:
    """`most` is how many files and timeline entries are listed."""
    feature = report.feature
    blocks: list[Block] = []
    if report.line:
        blocks.append(Paragraph(report.line))
        blocks += opening.blocks(report.points, report.review, most)
        blocks.append(Heading("The work"))
    if feature.objective and feature.objective != feature.title:
        blocks.append(Paragraph(unescape(feature.objective)))
    blocks.append(_figures(report) if report.observed else Paragraph(Span(ELSEWHERE, "warn")))
    if feature.tasks:
        blocks += [Heading("Tasks"), Table(("Task", "State", "Receipt"), list(map(_task, feature.tasks)))]
    if report.checks:
        blocks += [Heading("Checks, on the files as they are now"), opening.checks(report.checks, report.points)]
    blocks += [*_files(report, most), *_timeline(report.timeline, most)]
    return Page("report", unescape(feature.title) or feature.slug, blocks)


def _figures(report: Report) -> Figures:
    tasks, sides = report.feature.tasks, [each.data()[side] for each in report.changes for side in ("removed", "added")]
    proven = sum(task.tick is not None and task.tick.basis == "observed" for task in tasks)
    seen, unseen = (sum(_size(side[name]) for side in sides) for name in ("seen", "unseen"))
    refusals, overrides = (sum(entry.kind == kind for entry in report.timeline) for kind in ("refusal", "override"))
    green = sum(check["verdict"] == "green" or opening.is_settled(check, report.points) for check in report.checks)
    shares = (
        (proven, len(tasks), "tasks ticked on an observed run"),
        (green, len(report.checks), "checks pass now"),
        (seen, seen + unseen, "changed lines seen"),
    )
    figures = [
        Figure(f"{part:,} of {whole:,}", label, "good" if part == whole else "warn")
        for part, whole, label in shares
        if whole
    ]
    figures.append(Figure(str(refusals), "refusal" if refusals == 1 else "refusals"))
    figures.append(Figure(str(overrides), "override" if overrides == 1 else "overrides", "bad" if overrides else ""))
    return Figures(figures)


def _task(task: Task) -> list[Line]:
    name = f"{task.id}: {unescape(task.title)}"
    if task.tick is None:
        return [name, Span("open", "dim"), ""]
    parts: list[str | Span] = []
    for line in task.tick.lines:
        # A tick's lines are Markdown, and a cloned document's may be anything.
        for piece in re.split(
            r"((?<![\\`])``+ .*? ``+|(?<![\\`])`[^`]+`)", re.sub("^(Evidence|Overridden): ", "", line)
        ):
            parts += [Span(code, code=True)] if (code := uncode(piece)) else with_code(unescape(piece))
        parts.append("; ")
    commit = re.search(r"\b[0-9a-f]{7,}", task.tick.commit)
    return [name, STATES[task.tick.basis], [*parts, f"commit {commit[0][:10]}" if commit else "not yet committed"]]


def _files(report: Report, most: int) -> Iterator[Block]:
    if not report.changes:
        return
    yield Heading("Changed files")
    rows: list[list[Line]] = []
    # What needs a reviewer's eye comes first.
    changes = sorted(report.changes, key=lambda each: not _has_unseen(each))
    for change in changes[:most]:
        data = change.data()
        status: Line = change.status
        if change.renamed_from:
            status = ["renamed from ", Span(change.renamed_from, code=True)]
        rows.append([Span(change.path, code=True), status, _lines(data["removed"]), _lines(data["added"])])
    yield Table(("File", "", "Removed", "Added"), rows)
    if len(changes) > most:
        yield Paragraph(f"And {count(len(changes) - most, 'more file')}: see --html or --json.")
    yield Paragraph(Span(f"Compared with commit {report.base[:10]}. {SEEN}" if report.base else SEEN, "dim"))
    for change in (each for each in changes[:most] if each.hunks and not _is_secret(each)):
        diff = list(islice(_diff(change), MOST_DIFF_ROWS + 1))
        if len(diff) > MOST_DIFF_ROWS:
            diff[-1] = DiffRow("", 0, "The rest is left out.")
        needs_a_look = _has_unseen(change) or bool(change.run and change.run.unrun)
        yield Diff(
            [Span(change.path, code=True), _how_much_ran(change)], diff, open=len(diff) < (200 if needs_a_look else 40)
        )


def _is_secret(change: ChangedFile) -> bool:
    return holds_secrets(change.path) or holds_secrets(change.renamed_from)


def _how_much_ran(change: ChangedFile) -> Span:
    if change.run is None:
        is_code = role(change.path) == "source" and change.status != "deleted"
        return Span(" · whether its lines ran is not known" if is_code else "", "dim")
    if change.run.unrun:
        return Span(f" · {count(_size(change.run.unrun), 'line')} not run", "bad")
    return Span(" · every changed statement ran" if change.run.ran else "", "good")


def _run_mark(change: ChangedFile, number: int) -> Span:
    if change.run and spans.covers(change.run.unrun, number, number):
        return Span("not run", "bad")
    if change.run and spans.covers(change.run.ran, number, number):
        return Span("ran", "good")
    return Span("")


def _has_unseen(change: ChangedFile) -> bool:
    data = change.data()
    return bool(data["removed"]["unseen"] or data["added"]["unseen"])


def _size(lines: list[spans.Span]) -> int:
    return sum(last - first + 1 for first, last in lines)


def _lines(side: dict[str, list[spans.Span]]) -> Line:
    seen = [f"{numbered(side['seen'])} seen"] if side["seen"] else []
    unseen = [Span(f"{numbered(side['unseen'])} not seen", "warn")] if side["unseen"] else []
    if seen and unseen:
        return [*seen, "; ", *unseen]
    return [*seen, *unseen]


def _diff(change: ChangedFile) -> Iterator[DiffRow]:
    def rows(sign: str, text: Text, first: int, last: int, seen: tuple[spans.Span, ...] = ()) -> Iterator[DiffRow]:
        known = list(seen)
        for number in range(first, last + 1):
            label = Span("seen", "dim") if spans.covers(known, number, number) else Span("not seen", "warn")
            row = DiffRow(sign, number, clip(_source(text, number), 400), Span("") if sign == " " else label)
            yield row._replace(run=_run_mark(change, number)) if sign == "+" else row

    shown = 0
    starts = [new[0] for _, new in change.hunks[1:]] + [len(change.new) + 1]
    for (old, new), following in zip(change.hunks, starts, strict=True):
        first = max(shown + 1, new[0] - CONTEXT)
        if shown and first > shown + 1:
            yield DiffRow("", 0, "…")
        shown = min(new[1] + CONTEXT, following - 1)
        yield from rows(" ", change.new, first, new[0] - 1)
        yield from rows("-", change.old, *old, change.old_seen)
        yield from rows("+", change.new, *new, change.new_seen)
        yield from rows(" ", change.new, new[1] + 1, shown)


def _source(text: Text, number: int) -> str:
    """The rows of a private key are told only by the file that they are in."""
    line = text.shown(number)[:4000]
    if b"PRIVATE KEY" in text.data and not line.startswith("-----"):
        line = re.sub(r"[A-Za-z0-9+/]{20,}={0,2}|^[A-Za-z0-9+/]+={1,2}$", "***", line)
    return mask(line)


def _timeline(entries: list[Entry], most: int) -> Iterator[Block]:
    if not entries:
        return
    joined: list[Entry] = []
    for (kind, _), group in groupby(entries, lambda entry: (entry.kind, entry.agent)):
        same = list(group)
        texts = list(dict.fromkeys(mask(entry.text) for entry in same))
        runs_on = kind in ("read", "edit") and len(same) > 3
        joined += [same[0]._replace(text=f"{len(same)} times: {some(texts, 4, 100)}")] if runs_on else same
    # Overrides are never what is left out, and reads go first.
    rank = {"override": 0, "refusal": 1, "warning": 1, "edit": 3, "read": 4}
    kept = sorted(sorted(joined, key=lambda entry: (rank.get(entry.kind, 2), -entry.at))[:most])
    days = {time.gmtime(entry.at)[:3] for entry in kept}
    rows: list[list[Line]] = [
        [
            Span(time.strftime("%m-%d %H:%M:%S" if len(days) > 1 else "%H:%M:%S", time.gmtime(entry.at)), "dim"),
            Span(entry.kind, KIND_TONES.get(entry.kind, "")),
            _what(entry),
        ]
        for entry in kept
    ]
    blocks: list[Block] = [Table(("UTC", "", "What happened"), rows)]
    if len(joined) > most:
        blocks.append(Paragraph(f"{len(joined) - most:,} more are left out: see --html or --json."))
    title = f"{count(len(entries), 'event')} from {time.strftime('%Y-%m-%d', time.gmtime(entries[0].at))}"
    yield Heading("Timeline")
    yield Folded(title, blocks)


def _what(entry: Entry) -> Line:
    parts: list[str | Span] = []
    if entry.command:
        parts += [Span(clip(mask(entry.command), 200), code=True), " "]
    if entry.kind == "check":
        parts.append(result(entry.result))
        if entry.text:
            parts.append(": ")
    parts += with_code(clip(mask(entry.text), 300))
    if entry.agent:
        parts.append(Span(" (subagent)", "dim"))
    return parts
