"""A report, for people."""

import re
import time
from collections.abc import Iterator
from itertools import groupby, islice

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
from firsthand.report.changes import Change
from firsthand.report.gathering import Report
from firsthand.report.timeline import Entry, numbered
from firsthand.text import clip, count, mask, some
from firsthand.workflow.feature import Task
from firsthand.workflow.markdown import uncode, unescape

CONTEXT, MOST_DIFF_ROWS = 2, 600
KIND_TONES: dict[str, Tone] = {"refusal": "bad", "override": "bad", "warning": "warn", "read": "dim"}
RESULT_TONES: dict[str, Tone] = {"green": "good", "succeeded": "good", "red": "bad", "failed": "bad"}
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
    if feature.objective and feature.objective != feature.title:
        blocks.append(Paragraph(unescape(feature.objective)))
    blocks.append(_figures(report) if report.observed else Paragraph(Span(ELSEWHERE, "warn")))
    if feature.tasks:
        blocks += [Heading("Tasks"), Table(("Task", "State", "Receipt"), list(map(_task, feature.tasks)))]
    if report.checks:
        blocks += [Heading("Checks, on the files as they are now"), _checks(report)]
    blocks += [*_files(report, most), *_timeline(report.timeline, most)]
    return Page("report", unescape(feature.title) or feature.slug, blocks)


def _figures(report: Report) -> Figures:
    tasks, sides = report.feature.tasks, [each.data()[side] for each in report.changes for side in ("removed", "added")]
    proven = sum(task.tick is not None and task.tick.basis == "observed" for task in tasks)
    seen, unseen = (sum(_size(side[name]) for side in sides) for name in ("seen", "unseen"))
    refusals, overrides = (sum(entry.kind == kind for entry in report.timeline) for kind in ("refusal", "override"))
    green = sum(check["verdict"] == "green" for check in report.checks)

    def share(part: int, whole: int, label: str) -> list[Figure]:
        return [Figure(f"{part:,} of {whole:,}", label, "good" if part == whole else "warn")] * bool(whole)

    return Figures(
        [
            *share(proven, len(tasks), "tasks ticked on an observed run"),
            *share(green, len(report.checks), "checks green now"),
            *share(seen, seen + unseen, "changed lines seen"),
            Figure(str(refusals), "refusal" if refusals == 1 else "refusals"),
            Figure(str(overrides), "override" if overrides == 1 else "overrides", "bad" if overrides else ""),
        ]
    )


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
            parts += [Span(code, code=True)] if (code := uncode(piece)) else _with_code(unescape(piece))
        parts.append("; ")
    commit = re.search(r"\b[0-9a-f]{7,}", task.tick.commit)
    return [name, STATES[task.tick.basis], [*parts, f"commit {commit[0][:10]}" if commit else "not yet committed"]]


def _checks(report: Report) -> Table:
    rows: list[list[Line]] = []
    for check in report.checks:
        counts = ", ".join(f"{check[name]} {name}" for name in ("passed", "failed", "skipped") if check[name])
        notes = [check["why"] or counts or "by its exit status alone", *check["weakened"][:10]]
        command = Span(check["run"], code=True) if check["run"] else "any test command"
        rows.append([command, _result(check["verdict"]), "; ".join(dict.fromkeys(notes))])
    return Table(("Command", "Verdict", ""), rows)


def _files(report: Report, most: int) -> Iterator[Block]:
    if not report.changes:
        return
    yield Heading("Changed files")
    rows: list[list[Line]] = []
    # What needs a reviewer's eye comes first.
    changes = sorted(report.changes, key=lambda each: not _has_unseen(each))
    for change in changes[:most]:
        data = change.data()
        rows.append([Span(change.path, code=True), change.status, _lines(data["removed"]), _lines(data["added"])])
    yield Table(("File", "", "Removed", "Added"), rows)
    if len(changes) > most:
        yield Paragraph(f"And {count(len(changes) - most, 'more file')}: see --html or --json.")
    yield Paragraph(Span(f"Compared with commit {report.base[:10]}. {SEEN}" if report.base else SEEN, "dim"))
    for change in (each for each in changes[:most] if each.hunks):
        diff = list(islice(_diff(change), MOST_DIFF_ROWS + 1))
        if len(diff) > MOST_DIFF_ROWS:
            diff[-1] = DiffRow("", 0, "The rest is left out.")
        yield Diff(Span(change.path, code=True), diff, open=_has_unseen(change) and len(diff) < 60)


def _has_unseen(change: Change) -> bool:
    data = change.data()
    return bool(data["removed"]["unseen"] or data["added"]["unseen"])


def _size(lines: list[spans.Span]) -> int:
    return sum(last - first + 1 for first, last in lines)


def _lines(side: dict[str, list[spans.Span]]) -> Line:
    seen = [f"{numbered(side['seen'])} seen"] if side["seen"] else []
    unseen = [Span(f"{numbered(side['unseen'])} not seen", "warn")] if side["unseen"] else []
    return [*seen, *["; "] * bool(seen and unseen), *unseen]


def _diff(change: Change) -> Iterator[DiffRow]:
    def rows(sign: str, text: Text, first: int, last: int, seen: tuple[spans.Span, ...] = ()) -> Iterator[DiffRow]:
        known = list(seen)
        for number in range(first, last + 1):
            label = Span("seen", "dim") if spans.covers(known, number, number) else Span("not seen", "warn")
            yield DiffRow(sign, number, clip(_source(text, number), 400), Span("") if sign == " " else label)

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
    left_out = [Paragraph(f"{len(joined) - most:,} more are left out: see --html or --json.")] * (len(joined) > most)
    title = f"{count(len(entries), 'event')} from {time.strftime('%Y-%m-%d', time.gmtime(entries[0].at))}"
    yield Heading("Timeline")
    yield Folded(title, [Table(("UTC", "", "What happened"), rows), *left_out])


def _what(entry: Entry) -> Line:
    parts: list[str | Span] = [Span(clip(mask(entry.command), 200), code=True), " "] * bool(entry.command)
    if entry.kind == "check":
        parts += [_result(entry.result), ": " * bool(entry.text)]
    return [*parts, *_with_code(clip(mask(entry.text), 300)), *[Span(" (subagent)", "dim")] * bool(entry.agent)]


def _with_code(message: str) -> list[Span]:
    """firsthand's own messages put names in backticks."""
    return [Span(piece, code=index % 2 == 1) for index, piece in enumerate(re.split("`([^`]+)`", message))]


def _result(word: str) -> Span:
    return Span(word, RESULT_TONES.get(word, "warn"))
