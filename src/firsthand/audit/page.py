"""The audit, for people."""

import os
from collections.abc import Iterator
from typing import Any

from firsthand.pages import Block, Bullets, Figure, Figures, Folded, Heading, Line, Page, Paragraph, Span, Table
from firsthand.text import count, mask, some

Data = dict[str, Any]
# A finding's kind: what it is counted among, its figure's words, and its heading.
KINDS = {
    "exit_hidden": ("test_runs", "test runs hid their exit status", "Test runs with a hidden exit status"),
    "unverified_turns": (
        "changing_turns",
        "turns that changed files ended with no passing run",
        "Turns that ended with no passing run",
    ),
    "unverified_commits": ("commits", "commits had no passing run", "Commits with no passing run"),
    "unread_edits": ("edits", "edits were to a file never read", "Edits to files never read"),
    "destructive": ("shell_commands", "commands were destructive", "Destructive commands"),
}
# No word is so long that the table outgrows 80 columns.
COLUMNS = (
    "File",
    "Host",
    "Turns",
    "Test runs",
    "Exit hidden",
    "No-pass turns",
    "No-pass commits",
    "Unread edits",
    "Destr. cmds",
)
GATE_NOTES = {
    "destructive": "at most: some lose work only if others' changes were there",
    "classify": "once a session, and only if the agent writes before it declares, as its prompt asks",
    "lease": "other people's changes, which it guards against, are not in a transcript",
    "delegate": "a suggestion, once a session",
    "commit": "only a run of the whole suite counts",
    "stop": "one line for you; on a tracked route it sends the agent back",
}
BLIND_SPOTS = (
    "What a script, a formatter or you changed. Only edit tools and recognised shell writes count as changes.",
    "Which files git ignores, or whether a passing run covered the change. Any passing test run counts.",
    "Tests that ran in the background, in a git hook, in CI, or under a name that firsthand does not know.",
    "Which lines were read. Any sight of a file counts, and an overwrite is not held against the agent.",
    "What the agent would have done under the gates. A resumed or forked session may repeat its history.",
)


def page(data: Data, most: int) -> Page:
    """`most` is how many transcripts, and findings of a kind, are listed."""
    total = data["total"]
    title = f"{count(total['transcripts'], 'transcript')}, {count(total['turns'], 'turn')}"
    figures = [
        Figure(f"{total[kind]:,} of {total[among]:,}", words, "warn" if total[kind] else "good" if total[among] else "")
        for kind, (among, words, _) in KINDS.items()
    ]
    blocks = [Figures(figures), *_findings(data, most), *_gates(data), *_transcripts(data, most)]
    return Page("audit", title, [*blocks, Heading("What a transcript cannot show"), Bullets(BLIND_SPOTS), *_rest(data)])


def _findings(data: Data, most: int) -> Iterator[Block]:
    if any(data["total"][kind] for kind in KINDS):
        yield Heading("Findings")
    for kind, (_, _, heading) in KINDS.items():
        found = [each for one in data["transcripts"] for each in one["findings"] if each["kind"] == kind][-most:]
        if found:
            items: list[Line] = [
                [Span(each["text"], code=True), Span(f" at {_short(each['path'])}:{each['line']}", "dim")]
                for each in found
            ]
            more = data["total"][kind] - len(found)
            rest = [Paragraph(Span(f"and {more:,} more: see --html or --json", "dim"))] * bool(more)
            yield Folded(f"{heading} ({data['total'][kind]:,})", [Bullets(items), *rest], open=len(found) <= 12)


def _gates(data: Data) -> Iterator[Block]:
    total, gates = data["total"], data["gates"]
    yield Heading("How often each gate would have spoken")
    known = {name: gate for name, gate in gates.items() if gate["spoke"] is not None}
    rows: list[list[Line]] = [
        [name, gate["mode"], f"{gate['spoke']:,}", Span(GATE_NOTES[name], "dim")] for name, gate in known.items()
    ]
    others = ", ".join(f"{name} ({gate['mode']})" for name, gate in gates.items() if name not in known)
    yield Table(("Gate", "Mode", "Times", ""), rows)
    yield Paragraph(
        Span(f"Not foreseeable, as they depend on declarations, ticks or firsthand's files: {others}.", "dim")
    )
    if turns := total["turns"]:
        least, most = total["interrupted_turns"], total["interrupted_turns_at_most"]
        text = f"Turns interrupted: {least:,} of {turns:,} ({least / turns:.1%})"
        worst = f"; {most:,} ({most / turns:.1%}) if the agent never declares first and always takes a tracked route"
        yield Paragraph(f"{text}{worst * (most > least)}.")


def _transcripts(data: Data, most: int) -> Iterator[Block]:
    found = sorted(data["transcripts"], key=lambda each: -sum(each[kind] for kind in KINDS))
    if len(found) > 1:
        yield Heading("By transcript")
        rows: list[list[Line]] = [
            [
                Span(_brief(mask(os.path.basename(each["path"]))), code=True),
                each["host"] + " (sub)" * each["subagent"],
                *(f"{each[name]:,}" for name in ("turns", "test_runs")),
                *(Span(f"{each[kind]:,}", "warn" if each[kind] else "dim") for kind in KINDS),
            ]
            for each in found[:most]
        ]
        yield Table(COLUMNS, rows)
        if len(found) > most:
            yield Paragraph(Span(f"and {len(found) - most:,} more, with fewer findings: see --html or --json", "dim"))


def _rest(data: Data) -> Iterator[Block]:
    total = data["total"]
    types = list(dict.fromkeys(name for each in data["transcripts"] for name in each["unknown_types"]))
    notes = [f"Read {total['records']:,} records."]
    notes += [f"That includes {count(total['subagent_files'], 'subagent file')}."] * bool(total["subagent_files"])
    notes += [f"Passed over {total['unknown_records']:,} of unknown types: {some(types, 5)}."] * bool(types)
    notes += [f"{count(total['unreadable_lines'], 'line')} could not be read."] * bool(total["unreadable_lines"])
    notes += [f"Skipped {_short(each['path'])}: {each['why']}." for each in data["skipped"][:5]]
    notes += [f"Skipped {len(data['skipped']) - 5} more."] * (len(data["skipped"]) > 5)
    yield Heading("Input")
    yield from (Paragraph(Span(note, "dim")) for note in notes)


def _brief(name: str) -> str:
    """The end of a long name is what tells it from its neighbours."""
    name = name.removesuffix(".gz").removesuffix(".jsonl")
    return name if len(name) <= 12 else f"…{name[-11:]}"


def _short(path: str) -> str:
    for folder, mark in ((os.getcwd(), ""), (os.path.expanduser("~"), "~" + os.sep)):
        if path.startswith(folder + os.sep):
            return mark + path[len(folder) + 1 :]
    return path
