"""Records to JSON and back. A record's annotations say how to rebuild it."""

import json
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from firsthand.store.records import LAYOUTS, Record

Builder = Callable[[Any], Any]


def encode(record: tuple[object, ...]) -> str:
    return json.dumps(_plain(record))


def decode(kind: type[Record], text: str) -> Record:
    record: Record = _builder(kind)(json.loads(text))
    return record


def _plain(value: Any) -> Any:
    """`json` writes every other tuple as an array by itself."""
    layout = LAYOUTS.get(type(value))
    if layout == "value":
        return _plain(value[0])
    if layout == "object":
        return {name: _plain(field) for name, field in value._asdict().items()}
    if isinstance(value, tuple) and value and type(value[0]) in LAYOUTS:
        return [_plain(item) for item in value]
    return value


@cache
def _builder(annotation: Any) -> Builder:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if hasattr(annotation, "_fields"):
        return _record_builder(annotation)
    if origin is UnionType and NoneType in arguments:
        build = _builder(arguments[0])
        return lambda data: None if data is None else build(data)
    if origin is dict:
        build = _builder(arguments[1])
        return lambda data: {key: build(value) for key, value in data.items()}
    if origin is list or (origin is tuple and arguments[-1] is ...):
        build = _builder(arguments[0])
        if build is _unchanged:
            return origin
        return lambda data: origin(map(build, data))
    if origin is tuple:
        builders = [_builder(each) for each in arguments]
        return lambda data: tuple(build(item) for build, item in zip(builders, data, strict=True))
    return _unchanged


def _record_builder(kind: Any) -> Builder:
    builders = {name: _builder(annotation) for name, annotation in kind.__annotations__.items()}
    is_flat = all(build is _unchanged for build in builders.values())

    def build_record(data: Any) -> Any:
        if LAYOUTS.get(kind) == "value":
            data = [data]
        if isinstance(data, dict):
            return kind(**{name: build(data[name]) for name, build in builders.items() if name in data})
        if is_flat:
            return kind(*data)
        return kind(*(build(item) for build, item in zip(builders.values(), data, strict=False)))

    return build_record


def _unchanged(data: Any) -> Any:
    return data
