"""Of the test runs in real transcripts whose output holds a summary, how many are read?

python -m bench.summaries PATH... [--misses], with transcripts or folders of them. Fails below 95%.

A run and its summary are found by the loose patterns below, which share nothing with the readers. It is read when
the report is complete or holds a failure, and agrees with the summary on whether anything failed.
"""

import argparse
import re
import sys

from firsthand.audit import sources
from firsthand.audit.auditing import READERS
from firsthand.audit.steps import Call, Unknown
from firsthand.events import Shell
from firsthand.runners.reports import read_output

TESTING = re.compile(r"\b(?:go|bun|npm|pnpm|yarn|cargo|mise|make)\b[^|;&\n]* (?:test|check)\b|pytest|vitest|jest|mocha")
BEFORE = r"(?:^|[,:=|]|Tests|Files)\s*"  # so that a log's `Task 1 failed` is no count
SUMMARY = re.compile(
    rf"(?m){BEFORE}(?:\d+ (?:pass|fail)(?:ed|ing)?\b|Ran \d+ tests?|(?:ok|FAIL)\s+\S+\s+(?:[\d.]+s|\(cached\)))"
)
FAILED = re.compile(rf"(?m){BEFORE}(?:[1-9]\d* fail(?:ed|ing)?\b|FAIL\s+\S+\s+(?:[\d.]+s|\[))")


def shell_calls(path):
    reader = None
    for line, record in sources.records(path):
        if not record:
            continue
        reader = reader or next((make() for recognises, make in READERS.items() if recognises(record)), None)
        try:
            steps = list(reader.steps(record, line)) if reader else []
        except (Unknown, LookupError, TypeError, AttributeError, ValueError):
            continue
        yield from (step for step in steps if isinstance(step, Call) and isinstance(step.action, Shell))


def is_read(output):
    report = read_output([output])
    if report is None:
        return False
    if FAILED.search(output):
        return bool(report.failed or report.errors)
    return bool(report.complete or report.failed or report.errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--misses", action="store_true", help="print the end of each run that is not read")
    options = parser.parse_args()
    enough = True
    for path in options.paths:
        # A later checkpoint of a session repeats its earlier calls.
        calls = {(call.action.command, call.output) for file in sources.named([path]) for call in shell_calls(file)}
        runs = sorted(call for call in calls if TESTING.search(call[0]) and SUMMARY.search(call[1]))
        misses = [(command, output) for command, output in runs if not is_read(output)]
        if options.misses:
            for command, output in misses:
                print(f"$ {command[-150:]}\n{output[-400:]}\n")
        share = 1 - len(misses) / max(1, len(runs))
        print(f"{path}: {len(runs) - len(misses)} of {len(runs)} runs with a summary are read ({share:.1%})")
        enough &= bool(runs) and share >= 0.95
    return 0 if enough else 1


if __name__ == "__main__":
    sys.exit(main())
