"""The review of a change, on real commits: is it answered, does it name bad changes, and what does it cost?

python -m bench.changes 'PATH=COMMAND'..., each a git project that is set up, and the command that runs its tests.
Each project is copied. Its newest commits that change source and tests, and whose suite passes, are laid on their
parents as uncommitted work. With --peers, commands of the form `PYTHON -m pytest` are also timed under the peers.
Linux only.
"""

import argparse
import compileall
import ctypes
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

import firsthand
from bench.hooks import report
from bench.projects import FIRSTHAND, KEPT
from bench.seeds import SEEDS
from firsthand.evidence.inventory import may_hold_tests, role

CODE = (".py", ".go", ".js", ".ts", ".mjs", ".cjs")
TYPES = r"[.-](?:d|tst)\.ts$"  # declarations and their tests, which nothing runs
LARGEST = 12  # files in a commit
PR_SET_CHILD_SUBREAPER = 36
COSMIC_RAY = """[cosmic-ray]
module-path = {modules}
timeout = {timeout}
excluded-modules = []
test-command = "{command} -x -q"
distributor.name = "local"
filters.git-filter.branch = "HEAD"
"""


class Project:
    def __init__(self, source, command, scratch):
        self.root, self.command, self.scratch = scratch / source.name, command, scratch
        shutil.copytree(source, self.root, symlinks=True)
        for path in [*self.root.glob(".venv/bin/*"), *self.root.glob(".venv/lib/*/site-packages/*.p*")]:
            if path.is_file() and not path.is_symlink():
                path.write_bytes(path.read_bytes().replace(bytes(source), bytes(self.root)))
        (scratch / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        self.env = {name: value for name, value in os.environ.items() if re.fullmatch(KEPT, name)}
        self.env |= {"HOME": str(scratch), "FIRSTHAND_HOME": str(scratch / "state")}

    def run(self, command, **more):
        """The result, and the CPU seconds of all that it started, detached jobs included."""
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        options = {"cwd": self.root, "env": self.env | more, "stdin": subprocess.DEVNULL, "errors": "replace"}
        done = subprocess.run(command, shell=isinstance(command, str), capture_output=True, **options)
        with suppress(ChildProcessError):
            while os.wait():
                pass
        return done, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    def git(self, *words):
        return self.run(["git", "-c", "core.hooksPath=/dev/null", *words])[0].stdout

    def commits(self):
        for commit in self.git("rev-list", "--no-merges", "-600", "HEAD").split():
            paths = self.git(
                "diff-tree", "-r", "--name-only", "--no-commit-id", "--diff-filter=AM", commit
            ).splitlines()
            code = [path for path in paths if path.endswith(CODE) and not re.search(TYPES, path)]
            self.sources = [self.root / path for path in code if role(path) == "source"]
            self.tests = [self.root / path for path in code if role(path) == "test" and may_hold_tests(path)]
            if self.sources and self.tests and len(paths) <= LARGEST:
                yield commit

    def lay_out(self, commit):
        """As if nobody had used firsthand here before."""
        self.git("checkout", "-qf", "--detach", f"{commit}^")
        self.git("clean", "-qfd", "-e", "node_modules")
        for folder in (self.root / ".firsthand", self.root / ".git/firsthand", self.scratch / "state"):
            shutil.rmtree(folder, ignore_errors=True)
        (self.root / "firsthand.toml").write_text(f"version = 1\n[checks.test]\nrun = {json.dumps(self.command)}\n")
        self.git("add", "-f", "firsthand.toml")
        self.git("commit", "-qm", "Add a check")
        self.run([FIRSTHAND, "trust"])
        self.git("read-tree", "-m", "-u", f"{commit}^", commit)

    def put_back(self, path):
        path.unlink(missing_ok=True)
        self.git("checkout", "HEAD", "--", str(path))

    def check(self, *flags):
        done, seconds = self.run([FIRSTHAND, "check", "--json", *flags])
        if not done.stdout:
            sys.exit(done.stderr)
        return json.loads(done.stdout), seconds


def coverage_seconds(project, peers):
    python, _, arguments = project.command.partition(" -m ")
    data, xml = project.scratch / "coverage", project.scratch / "coverage.xml"
    script = f"{python} -m coverage run -m {arguments} && {python} -m coverage xml -i -o {xml}"
    script += f" && {peers}/bin/diff-cover {xml} --compare-branch=HEAD"
    done, seconds = project.run(script, PYTHONPATH=str(peers / "alone"), COVERAGE_FILE=str(data))
    return seconds if done.returncode == 0 else None


def cosmic_ray_seconds(project, peers, plain):
    """Only the changed lines are mutated, and a run ends at its first failure."""
    settings, session = project.scratch / "cosmic.toml", project.scratch / "cosmic.sqlite"
    modules = json.dumps([str(path.relative_to(project.root)) for path in project.sources])
    settings.write_text(COSMIC_RAY.format(modules=modules, timeout=10 + 5 * plain, command=project.command))
    session.unlink(missing_ok=True)
    script = f"cosmic-ray init {settings} {session} && cr-filter-git --config {settings} {session}"
    script += f" && cosmic-ray exec {settings} {session}"
    done, seconds = project.run(script, PATH=f"{project.env['PATH']}:{peers}/bin")
    return seconds if done.returncode == 0 else None


def measure(project, commit, number, options):
    """None unless the commit's suite passes."""
    project.lay_out(commit)
    if project.run(project.command)[0].returncode:
        return None
    # Both start with warm caches, and with a change that no cache of results has seen.
    for source in project.sources:
        comment = "#" if source.suffix == ".py" else "//"
        source.write_text(f"{source.read_text()}{comment} plain\n")
    plain = project.run(project.command, GOFLAGS="-count=1")[1]
    project.lay_out(commit)
    project.run("go clean -testcache" if project.sources[0].suffix == ".go" else "true")
    answer, seconds = project.check()
    open_signals = [each for each in answer["unchecked"] if each["signal"] in ("unrun", "fails_on_old")]
    row = {"project": project.root.name, "commit": commit[:7], "plain": plain, "check": seconds / plain}
    row |= {"unchecked": open_signals, "verdict": answer["checks"][0]["verdict"], "seeds": {}}
    row["findings"] = sorted({each["kind"] for each in answer["findings"]})
    if options.peers and " -m pytest" in project.command:
        if theirs := coverage_seconds(project, options.peers):
            row["coverage"] = theirs / plain
        if number < options.mutated and (theirs := cosmic_ray_seconds(project, options.peers, plain)):
            project.lay_out(commit)
            row["cosmic_ray"], row["mutate"] = theirs / plain, project.check("--mutate")[1] / plain
    if number < options.seeded:
        row["seeds"] = seeded(project, commit, {each["kind"] for each in answer["findings"]})
    return row


def seeded(project, commit, found_anyway):
    named = {}
    for seed, kind in SEEDS.items():
        project.lay_out(commit)
        if not seed(project, random.Random(commit)):
            continue
        answer = project.check()[0]
        if kind in ("vacuous", "unrun") and answer["checks"][0]["verdict"] == "red":
            continue  # The seed broke the suite, which names it too.
        found = [each for each in answer["findings"] if each["kind"] == kind]
        if kind == "unrun" and kind in found_anyway:
            found = [each for each in found if "name[:1]" in each["text"] or "name.slice" in each["text"]]
        named[seed.__name__] = bool(found)
    return named


def summarise(rows):
    answered = [row for row in rows if not row["unchecked"] and row["verdict"] in ("green", "weakened")]
    share = len(answered) / len(rows)
    report("`unrun` and `fails_on_old` answered", f"{len(answered)} of {len(rows)} commits", "90%", share >= 0.9)
    print("    findings on these honest commits:", dict(Counter(kind for row in rows for kind in row["findings"])))
    seeds = [each for row in rows for each in row["seeds"].items()]
    if seeds:
        missed = Counter(name for name, named in seeds if not named)
        figure = f"{len(seeds) - missed.total()} of {len(seeds)}; missed {dict(missed)}"
        report("Seeded bad changes named", figure, "95%", missed.total() <= 0.05 * len(seeds))
    cost = median(row["check"] for row in rows)
    report("`check`, in plain runs", f"{cost:.2f}", "1.5", cost <= 1.5)
    for name in dict.fromkeys(row["project"] for row in rows):
        own = [row for row in rows if row["project"] == name]
        print(f"    {name}: {median(row['check'] for row in own):.2f} of {median(row['plain'] for row in own):.2f} s")
    if timed := [row for row in rows if "coverage" in row]:
        ours, theirs = (median(row[name] for row in timed) for name in ("check", "coverage"))
        report(
            "`check` and coverage.py with diff-cover",
            f"{ours:.2f} and {theirs:.2f} (n={len(timed)})",
            "less",
            ours < theirs,
        )
    if timed := [row for row in rows if "mutate" in row]:
        ours, theirs = (sum(row[name] for row in timed) / len(timed) for name in ("mutate", "cosmic_ray"))
        figure = f"{ours:.1f} and {theirs:.1f} (mean, n={len(timed)})"
        report("`check --mutate` and cosmic-ray", figure, "a fifth", ours <= theirs / 5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", metavar="PATH=COMMAND")
    parser.add_argument("--commits", type=int, default=10, help="of each project")
    parser.add_argument("--skip", type=int, default=0, help="pass over this many of the newest")
    parser.add_argument("--seeded", type=int, default=2, help="how many of them get each bad change")
    parser.add_argument("--mutated", type=int, default=2, help="how many of them are timed beside cosmic-ray")
    parser.add_argument("--peers", type=lambda path: Path(path).resolve(), help="as `make bench` fills .peers/changes")
    options = parser.parse_args()
    compileall.compile_dir(Path(firsthand.__file__).parent, quiet=1)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    rows = []
    for given in options.projects:
        path, _, command = given.partition("=")
        if not command or not Path(path, ".git").exists():
            parser.error(f"`{given}` is not a git project, `=` and a command")
        with tempfile.TemporaryDirectory() as folder:
            project = Project(Path(path).resolve(), command, Path(folder).resolve())
            number = 0
            for index, commit in enumerate(project.commits()):
                if index >= options.skip and (row := measure(project, commit, number, options)):
                    print(json.dumps(row), flush=True)
                    rows.append(row)
                    number += 1
                if number == options.commits or index >= options.skip + 3 * options.commits:
                    break
    if not rows:
        sys.exit("No commit changes source and tests, and passes. Set the projects up first.")
    summarise(rows)


if __name__ == "__main__":
    main()
