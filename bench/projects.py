"""In real projects, do `install` and then `check` give the runner's own counts?

python -m bench.projects 'PATH=COMMAND'..., each a project that is set up, and the command that runs all its tests.
Fails below nine in ten. Each project is copied, and has a scratch home. The runners' variables are passed on.

The runner's own counts are summed by the patterns below, which share nothing with the readers.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

FIRSTHAND = Path(sys.executable).with_name("firsthand")
KEPT = r"PATH|LANG|RUSTUP_HOME|GO[A-Z]+|npm_config_\w+"
COLOUR = r"\x1b\[[\d;]*m"

# The lines that hold a passing run's counts, then the patterns in them for tests that ran and for skipped ones.
SUMMARIES = {
    "pytest": (r"\d+ passed[\w, ]* in [\d.]+s", r"(\d+) x?(?:passed|failed|skipped)", r"(\d+) (?:skipped|xfailed)"),
    "jest, vitest": (r"^ *Tests:? +\d+ \w+.*(?:total|\))$", r"(\d+) (?:passed|skipped)", r"(\d+) skipped"),
    "mocha": (r"^ +\d+ (?:passing|pending)", r"(\d+) (?:passing|pending)", r"(\d+) pending"),
    "node": (r"^\S (?:tests|skipped) \d+$", r"tests (\d+)", r"skipped (\d+)"),
    "cargo": (r"^test result: .*", r"(\d+) (?:passed|ignored)", r"(\d+) ignored"),
    "rspec": (r"^\d+ examples?, .*", r"(\d+) example", r"(\d+) pending"),
    "minitest, test-unit": (r"^\d+ (?:runs|tests), .*", r"(\d+) (?:runs|tests)", r"(\d+) (?:skip|pending|omission)"),
    "phpunit": (r"^(?:OK \(\d+ tests?|Tests: \d+, Assertions).*", r"(?:\(|Tests: )(\d+)", r"Skipped: (\d+)"),
}


class Counts(NamedTuple):
    passed: int
    skipped: int


def total(pattern, text):
    return sum(map(int, re.findall(pattern, text)))


def go_counts(output):
    """`go test -v` prints no total, only a line for each test. One with subtests is counted by those."""
    results = re.findall(r"(?m)^ *--- (PASS|SKIP): (\S+)", output)
    outcomes = [outcome for outcome, name in results if not any(other.startswith(name + "/") for _, other in results)]
    return Counts(outcomes.count("PASS"), outcomes.count("SKIP"))


def own_counts(output):
    output = re.sub(COLOUR, "", output)
    passed, skipped = go_counts(output)
    for lines, all_tests, skips in SUMMARIES.values():
        summary = "\n".join(re.findall(lines, output, re.MULTILINE))
        passed += total(all_tests, summary) - total(skips, summary)
        skipped += total(skips, summary)
    return Counts(passed, skipped)


def measure(source, command, scratch):
    """The runner's own counts, and the rows of `check --json`."""
    project, home = scratch / source.name, scratch / "home"
    shutil.copytree(source, project, symlinks=True)
    home.mkdir()
    env = {name: value for name, value in os.environ.items() if re.fullmatch(KEPT, name)}
    options = {"cwd": project, "env": {**env, "HOME": str(home)}, "stdin": subprocess.DEVNULL, "text": True}

    own = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    if own.returncode:
        sys.exit(f"{own.stdout}\n`{command}` fails in a copy of {source}. Set the project up first.")
    subprocess.run([FIRSTHAND, "install", "pi"], stdout=subprocess.DEVNULL, check=True, **options)
    checked = subprocess.run([FIRSTHAND, "check", "--json"], stdout=subprocess.PIPE, **options)
    return own_counts(own.stdout), json.loads(checked.stdout or "{}").get("checks", [])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", metavar="PATH=COMMAND")
    projects = parser.parse_args().projects
    agreeing = 0
    for project in projects:
        path, _, command = project.partition("=")
        source = Path(path).resolve()
        if not command or not source.is_dir():
            parser.error(f"`{project}` is not a folder, `=` and a command")
        with tempfile.TemporaryDirectory() as folder:
            own, checks = measure(source, command, Path(folder).resolve())
        suites = [check for check in checks if not check["exit_only"]]
        ours = Counts(sum(check["passed"] for check in suites), sum(check["skipped"] for check in suites))
        agrees = own.passed > 0 and ours == own and all(check["verdict"] == "green" for check in suites)
        agreeing += agrees
        print(f"{source.name}: {'agrees' if agrees else 'MISSED'}; the runner: {own}; firsthand: {ours}")
        for check in checks:
            print(f"    {check['run']}: {check['verdict']} {check['why']}".rstrip(), flush=True)
    print(f"{agreeing} of {len(projects)} projects give the runner's own counts")
    return 0 if agreeing >= 0.9 * len(projects) else 1


if __name__ == "__main__":
    sys.exit(main())
