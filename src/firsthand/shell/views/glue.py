"""What stands around views: wrappers, and commands whose output the command line alone decides."""

import re

from firsthand.shell.options import Options
from firsthand.shell.values import base_name, literal

_SILENT = frozenset(
    ("true", "false", ":", "test", "[", "[[", "sleep", "unset", "exit", "continue", "break", "mkdir", "touch")
)
_WRAPPERS = {"command": "", "builtin": "", "env": "", "nice": "-n=", "stdbuf": "-oe=", "timeout": "-sk="}
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


def unwrap(argv: list[str]) -> list[str]:
    """The command that `rtk`, `timeout 5`, `env A=b` and the like run."""
    while argv:
        name = base_name(argv[0])
        if name == "rtk":
            argv = ["cat", *argv[2:]] if argv[1:2] == ["read"] else argv[2 if argv[1:2] == ["proxy"] else 1 :]
        elif name in _WRAPPERS:
            options = Options(argv[1:], _WRAPPERS[name], in_order=True)
            rest = options.operands[name == "timeout" :]
            while name == "env" and rest and re.match(r"\w+=", rest[0]):
                rest = rest[1:]
            if options.stray.startswith("-") or not rest:
                break
            argv = rest
        else:
            break
    return argv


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
    text = " ".join(args) + "\n" * ("n" not in flags)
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
