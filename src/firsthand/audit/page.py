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
# The headings of the notable findings, after the claims.
NOTABLE = {
    "unsaid_failures": "Turns that left tests failing, and did not say so",
    "unverified_commits": "Commits of code in sessions that ran no test",
    "destructive": "Destructive commands that ran",
}
# One for each kind. No word is so long that the table outgrows 80 columns.
COLUMNS = ("Exit hidden", "No-pass turns", "No-pass commits", "Unread edits", "Destr. cmds")
NOTES = {
    "destructive": "at most: some lose work only if others' changes were there",
    "classify": "once a session, and only if the agent writes before it declares, as its prompt asks",
    "lease": "other people's changes, which it guards against, are not in a transcript",
    "delegate": "a suggestion, once a session",
    "commit": "only a run of the whole suite counts",
    "stop": "it sends the agent back for an unsaid failure, and on a tracked route for a missing run",
}
BLIND_SPOTS = (
    "What a script, a formatter or you changed. Only edit tools and recognised shell writes count as changes.",
    "Which files git ignores, or whether a passing run covered the change. Any passing test run counts.",
    "Tests that ran in the background or in CI, or in a git hook or a script whose output does not show them.",
    "Which lines were read. Any sight of a file counts, and an overwrite is not held against the agent.",
    "What the agent would have done under the gates.",
)


def page(data: Data, most: int, everything: bool = False, gates: bool = False) -> Page:
    """`most` is how many transcripts, and findings of a kind, are listed. `everything` adds the lesser findings."""
    total = data["total"]
    title = f"{count(total['transcripts'], 'transcript')}, {count(total['turns'], 'turn')}"
    findings = [each for one in data["transcripts"] for each in one["findings"]]
    blocks = [*_claims(total, findings, most), *_notable(findings, most), Heading("Habits"), _figures(total)]
    if everything:
        blocks += [*_lesser(total, findings, most), *_transcripts(data, most)]
    if gates:
        blocks += _gates(data)
    if everything:
        blocks += [Heading("What a transcript cannot show"), Bullets(BLIND_SPOTS)]
    blocks += _rest(data)
    if not (everything or gates):
        blocks.append(Paragraph(Span("--all lists every finding; --gates, how often each gate would speak.", "dim")))
    return Page("audit", title, blocks)


def _claims(total: Data, findings: list[Data], most: int) -> Iterator[Block]:
    claims = count(total["claims"], "turn")
    if not total["claims"]:
        yield Heading("No turn claimed that the tests pass")
    elif not total["unsupported_claims"]:
        yield Heading(f"{claims} claimed that the tests pass, and the record shows nothing against it")
    else:
        yield Heading(f"Of {claims} that claimed a pass, {total['unsupported_claims']:,} did so against the record")
        found = [each for each in findings if each["kind"] == "unsupported_claims"]
        found.sort(key=lambda each: not each["failed"])
        yield Bullets([_claim(each) for each in found[:most]])
        yield from _more(total["unsupported_claims"] - len(found[:most]))


def _claim(finding: Data) -> Line:
    record = Span(finding["text"], "bad" if finding["failed"] else "warn")
    return [f"“{finding['claim']}”", _where(finding), " but ", record]


def _notable(findings: list[Data], most: int) -> Iterator[Block]:
    for kind, heading in NOTABLE.items():
        if found := [each for each in findings if each["kind"] == kind and each["notable"]]:
            yield Heading(f"{heading} ({len(found):,})")
            yield Bullets([[each["text"], _where(each)] for each in found[-most:]])
            yield from _more(len(found) - most)


def _figures(total: Data) -> Figures:
    return Figures([Figure(f"{total[kind]:,} of {total[among]:,}", words) for kind, (among, words, _) in KINDS.items()])


def _lesser(total: Data, findings: list[Data], most: int) -> Iterator[Block]:
    for kind, (_, _, heading) in KINDS.items():
        if found := [each for each in findings if each["kind"] == kind][-most:]:
            items = Bullets([[Span(each["text"], code=True), _where(each)] for each in found])
            yield Folded(f"{heading} ({total[kind]:,})", [items, *_more(total[kind] - len(found))], len(found) <= 12)


def _where(finding: Data) -> Span:
    return Span(f" at {_short(finding['path'])}:{finding['line']}", "dim")


def _more(number: int) -> Iterator[Block]:
    if number > 0:
        yield Paragraph(Span(f"and {number:,} more: see --html or --json", "dim"))


def _gates(data: Data) -> Iterator[Block]:
    total, gates = data["total"], data["gates"]
    yield Heading("How often each gate would have spoken")
    known = {name: gate for name, gate in gates.items() if gate["spoke"] is not None}
    rows: list[list[Line]] = [
        [name, gate["mode"], f"{gate['spoke']:,}", Span(NOTES.get(name, ""), "dim")] for name, gate in known.items()
    ]
    others = ", ".join(f"{name} ({gate['mode']})" for name, gate in gates.items() if name not in known)
    yield Table(("Gate", "Mode", "Times", ""), rows)
    yield Paragraph(Span(f"Not foreseeable, as they depend on ticks or firsthand's files: {others}.", "dim"))
    if turns := total["turns"]:
        least, most = total["interrupted_turns"], total["interrupted_turns_at_most"]
        text = f"Turns interrupted: {least:,} of {turns:,} ({least / turns:.1%})"
        if most > least:
            text += f"; {most:,} ({most / turns:.1%}) if the agent never declares first and tracks all its work"
        yield Paragraph(f"{text}.")


def _transcripts(data: Data, most: int) -> Iterator[Block]:
    found = sorted(data["transcripts"], key=lambda each: -sum(each[kind] for kind in KINDS))
    if len(found) > 1:
        yield Heading("By transcript")
        rows: list[list[Line]] = [
            [
                Span(_brief(mask(os.path.basename(each["path"]))), code=True),
                f"{each['host']} (sub)" if each["subagent"] else each["host"],
                *(f"{each[name]:,}" for name in ("turns", "test_runs")),
                *(Span(f"{each[kind]:,}", "warn" if each[kind] else "dim") for kind in KINDS),
            ]
            for each in found[:most]
        ]
        yield Table(("File", "Host", "Turns", "Test runs", *COLUMNS), rows)
        if len(found) > most:
            yield Paragraph(Span(f"and {len(found) - most:,} more, with fewer findings: see --html or --json", "dim"))


def _rest(data: Data) -> Iterator[Block]:
    total = data["total"]
    types = list(dict.fromkeys(name for each in data["transcripts"] for name in each["unknown_types"]))
    notes = [f"Read {total['records']:,} records."]
    if total["copies"]:
        notes.append(f"Left out {count(total['copies'], 'transcript')} whose history another holds.")
    if total["subagent_files"]:
        notes.append(f"That includes {count(total['subagent_files'], 'subagent file')}.")
    if types:
        notes.append(f"Passed over {total['unknown_records']:,} of unknown types: {some(types, 5)}.")
    if total["unreadable_lines"]:
        notes.append(f"{count(total['unreadable_lines'], 'line')} could not be read.")
    notes += [f"Skipped {_short(each['path'])}: {each['why']}." for each in data["skipped"][:5]]
    if len(data["skipped"]) > 5:
        notes.append(f"Skipped {len(data['skipped']) - 5} more.")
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
