"""Whether a change takes back an earlier commit: the code that it brought, and so the tests that came with it."""

from difflib import SequenceMatcher
from functools import cached_property

from firsthand.evidence.change.files import Change
from firsthand.evidence.change.losses.reading import Written
from firsthand.evidence.inventory import outline
from firsthand.evidence.inventory.comparing import weight
from firsthand.evidence.inventory.reading import source_text
from firsthand.git.history import History

_MOST_COMMITS, _MOST_FILES = 8, 20


class Reverts:
    def __init__(self, change: Change) -> None:
        self.change, self.history = change, History(change.root)
        self.source = [file for file in change.of_role("source") if file.old and file.new]

    def of(self, old: Written, new: Written | None) -> str:
        """Names the commit, if before it the test asked no more than it does now."""
        left = weight(new.case) if new else 0
        for commit in self._undone:
            before, after = (self._weight_at(each, old) for each in (f"{commit}^", commit))
            if before <= left < after:
                return f"it came with the code of {commit[:8]}, which is taken back"
        return ""

    def _weight_at(self, commit: str, test: Written) -> int:
        found = self.history.contents(commit, [test.case.path])
        tests = [each for path, data in found for each in outline(path, data).tests]
        return sum(weight(each) for each in tests if (each.group, each.name) == (test.case.group, test.case.name))

    @cached_property
    def _undone(self) -> list[str]:
        """The recent commits whose whole edit of a source file this change makes backwards."""
        start = self.change.work.commit
        if not start or len(self.source) > _MOST_FILES:
            return []
        found = []
        for file in self.source:
            backwards = _edit(file.new_text, file.old_text)
            for commit in self.history.commits_changing(file.path, start, _MOST_COMMITS):
                before, after = (self._text_at(each, file.path) for each in (f"{commit}^", commit))
                if before and any(backwards) and _edit(before, after) == backwards:
                    found.append(commit)
                    break
        return list(dict.fromkeys(found))

    def _text_at(self, commit: str, path: str) -> str:
        return source_text(dict(self.history.contents(commit, [path])).get(path, b""))


def _edit(before: str, after: str) -> tuple[list[str], list[str]]:
    """The lines that go, and those that come."""
    old, new = ([line.strip() for line in text.split("\n") if line.strip()] for text in (before, after))
    steps = [step for step in SequenceMatcher(None, old, new).get_opcodes() if step[0] != "equal"]
    gone = sorted(line for _, first, end, _, _ in steps for line in old[first:end])
    return gone, sorted(line for _, _, _, first, end in steps for line in new[first:end])
