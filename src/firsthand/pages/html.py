"""A page as one HTML file that loads nothing and runs nothing."""

from html import escape
from importlib.resources import files

from firsthand.pages import (
    Block,
    Bullets,
    Diff,
    DiffRow,
    Figures,
    Folded,
    Heading,
    Line,
    Page,
    Paragraph,
    Span,
    Table,
    spans,
)
from firsthand.text import printable

SHELL = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
<header><p>firsthand {kind}</p><h1>{title}</h1></header>
{body}
</main>
</body>
</html>
"""


def render(page: Page) -> str:
    style = files("firsthand.pages").joinpath("style.css").read_text(encoding="utf-8")
    body = "\n".join(map(_block, page.blocks))
    return SHELL.format(title=_line(page.title), kind=_line(page.kind), style=style, body=body)


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h2>{_line(text)}</h2>"
        case Paragraph(text):
            return f"<p>{_line(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{_line(item)}</li>' for item in items)}</ul>"
        case Figures(items):
            cards = (f'<div><b class="{each.tone}">{_line(each.value)}</b>{_line(each.label)}</div>' for each in items)
            return f'<div class="figures">{"".join(cards)}</div>'
        case Table(head, rows):
            names = "".join(f"<th>{_line(name)}</th>" for name in head)
            lines = "\n".join(f"<tr>{''.join(f'<td>{_line(cell)}</td>' for cell in row)}</tr>" for row in rows)
            return f'<div class="table"><table><thead><tr>{names}</tr></thead><tbody>\n{lines}\n</tbody></table></div>'
        case Diff(title, changes, is_open):
            return _details(title, f'<table class="diff">{"".join(map(_diff_row, changes))}</table>', is_open)
        case Folded(title, blocks, is_open):
            return _details(title, "\n".join(map(_block, blocks)), is_open)


def _details(title: Line, inside: str, is_open: bool) -> str:
    tag = "<details open>" if is_open else "<details>"
    return f"{tag}<summary>{_line(title)}</summary>\n{inside}\n</details>"


def _diff_row(row: DiffRow) -> str:
    kind = {"+": "added", "-": "removed", " ": "", "": "gap"}[row.sign]
    cells = (row.number or "", _line(row.label), _line(row.run), row.sign, _line(row.text))
    return f'<tr class="{kind}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>\n'


def _line(line: Line) -> str:
    return "".join(map(_span, spans(line)))


def _span(span: Span) -> str:
    text, tag = escape(printable(span.text)), "code" if span.code else "span"
    return f'<{tag} class="{span.tone}">{text}</{tag}>' if span.code or span.tone else text
