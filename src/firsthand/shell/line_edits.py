"""Which lines an in-place `sed` addresses by number."""

import re

from firsthand.shell.analysis import Call
from firsthand.shell.rules.scripts import IN_PLACE, sed_parts
from firsthand.shell.values import base_name

_ADDRESS = r"\s*(?:([1-9]\d{0,9})(?:\s*,\s*(\d{1,10})|\s*,\s*\$)?(?![~\d]))?\s*"
# Commands whose end is plain to see. After any other, the rest may be text.
_SIMPLE = r"(?:[dp]|s(.)(?:(?:\\.|(?!\1).)*\1){2}\w*)\s*(?:[;\n]|\Z)"


def line_edits(call: Call) -> tuple[list[str], list[tuple[int, int]]]:
    """The files, and each first and last line. Both are empty for any other call."""
    if base_name(call.argv[0]) not in ("sed", "gsed"):
        return [], []
    options, scripts, files = sed_parts(call.argv[1:])
    if not options.has(*IN_PLACE):
        return [], []
    numbers = []
    for script in scripts:
        at = 0
        while at < len(script) and (address := re.compile(_ADDRESS).match(script, at)):
            if address[1]:
                numbers.append((int(address[1]), max(int(address[1]), int(address[2] or 0))))
            command = re.compile(_SIMPLE).match(script, address.end())
            at = command.end() if command else len(script)
    return files, numbers
