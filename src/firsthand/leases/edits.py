"""From an edit as the agent wrote it to the bytes that it addresses, or to why that is not certain."""

import re
from collections.abc import Mapping
from itertools import islice, pairwise
from typing import Any

from firsthand.errors import UsageError
from firsthand.leases import rows, spans, splicing
from firsthand.leases.lease import Lease
from firsthand.leases.spans import Span
from firsthand.leases.splicing import Splice
from firsthand.leases.store import Snapshots
from firsthand.leases.text import Text

FORMS = ({"from", "text"}, {"from", "to", "text"}, {"before", "text"}, {"after", "text"}, {"old", "new"})
MOST_CANDIDATES = 3
Item = Mapping[str, Any]


class Unsure(Exception):
    """The edit may not land where it was meant to. `places` are the lines to show, `labels` the anchors' numbers."""

    def __init__(self, seen: str, places: list[Span], labels: tuple[int, ...] = ()) -> None:
        super().__init__(seen)
        self.places, self.labels = places, labels


class TwinLeft(Unsure):
    """The quoted text may be a twin of what was meant. This is told once."""


class Pasted(Unsure):
    """The text for a host's own tool holds our rows."""

    def __init__(self) -> None:
        super().__init__("the new text has firsthand's anchors, like `42kq|`, pasted into it", [])


def check_form(item: object, number: int, literal: bool) -> Item:
    if not isinstance(item, dict):
        raise UsageError(f"Edit {number} is not an object.")
    # Some models fill every field. An empty `text` or `new` means deletion only beside its own kind of address.
    given = {name: value for name, value in item.items() if value is not None and value != ""}
    given |= {
        name: ""
        for name, quoted in (("text", False), ("new", True))
        if item.get(name) == "" and quoted == ("old" in given)
    }
    if (
        "path" not in given
        or set(given) - {"path"} not in FORMS
        or not all(isinstance(each, str) for each in given.values())
    ):
        raise UsageError(
            f"Edit {number} needs `path` and one of: `from` [`to`] with `text`; `before` or `after` with `text`; "
            "`old` with `new`. All are strings."
        )
    if re.search("[\ud800-\udc7f\udd00-\udfff]", given["path"]):
        raise UsageError(f"Edit {number} has half of a surrogate pair in its `path`. Check the path.")
    new = given.get("text", given.get("new", ""))
    if "\0" in new or (not new and ("before" in given or "after" in given)):
        raise UsageError(
            f'Edit {number} has {"a NUL character" if new else "no text to insert"}. A blank line is "\\n".'
        )
    if not literal and re.search(f"^[ \t]*{rows.ROW}", new, re.MULTILINE):
        raise UsageError(
            f"Edit {number} has anchors like `42kq|` pasted into its text. "
            "Remove them, or set `literal` if they belong there."
        )
    return given


def resolve(item: Item, text: Text, lease: Lease, snapshots: Snapshots) -> Splice:
    if "old" in item:
        return splicing.quoting(text, _quoted(item["old"], text, lease, snapshots), item["new"])
    if "from" not in item:
        after = "after" in item
        return splicing.inserting(
            text, _lines([item["after" if after else "before"]], text, lease)[0], after, item["text"]
        )
    first, last = _lines([item["from"], item.get("to", item["from"])], text, lease)
    if last < first:
        raise UsageError("`to` is above `from`. Swap them.")
    changed = spans.without([(first, last)], lease.changed) != [(first, last)]
    if changed or any(first <= seam < last for seam in lease.seams):
        raise Unsure("lines inside the range changed since you saw them", [(first, last)])
    if unseen := spans.without([(first, last)], lease.seen):
        raise Unsure(f"you have not seen lines {rows.spelled(unseen[:3])} of the range", unseen)
    return splicing.replacing(text, first, last, item["text"])


def in_order(splices: list[Splice]) -> list[Splice]:
    """Insertions at one place keep the order in which they were given."""
    ordered = sorted(splices, key=lambda splice: splice[:2])
    if any(later.start < earlier.end for earlier, later in pairwise(ordered)):
        raise UsageError("Two edits overlap. All anchors mean the file as it was before the batch: merge the two.")
    return ordered


def _lines(anchors: list[str], text: Text, lease: Lease) -> list[int]:
    lines: list[int] = []
    places, labels, problem = [], [], ""
    for anchor in anchors:
        label, letters = rows.parse_anchor(anchor)
        found, gone = lease.meanings(label, letters, text)
        places.append(sorted({*found, *gone})[:MOST_CANDIDATES] or [label])
        if len(found) == 1 and not gone:
            lines += found
            continue
        labels.append(label)
        if found:
            problem = problem or f"{label}{letters} could mean two lines, as the file has shifted"
        elif gone:
            problem = problem or f"line {label}{letters} has changed or cannot be told from its twins"
        else:
            problem = problem or f"{label}{letters} is no line that you have seen"
    if problem:
        every = [line for each in places for line in each]
        raise Unsure(
            problem,
            [(min(every), max(every))] if anchors[0] != anchors[-1] else [(line, line) for line in every],
            tuple(labels),
        )
    return lines


def _quoted(old: str, text: Text, lease: Lease, snapshots: Snapshots) -> Span:
    found = list(islice(splicing.occurrences(text, old, lease.seen), MOST_CANDIDATES))
    places = [splicing.lines_of(text, each) for each in found]
    if len(found) > 1:
        raise Unsure("`old` occurs more than once in the lines that you have seen; quote more, or use anchors", places)
    # Someone's change may have removed the very occurrence that was meant, and left a twin.
    former = snapshots.get(lease.former[0][0]) if lease.former and lease.news else None
    before = list(islice(splicing.occurrences(former, old, lease.former[0][1]), 2)) if former else []
    if before and len(before) > len(found):
        near = splicing.line_at(former, before[0][0]) if former else 1
        raise TwinLeft(
            "the lines that held `old` have changed",
            [*places, *sorted(lease.news, key=lambda span: abs(span[0] - near))[:2]],
        )
    if found:
        return found[0]
    unseen = islice(splicing.occurrences(text, old, [(1, len(text))]), MOST_CANDIDATES)
    if places := [splicing.lines_of(text, each) for each in unseen]:
        raise Unsure("`old` occurs only in lines that you have not seen", places)
    if places := list(islice(splicing.lookalikes(text, old), MOST_CANDIDATES)):
        raise Unsure("`old` differs from the file only in whitespace, such as tabs for spaces", places)
    raise Unsure("`old` is not in the file; it must match exactly, whitespace too", [])
