"""One model of a document, shown as Markdown, as HTML or in a terminal. Every text in it is plain, and stays so."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from firsthand.text import mask

Tone = Literal["", "good", "bad", "warn", "dim"]


class Span(NamedTuple):
    text: str
    tone: Tone = ""
    code: bool = False


Line: TypeAlias = str | Span | Sequence[str | Span]


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: Line


class Bullets(NamedTuple):
    items: Sequence[Line]


class Figure(NamedTuple):
    value: str
    label: str
    tone: Tone = ""


class Figures(NamedTuple):
    items: Sequence[Figure]


class Table(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Sequence[Line]]


class DiffRow(NamedTuple):
    sign: str  # `+`, `-`, a space for context, or nothing for a gap
    number: int
    text: str
    label: Span = Span("")
    run: Span = Span("")  # whether a test ran it


class Diff(NamedTuple):
    """Only HTML shows it: a pull request has its own."""

    title: Line
    rows: Sequence[DiffRow]
    open: bool = False


class Folded(NamedTuple):
    title: str
    blocks: Sequence["Block"]
    open: bool = True  # in HTML. Markdown always folds it, and a terminal never does.


Block: TypeAlias = Heading | Paragraph | Bullets | Figures | Table | Diff | Folded


class Page(NamedTuple):
    kind: str
    title: str
    blocks: Sequence[Block]


def spans(line: Line) -> list[Span]:
    """Its parts, with token-like values masked."""
    parts = [line] if isinstance(line, str | Span) else line
    found = (Span(part) if isinstance(part, str) else part for part in parts)
    return [span._replace(text=mask(span.text)) for span in found if span.text]
