"""The syntax that is understood. Whatever does not fit these nodes is `Unsupported`."""

from typing import NamedTuple, TypeAlias

MAX_BYTES = 256 * 1024
MAX_DEPTH = 100
MAX_COMMANDS = 5000
TOO_DEEP = f"it has over {MAX_DEPTH} levels of nesting"
TOO_MANY = f"it has over {MAX_COMMANDS} commands"


class Unsupported(Exception):
    """The text is not analysed; the message says why."""


class Part(NamedTuple):
    """A piece of a word."""

    # text, variable (`$x`, `${x}`), command (`$(c)`), process (`<(c)`), arithmetic, derived (`${x%.py}`, an array),
    # or unsafe: an expansion that can assign or evaluate (`${x:=1}`, `${!x}`, `${x@P}`).
    kind: str
    text: str  # the source, for all but `text`
    quoted: bool
    inner: "tuple[Part, ...]" = ()
    body: "Node | None" = None


Word: TypeAlias = str | tuple[Part, ...]  # a string when there is nothing to expand


class Redirect:
    __slots__ = ("descriptor", "operator", "target")

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target  # a heredoc's body, once the end of its line is reached


class Simple:
    __slots__ = ("assignments", "redirects", "words")

    def __init__(self) -> None:
        self.assignments: list[tuple[str, Word]] = []  # the name ends in `+` for `+=`
        self.words: list[Word] = []
        self.redirects: list[Redirect] = []


class Compound(NamedTuple):
    """Commands put together. What `children` holds depends on `kind`:

    sequence, pipeline, case: any number.  chain: any number, with `&&` or `||` between them in `words`.
    if: condition, body, ..., and perhaps a last body.  while: condition, body.
    for, function, subshell, background, not, redirected: one.
    """

    kind: str
    children: "tuple[Node, ...]"
    words: tuple[Word, ...] = ()  # also: a loop's variable and list, a case's subject and patterns, a function's name
    redirects: tuple[Redirect, ...] = ()


Node: TypeAlias = Simple | Compound


def spelling(word: Word) -> str:
    """A word with its quotes removed and its expansions as written."""
    return word if isinstance(word, str) else "".join(part.text for part in word)
