"""Whether an edited piece asks for something else, or only says the same in another way."""

import re
from collections import Counter

from firsthand.evidence.change.expectations import loosening, mocks
from firsthand.evidence.change.expectations.pairing import Difference
from firsthand.evidence.change.expectations.pieces import Piece, words_of
from firsthand.evidence.change.expectations.renames import Renames
from firsthand.evidence.inventory.sketches import Token

_ARITHMETIC = frozenset({"+", "-", "*", "/", "//", "%", "**"})
# Matchers that hold a verdict of their own, so that one is no other spelling of another.
_VERDICTS = {
    "negative": r"not\w*|!==?|ne|isnot\w*|false|falsy|=false",
    "absent": r"(?:is)?(?:not)?(?:nil|null|none)|noerror|=(?:nil|null|none)",
    "undefined": r"=?undefined",
    "size": r"len|(?:have)?length",
    "failing": r"error|iserr|rejects|throws?(?:error)?|raises",
    "above": r">=?|greater\w*",
    "below": r"<=?|less\w*",
    "inclusive": r"[<>]=|(?:greater|less)\w*equal",
    "partial": r"(?:not)?(?:in|contains?)",
    "either": r"\|\|",
}


def asks_otherwise(old: Piece, new: Piece, around: Difference, renames: Renames, strictly: bool) -> bool:
    """`around` is all that changed beside it. Without `strictly`, set-up counts only by its values."""
    if "import" in (old.sort, new.sort):
        return False
    before, after = _operands(old), _operands(new)
    lost, gained = Counter(before) - Counter(after), Counter(after) - Counter(before)
    asserts = old.asserts
    if asserts and _verdicts(old) != _verdicts(new):
        return True
    if not lost and not gained:
        return before != after and (old.expects or _values(before) != _values(after)) and not _swapped(old, new)
    # What moves into a variable or a helper, or out of one, is still asked for.
    moved_out = words_of(piece for piece in around.added if piece.sort == "other")
    moved_in = words_of(piece for piece in around.removed if piece.sort == "other")
    lost_values, gained_values = set(_values(list(lost))) - moved_out, set(_values(list(gained))) - moved_in
    if asserts and _matchers(old) != _matchers(new) and not (lost_values and gained_values):
        lost_values, gained_values = lost_values - loosening.TRIVIAL, gained_values - loosening.TRIVIAL
    if mocks.target_of(old) and _follows(lost_values, gained_values, renames):
        return False
    if lost_values or gained_values:
        return True
    if not (old.expects or strictly):
        return False
    lost_names = {word for kind, word in lost if kind != "value"}
    gained_names = {word for kind, word in gained if kind != "value"}
    changed = (lost_names - moved_out - moved_in) | (gained_names - moved_out - moved_in)
    changed -= renames.explain(lost_names, gained_names)
    if not (changed & lost_names and changed & gained_names):
        changed -= {*re.findall(r"\b(\w+)(?:\.|::)", f"{old.text} {new.text}"), *re.findall(r" as (\w+)", new.text)}
    return bool(changed)


def overrides(new: Piece, old_pieces: list[Piece], new_pieces: list[Piece]) -> bool:
    """Whether an added statement gives a new value to something that an old assertion goes on to check."""
    assigned = re.match(r"(\w+)(?:\.\w+|\[.*?\])* *[-+*/]?=(?!=)", new.text)
    if not assigned or new.sort != "other":
        return False
    known = {piece.code for piece in old_pieces if piece.expects}
    return assigned[1] in words_of(piece for piece in new_pieces if piece.line > new.line and piece.code in known)


def _operands(piece: Piece) -> list[Token]:
    """Without the titles of subtests, and in an assertion without the words that say how to compare."""
    asserts = piece.asserts
    titled = re.match(r"\w+\.Run\(\"|\{\s*(?:name|desc|description|title): *[\"'`]", piece.text)
    found = [
        (kind, word)
        for kind, word in piece.code
        if kind == "value" or word in _ARITHMETIC or (kind == "name" and not (asserts and _is_wording(word)))
    ]
    if titled and (title := next((token for token in found if token[0] == "value"), None)):
        found.remove(title)
    return found


def _is_wording(name: str) -> bool:
    return name == "not" or loosening.is_matcher(name)


def _values(tokens: list[Token]) -> list[str]:
    return [word for kind, word in tokens if kind == "value"]


def _matchers(piece: Piece) -> set[str]:
    return {word for kind, word in piece.code if kind != "value" and loosening.is_matcher(word)}


def _verdicts(piece: Piece) -> set[str]:
    terms = [term.lower() for term in loosening.terms(piece)]
    counts = {name: sum(bool(re.fullmatch(words, term)) for term in terms) for name, words in _VERDICTS.items()}
    counts["negative"] %= 2
    if "=0" in terms:
        del counts["size"]  # emptiness has many spellings
    return {name for name, count in counts.items() if count}


def _swapped(old: Piece, new: Piece) -> bool:
    """Whether the two sides of a comparison only changed places."""
    before, after = ("".join(f"{word}\0" for _, word in _operands(piece)) for piece in (old, new))
    return old.asserts and after in before + before


def _follows(lost: set[str], gained: set[str], renames: Renames) -> bool:
    """A patch names its target in a string."""
    before, after = (set(re.findall(r"\w+", " ".join(values))) for values in (lost, gained))
    return bool(before ^ after) and before ^ after == renames.explain(before - after, after - before)
