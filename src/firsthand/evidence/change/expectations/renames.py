"""The names that a change took away and those that it brought, read from the lines that define them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from firsthand.evidence.change.files import ChangedFile

_MODIFIERS = r"(?:(?:pub(?:\(\w+\))?|export|default|async|static|public|private|protected|readonly|abstract|get) +)*"
# Each yields the part of a line whose words it defines.
_DEFINITION = re.compile(
    rf"\s*{_MODIFIERS}(?:"
    r"(?:def|class|func|function|fn|type|struct|enum|trait|interface|mod|package|macro_rules!)[ *]([^{]*)"
    r"|(?:for|if) ([\w, ()]+?)(?: in | of | :=)"
    r"|(?:import|from|use|with|except) .* as (\w+)"
    r"|([\w .,#{}\[\]]+?)\??(?::?=(?!=)|:(?!:))"
    r"|(\w+\(.*\)).*\{$"
    r"|(\w+)(?:\(.*\))?(?:,| +[\w.*\[\]]+(?: +`.*`)?)?$"
    r")"
)


class Renames:
    def __init__(self, files: Iterable[ChangedFile]) -> None:
        self._files = [file for file in files if file.role != "other"]

    def explain(self, lost: Collection[str], gained: Collection[str]) -> set[str]:
        """Those of these names for which one was renamed to another."""
        if not (lost and gained):
            return set()
        went = {name for name in lost if self._growth[name] < 0}
        came = {name for name in gained if self._growth[name] > 0}
        return went | came if went and came else set()

    @cached_property
    def _growth(self) -> Counter[str]:
        """For each name, how many more places define it than before."""
        growth: Counter[str] = Counter()
        for file in self._files:
            old, new = (Counter(source.split("\n")) for source in (file.old_text, file.new_text))
            growth.update(_defined((new - old).elements()))
            growth.subtract(_defined((old - new).elements()))
            if file.old is None:
                growth.update(re.findall(r"\w+", file.path))
            elif file.new is None:
                growth.subtract(re.findall(r"\w+", file.path))
        return growth


def _defined(lines: Iterable[str]) -> list[str]:
    found = (_DEFINITION.match(line[:300]) for line in lines)
    return [name for each in found if each for name in re.findall(r"\w+", each[each.lastindex or 0])]
