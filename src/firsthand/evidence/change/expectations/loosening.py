"""Whether an assertion lets more pass than it did. Only the words that changed are judged."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from firsthand.evidence.change.expectations.pieces import Piece
from firsthand.evidence.inventory.sketches import Token

STRICT, EXACT, PARTIAL, VAGUE = 4, 3, 2, 1
# How much a comparison pins down, by its name without case, underscores and a leading `assert`, `to` or `toBe`.
_STRENGTHS = {
    STRICT: r"===|(?:deep)?strictequal",
    EXACT: (
        r"==|is|be|eq|eql|eqnice|same|exactly|(?:deep|dict|list|tuple|set|multiline|sequence|array)?equals?"
        r"|equal(?:error|values)|jsoneq|error(?:is|as)|havebeencalled(?:with|times)|called(?:once)?with"
        r"|havelength|len|match(?:inline)?snapshot"
    ),
    PARTIAL: (
        r"[<>]=?|in|contains?|containequal|errorcontains|includes?|match(?:es|object|string)?|regexp?|search|subset"
        r"|(?:starts|ends)with|has(?:prefix|suffix)|issubset|haveproperty|(?:greater|less)(?:than)?(?:or)?(?:equal)?"
        r"|closeto|almostequal|(?:is|all)close|indelta|inepsilon|positive|havebeencalled|called(?:once)?"
    ),
    VAGUE: (
        r"!==?|not(?:strict|deep)*equal|ne|notnil|notnull|notempty|notzero|isnotnone|isnot|defined|isinstance"
        r"|instanceof|istype|typeof|issome|isok|iserr"
    ),
}
_TRUTHY = r"|true|ok|truthy|error"  # as strong as what it is given
_EXACT_WITHOUT_A_VALUE = r"false|falsy|nil|null|none|isnone|undefined|empty|zero|noerror|throw(?:error)?|raises"
_LIBRARY = r"self|t|expect|require|pytest|reflect|strings|bytes|math|cmp|errors|re|length"
_WIDENS = r"approx|round|any|anything|(?:object|array|string)containing|stringmatching"
_SIZE = r"len|(?:have)?length"
_TOLERANCE = r"abs|rel|[ra]tol|(?:abs|rel)?tol(?:erance)?|(?:in)?delta|(?:in)?eps(?:ilon)?|margin"
_DIGITS = r"places|decimal|closeto|round|precision|digits"
_UPPER_BOUND, _LOWER_BOUND = r"<=?|less(?:than)?(?:or)?(?:equal)?", r">=?|greater(?:than)?(?:or)?(?:equal)?"
_NEGATED = {"!=": "==", "!==": "===", "==": "!=", "===": "!==", "<": ">=", ">": "<=", "<=": ">", ">=": "<", "&&": "||"}
_ASSIGNS = (("syntax", "="), ("syntax", ":="))
_SPELLINGS = {"or": "||", "and": "&&", "!": "not", "is not": "isnot"}
# A matcher may stand for one of these, as `assert.Empty` does.
TRIVIAL = frozenset({"true", "True", "false", "False", "None", "nil", "null", "undefined", "0", '"', "''", "len"})


def plain(word: str) -> str:
    word = _SPELLINGS.get(word, word).lower().replace("_", "")
    return re.sub(r"^(?:(?:debug)?assert|tobe(?=.)|to(?=be$|[cehmst]\w{4}))", "", word)


def strength(word: str) -> int:
    return next((level for level, names in _STRENGTHS.items() if re.fullmatch(names, word)), 0)


def is_matcher(word: str) -> bool:
    """Whether a name says how to compare, rather than what."""
    word = plain(word)
    return bool(strength(word) or re.fullmatch(f"{_TRUTHY}|{_EXACT_WITHOUT_A_VALUE}|{_LIBRARY}", word))


def terms(piece: Piece) -> list[str]:
    """Its names and operators as a condition for passing. Values keep a mark, so that none is taken for a name."""
    found = []
    for index, (kind, word) in enumerate(piece.code):
        if kind == "value":
            found.append(f"={word}")
        elif word == "!" and index and piece.code[index - 1][0] == "name" and piece.sort != "guard":
            continue  # of a macro
        elif piece.sort == "guard":
            found.append(_NEGATED.get(word) or plain(word))
        else:
            found.append(plain(word))
    if piece.sort != "guard" or any(word in _NEGATED for _, word in piece.code):
        return found
    if "not" in found:
        return [word for word in found if word != "not"]
    return ["not", *found]


def is_looser(old: Piece, new: Piece, added: list[Piece]) -> bool:
    """`added` are the new pieces beside it."""
    return _lets_more_pass(old, _with_variables(new, old, added)) and not _made_up_for(old, added)


def _with_variables(new: Piece, old: Piece, added: list[Piece]) -> Piece:
    """Where what was compared has moved into a variable, that variable's value in its place."""
    values: dict[Token, tuple[Token, ...]] = {}
    for piece in added:
        at = next((index for index, token in enumerate(piece.code) if token in _ASSIGNS), 0)
        if at and set(piece.code[at + 1 :]) <= set(old.code):
            values[piece.code[at - 1]] = piece.code[at + 1 :]
    return new._replace(code=tuple(each for token in new.code for each in values.get(token, [token])))


def _made_up_for(old: Piece, added: list[Piece]) -> bool:
    """Whether a new assertion still compares the same things exactly."""
    exact = [each for each in added if each.asserts and max(map(strength, terms(each))) >= EXACT]
    return any(_operands(old) <= _operands(each) for each in exact)


def _lets_more_pass(old: Piece, new: Piece) -> bool:
    before, after = terms(old), terms(new)
    lost, gained = Counter(before) - Counter(after), Counter(after) - Counter(before)
    if _allows_more(before, after, asserts=old.asserts):
        return True
    if not (old.asserts and new.asserts and _same_subject(old, new)):
        return False
    if "not" in lost:
        return False
    if "matchobject" in gained and "." in lost:
        return False  # a field that was compared alone has moved into the pattern
    if _any(_WIDENS, gained) and not _any(_WIDENS, before) and "as" not in after:
        return True
    if _any(_SIZE, gained) and not _any(_SIZE, before) and max(map(strength, before)) >= EXACT:
        return "=0" not in after
    if "||" in gained and not lost:
        return True
    if _any(_TOLERANCE, gained) and not _any(_TOLERANCE, before) and _any("approx|almostequal|(?:is|all)close", before):
        return True
    if _any(r"raises(?:regex)?|throws?(?:error)?|rejects|shouldpanic", before) and _names_any_error(lost, gained):
        return True
    was = max(map(strength, lost), default=0)
    if levels := [level for level in map(strength, gained) if level]:
        return max(levels) < was or (">" in lost and ">=" in gained) or ("<" in lost and "<=" in gained)
    if was < PARTIAL or max(map(strength, after)) >= EXACT or _any(_EXACT_WITHOUT_A_VALUE, gained):
        return False
    if old.sort == "guard":
        return False  # part of its condition may have moved to one around it
    # Nothing is compared any more, and what it was compared with is gone.
    return bool(_operands(old) - _operands(new) - TRIVIAL) and _operands(new) <= _operands(old)


def _any(pattern: str, words: Iterable[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)


def _operands(piece: Piece) -> set[str]:
    return {word for kind, word in piece.code if kind == "value" or (kind == "name" and not is_matcher(word))}


def _same_subject(old: Piece, new: Piece) -> bool:
    """A looser comparison may bring one name of its own, as a type or a function."""
    before, after = (
        {word for kind, word in piece.code if kind == "name" and not is_matcher(word)} for piece in (old, new)
    )
    brought = {word for word in after - before if not re.fullmatch(f"{_WIDENS}|{_TOLERANCE}|{_DIGITS}", plain(word))}
    if not brought:
        return bool(after & before) or not after
    return len(brought) == 1 and (before <= after or _any("isinstance|instanceof|(?:base)?exception", terms(new)))


def _names_any_error(lost: Counter[str], gained: Counter[str]) -> bool:
    if _any("(?:base)?exception", gained):
        return True
    return set(gained) <= {"raises"} and any(word.startswith("=") or word.endswith("error") for word in lost)


def _allows_more(before: list[str], after: list[str], asserts: bool) -> bool:
    """One number changed, and it is a tolerance or a bound."""
    changed = [index for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new]
    if len(before) != len(after) or len(changed) != 1:
        return False
    index = changed[0]
    old, new = _number(before[index]), _number(after[index])
    if old is None or new is None:
        return False
    words = [word for word in before[:index] if word not in ("=", ":=", ":", ".", "end")]
    if not words:
        return False
    if not asserts:
        return new > old and bool(re.fullmatch(r"\w*tolerance|[ra]?tol|eps(?:ilon)?", words[-1]))
    deciding = []
    if before[index - 1] in ("=", ":", "<", "<=", ">", ">="):
        deciding.append(words[-1])
    if all(word == "end" for word in before[index + 1 :]):
        # A matcher takes its bound last, and its tolerance after a value to compare with.
        deciding += [word for word in words if re.fullmatch(r"(?:less|greater)\w*", word)]
        deciding += [word for word in words[:-1] if re.fullmatch(r"(?:in)?(?:delta|epsilon)|closeto", word)]
    if _any(f"{_TOLERANCE}|{_UPPER_BOUND}", deciding):
        return new > old
    return new < old and _any(f"{_DIGITS}|{_LOWER_BOUND}", deciding)


def _number(term: str) -> float | None:
    with suppress(ValueError):
        if term.startswith("=0x"):
            return int(term[1:], 16)
        if term.startswith("="):
            return float(re.sub(r"_?f(?:32|64)$", "", term[1:]))
    return None
