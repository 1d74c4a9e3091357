"""Bend assertions in real projects, one at a time, and count how many the `expectation` signal names.

    python bench/bent.py PROJECT... [--each N] [--seed N] [-v]

The projects are only read. Lines are chosen and bent by plain text patterns, which know nothing of the signal's reader.
"""

import argparse
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from firsthand.config import Check
from firsthand.evidence.change.files import ChangedFile
from firsthand.evidence.change.signals import Question, expectation
from firsthand.evidence.inventory import may_hold_tests

ASSERTION = r"\s*(?:(?:self\.|t\.)?assert|expect\(|require\.|eqnice!|if .*(?:!=|==).*\{\s+t\.(?:Error|Fatal))"
ROW = r"\s*[({\[].*[)}\]],$"
# For each kind of bend: the lines that it applies to, and each pattern with what it becomes.
BENDS = {
    "number": (ASSERTION, [(r"(?<=[ (\[])(\d+)(?=[,)\] ]|$)", r"1\g<1>7")]),
    "string": (ASSERTION, [(r"""((?:== |!= |\(|\(t, )['"])(\w)""", r"\1x\2")]),
    "truth": (ASSERTION, [(r"True\b", "False"), (r"\btrue\b", "false"), (r"\)\.to", ").not.to"), (" == ", " != ")]),
    "row": (ROW, [(r"(?<=, )(\d+)(?=[,)\]}])", r"1\g<1>7"), (r"""(, ['"])(\w)""", r"\1x\2")]),
    "looser": (
        ASSERTION,
        [
            (r"^(\s*assert [^=]+) == ", r"\1 >= "),
            (r"^(\s*assert [^=]+) == [^(\[{]*$", r"\1 is not None"),
            (r"assertEqual\(", "assertGreaterEqual("),
            (r"(?<!not)\.to(?:Be|Equal)\(.*\);?$", ".toBeDefined()"),
            (r"(?<!not)\.to(?:Be|Equal)\(", ".toContain("),
            (r"assert\.(?:strictE|e)qual\(([^,'\"]*), .*\)", r"assert.ok(\1)"),
            (r"assert\.Equal\(", "assert.Contains("),
            (r"^(\s*if [^&|]*) != (?!nil)([^&|]*\{)$", r"\1 < \2"),
            (r"assert_eq!\(([^,]*), (.*)\);", r"assert!(\1 >= \2);"),
        ],
    ),
}

Bend = tuple[str, str, int, str]  # the path, its text, a line's index, and what that line becomes


def bends(project: Path, kind: str) -> Iterator[Bend]:
    listed = subprocess.run(["git", "-C", project, "ls-files", "-z"], check=True, capture_output=True, text=True).stdout
    where, patterns = BENDS[kind]
    for path in filter(may_hold_tests, listed.split("\0")):
        source = (project / path).read_text(errors="replace")
        lines = source.split("\n")
        # In Rust, what stands before the tests is the code under test.
        first = source.count("\n", 0, source.find("#[test]")) if path.endswith(".rs") else 0
        for index, line in enumerate(lines[first:], first):
            if re.match(where, line) or (where == ASSERTION and re.match(where, " ".join(lines[index : index + 2]))):
                bent = {re.sub(pattern, new, line, count=1) for pattern, new in patterns} - {line}
                yield from ((path, source, index, each) for each in sorted(bent) if line.strip())


def levels(bend: Bend) -> set[str]:
    path, source, index, line = bend
    lines = source.split("\n")
    lines[index] = line
    file = ChangedFile(path, source.encode(), "\n".join(lines).encode())
    files = {path: file}
    change: Any = SimpleNamespace(files=files, trimmed=files, all_paths=[path], today={path: file.new}.get)
    return {each.level for each in expectation.findings(change, Question(Check("test", "make test")))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--each", type=int, default=10, help="bends of each kind in each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("-v", action="store_true", help="print each miss")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    for kind in BENDS:
        counts: Counter[str] = Counter()
        for project in options.projects:
            possible = list(bends(project, kind))
            for bend in chance.sample(possible, min(options.each, len(possible))):
                found = levels(bend)
                counts.update({"seeded": 1, "named": int(bool(found)), "need a reason": int("reason" in found)})
                if options.v and (not found or (kind == "looser" and "reason" not in found)):
                    print(f"  {project.name}/{bend[0]}:{bend[2] + 1} {sorted(found)} {bend[3].strip()[:120]}")
        print(f"{kind}: " + ", ".join(f"{number} {name}" for name, number in counts.items()), flush=True)


if __name__ == "__main__":
    main()
