"""A page as GitHub's Markdown."""

import html
import re

from firsthand.pages import Block, Bullets, Figures, Folded, Heading, Line, Page, Paragraph, Span, Table, spans
from firsthand.text import mask, printable
from firsthand.workflow.markdown import code, escape

# GitHub makes links of these, and notifies whoever they name, whatever is escaped.
_LINKED = r"((?:https?://|www\.)\S+|(?<!\w)@\w[\w/-]*|(?:(?<![\w./-])[\w.-]+/[\w.-]+|(?<!\w))#\d+|\bGH-\d+)"


def render(page: Page) -> str:
    return "\n\n".join(filter(None, [f"## {_line(page.title)}", *map(_block, page.blocks)])) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"### {_line(text)}"
        case Paragraph(text):
            return _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Figures(items):
            return " · ".join(f"**{_line(each.value)}** {_line(each.label)}" for each in items)
        case Table(head, rows):
            cells = [[_line(cell, in_table=True) for cell in row] for row in (head, *rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], ["---"] * len(head), *cells[1:]))
        case Folded(title, blocks):
            inside = "\n\n".join(filter(None, map(_block, blocks)))
            return f"<details><summary>{html.escape(printable(mask(title)))}</summary>\n\n{inside}\n\n</details>"
    return ""


def _line(line: Line, in_table: bool = False) -> str:
    return "".join(_span(span, in_table) for span in spans(line)).strip()


def _span(span: Span, in_table: bool) -> str:
    if span.code:
        return _code(span.text, in_table)
    pieces = re.split(_LINKED, span.text)
    text = "".join(_code(piece, in_table) if index % 2 else _words(piece) for index, piece in enumerate(pieces))
    return f"**{text}**" if span.tone in ("bad", "warn") and text == text.strip() else text


def _code(text: str, in_table: bool) -> str:
    """A table is cut into cells before its code spans are read."""
    return code(text).replace("|", "\\|") if in_table else code(text)


def _words(text: str) -> str:
    """`escape` strips the spaces that part these words from a code span beside them."""
    words = escape(text).replace("$", r"\$")
    if text[:1].isspace():
        words = f" {words}"
    if text[-1:].isspace() and not text.isspace():
        words += " "
    return words
