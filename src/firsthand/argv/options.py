"""Splitting a program's arguments into options and operands."""

from collections.abc import Sequence
from functools import cache

from firsthand.argv.values import after, is_glob, known, may_be_option, single


class Options:
    """Arguments read by a specification such as `-abc -n= -i? --all --lines=`.

    `=` marks options that take a value, and `?` those that take one only when it is attached. `-NUM` stands for
    `-5`, `-20` and so on. An option outside the specification is assumed to take no value.
    """

    __slots__ = ("given", "operands", "separator", "stray")

    def __init__(self, args: Sequence[str], specification: str, in_order: bool = False) -> None:
        """With `in_order`, options end at the first operand."""
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.stray = ""  # the first argument that is, or may expand to, an option outside the specification
        self.separator: int | None = None  # how many operands came before `--`
        table = _table(specification)
        words = iter(args)
        for word in words:
            if word == "--":
                self.separator = len(self.operands)
                self.operands += words
            elif not word.startswith("-") or word == "-":
                if may_be_option(word):
                    self.stray = self.stray or word
                self.operands.append(word)
                if in_order:
                    self.operands += words
            else:
                if not single(word) and not (is_glob(word) and "=" in word):
                    self.stray = self.stray or word
                if name := self._option(word, table):
                    value = next(words, "")
                    if not single(value) and not known(value):
                        self.stray = self.stray or value
                    self.given.append((name, value))

    def _option(self, word: str, table: dict[str, str]) -> str:
        """Returns the option's name if the next word is its value."""
        if word[1] == "-":
            name, equals, _ = word.partition("=")
            if name not in table:
                self.stray = self.stray or name
            if table.get(name) == "=" and not equals:
                return name
            self.given.append((name, after(word, len(name) + 1) if equals else ""))
        elif "-NUM" in table and word[1:].isdigit():
            self.given.append(("-NUM", word[1:]))
        else:
            for index in range(1, len(word)):
                name = "-" + word[index]
                takes = table.get(name)
                if takes == "=" and index + 1 == len(word):
                    return name
                if takes:
                    self.given.append((name, after(word, index + 1)))
                    break
                if takes is None:
                    self.stray = self.stray or name
                self.given.append((name, ""))
        return ""

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.given)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def value(self, *names: str) -> str | None:
        values = self.values(*names)
        return values[-1] if values else None


@cache
def _table(specification: str) -> dict[str, str]:
    table = {}
    for entry in specification.split():
        name = entry.rstrip("=?")
        names = [name] if name.startswith("--") or name == "-NUM" else ["-" + letter for letter in name[1:]]
        table.update(dict.fromkeys(names, entry[len(name) :]))
    return table
