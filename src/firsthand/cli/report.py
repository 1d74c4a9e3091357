"""`firsthand report`."""

import json

import click

from firsthand.cli.common import json_option, this_project
from firsthand.cli.documents import deliver, destination, html_option, output_option
from firsthand.pages import html, markdown
from firsthand.report.gathering import Report, gather
from firsthand.report.page import page

MARKDOWN_ROWS, HTML_ROWS = (100, 50, 20, 5), 5000
LONGEST_MARKDOWN = 65_536  # what GitHub takes as a pull request's text


@click.command()
@click.argument("words", nargs=-1, metavar="[SLUG]")
@html_option
@output_option
@json_option
def report(words: tuple[str, ...], as_html: bool, output: str | None, as_json: bool) -> None:
    """Show the evidence behind a piece of work, as Markdown for a pull request. Default: the latest."""
    slugs, output = destination(words, as_html, output)
    if len(slugs) > 1 or (as_html and as_json):
        raise click.UsageError("Give at most one slug, and at most one of --html and --json.")
    with this_project() as project:
        found = gather(project, slugs[0] if slugs else None)
    if as_json:
        deliver(json.dumps(found.data()) + "\n", output)
    else:
        deliver(html.render(page(found, HTML_ROWS)) if as_html else _markdown(found), output)


def _markdown(found: Report) -> str:
    for rows in MARKDOWN_ROWS:
        if len(text := markdown.render(page(found, rows))) <= LONGEST_MARKDOWN:
            break
    return text
