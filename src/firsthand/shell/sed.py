"""sed's arguments and scripts, read once for effects, views and edits by line number."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.argv.options import Options
from firsthand.argv.values import base_name
from firsthand.shell.analysis import Call

IN_PLACE = ("-i", "-I", "--in-place", "--in-plac", "--in-p", "--in", "--i")
_OPTIONS = (
    "-nErsuz -ef= -iI? --quiet --silent --regexp-extended --separate --unbuffered --null-data --posix --sandbox "
    "--expression= --file= --in-place? --follow-symlinks"
)
# Patterns stay strings so that a hook compiles only those it uses.
_BRACKET = r"\[\^?\]?(?:\[:\w+:\]|[^\]\n])*+\]"
_NUMBER = r"\d+(?:~\d+)?|\$|[+~]\d+|"
_PATTERN = rf"/(?:\\.|{_BRACKET}|[^/\\\n\[])*+/[IM]*|\\[|#%,@](?:[^|#%,@\\\n\[])*+[|#%,@]|"
# What follows each command's letter, but for `s` and `y`. `e` is left out, as it runs a program.
_ARGUMENTS = {
    **dict.fromkeys("{}=dDgGhHnNpPxzF", ""),
    **dict.fromkeys("lqQ", r" *\d*"),
    **dict.fromkeys(":btT", r" *\w*(?=[;\n}]|$)"),
    **dict.fromkeys("aic", r"(?:\\[\s\S]|[^\\\n])*+"),
    **dict.fromkeys("rR", " .*"),
    **dict.fromkeys("wW", ".+"),
    "#": ".*",
}


class Command(NamedTuple):
    letter: str  # empty for what is not understood; `argument` is then the rest of the script
    first: str  # the addresses as written, or empty
    last: str
    negated: bool
    argument: str


def split_arguments(args: Sequence[str]) -> tuple[Options, list[str], list[str]]:
    """The options, the scripts and the files."""
    args = list(args)
    for index, word in enumerate(args[:-1]):
        # macOS takes the backup suffix as a word of its own.
        if word.endswith(("i", "I")) and re.fullmatch(r"-[nEr]*[iI]", word):
            if re.fullmatch(r"|\.\w+", args[index + 1]):
                args[index : index + 2] = [word + args[index + 1]]
            break
    options = Options(args, _OPTIONS)
    scripts, files = options.values("-e", "--expression"), options.operands
    if not scripts and not options.has("-f", "--file"):
        scripts, files = files[:1], files[1:]
    return options, scripts, files


def parse(scripts: Sequence[str]) -> list[Command]:
    """The commands in order, with `{` and `}` as commands of their own."""
    script = "\n".join(scripts)
    commands: list[Command] = []
    at = 0
    while (at := _skip(script, at, "; \t\r\n")) < len(script):
        first, last = _address(script, at), ""
        at = _skip(script, at + len(first), " ")
        if first and script.startswith(",", at):
            at = _skip(script, at + 1, " ")
            last = _address(script, at)
            at += len(last)
        start = _skip(script, at, " !")
        negated = "!" in script[at:start]
        argument = _argument(script, start)
        if argument is None:
            return [*commands, Command("", first, last, negated, script[start:])]
        commands.append(Command(script[start], first, last, negated, argument.lstrip(" ")))
        at = start + 1 + len(argument)
    return commands


def line_edits(call: Call) -> tuple[list[str], list[tuple[int, int]]]:
    """The files of an in-place sed, and each first and last line that it gives by number. Empty for any other call."""
    if base_name(call.argv[0]) not in ("sed", "gsed"):
        return [], []
    options, scripts, files = split_arguments(call.argv[1:])
    if not options.has(*IN_PLACE):
        return [], []
    numbers = []
    for command in parse(scripts):
        if first := _line_number(command.first):
            numbers.append((first, max(first, _line_number(command.last) or first)))
    return files, numbers


def _line_number(address: str) -> int | None:
    if address.isdecimal() and len(address) <= 12:
        return int(address)
    return None


def _skip(script: str, at: int, characters: str) -> int:
    while at < len(script) and script[at] in characters:
        at += 1
    return at


def _address(script: str, at: int) -> str:
    pattern = _PATTERN if script.startswith(("/", "\\"), at) else _NUMBER
    return _text_at(pattern, script, at) or ""


def _argument(script: str, at: int) -> str | None:
    letter, mark = script[at : at + 1], script[at + 1 : at + 2]
    if letter in _ARGUMENTS:
        return _text_at(_ARGUMENTS[letter], script, at + 1)
    if letter not in ("s", "y") or mark in "\\\n[]":
        return None
    mark = re.escape(mark)
    bracket = _BRACKET if letter == "s" else r"\["
    pattern = rf".(?:\\.|{bracket}|[^{mark}\\\n\[])*+{mark}(?:\\[\s\S]|[^{mark}\\])*+{mark}[gpiImM\d ]*"
    return _text_at(pattern, script, at + 1)


def _text_at(pattern: str, script: str, at: int) -> str | None:
    found = re.compile(pattern).match(script, at)
    return found[0] if found else None
