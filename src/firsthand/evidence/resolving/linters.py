"""A linter's call without the words that change nothing of what it checks."""

import re

# Flags for the look of the report, and for the cache. `=` marks those that take a value.
_NEUTRAL = {
    "ruff check": "-q --quiet -n --no-cache --no-fix --statistics --output-format=",
    "ruff format": "-q --quiet -n --no-cache",
    "mypy": "--pretty --no-pretty --no-color-output --show-error-codes --show-column-numbers --no-incremental",
    "flake8": "--count --statistics --show-source",
    "eslint": "--cache --color --no-color -f= --format=",
    "biome check": "--reporter= --colors= --max-diagnostics=",
    "golangci-lint run": "-v --verbose --timeout= --color=",
    "cargo clippy": "-q --quiet --locked --offline --color= --message-format=",
    "rubocop": "-P --parallel --color --no-color -f= --format=",
    "phpstan analyse": "--no-progress --no-ansi --memory-limit= --error-format=",
}
# What each checks when it is given no path.
_DEFAULT_PATH = {
    **dict.fromkeys(("ruff check", "ruff format", "flake8", "eslint", "biome check", "rubocop"), "."),
    "golangci-lint run": "...",
}


def essential(words: list[str]) -> list[str]:
    """The words are those of a call, with its paths normalised."""
    line = re.sub(r"^(?:vendor/)?bin/", "", " ".join(words))
    linter = next((name for name in _NEUTRAL if f"{line} ".startswith(f"{name} ")), None)
    if linter is None:
        return words
    neutral = _NEUTRAL[linter].split()
    kept = []
    args = iter(words[len(linter.split()) :])
    for word in args:
        if f"{word}=" in neutral:
            next(args, None)
        elif "".join(word.partition("=")[:2]) not in neutral:
            kept.append(word)
    paths = [word for word in kept if not word.startswith("-")]
    if paths == [_DEFAULT_PATH.get(linter)]:
        kept.remove(paths[0])
    return [*linter.split(), *kept]
