"""Rust keeps tests inside its source files, so the old code has to be joined with today's tests."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from firsthand.evidence.change.files import Change, ChangedFile
from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.syntax import field, text

_FOR_TESTS = re.compile(
    r"#!?\[(?:cfg\((?:test\)|all\((?:.*,)?test[,)])"
    r"|(?:\w+::)*(?:test|rstest|test_case|wasm_bindgen_test|quickcheck)[(\]])"
)
_TEST_IN_MACRO = re.compile(r"#\[(?:\w+::)*test\b")


class _Item(NamedTuple):
    nodes: list[Node]  # its attributes and comments, and last the item itself
    for_tests: bool

    @property
    def module(self) -> str:
        """Its name, if it is a module."""
        if self.nodes[-1].type == "mod_item":
            return text(field(self.nodes[-1], "name"))
        return ""

    @property
    def body(self) -> Node | None:
        """Of a module that is written out in place."""
        return field(self.nodes[-1], "body") if self.module else None


def old_code(change: Change) -> dict[str, bytes | None]:
    """What each changed source file holds in order to run today's tests on the old code."""
    files = {file.path: file for file in change.of_role("source") if file.path.endswith(".rs")}
    versions = {path: with_todays_tests(file) for path, file in files.items()}
    for path, file in files.items():
        # A module may be `name.rs` or `name/mod.rs`, but never both.
        twin = files.get(_other_place(path))
        if file.old is None and twin and twin.new is None:
            versions |= {path: with_todays_tests(file._replace(old=twin.old)), twin.path: None}
    return versions


def with_todays_tests(file: ChangedFile) -> bytes | None:
    if file.new is None:
        return file.old
    if file.old is None and re.search(r"(?m)^(?:pub |async )*fn main\(", file.new_text):
        return None  # a program that did not exist
    old, new = _roots(file)
    return _joined(old, new).encode()


def tests_changed(file: ChangedFile) -> bool:
    """Tests that only went away do not count."""
    old, new = (set(_code(root, for_tests=True)) for root in _roots(file))
    return bool(new - old)


def code_changed(file: ChangedFile) -> bool:
    old, new = (list(_code(root, for_tests=False)) for root in _roots(file))
    return old != new


def _other_place(path: str) -> str:
    if path.endswith("/mod.rs"):
        return path.removesuffix("/mod.rs") + ".rs"
    return path.removesuffix(".rs") + "/mod.rs"


def _roots(file: ChangedFile) -> tuple[Node, Node]:
    return parse("rust", file.path, file.old_text).root, parse("rust", file.path, file.new_text).root


def _items(block: Node | None) -> Iterator[_Item]:
    if block is None:
        return
    nodes: list[Node] = []
    all_for_tests = False
    for node in block.named_children:
        nodes.append(node)
        if node.type == "attribute_item" or node.is_extra:
            continue
        marked = any(_FOR_TESTS.match("".join(text(each).split())) for each in nodes)
        all_for_tests |= marked and node.type == "inner_attribute_item"
        makes_tests = node.type == "macro_invocation" and bool(_TEST_IN_MACRO.search(text(node)))
        yield _Item(nodes, all_for_tests or marked or makes_tests)
        nodes = []


def _joined(old: Node | None, new: Node | None) -> str:
    """The items of one module. A new module is kept without its code, or its tests would never be compiled."""
    todays = list(_items(new))
    bodies = {item.module: item.body for item in todays if item.body and not item.for_tests}
    kept = [item for item in _items(old) if not item.for_tests]
    known = {item.module for item in kept}
    pieces = [_written(item, item.body, bodies.get(item.module)) for item in kept]
    for item in todays:
        if item.for_tests:
            pieces.append("\n".join(map(text, item.nodes)))
        elif item.module and item.module not in known:
            pieces.append(_written(item, None, item.body))
    return "\n".join(pieces) + "\n"


def _written(item: _Item, old_body: Node | None, new_body: Node | None) -> str:
    *before, last = (text(node).rstrip("\n") for node in item.nodes)
    if item.body:
        last = f"{last.removesuffix(text(item.body))}{{\n{_joined(old_body, new_body)}}}"
    return "\n".join([*before, last])


def _code(block: Node | None, for_tests: bool, inside_tests: bool = False) -> Iterator[tuple[str, ...]]:
    """The words of each item that serves the tests, or of each that does not."""
    for item in _items(block):
        is_test_code = inside_tests or item.for_tests
        if item.body:
            yield from ((item.module, *words) for words in _code(item.body, for_tests, is_test_code))
        elif is_test_code == for_tests:
            yield tuple(_words(item.nodes))


def _words(nodes: list[Node]) -> Iterator[str]:
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        if node.is_extra and not node.is_error:
            continue
        if node.child_count == 0 or node.type.endswith("literal"):
            yield text(node)
        else:
            pending += node.children[::-1]
