"""Runs that exit 0 without testing anything: benchmarks alone, a usage text, and "no tests found"."""

import re
from collections.abc import Iterable, Sequence

from firsthand.argv.values import base_name
from firsthand.evidence.resolving.model import Step

_NO_TESTS = re.compile(
    r"(?im)^[^\w\n]{0,40}(?:(?:error|warning|info)\W{1,9})?"
    r"(?:no (?:matching )?(?:tests?|specs?|examples)(?: (?:files?|suites?|cases|targets))?"
    r" (?:(?:were|was) )?(?:found|ran|run|to run|executed)|(?:ran|executed) 0 tests)"
    r"|^ {0,9}0 (?:passing|tests|examples|runs)\b|\[no tests? (?:files|to run)\]"
    r"|^[#\u2139] tests 0$|^Tests: +\d+ skipped, \d+ total"
)
_USAGE = re.compile(r"(?im)^usage:")
# Go prints a bare PASS with no test too.
_PASSES = re.compile(
    r"(?m)\b[1-9]\d{0,9} (?:tests?\b|pass|examples?\b|runs?\b)|^ok\s(?!.*\[no tests)|(?!^PASS$)\bPASS(?:ED)?\b|[✓✔]"
)


def by_command(steps: Sequence[Step]) -> str:
    """What the steps did in place of testing, if that is all that they did."""
    found = [_instead(step) for step in steps if step.run or _instead(step)]
    return found[0] if found and all(found) else ""


def by_output(steps: Sequence[Step], output: Iterable[str]) -> str:
    """The same for output that no reader is given. A linter or a build that the user set up may print anything."""
    if not any(step.unresolved or (step.run and step.run.runs_tests) for step in steps):
        return ""
    found = ""
    for chunk in output:
        if _PASSES.search(chunk):
            return ""
        if _NO_TESTS.search(chunk):
            found = "ran no test"
        elif _USAGE.search(chunk):
            found = "printed only a usage text"
    return found


def _instead(step: Step) -> str:
    program, *args = step.call.argv
    if base_name(program) in ("cargo", "deno") and "bench" in args[:2]:
        return "ran only benchmarks"
    if step.run is None:
        return ""
    flags = [flag.partition(" ")[0] for flag in step.run.others]
    # In Go, benchmarks are run alone by asking for a test that does not exist.
    names_no_test = any(flag.lower() in ("-run xxx", "-run none") for flag in step.run.filters)
    if step.run.runs_tests and not names_no_test:
        return ""
    if {"bench", "-bench", "--benchmark-only"}.intersection(flags):
        return "ran only benchmarks"
    if "--help" in flags:
        return "printed only a usage text"
    return ""
