"""What a person sees of checks while they run."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from firsthand.engine.watching import Watcher, watched_by


@contextmanager
def showing_progress(as_json: bool = False) -> Iterator[None]:
    """One line on a terminal's stderr, rewritten in place and gone before the answer."""
    on_terminal = not as_json and sys.stdout.isatty() and sys.stderr.isatty()
    try:
        with watched_by(Watcher(_show if on_terminal else None)):
            yield
    except KeyboardInterrupt as interrupt:
        for note in getattr(interrupt, "__notes__", ()):
            click.echo(f"\n{note}", err=True, nl=False)
        raise


def _show(line: str) -> None:
    from rich.cells import set_cell_size

    # A line that wrapped could not be rewritten.
    width = shutil.get_terminal_size().columns - 1
    click.echo(f"\r{set_cell_size(line, width)}\r", err=True, nl=False)
