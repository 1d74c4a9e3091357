"""`firsthand restore`."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import unified_diff
from typing import Any

import click

from firsthand.cli.common import json_option, print_json
from firsthand.config import find_root, require_root
from firsthand.errors import UsageError
from firsthand.evidence import keeping, restoring, spare
from firsthand.evidence.context import Context
from firsthand.files import is_within, relative
from firsthand.names import in_folder, real_path
from firsthand.store.ledger import open_ledger
from firsthand.store.records.saved import USER, Version
from firsthand.text import count, decode, one_line, printable

MOST_LISTED = 30
NUMBER = click.IntRange(min=1)


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option("--list", "only_list", is_flag=True, help="List every saved version of the paths.")
@click.option("--version", type=NUMBER, metavar="N", help="Put back this version from the list.")
@click.option("--call", type=NUMBER, metavar="N", help="Put back all that this call deleted or discarded.")
@click.option("--diff", is_flag=True, help="Show what would change, and change nothing.")
@json_option
def restore(
    paths: tuple[str, ...], only_list: bool, version: int | None, call: int | None, diff: bool, as_json: bool
) -> None:
    """Bring back uncommitted work that was deleted or overwritten.

    With a PATH, put back its newest saved version that differs from today's; with a folder, its lost files. What that
    replaces is saved. Without arguments, list what can be brought back.
    """
    if version and call:
        raise UsageError("Give --version or --call, not both.")
    if only_list and (version or call or diff):
        raise UsageError("--list takes only paths. Leave out the other options.")
    if diff and not (paths or version or call):
        raise UsageError("--diff needs a PATH, --version or --call.")
    with _saved_here() as project:
        names = [restoring.saved_as(project, _name_in(project.root, path)) for path in paths]
        if only_list or not (names or version or call):
            found = {each for name in names or ["."] for each in restoring.available(project, name)}
            _list(sorted(found, key=lambda each: -each.id), only_list, as_json)
            return
        chosen = _choose(project, names, version, call)
        if diff:
            _show_difference(project, chosen, as_json)
            return
        restoring.put_back(project, chosen)
    if as_json:
        print_json({"ok": True, "restored": [_fields(each) for each in chosen]})
        return
    for each in chosen:
        click.echo(f"Restored {_line(each.path)}: version {each.id}, by {_author(each)}, saved {_when(each)}.")


@contextmanager
def _saved_here() -> Iterator[Context]:
    """What took the work may have taken or damaged firsthand.toml and the ledger too."""
    folder = os.getcwd()
    root = find_root(folder) or spare.holding(folder) or require_root(folder)
    with open_ledger(root) as ledger:
        context = Context(root, ledger)
        if keeping.has_lost_records(context):
            keeping.keep(context, context.tree.snapshot())
        yield context


def _name_in(root: str, path: str) -> str:
    """A link is named itself, not what it points to."""
    folder, name = os.path.split(os.path.abspath(path))
    full = in_folder(real_path(folder), name)
    if not is_within(full, root):
        raise UsageError(f"{path} is outside {root}. Only a project's own files are saved; run this in its folder.")
    return relative(full, root)


def _choose(context: Context, names: list[str], version: int | None, call: int | None) -> list[Version]:
    if version:
        found = [restoring.numbered(context, version)]
    elif call:
        found = restoring.taken_by(context, call)
    else:
        return list(dict.fromkeys(each for name in names for each in restoring.newest(context, name)))
    chosen = []
    for name in names or ["."]:
        within = [each for each in found if restoring.is_in(each.path, name)]
        if not within:
            raise UsageError(f"That number names no version of {name}. {restoring.SEE_LIST}")
        chosen += within
    return list(dict.fromkeys(chosen))


def _list(versions: list[Version], whole: bool, as_json: bool) -> None:
    if as_json:
        print_json({"ok": True, "saved": [_fields(each) for each in versions]})
        return
    if not versions:
        click.echo("Nothing is saved that differs from today's files.")
        return
    shown = versions
    if not whole:
        # What a call took is what people come for, so ordinary edits do not crowd it out.
        shown = sorted(versions, key=lambda each: not each.call)[:MOST_LISTED]
    click.echo(f"{'version':>7}  {'saved':<16}  {'by':<14}  {'call':>6}  path")
    for each in shown:
        click.echo(f"{each.id:>7}  {_when(each)}  {_author(each):<14}  {each.call or '':>6}  {_line(each.path)}")
    if hidden := len(versions) - len(shown):
        click.echo(f"--list shows {count(hidden, 'more version')}.")
    click.echo("Bring one back with `firsthand restore PATH`, `--version N` or `--call N`; add --diff to look first.")


def _show_difference(context: Context, versions: list[Version], as_json: bool) -> None:
    text = "".join(_difference(context, version) for version in versions)
    if as_json:
        print_json({"ok": True, "saved": [_fields(each) for each in versions], "diff": text})
    else:
        click.echo(printable(text), nl=False)


def _difference(context: Context, version: Version) -> str:
    name, today = _line(version.path), restoring.today(context, version.path)
    old, new = today.data if today else b"", restoring.contents_of(context, version)
    lines = []
    if today is None:
        lines.append(f"{name} would be made again")
    elif today.mode != version.mode:
        lines.append(f"{name}: {stat.filemode(today.mode)} would become {stat.filemode(version.mode)}")
    before, after = decode(old), decode(new)
    if old == new:
        return "\n".join(lines or [f"{name} is as it was saved"]) + "\n"
    if "\0" in before + after or before == after:
        lines.append(f"{name}: {count(len(old), 'byte')} would be replaced by {len(new)}")
    else:
        labels = f"{name} (today)", f"{name} (version {version.id})"
        lines += unified_diff(before.split("\n"), after.split("\n"), *labels, lineterm="")
    return "\n".join(lines) + "\n"


def _fields(version: Version) -> dict[str, Any]:
    return {
        "path": version.path,
        "at": version.at,
        "by": version.author,
        "version": version.id,
        "call": version.call or None,
        "size": version.size,
    }


def _author(version: Version) -> str:
    if version.author == USER:
        return "the user"
    return f"agent {one_line(version.author, 200)[:8]}"


def _when(version: Version) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(version.at))


def _line(path: str) -> str:
    return printable(path).replace("\n", "\\n")
