"""How much of a command's output reached the model."""

import re

# In bytes. Codex clips all that one script prints to 10,000 tokens, which it counts as four bytes each.
SCRIPT_LIMIT = 40_000
_WRAPPING = 300  # the other fields of a result that is printed whole, and the warning on a clipped one
_WARNING = (
    r"\AWarning: truncated output \(original token count: \d+\)\n"
    r"(?:Total output lines: \d+\n|\.\.\. \d+ bytes omitted \.\.\.\n)*\n"
)
_CUT = r"…\d+ (?:tokens|chars) truncated…|\n\.\.\. \d+ bytes omitted \.\.\.\n"

_LITERAL = r"""//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\$]|\$(?!\{))*`"""
_CALL = r"awaittools\.\w+\([^();]*\)"
_PRINTED = rf"text\((?:{_CALL}|\({_CALL}\)\.output)\);?"
_KEPT = rf"(?:const|let|var)(\w+)={_CALL};?"
_PRINTS_NAME = r"text\((?:JSON\.stringify\((\w+)\)|(\w+)(?:\.output)?)\);?"


def whole_lines(response: str) -> str:
    """Clipped output has a warning in front, and a mark in place of its middle that breaks a line at each side."""
    body, clipped = re.subn(_WARNING, "", response)
    cuts = list(re.finditer(_CUT, body)) if clipped else []
    if not cuts:
        return response
    head, tail = body[: cuts[0].start()], body[cuts[-1].end() :]
    return f"{head[: head.rfind(chr(10)) + 1]}{cuts[0][0].strip()}\n{tail.partition(chr(10))[2]}"


def through_script(response: str, source: str | None) -> str:
    """A script gets the result, and the model only what the script prints.

    That is known for a script which does nothing but call tools and print each result. Each is taken to have an equal
    share of the room.
    """
    if source is None or re.match(r"\s*//\s*@exec.*max_output_tokens", source):
        return ""
    code = "".join(re.sub(_LITERAL, lambda found: "" if found[0][0] == "/" else "0", source, flags=re.DOTALL).split())
    statement, unprinted, prints, at = re.compile(f"{_PRINTED}|{_KEPT}|{_PRINTS_NAME}"), set(), 0, 0
    while found := statement.match(code, at):
        at = found.end()
        if found[1]:
            unprinted.add(found[1])
        else:
            unprinted.discard(found[2] or found[3])
            prints += 1
    if at < len(code) or unprinted or not prints:
        return ""
    # Printed as JSON, these take more room.
    size = len(response.encode(errors="replace")) + 5 * len(re.findall(r"[\0-\x08\x0b-\x1f]", response))
    size += sum(map(response.count, '\n\t"\\')) + _WRAPPING
    return whole_lines(response) if size * prints <= SCRIPT_LIMIT else ""
