"""The languages whose tests are read. Each is a module here with a `File`, a subclass of `Reader`."""

import re
from functools import lru_cache

from firsthand.evidence.inventory.roles import role

# The module, and the paths in which its runners look for tests.
LANGUAGES = {
    "python": r"(?:.*/)?(?:test[^/]*|[^/]*_tests?)\.py",
    "javascript": r".*(?:\.[cm]?js|\.[cm]ts|\.[jt]sx|(?<!\.d)\.ts)",
    "go": r"(?!(?:.*/)?(?:_|testdata/)).*_test\.go",
    "rust": r".*\.rs",
    "java": r"(?!(?:.*/)?src/\w+/resources/).*\.java",
    "ruby": (
        r".*_(?:spec|test)\.rb|(?:.*/)?(?:test|spec|tc)_(?!helper\.)[^/]*\.rb"
        r"|(?:.*/)?(?:spec|test)/(?:.*/)?(?:support|shared).*\.rb"
    ),
    "php": r".*(?:Test|TestCase|TestBase|Tests|Trait)\.php",
    "csharp": r".*\.cs",
}
# Their file names do not tell tests from the code under test.
_ONLY_AMONG_TESTS = frozenset({"javascript", "java", "php", "csharp"})
# Maven and PHPUnit go by a file's name unless they are told otherwise. Its tests may also be inherited from it.
_COLLECTED_NAME = {
    "java": r"Test\w*|\w*(?:Tests?|TestCase|IT|ITCase|Spec|Should)|\w*(?:Abstract|Base|Contract|Common|Shared)\w*",
    "php": r"\w*(?:Test|TestCase|Trait)|\w*(?:Abstract|Base|Contract|Common|Shared)\w*",
}
_NEVER_SEARCHED = r"(?:^|/)(?:\.|(?:node_modules|site-packages|__pycache__)/)"


@lru_cache(maxsize=4096)
def language(path: str) -> str:
    """The module that reads this file's tests, or nothing where no runner would look for any."""
    name = next((name for name, paths in LANGUAGES.items() if re.fullmatch(paths, path, re.DOTALL)), "")
    if not name or re.search(_NEVER_SEARCHED, path) or (name in _ONLY_AMONG_TESTS and role(path) != "test"):
        return ""
    return name


def language_of(path: str) -> str:
    """Of any file, where `language` answers only for those that may hold tests."""
    suffix = path.rpartition(".")[2]
    return language(f"tests/a_test.{suffix}") or language(f"tests/ATest.{suffix}")


def renamed_out_of_sight(old_path: str, new_path: str) -> bool:
    """Whether a runner collects the first file by its name, and would pass over the second."""
    pattern = _COLLECTED_NAME.get(language(old_path))
    if pattern is None:
        return False
    old_name, new_name = (path.rpartition("/")[2].partition(".")[0] for path in (old_path, new_path))
    return bool(re.fullmatch(pattern, old_name)) and not re.fullmatch(pattern, new_name)


def may_hold_tests(path: str) -> bool:
    return bool(language(path))
