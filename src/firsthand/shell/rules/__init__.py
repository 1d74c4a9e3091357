"""What each program does with its arguments: one table of rules for each family."""

import re
from collections.abc import Sequence

from firsthand.argv.values import known
from firsthand.shell.rules import files, git, github, interpreters, packages, readers, scripts, wrappers
from firsthand.shell.rules.verdict import READS, UNKNOWN, Rule, Verdict

FAMILIES: dict[str, tuple[Rule, ...]] = {
    "Readers": readers.RULES,
    "sed, awk and find": scripts.RULES,
    "Files": files.RULES,
    "git and gh": git.RULES + github.RULES,
    "Packages and toolchains": packages.RULES,
    "Inline code": interpreters.RULES,
    "Wrappers": wrappers.RULES,
}
_RULES = {name: rule for rules in FAMILIES.values() for rule in rules for name in rule.programs.split()}
# Elsewhere, a program called `ls` may be anything.
_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin")
_VERSIONED = frozenset(
    ["python", "node", "ruby", "perl", "php", "bun", "deno", "git", "bash", "pip", "uv", "cargo", "npm", "sed", "find"]
)


def judge(argv: Sequence[str], stdin: str | None) -> Verdict:
    folder, slash, name = argv[0].rpartition("/")
    if name not in _RULES and name.startswith(("python", "pip", "pypy")):
        name = re.sub(r"[\d.]+t?$", "", name)
    rule = _RULES.get(name)
    if name in _VERSIONED and len(argv) == 2 and argv[1] == "--version":
        verdict = READS
    else:
        verdict = rule.judge(argv[1:], stdin) if rule else UNKNOWN
    if verdict.effect == "reads" and ((slash and folder not in _SYSTEM_FOLDERS) or not known(argv[0])):
        inner = tuple(run._replace(in_shell=False, hides=f"`{argv[0][:60]}`") for run in verdict.inner)
        verdict = Verdict("unknown", "is outside the system's folders", inner=inner)
    if verdict.effect == "unknown":
        return verdict._replace(reason=f"`{argv[0][:60]}` {verdict.reason or 'is not known to only read'}")
    return verdict
