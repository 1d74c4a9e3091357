"""A view: files, and the steps that their lines go through on the way to the output."""

from typing import NamedTuple, TypeAlias


class Pattern(NamedTuple):
    alternatives: tuple[str, ...]
    dialect: str  # basic, extended, perl or fixed
    ignore_case: bool = False
    whole: str = ""  # word or line


class Slice(NamedTuple):
    """`head` or `tail`, with the bounds of a Python slice."""

    start: int
    stop: int | None
    unit: str = "lines"  # or bytes
    titles: bool | None = None  # `==> name <==`; by default, when there are several files


class Rule(NamedTuple):
    """A sed command or an awk rule. An address is a line number, `$`, a pattern, `+N`, or spans like `1-3,7-9`."""

    action: str  # print, delete, quit, or set or clear for awk's flag
    first: int | str | Pattern | None = None
    last: int | str | Pattern | None = None
    negated: bool = False
    flagged: bool = False  # applies only while the flag is set


class Script(NamedTuple):
    program: str  # sed or awk
    rules: tuple[Rule, ...]
    quiet: bool = True
    separate: bool = False  # line numbers start again in each file
    label: str = ""  # a `%` format that puts the line's number before it


class Search(NamedTuple):
    pattern: Pattern | None  # None if the command line does not spell it out
    program: str = "grep"  # or rg, or git
    numbered: bool = False
    named: bool | None = None  # by default, when there are several files
    recursive: bool = False
    invert: bool = False
    before: int = 0
    after: int = 0
    most: int | None = None
    column: bool = False
    heading: bool = False
    selective: bool = False  # may pass over files that it is given


class Number(NamedTuple):
    """`cat -n` or `nl`."""

    label: str = "%6d\t"
    first: int = 1
    blank: str | None = None  # what an empty line gets instead of a number
    ends: bool = False  # gives the last line an ending if it has none


class Sort(NamedTuple):
    unique: bool
    reverse: bool
    keyed: bool  # by something other than the whole line


class Cut(NamedTuple):
    width: int


class Dump(NamedTuple):
    style: str  # od, xxd or hexdump


class Reveal(NamedTuple):
    """`cat -A` and its parts."""

    controls: bool
    ends: bool
    tabs: bool


class Plain(NamedTuple):
    """A step without settings."""

    action: str  # join (the files, as cat does), uniq, reverse or drop-cr


Step: TypeAlias = Slice | Script | Search | Number | Sort | Cut | Dump | Reveal | Plain
JOIN = Plain("join")


class View(NamedTuple):
    """The first step reads the files. Only a search of the whole folder has no paths."""

    cwd: str | None  # from where the command starts; None if that is not known
    paths: tuple[str, ...]  # as typed; a `Value` is a glob or starts at a known folder
    steps: tuple[Step, ...]
    each: bool = False  # a loop runs the steps for one file after another

    def describe(self) -> dict[str, object]:
        steps = [{"step": type(step).__name__.lower(), **_fields(step)} for step in self.steps]
        return {"cwd": self.cwd, "paths": list(self.paths), "steps": steps, "each": self.each}


class Output(NamedTuple):
    what: View | str | None  # a view, this very text, or anything at all
    certain: bool = True  # False if an earlier failure or a condition can skip it


def _fields(value: Step | Rule | Pattern) -> dict[str, object]:
    return {name: _plain(field) for name, field in value._asdict().items()}


def _plain(value: object) -> object:
    if isinstance(value, Rule | Pattern):
        return _fields(value)
    return list(map(_plain, value)) if isinstance(value, tuple) else value
