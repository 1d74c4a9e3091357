"""How much of a tool's result Gemini CLI passes on to the model. The hook gets all of it."""

from contextlib import suppress

from firsthand.hosts.gemini.places import settings_file

SHELL_UNITS = 40_000  # UTF-16 units; the first fifth and the last four fifths of them are kept
MOST_BYTES = 64 * 1024  # of any result
_REMARKS = 600  # bytes, at most, that Gemini CLI spends on saying that it cut and where the rest is
_SHORT = 200  # not worth opening the settings for
GAP = "\n... [characters omitted] ...\n"


def of_shell(result: str, start: int, end: int, cwd: str) -> str | None:
    """The whole lines of `result[start:end]` that the model gets, or None if it gets them all."""
    limit = _limit(result, cwd)
    if not limit:
        return None if (kept := of_any(result)) is None else kept[start:end]
    units = _units(result)
    head = _text(units[: 2 * (limit // 5)])
    tail = _text(units[-2 * (limit - limit // 5) :])
    first = head[start : min(end, head.rfind("\n") + 1)].removesuffix("\n")
    last = result[max(start, len(result) - len(tail.partition("\n")[2])) : end]
    # What is left can still be over the limit in bytes. It then loses its end, and a middle cannot be placed.
    fits = _size(head + tail) <= MOST_BYTES - _REMARKS
    return first + GAP + last if fits else _lines_within(f"{first}\n", MOST_BYTES - _REMARKS)


def of_any(result: str) -> str | None:
    """The whole lines that the model gets, or None if it gets them all."""
    return None if _size(result) <= MOST_BYTES else _lines_within(result, MOST_BYTES - _REMARKS)


def has_room(result: str, note: str, shell: bool, cwd: str) -> bool:
    """Whether the note can follow the result without pushing out lines that were just leased, or being cut itself."""
    both = result + f"\n\n<hook_context>{note.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>"
    return _size(both) <= MOST_BYTES and not (shell and _limit(both, cwd))


def _limit(result: str, cwd: str) -> int:
    """The user's limit on a command's result if this one is over it, else 0."""
    if len(result) < _SHORT:
        return 0
    from firsthand.hosts.setup.jsonedit import loads, lookup

    limit = SHELL_UNITS
    for path in (settings_file(), settings_file(cwd)):
        with suppress(OSError, ValueError, RecursionError), open(path, encoding="utf-8") as file:
            value = lookup(loads(file.read()), "tools", "truncateToolOutputThreshold")
            limit = value if type(value) is int else limit
    return limit if 0 < limit < len(_units(result)) // 2 else 0


def _lines_within(text: str, size: int) -> str:
    start = text.encode(errors="replace")[: max(0, size)].decode(errors="ignore")
    return start[: start.rfind("\n") + 1]


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _text(units: bytes) -> str:
    return units.decode("utf-16-le", "surrogatepass")
