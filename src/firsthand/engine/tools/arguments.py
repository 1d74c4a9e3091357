"""Holding a tool's arguments against its schema, with errors that a model can act on."""

import re
from collections.abc import Mapping
from typing import Any

from firsthand.errors import UsageError
from firsthand.text import nearest, one_line

MAX_TEXT = 4000
MAX_ITEMS = 200
OWN_LIMIT = {"command"}  # the tool checks these itself
TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "array": (list, tuple),
    "object": (dict,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}


def validated(arguments: object, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Models send null or "" for what they mean to leave out, so those are dropped."""
    if not isinstance(arguments, Mapping):
        raise UsageError("The arguments must be an object.")
    properties = schema["properties"]
    given = {name: value for name, value in arguments.items() if value is not None and not _blank(value)}
    for name, value in given.items():
        if name not in properties:
            raise UsageError(f"There is no argument `{one_line(str(name), 40)}`. {nearest(str(name), properties)}")
        _check(name, value, properties[name])
    for name in schema["required"]:
        require(given, name, properties[name].get("enum", ()))
    return given


def require(arguments: Mapping[str, Any], name: str, choices: tuple[str, ...] = ()) -> Any:
    if name not in arguments:
        raise UsageError(f"`{name}` is missing. Give {'one of: ' + ', '.join(choices) if choices else 'it'}.")
    return arguments[name]


def checked_slug(slug: str) -> str:
    if not re.fullmatch(r"[^\W_](?:[\w.-]{0,62}[^\W_])?", slug):
        raise UsageError(
            f"`slug` must be a plain name of up to 64 letters, digits and inner `-`, `_` or `.`, "
            f"not `{one_line(slug, 70)}`. Try one like fix-login."
        )
    return slug


def _blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def _check(name: str, value: Any, rule: Mapping[str, Any]) -> None:
    if type(value) not in TYPES[rule["type"]]:
        raise UsageError(f"`{name}` must be of type {rule['type']}.")
    if "enum" in rule and value not in rule["enum"]:
        raise UsageError(f"`{name}` must be one of: {', '.join(rule['enum'])}; not `{one_line(value, 40)}`.")
    if isinstance(value, str) and "\0" in value:
        raise UsageError(f"`{name}` holds a NUL character. Remove it.")
    if isinstance(value, str) and len(value) > MAX_TEXT and name not in OWN_LIMIT:
        raise UsageError(f"`{name}` is over the limit of {MAX_TEXT:,} characters. Shorten it.")
    if rule["type"] == "array":
        if len(value) > MAX_ITEMS:
            raise UsageError(f"`{name}` is over the limit of {MAX_ITEMS} items. Shorten it.")
        for item in value:
            _check(name, item, rule["items"])
