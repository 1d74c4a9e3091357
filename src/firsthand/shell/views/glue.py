"""What stands around views: programs that hand files on, and commands whose output the command line alone decides."""

import re

from firsthand.argv.options import Options
from firsthand.argv.values import base_name, literal
from firsthand.shell.lexer import DECLARERS

_SILENT = frozenset(("true", "false", ":", "test", "[", "[[", "sleep", "unset", "exit", "continue", "break", "cd"))
_SILENT |= {"mkdir", "touch", *DECLARERS}
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


def handed_files(argv: list[str]) -> list[str] | None:
    """The command to which `xargs` or `find -exec` hands file names, without them."""
    name = base_name(argv[0]) if argv else ""
    if name == "xargs":
        options = Options(argv[1:], "-0r -nPId= --null --no-run-if-empty", in_order=True)
        return None if options.stray else [word for word in options.operands if word != options.value("-I")]
    if name == "find" and argv.count("-exec") == 1 and argv[-1] in (";", "+"):
        return [word for word in argv[argv.index("-exec") + 1 : -1] if word not in ("{}", "/dev/null")]
    return None


def printed(argv: list[str]) -> str | None:
    """None if it is not known."""
    name, args = argv[0], argv[1:]
    if name in _SILENT or (name == "set" and args and not any(re.search("[xv]", word) for word in args)):
        return ""
    if name not in ("echo", "printf") or not all(map(literal, args)):
        return None
    if name == "printf":
        return _printf(args[0], args[1:]) if args else None
    flags = ""
    while args and re.fullmatch("-[ne]+", args[0]):
        flags, args = flags + args[0], args[1:]
    text = " ".join(args)
    if "n" not in flags:
        text += "\n"
    return _unescape(text) if "e" in flags else text


def _printf(form: str, values: list[str]) -> str | None:
    text = _unescape(form)
    if text is None or "%" in text.replace("%s", "") or len(form) * len(values) > 100_000:
        return None
    if not (count := text.count("%s")):
        return text
    values = values + [""] * (-len(values) % count if values else count)
    return "".join(text % tuple(values[at : at + count]) for at in range(0, len(values), count))


def _unescape(text: str) -> str | None:
    if not set(re.findall(r"(?s)\\(.)", text)) <= _ESCAPES.keys():
        return None
    return re.sub(r"\\(.)", lambda found: _ESCAPES[found[1]], text)
