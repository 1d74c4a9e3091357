"""What `audit` and `report` share: HTML, and where it goes."""

import os
import sys

import click

from firsthand.files import write_in_project
from firsthand.text import printable

html_option = click.option("--html", "as_html", is_flag=True, help="One self-contained HTML page.")
output_option = click.option(
    "--output", "-o", type=click.Path(dir_okay=False), metavar="FILE", help="Write to this file instead of printing."
)


def destination(words: tuple[str, ...], as_html: bool, output: str | None) -> tuple[tuple[str, ...], str | None]:
    """`--html page.html` is what people type, so such a word is the output and no argument."""
    pages = [word for word in words if as_html and word.lower().endswith((".html", ".htm"))]
    return tuple(word for word in words if word not in pages[:1] or output), output or next(iter(pages), None)


def deliver(text: str, output: str | None) -> None:
    data = text.encode(errors="replace")
    if output in (None, "-"):
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    elif output and os.path.exists(output) and not os.path.isfile(output):  # A device or a pipe is not replaced.
        with open(output, "wb") as stream:
            stream.write(data)
    elif output:
        write_in_project(output, data)
        click.echo(f"Wrote {printable(output)}", err=True)
