"""Everything that the ledger holds, as named types, each with the queries for it.

A record is a named tuple. `@memory` marks a fact that holds until it is replaced, and `@event` one that is added to
the timeline. Their names and layouts are a stored format: add fields only at the end, and give each a default.

Import a module by name. Defining a record takes time, so a hook loads only the modules that it uses.
"""

from collections.abc import Callable
from typing import Literal, TypeVar

Record = TypeVar("Record", bound=tuple[object, ...])

# A record's JSON is an object with its fields by name, an array of them, or the value of its only field.
Layout = Literal["object", "array", "value"]

LAYOUTS: dict[type, Layout] = {}  # Any other record is an array.
MEMORY_KEYS: dict[type, str] = {}
EVENT_KINDS: dict[type, str] = {}


def stored_as(layout: Layout) -> Callable[[type[Record]], type[Record]]:
    def register(kind: type[Record]) -> type[Record]:
        LAYOUTS[kind] = layout
        return kind

    return register


def memory(key: str, layout: Layout = "object") -> Callable[[type[Record]], type[Record]]:
    """Where there is one record for each subject, such as a gate or a check, the subject is appended to the key."""

    def register(kind: type[Record]) -> type[Record]:
        MEMORY_KEYS[kind] = key
        return stored_as(layout)(kind)

    return register


def event(name: str) -> Callable[[type[Record]], type[Record]]:
    def register(kind: type[Record]) -> type[Record]:
        EVENT_KINDS[kind] = name
        return stored_as("object")(kind)

    return register
