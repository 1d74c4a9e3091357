"""`firsthand audit`."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from firsthand import config
from firsthand.audit import sources
from firsthand.audit.auditing import Auditor
from firsthand.audit.page import page
from firsthand.cli.common import console, json_option
from firsthand.cli.documents import deliver, destination, html_option, output_option
from firsthand.errors import FirsthandError
from firsthand.git import finding
from firsthand.names import real_path
from firsthand.pages import html, markdown

TERMINAL_ROWS, PAGE_ROWS = 5, 500


@click.command()
@click.argument("words", nargs=-1, type=click.Path(), metavar="[PATH...]")
@click.option("--all", "everything", is_flag=True, help="List the lesser findings too, as --html does.")
@click.option("--gates", is_flag=True, help="Show how often each gate would have spoken.")
@html_option
@output_option
@json_option
def audit(
    words: tuple[str, ...], everything: bool, gates: bool, as_html: bool, output: str | None, as_json: bool
) -> None:
    """Show what agents did, from the transcripts of Claude Code, Codex, Copilot CLI and pi. Default: this project's.

    A PATH is a transcript, a .gz of one, or a folder of them. Nothing is run or changed.
    """
    named, output = destination(words, as_html, output)
    if as_html and as_json:
        raise click.UsageError("Give at most one of --html and --json.")
    here = real_path(os.getcwd())
    root = config.find_root(here) or finding.top(here) or here
    paths = sources.named(named) if named else sources.of_project(root)
    if output and real_path(output) in map(real_path, paths):
        raise click.UsageError("The output would overwrite a transcript. Name another file.")
    with _progress(sum(map(os.path.getsize, paths))) as advance:
        data = Auditor(config.load(root), root, advance).audit(paths)
    if not data["transcripts"]:
        raise FirsthandError(_nothing(named, root, data["skipped"]))
    if as_json or as_html or output:
        render = html.render if as_html else markdown.render
        deliver(json.dumps(data) + "\n" if as_json else render(page(data, PAGE_ROWS, True, gates)), output)
        return
    from firsthand.pages import terminal

    terminal.show(page(data, PAGE_ROWS if everything else TERMINAL_ROWS, everything, gates), console())


def _nothing(named: tuple[str, ...], root: str, skipped: list[dict[str, str]]) -> str:
    if skipped:
        return f"Cannot audit {skipped[0]['path']}: {skipped[0]['why']}. Name a session's .jsonl file, or its folder."
    if named:
        return "No .jsonl or .jsonl.gz file is there. Name a transcript, or a folder that holds some."
    places = ", ".join(sources.usual_folders())
    return f"No session began in {root}. Looked in {places}. Run this in another project, or name transcripts."


@contextmanager
def _progress(size: int) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Reading", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=size)
        yield lambda done: bar.advance(task, done)
