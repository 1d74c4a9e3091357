"""Slips of the pen in an edit's text: a neighbour typed again, a placeholder for code, and our own rows pasted in."""

import re
from collections.abc import Iterator

from firsthand.leases import rows
from firsthand.leases.spans import Span
from firsthand.leases.splicing import Spliced
from firsthand.leases.text import Text, letters_of
from firsthand.text import count, one_line

LONGEST_REPEAT, MOST_WARNINGS = 20, 3
_COMMENT = r"\s*(?:(?:pass|\.\.\.) +)?(?:#+|//+|\{?/\*+|<!--|--|;+|%+|\(\*|[(\[]?(?=\.\.\. |…))"
_DOTS = r"(?:\.\.\.|…)"
_KEPT = r"(?:unchanged|(?:the )?same(?: as (?:before|above))?|as (?:before|is|it was)|omitted)"
_CODE = r"(?:code|file|function|method|class|implementation|logic|template|component|import|test|line)(?:e?s)?"
_REST = r"(?:the )?(?:rest|remainder|remaining|existing|previous|original|other|everything else)\b"
_END = r"[\W_]*$"
_PLACEHOLDER = re.compile(
    _COMMENT
    + r"[\s(\[<]*(?:"
    + "|".join(
        (
            rf"{_DOTS}[\s(\[]*(?:keep )?(?:{_REST}|{_KEPT})",  # ... existing code ...
            rf"(?:keep )?{_REST}[\w ]{{0,50}}(?:{_DOTS}|\b{_KEPT}){_END}",  # the rest stays the same
            rf"(?:the )?rest of (?:the )?{_CODE}{_END}",
            rf"(?:{_DOTS} *|{_REST}[\w ]{{0,20}} )(?:\w+ )?{_CODE} (?:goes |go )?here{_END}",
            rf"{_DOTS} *(?:\w+ ){{0,2}}{_CODE} *{_DOTS}{_END}",  # ... 30 more lines ...
            rf"(?:\w+ )?(?:unchanged|same as before|omitted for brevity)(?: {_CODE})?(?: omitted)?{_END}",
        )
    )
    + ")",
    re.IGNORECASE,
)
_BARE_DOTS = re.compile(rf"\s*(?:#|//|\{{?/\*|<!--|--)\s*{_DOTS}{_END}")


def warnings(old: Text, result: Spliced) -> list[str]:
    """Either slip can be meant, so neither is refused."""
    found: list[str] = []
    for before, after in result.touched:
        found += _doubled(old, result.text, before, after)
        found += _placeholder(old, result.text, before, after)
    return found[:MOST_WARNINGS]


def has_pasted_rows(written: str, text: Text) -> bool:
    """Whether most of what looks like a row has the letters of its own content, or of that line of the file.

    Data such as `10px|wide` has them only by chance, and rows that the file already holds belong there.
    """
    found = re.findall(rf"^[ \t]*({rows.ROW})([^\r\n]*)", written, re.MULTILINE)
    if not found:
        return False
    held = {line.strip() for line in text.lines}
    proven = new = 0
    for anchor, content in found:
        if (anchor + content).encode(errors="replace").strip() in held:
            continue
        new += 1
        digits, letters = anchor[:-3], anchor[-3:-1]
        in_file = len(digits) < 10 and int(digits) <= len(text) and text.letters(int(digits)) == letters
        proven += in_file or letters_of(content.encode(errors="replace")) == letters
    return proven > 0 and 2 * proven >= new


def _doubled(old: Text, new: Text, before: Span, after: Span) -> Iterator[str]:
    for size in range(1, min(after[1] - after[0] + 1, LONGEST_REPEAT) + 1):
        for side, was, now in (("above", before[0], after[0]), ("below", before[1] + 1, after[1] + 1)):
            if _repeats_at(new, now, size) and not _repeats_at(old, was, size):
                first, second = rows.spelled([(now - size, now - 1)]), rows.spelled([(now, now + size - 1)])
                yield (
                    f"your text repeats the {count(size, 'line')} {side} it, so {first} and {second} are the same. "
                    "Delete one, unless that is meant."
                )
                return


def _repeats_at(text: Text, line: int, size: int) -> bool:
    """Whether the lines from this one on repeat those before it."""
    if line - size < 1 or line + size - 1 > len(text):
        return False
    earlier = _contents(text, (line - size, line - 1))
    return any(map(bytes.strip, earlier)) and earlier == _contents(text, (line, line + size - 1))


def _placeholder(old: Text, new: Text, before: Span, after: Span) -> Iterator[str]:
    replaced, written = _contents(old, before), _contents(new, after)
    known = set(replaced)
    lost = len(set(filter(bytes.strip, known)).difference(written))
    if not lost:
        return
    for number, content in enumerate(written, after[0]):
        if content in known or len(content) > 200:
            continue
        line = content.decode(errors="replace")
        if _PLACEHOLDER.match(line) or (len(written) < len(replaced) and _BARE_DOTS.match(line)):
            yield (
                f"line {number}, `{one_line(line, 60)}`, reads like a placeholder, but it was written as it is, "
                f"in place of {count(len(replaced), 'line')}. To keep those, `undo` and edit only what changes."
            )
            return


def _contents(text: Text, span: Span) -> list[bytes]:
    return [line.rstrip(b"\r\n") for line in text.window(span[0] - 1, span[1])]
