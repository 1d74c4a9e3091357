"""A page in a terminal."""

import re
from collections.abc import Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from firsthand.pages import Block, Bullets, Figures, Folded, Heading, Line, Page, Paragraph, Table, spans
from firsthand.text import printable

STYLES = {"": "", "good": "green", "bad": "red", "warn": "yellow", "dim": "dim"}


def show(page: Page, console: Console) -> None:
    for part in (_line(page.title, "bold"), *(part for block in page.blocks for part in _block(block))):
        if isinstance(part, Text):
            console.print(_wrapped(part, console.width), soft_wrap=True)
        else:
            console.print(part)


def _wrapped(text: Text, width: int) -> Text:
    """No word is cut, so that a long path can still be copied or clicked."""
    indent = "  " if text.plain.startswith("- ") else ""
    cuts = [0]
    for word in re.finditer(r"\S+", text.plain):
        if word.end() - cuts[-1] > width - len(indent) and word.start() > cuts[-1] + len(indent):
            cuts.append(word.start())
    lines = text.divide(cuts[1:])
    for line in lines:
        line.rstrip()
    return Text(f"\n{indent}").join(lines)


def _block(block: Block) -> Iterator[RenderableType]:
    match block:
        case Heading(text):
            yield Text("\n") + _line(text, "bold")
        case Paragraph(text):
            yield _line(text)
        case Bullets(items):
            yield from (Text("- ") + _line(item) for item in items)
        case Figures(items):
            width = max(len(each.value) for each in items)
            yield Text()
            for each in items:
                yield _line(each.value.rjust(width), f"bold {STYLES[each.tone]}") + _line(f"  {each.label}")
        case Table(head, rows):
            grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim", padding=(0, 1, 0, 0))
            for index, name in enumerate(head):
                # A heading gets a line for each word, so that it takes no room from the cells.
                grid.add_column(Text(_line(name).plain.replace(" ", "\n")), overflow="fold", no_wrap=index == 0)
            for row in rows:
                grid.add_row(*map(_line, row))
            yield grid
        case Folded(title, blocks):
            yield Text("\n") + _line(title, "underline")
            for inner in blocks:
                yield from _block(inner)


def _line(line: Line, style: str = "") -> Text:
    parts = ((printable(span.text).replace("\n", "⏎"), STYLES[span.tone]) for span in spans(line))
    text = Text.assemble(*parts)
    text.stylize(style)
    return text
