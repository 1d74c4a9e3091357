"""Writing the subagents' definitions for each host that has subagents, around the user's own changes."""

import importlib
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple, Protocol, cast

from firsthand.config.models import Models
from firsthand.files import write_in_project
from firsthand.hosts.adapter import adapter_for
from firsthand.names import real_path
from firsthand.text import decode
from firsthand.workflow.agents import DEFINITIONS, Definition

SIGNATURE = "Written by `firsthand agents` ({}). Once you change this file, firsthand leaves it alone."
_BLANK = "-" * 12


class Format(Protocol):
    """The module `hosts/<host>/agents.py`."""

    def path(self, root: str | None, name: str) -> str:
        """In the project, or with None among the user's own."""

    def render(self, definition: Definition, signature: str) -> str:
        """The file, with the signature in a comment."""


class Outcome(NamedTuple):
    host: str
    name: str
    path: str
    result: str  # written, unchanged, or kept


def has_definitions(host: str) -> bool:
    return adapter_for(host).CAPABILITIES.agent_definitions


def generate(host: str, root: str | None, only_existing: bool = False) -> Iterator[Outcome]:
    form, models = cast(Format, importlib.import_module(f"firsthand.hosts.{host}.agents")), Models()
    for definition in DEFINITIONS:
        path = form.path(root, definition.name)
        unsigned = form.render(
            definition._replace(choice=models.choice(definition.name, host)), SIGNATURE.format(_BLANK)
        )
        text, before = unsigned.replace(_BLANK, _digest(unsigned), 1), _read(path)
        if before is None and only_existing:
            continue
        # A link could lead a cloned project's definition to any file of the user's.
        leads_outside = root and not real_path(path).startswith(root + os.sep)
        if before == text:
            result = "unchanged"
        elif leads_outside or (before is not None and not _is_untouched(before)):
            result = "kept"
        else:
            result = "written"
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_in_project(path, text.encode())
        yield Outcome(host, definition.name, path, result)


def _is_untouched(text: str) -> bool:
    """The file carries its own digest, so this holds in a teammate's clone too."""
    found = re.search(r"Written by `firsthand agents` \(([0-9a-f]{12})\)", text)
    return found is not None and _digest(text.replace(found[1], _BLANK, 1)) == found[1]


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


def _read(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return decode(file.read()).replace("\r\n", "\n")
    except FileNotFoundError:
        return None
