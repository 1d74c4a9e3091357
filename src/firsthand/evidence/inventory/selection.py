"""What a harness file says about which tests run, in a form that two versions of it can be compared in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

_TEST_ROOT = r"(?:^|/)(?:tests?|__tests__|spec)/[^*]"
_NO_TESTS = r"node_modules|(?:^|[/^])\.?(?:dist|build|venv|tox|git|next|coverage|target|vendor|out|cache)(?:/|$)|^\.\*$"


@dataclass
class Selection:
    # Each key is a phrase for people, and what follows a NUL in it only tells it from others.
    excludes: set[str] = field(default_factory=set)
    rigs: set[str] = field(default_factory=set)
    includes: dict[str, set[str]] = field(default_factory=dict)  # by the setting that lists them
    commands: dict[str, list[str]] = field(default_factory=dict)  # by target or script
    needs: dict[str, list[str]] = field(default_factory=dict)  # the targets that a target runs first

    def exclude(self, setting: str, values: Iterable[str]) -> None:
        self.excludes.update(f"{setting} {value}" for value in values if not holds_no_tests(value))

    def include(self, setting: str, values: Iterable[str]) -> None:
        values = list(values)
        self.exclude(setting, (value for value in values if value.startswith("!")))
        self.includes.setdefault(setting, set()).update(tidy(value) for value in values if not value.startswith("!"))


def holds_no_tests(pattern: str) -> bool:
    return bool(re.search(_NO_TESTS, pattern))


def tidy(path: str) -> str:
    path = path.removeprefix("<rootDir>").removeprefix("./").strip("/")
    return "" if path in (".", "...") else path.removesuffix("/...")


def is_part(path: str) -> bool:
    """Whether naming this leaves out some of a project's tests, as opposed to saying where they are."""
    named_file = "*" not in path and re.search(r"\.(?:py|go|rs|[cm]?[jt]sx?)$|::|(?:^|\.)test_|^tests?\.", path)
    return bool(named_file or re.search(_TEST_ROOT, path) or re.search(r"(?:^|/)test_\w+\*", path))


def covers(wider: str, path: str) -> bool:
    if not wider or path == wider or path.startswith((wider + "/", wider + "::", wider + ".")):
        return True
    # Patterns are compared by the text before their first wildcard.
    fixed = re.split(r"[*?{(\[]", wider, maxsplit=1)[0]
    return fixed != wider and path.startswith(fixed)


def lost(before: Iterable[str], after: Iterable[str]) -> list[str]:
    """What was selected and is no longer. Nothing listed means everything."""
    old, new = set(before), set(after)
    if not new:
        return []
    if not old or "" in old:
        return ["the other tests"] if all(map(is_part, new)) else []
    gone = sorted(path for path in old - new if not any(covers(wider, path) for wider in new))
    # One whole folder in place of another is a move.
    moved = [path for path in new - old if not is_part(path)]
    return [] if moved else gone
