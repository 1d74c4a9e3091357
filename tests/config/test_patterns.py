"""The settings' patterns, held against `git check-ignore`."""

import itertools
import random
import subprocess

import pytest

from firsthand.config.patterns import matches

NAMES = ("a", "ab", "b.md", "é")
PATHS = ["/".join(parts) for depth in (1, 2, 3) for parts in itertools.product(NAMES, repeat=depth)]
SEGMENTS = (*NAMES, "*", "**", "a*", "a**", "**.md", "?", "??", "[ab]", "[!a]*", "[[:alpha:]]", "[]a]", r"\a", "a ")


def random_pattern(chance):
    body = "/".join(chance.choices(SEGMENTS, k=chance.choice((1, 1, 2, 3))))
    return chance.choice(("", "", "!")) + chance.choice(("", "", "/")) + body + chance.choice(("", "", "/"))


def test_lists_of_patterns_match_what_git_ignores(project):
    chance = random.Random(1)
    lists = [tuple(random_pattern(chance) for _ in range(chance.randint(1, 4))) for _ in range(300)]
    # Git's own shortcut for a literal start reads `a**/b` as `a` and then `**/b`, against its manual.
    lists = [patterns for patterns in lists if not any("a**" in each and "/" in each for each in patterns)]
    for number, patterns in enumerate(lists):
        project.write(f"{number}/.gitignore", "\n".join(patterns))
    asked = "".join(f"{number}/{path}\0" for number in range(len(lists)) for path in PATHS)
    command = ["git", "check-ignore", "-z", "--stdin", "--no-index"]
    answer = subprocess.run(command, cwd=project.root, input=asked.encode(), capture_output=True, check=True)
    ignored = set(answer.stdout.decode().split("\0"))
    for number, patterns in enumerate(lists):
        expected = [path for path in PATHS if f"{number}/{path}" in ignored]
        assert [path for path in PATHS if matches(patterns, path)] == expected, patterns


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ((".",), ["src/a.py", "x/src/a.py", "#a", "[a"]),
        (("./",), ["src/a.py", "x/src/a.py", "#a", "[a"]),
        (("./src",), ["src/a.py"]),
        (("./src/**",), ["src/a.py"]),
        (("*.py", "!./src/a.py"), ["x/src/a.py"]),
        (("#a", "[a"), ["#a", "[a"]),
    ],
)
def test_what_git_would_never_match_means_what_it_looks_like(patterns, expected):
    assert [path for path in ("src/a.py", "x/src/a.py", "#a", "[a") if matches(patterns, path)] == expected
