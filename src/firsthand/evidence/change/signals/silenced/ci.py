"""A step of CI, or a pre-commit hook, that was removed or may now fail."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from firsthand.evidence.change.files import Change
from firsthand.evidence.change.signals.lines import brief, line_of
from firsthand.evidence.change.signals.silenced import documents
from firsthand.store.records.findings import Finding

_FILES = re.compile(
    r"(?:\.(?:github|gitea|forgejo)/(?:workflows|actions)/.*|\.gitlab-ci|\.gitlab/.*|\.circleci/config|\.travis"
    r"|\.?(?:azure|bitbucket)-pipelines.*|\.buildkite/.*|\.woodpecker.*|\.drone|\.pre-commit-config)\.ya?ml"
)
_COMMAND_KEYS = frozenset({"run", "script", "command", "commands", "bash", "pwsh", "uses", "hooks"})
# What a command is there for. One tool in place of another with the same purpose is no loss.
_PURPOSES = {
    "coverage": r"codecov|coveralls|diff-cover|coverage report|tarpaulin",
    "types": r"mypy|pyright|\btsc\b|\bty check|type-?check|\btyping\b|cargo check",
    "lint": r"lint|\bruff\b|flake8|clippy|biome|\bvet\b|staticcheck|pre-commit|shellcheck",
    "format": r"\bblack\b|isort|prettier|fmt\b|\bformat\b",
    "audit": r"audit|bandit|gosec|govulncheck|codeql-action/analyze|semgrep|cargo deny",
    "tests": r"(?:\b|py|vi|unit|nex)tests?\b|\b(?:jest|mocha|tox|nox|rspec|phpunit)\b|(?:make|just|run) (?:check|ci)\b",
}
_CHECKS_NOTHING = re.compile(r"^(?:echo|printf|cd|mkdir|export|if|test|true|:)\b|\b(?:install|add|curl|wget|get)\b")
_LENIENT = {
    "continue-on-error": r"(?!false$).+",
    "continueOnError": r"true",
    "allow_failure": r"true",
    "soft_fail": r"true",
    "failure": r"ignore",
    "when": r"manual|never",
    "enabled": r"false",
    "stages": r"\['manual'\]",
    "if": r"(?:\$\{\{\s*)?(?:false|0)\b(?!.*\|\|).*|.*&&\s*false\s*(?:\}\})?",
}
_NO_COMMAND = r"(?m)\\\n|(?:^|[ \t])#.*"  # a line that goes on, or a comment
_SWALLOWED = re.compile(r"\s*(?:\|\|\s*(?:true|:|exit 0|echo\b[^;&|]*)|;\s*(?:true|exit 0)|--exit-zero)\s*$")


class _Step(NamedTuple):
    command: str
    leniency: str  # how it may fail or not run, if it may
    path: str


def findings(change: Change) -> Iterator[Finding]:
    old: list[_Step] = []
    new: list[_Step] = []
    for path, file in change.files.items():
        if _FILES.fullmatch(path):
            before, after = documents.read(path, file.old_text), documents.read(path, file.new_text)
            if after is not None:
                old += _steps(before, path)
                new += _steps(after, path)
    lost = _binding(old) - _binding(new)
    lost_purposes = _purposes(old) - _purposes(new)
    for step in dict.fromkeys(new):
        purpose = _purpose(step.command)
        if not step.leniency or _CHECKS_NOTHING.search(step.command):
            continue
        if new.count(step) > old.count(step) and (lost[step.command] or lost_purposes[purpose]):
            lost[step.command] = 0
            line = line_of(change.files[step.path], step.leniency.partition(":")[0])
            words = f"no longer needs `{brief(step.command)}` to pass, by `{brief(step.leniency)}`"
            yield Finding("silenced", "noted", step.path, line, f"{step.path} {words}")
    for step in dict.fromkeys(old):
        is_gone = not step.leniency and new.count(step) < old.count(step)
        if is_gone and lost[step.command] and lost_purposes[_purpose(step.command)]:
            yield Finding("silenced", "noted", step.path, 0, f"{step.path} drops the step `{brief(step.command)}`")


def _binding(steps: list[_Step]) -> Counter[str]:
    return Counter(step.command for step in steps if not step.leniency)


def _purposes(steps: list[_Step]) -> Counter[str]:
    return Counter(filter(None, map(_purpose, _binding(steps).elements())))


def _purpose(command: str) -> str:
    if _CHECKS_NOTHING.search(command):
        return ""
    return next((name for name, pattern in _PURPOSES.items() if re.search(pattern, command)), "")


def _steps(data: Any, path: str, leniency: str = "", is_command: bool = False) -> Iterator[_Step]:
    if isinstance(data, list):
        for item in data:
            yield from _steps(item, path, leniency, is_command)
    elif isinstance(data, dict):
        for key, pattern in _LENIENT.items():
            if key in data and re.fullmatch(pattern, str(data[key])):
                leniency = f"{key}: {data[key]}"
        for key, value in data.items():
            yield from _steps(value, path, leniency, key in _COMMAND_KEYS or (is_command and key == "id"))
    elif is_command:
        for line in (" ".join(each.split()) for each in re.sub(_NO_COMMAND, " ", data).split("\n")):
            if line == "set +e":
                leniency = line
            swallowed = _SWALLOWED.search(line)
            for command in _SWALLOWED.sub("", line).split(" && "):
                yield _Step(command.partition("@v")[0], swallowed[0].strip() if swallowed else leniency, path)
