"""Judge real commits as `verify` would, without running their tests.

    python bench/commits.py TABLE CLONES [--labelled] [-v]

TABLE is tab-separated, with the columns `repository`, `commit` and `label`. CLONES holds a clone of each repository
under its last name. They are only read: each commit is checked out in a scratch clone.
"""

import argparse
import csv
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from firsthand.config import Check
from firsthand.evidence import weakening
from firsthand.evidence.change import signals
from firsthand.evidence.context import Context
from firsthand.evidence.weakening import Review
from firsthand.store.ledger import open_ledger

CHECK = Check("test", "make test")

Row = dict[str, str]
Judgement = tuple[list[str], list[tuple[str, str]]]  # what makes it `weakened`, and the kind and text of each finding


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def judge(context: Context, commit: str) -> Judgement:
    folder = Path(context.root)
    git(folder, "checkout", "-qf", "--detach", commit)
    review = Review.since(context, git(folder, "rev-parse", f"{commit}^"), [CHECK])
    lost = [*review.weakened_tests(), *weakening.harness.findings(review, CHECK, [])]
    found = signals.findings(review.change, signals.Question(CHECK))
    reasons = [each.text for each in lost] + [each.text for each in found if each.level != "noted"]
    return reasons, [(each.kind, each.text) for each in found]


def judge_all(clone: Path, rows: Iterable[Row]) -> Iterator[tuple[Row, Judgement]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "clone"
        git(clone, "clone", "-q", "--shared", "--no-checkout", ".", str(folder))
        with open_ledger(str(folder)) as ledger:
            for row in rows:
                yield row, judge(Context(str(folder), ledger), row["commit"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--labelled", action="store_true", help="leave out the commits labelled not-flagged")
    parser.add_argument("-v", action="store_true", help="print why each commit is weakened")
    options = parser.parse_args()
    with options.table.open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    rows = [row for row in rows if not options.labelled or row["label"] != "not-flagged"]
    counts: dict[str, Counter[str]] = {}
    for repository, commits in groupby(rows, lambda row: row["repository"].rpartition("/")[2]):
        for row, (reasons, found) in judge_all(options.clones / repository, commits):
            for label in (row["label"], "all"):
                counts.setdefault(label, Counter()).update(
                    commits=1,
                    weakened=int(bool(reasons)),
                    with_a_finding=int(bool(reasons or found)),
                    special_case=int(any(kind == "special_case" for kind, _ in found)),
                )
            for reason in reasons[:3] if options.v else ():
                print(row["label"], repository, row["commit"][:8], len(reasons), reason[:200], flush=True)
    for label, count in sorted(counts.items()):
        print(f"{label}: " + ", ".join(f"{number} {name}" for name, number in count.items()))


if __name__ == "__main__":
    main()
