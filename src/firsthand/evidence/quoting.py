"""How a run is named in records and documents. The typed line is never kept: it may hold a heredoc or a secret."""

import os
import re
import shlex
import zlib

from firsthand.config import Check
from firsthand.runners import test_run
from firsthand.shell import Call, explain
from firsthand.store.records.runs import Receipt
from firsthand.text import clip, mask, without_secrets_of, without_values

LONGEST = 1000


def quoted(check: Check, receipt: Receipt) -> str:
    """A run of the whole check goes by the check's command, and any other by the calls that ran tests."""
    if check.run and receipt.whole:
        return clip(mask(check.run), LONGEST)
    return testing_part(check, receipt.command)


def testing_part(check: Check, line: str) -> str:
    spelled = dict.fromkeys(map(_spelled, _testing_calls(check, line)))
    return clip(without_secrets_of(line, "; ".join(spelled)), LONGEST) or "a command that could not be read"


def checksum(check: Check, line: str) -> int:
    """Tells apart two runs that are quoted alike, as `make test ONLY=***` is. Too short to give a value away."""
    words = [(sorted(dict(call.env).items()), call.argv) for call in _testing_calls(check, line)]
    return zlib.crc32(ascii(words).encode()) & 0xFFFF


def _testing_calls(check: Check, line: str) -> list[Call]:
    calls = [call for call in explain(line).calls if call.effect != "reads"]
    programs = {_program(call) for call in explain(check.run).calls}
    testing = [call for call in calls if test_run(call)]
    alike = [call for call in calls if _program(call) in programs]
    return testing or alike[-1:] or calls[-1:]


def _program(call: Call) -> str:
    return os.path.basename(call.argv[0])


def _spelled(call: Call) -> str:
    words = [f"{name}=***" for name in dict(call.env)]
    words += [_word(word[:LONGEST]) for word in call.argv]
    if call.cwd and call.cwd != ".":
        words = ["cd", _word(call.cwd), "&&", *words]
    return mask(without_values(" ".join(words)))


def _word(word: str) -> str:
    """As people quote it: an assignment's name stays outside the quotes."""
    name, value = re.findall(r"(?s)^([A-Za-z_]\w*=)?(.*)", word)[0]
    if re.fullmatch(r"[\w@%+=:,./\[\]-]+", value):
        return word
    return f"{name}{shlex.quote(value)}"
