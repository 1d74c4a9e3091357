"""Whether the code that a test tested was deleted with it."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from firsthand.evidence.change.losses.reading import Files, Written, unquoted
from firsthand.evidence.inventory import role
from firsthand.evidence.inventory.languages import language_of
from firsthand.evidence.inventory.reader import Reader
from firsthand.evidence.inventory.sketches import Token, share
from firsthand.evidence.inventory.syntax import descendants, field, parts, text

_DEFINITION = re.compile(r".*(?:definition|declaration|declarator|_item|_spec|_variant|method|class|module)")
_FUNCTION = re.compile(r"function|method")
_TAKES_NAMES = re.compile(r"^(?:formal_)?parameter(?:s|_list)$|field_declaration$|property_signature")
_SHORTEST_WORD = 4
_RENAMED = 0.8  # the share of its words that a definition keeps under a new name

Definitions = dict[str, Node]


class Code:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._stays: dict[tuple[str, str], bool] = {}  # by name and language
        self._defined: dict[tuple[str, bytes], Definitions] = {}

    def went_with(self, old: Written, new: Written | None) -> str:
        """Names the deleted code, if all that the test lost was about it."""
        used = {word for body in old.reached for word in old.words(body)}.difference(old.bound(old.body))
        gone = {word for word in used if self._is_gone(word, old) or self._has_vanished(word, old)}
        if new is None:
            explained = bool(gone) and self._is_subject(old, gone)
        else:
            gone -= new.words(new.body)
            explained = bool(gone) and _lost_only(gone, old, new)
        return f"`{min(gone)}` is gone too" if explained else ""

    def _is_subject(self, test: Written, gone: set[str]) -> bool:
        """Not if the deleted code only prepared for an assertion about code that stays."""
        title = _squeezed(test.case.name)
        if any(_squeezed(name) in title for name in gone):
            return True
        if role(test.case.path) == "source" and self.files.change.files[test.case.path].new is None:
            return True
        definitions = gone & self._deleted.keys()
        if not definitions and any(gone & test.words(node) for node in test.assertions):
            return True
        results = {name for name, value in test.bound(test.body).items() if value.type in test.reader.calls}
        for call in test.actions:
            if call.name in gone or test.reader.helper(call) or (not call.owner and call.name in results):
                continue
            is_asserted = any(_holds(node, call.node) for node in test.assertions)
            takes_it = bool(definitions & test.words(field(call.node, "arguments")))
            # What a method is handed is often the subject, as in `app.use(plugin())`.
            stands_out = (is_asserted and takes_it) if call.owner else (is_asserted or takes_it)
            is_named = _squeezed(call.name) == title.removeprefix("test")
            if (stands_out or is_named) and self.is_defined_today(call.name, test):
                return False
        return True

    def _is_gone(self, name: str, test: Written) -> bool:
        homes = [path for path in self._deleted.get(name, ()) if language_of(path) == language_of(test.case.path)]
        if not homes:
            return False
        # Tests inside a source file mean its own definition, whatever else has that name.
        return test.case.path in homes or not self.is_defined_today(name, test)

    def _has_vanished(self, word: str, test: Written) -> bool:
        """An option, a field or a message that was in deleted lines, and that no source mentions any more."""
        if len(word) < _SHORTEST_WORD or word not in self._deleted_words:
            return False
        whole = re.compile(rb"(?<!\w)" + re.escape(word.encode()) + rb"(?!\w)")
        return not any(whole.search(data) for _, data in self.files.mentioning(word, test.case.path, "source"))

    @cached_property
    def _deleted_words(self) -> set[str]:
        """The strings and the names of parameters and fields that left the source, with none put in their place."""
        found: set[str] = set()
        for file in self.files.change.of_role("source"):
            if file.old and file.new and language_of(file.path):
                old, new = (self.files.parsed(file.path, data)[0] for data in (file.old, file.new))
                if not new.root.has_error:
                    found |= _deleted_from(old, new)
        return found

    def was_deleted(self, name: str) -> bool:
        return name in self._deleted

    def is_defined_today(self, name: str, test: Written) -> bool:
        key = name, language_of(test.case.path)
        if key not in self._stays:
            found = self.files.mentioning(name, test.case.path, "source")
            self._stays[key] = any(name in self.definitions(path, data) for path, data in found)
        return self._stays[key]

    @cached_property
    def _deleted(self) -> dict[str, list[str]]:
        """The names that source files no longer define, but for those that were renamed or moved."""
        lost, fresh = [], []
        for file in self.files.change.of_role("source"):
            if not language_of(file.path):
                continue
            if file.new and self.files.parsed(file.path, file.new)[0].root.has_error:
                continue
            old, new = (self.definitions(file.path, data or b"") for data in (file.old, file.new))
            lost += [(name, file.path, _words(node, name)) for name, node in old.items() if name not in new]
            fresh += [_words(node, name) for name, node in new.items() if name not in old]
        found: dict[str, list[str]] = {}
        for name, path, words in lost:
            if not any(min(share(words, other), share(other, words)) >= _RENAMED for other in fresh):
                found.setdefault(name, []).append(path)
        return found

    def definitions(self, path: str, data: bytes) -> Definitions:
        """Outside tests and functions."""
        if (path, data) not in self._defined:
            reader = self.files.parsed(path, data)[0]
            found: Definitions = {}
            stack = [reader.root]
            while stack:
                node = stack.pop()
                if node in reader.test_code:
                    continue
                if _DEFINITION.fullmatch(node.type) and (name := field(node, "name")):
                    found[text(name)] = node
                elif node.type in reader.bindings:
                    reader.bind(node, found)
                if not _FUNCTION.search(node.type):
                    stack += node.named_children
            self._defined[path, data] = found
        return self._defined[path, data]


def _lost_only(gone: set[str], old: Written, new: Written) -> bool:
    """Whether each lost assertion mentions the deleted code, or a variable that was set where that was used."""
    about, kept = set(gone), new.words(new.body)
    for name, value in old.bound(old.body).items():
        if about & old.words(value):
            about.add(name)
    for statement in old.reader.flatten(parts(old.body)):
        if gone & old.words(statement):
            about |= old.bound(statement).keys() - kept
    lost = [node for node in old.assertions_not_in(new) if about & old.words(_with_its_block(node))]
    return new.case.cases >= old.case.cases and new.case.assertions + len(lost) >= old.case.assertions


def _with_its_block(assertion: Node) -> Node:
    """`with raises(Error):` is about the block below it."""
    node = assertion
    while node.parent and node.parent.type in ("as_pattern", "with_item", "with_clause", "with_statement"):
        node = node.parent
    return node


def _deleted_from(old: Reader, new: Reader) -> set[str]:
    declared: set[str] = set()
    for node in descendants(old.root):
        if _TAKES_NAMES.search(node.type):
            declared.update(word for kind, word in old.tokens([node]) if kind == "name")
    before, after = (each.tokens(parts(each.root), each.test_code) for each in (old, new))
    kept, known = set(after), set(before)
    # A renamed word stands between the same neighbours as the new word that took its place.
    places = {(left, right) for left, word, right in _in_threes(after) if word not in known}
    renamed = {word for left, word, right in _in_threes(before) if (left, right) in places}
    lost = known - kept - renamed
    return {unquoted(word) for kind, word in lost if word in declared or (kind == "value" and word[0] in "'\"")}


def _in_threes(tokens: list[Token]) -> Iterator[tuple[Token, Token, Token]]:
    return zip(tokens, tokens[1:], tokens[2:], strict=False)


def _words(definition: Node, name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text(definition))) - {name}


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _holds(outer: Node, node: Node) -> bool:
    return outer.start_byte <= node.start_byte and node.end_byte <= outer.end_byte
