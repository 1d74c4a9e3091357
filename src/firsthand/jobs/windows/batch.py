"""The text that makes cmd.exe run one command as it was written."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from firsthand.jobs.request import JobError

MAX_LINE = 8191
SCRIPT_VARIABLE = "FIRSTHAND_JOB_SCRIPT"
TEXT_VARIABLE = "FIRSTHAND_TEXT"
# No AutoRun, extensions on and `!` plain, whatever the registry says. cmd does not expand a variable's value again,
# so a path arrives whole through one, even if a folder in it is named `%X%`.
COMMAND_LINE = f'cmd.exe /d /e:on /v:off /s /c ""%{SCRIPT_VARIABLE}%""'
_PROLOGUE = ("@echo off", f'set "{SCRIPT_VARIABLE}="')
# What a batch file reads as a percent sign, an argument or a variable; else a stretch that is not ASCII at its ends.
_PIECES = r"%(?:[%*0-9]|~[a-z]*[0-9]|[^%]*%?)|(?P<wide>[^\0-\x7f](?:[^%]*[^\0-\x7f])?)"
# cmd drops a percent sign that nothing closes. Before text that is not ASCII we do, or it would pair with one of ours.
_LONE = r"(?P<lone>%)(?![*0-9~])(?=[^%:]*\Z)(?=.*[^\0-\x7f])"


class Batch(NamedTuple):
    text: bytes
    variables: dict[str, str]


def compose(command: str) -> Batch:
    """The command is the last line, so cmd's exit code is its own, and it has no line of ours to swallow.

    How cmd decodes a file depends on a code page, so what is not ASCII travels in variables. cmd expands them before
    it looks for quotes and operators, so the line means the same.
    """
    variables: dict[str, str] = {}

    def carried(piece: re.Match[str]) -> str:
        if not piece["wide"]:
            return "" if piece["lone"] else piece[0]
        variables[name := f"{TEXT_VARIABLE}{len(variables)}"] = piece[0]
        return f"%{name}%"

    if re.search(r"[\r\n\x1a]", command):  # cmd takes Ctrl+Z for one too
        raise JobError("invalid_request", "cmd.exe takes one line. Join the commands with `&&`, or put them in a file.")
    line = re.sub(f"{_LONE}|{_PIECES}", carried, command).encode(errors="surrogatepass")
    if max(len(line), len(command.encode("utf-16-le", "surrogatepass")) // 2) > MAX_LINE:
        raise JobError("invalid_request", f"cmd.exe takes at most {MAX_LINE:,} characters. Put the command in a file.")
    # With a caret as the file's very last byte, cmd would read on for ever.
    return Batch(b"".join(each + b"\r\n" for each in (*map(str.encode, _PROLOGUE), line)), variables)


def quoted(argv: Sequence[str]) -> str:
    """A line that hands a batch file these arguments. Windows' own quoting would let cmd expand and split them."""

    def word(text: str) -> str:
        if re.fullmatch(r"[\w.:/\\@+-]+", text):
            return text
        # The program behind the batch file halves the backslashes before a quote.
        text = re.sub(r'(\\+)(?="|\Z)', r"\1\1", text)
        return '"' + text.replace('"', '""').replace("%", "%%") + '"'

    return " ".join(map(word, argv))
