"""What a database client is told to drop, empty or create."""

import re
from typing import NamedTuple

from firsthand.argv.values import base_name
from firsthand.shell.analysis import Call

# These take a file, and without one work in memory.
FILE_DATABASES = ("sqlite3", "duckdb")
CLIENTS = (*FILE_DATABASES, "psql", "pgcli", "mysql", "mariadb", "mycli", "sqlcmd", "clickhouse-client")
_TAKES_A_VALUE = ("-c", "-s", "-cmd", "-init", "-separator", "-newline", "-nullvalue", "-f")
_TEXT = r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*[\s\S]*?\*/"""
_LOSS = (
    r"drop (?:table|database|schema|owned)\b|truncate \S|delete from (?:(?!\b(?:where|limit)\b).)*"
    r"(?:where (?:true|1|1 ?= ?1))?$|alter table .* drop "
    r"(?!(?:constraint|default|not|index|key|primary|foreign|check|identity|expression)\b)"
)
_NEW = r"create (?:temp |temporary )?(table|database|schema) (?!if )([\w.]+)"
_GONE = r"(?:drop (table|database|schema)|truncate(?: table)?|delete from)(?: if exists)? ([\w.]+)(?: cascade)?"


class Script(NamedTuple):
    client: str
    file: str | None  # for a database in a file: its path, or "" in memory
    connection: tuple[str, ...]  # the arguments that are not SQL
    created: tuple[str, ...]  # such as "database shop"; a table's name includes the connection
    lost: tuple[str, ...]  # the same, with "" for what has no plain name


def script_of(call: Call, piped: str) -> Script | None:
    client, args = base_name(call.argv[0]), call.argv[1:]
    if client not in CLIENTS:
        return None
    text = ";".join([call.stdin, piped, *(re.sub(r"^(-[ceQ]|--\w+=)", "", word) + "\n" for word in args)])
    connection = tuple(word for word in args if word[:1] != "-" and len(word.split()) == 1)
    file = None
    if client in FILE_DATABASES:
        operands = (word for before, word in zip(("", *args), args, strict=False) if before not in _TAKES_A_VALUE)
        file = next((word for word in operands if not word.startswith("-")), "")
        if file in ("", ":memory:"):
            file = None if re.search(r"(?i)\.open\s|\battach\s", text) else ""
    return Script(client, file, connection, *_effects(text, " ".join((client, *connection))))


def _effects(script: str, connection: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What it creates and what it loses. A table that the same script made holds nobody's data."""

    def name(found: re.Match[str]) -> str:
        kind = found[1] or "table"
        return f"database {found[2]}" if kind == "database" else f"{kind} {found[2]} in {connection}"

    created: list[str] = []
    lost: list[str] = []
    begun = None  # how much was lost when the open transaction began
    for statement in re.sub(_TEXT, lambda found: " " if found[0][0] in "-/" else " ? ", script).split(";"):
        statement = " ".join(statement.lower().split())
        if new := re.match(_NEW, statement):
            created.append(name(new))
        elif statement in ("begin", "begin transaction"):
            begun = len(lost)
        elif statement in ("commit", "rollback") and begun is not None:
            # MySQL commits a DROP or TRUNCATE at once.
            if statement == "rollback" and not connection.startswith(("my", "maria")):
                del lost[begun:]
            begun = None
        elif re.match(_LOSS, statement):
            gone = re.fullmatch(_GONE, statement)
            if not (gone and name(gone) in created):
                lost.append(name(gone) if gone else "")
    return tuple(created), tuple(lost)
