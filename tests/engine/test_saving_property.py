"""Every uncommitted version that stood before a call can be restored, whatever ran and whichever hook was killed.

`python -m tests.engine.test_saving_property ROUNDS [SEED]` plays more rounds.
Commands name only the scratch project's files.
"""

import os
import random
import signal
import stat
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from firsthand import Shell
from firsthand.engine.project import open_project
from firsthand.evidence import keeping, restoring
from firsthand.store import ledger
from tests.support import Agent, Project

ROUNDS_PER_PROJECT = 50
NAMES = ("a.txt", "b.txt", "é x.bin", "sub/c.txt", "sub/d.txt", "sub/deep/e.txt")
FILES = {"firsthand.toml": "", ".gitignore": "*.secret\n", "a.txt": "a\n", "sub/c.txt": "c\n"}
COMMANDS = (
    "rm -f '{one}'",
    "rm -rf sub",
    "find sub -name '*.txt' -delete",
    ": > '{one}'",
    "echo {word} > '{one}'",
    "echo {word} >> '{one}'",
    "mv -f '{one}' '{other}'",
    "cp '{one}' '{other}'",
    "chmod +x '{one}'",
)
GIT_COMMANDS = (
    "git checkout -q HEAD -- .",
    "git clean -fdq",
    "git add -A . && git commit -qm work",
    "git reset -q HEAD~",
)


class Game:
    def __init__(self, folder, rng, tally):
        self.rng, self.tally, self.has_git = rng, tally, rng.random() < 0.75
        self.project = Project.create(folder / "project", FILES, git=self.has_git)
        self.script = folder / "script.sh"
        self.agents = [Agent(self.project, session) for session in ("one", "two")]
        for agent in self.agents:
            assert agent.declare(route="inline").ok
        self.project.write("key.secret", "never copied")
        self.committed = self.in_head()
        self.promised = set()

    def in_head(self):
        """Git itself says which files are as committed."""
        if not self.has_git:
            return {}
        rows = (row.split("\t") for row in self.project.git("ls-tree", "-rz", "HEAD").split("\0") if row)
        return {name: (details.split()[2], details.startswith("100755")) for details, name in rows}

    def standing(self, name):
        path = self.project.root / name
        return (name, path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR)) if path.exists() else None

    def uncommitted(self):
        files = filter(None, map(self.standing, NAMES))
        return {
            (name, data, runs)
            for name, data, runs in files
            if self.committed.get(name) != (keeping.blob_id(len(data), [data]).hex(), runs)
        }

    def play(self):
        rng = self.rng
        for name in rng.sample(NAMES, rng.randrange(3)):
            self.project.write(name, rng.choice([b"", b"same\r\n", rng.randbytes(rng.randrange(1, 300))]))
        one, other = rng.sample(NAMES, 2)
        with_git = self.has_git and rng.random() < 0.1
        line = rng.choice(GIT_COMMANDS if with_git else COMMANDS).format(one=one, other=other, word=rng.random())
        command = line
        if rng.random() < 0.6:
            self.script.write_text(line)
            command = "sh ../script.sh"
        agent, action = rng.choice(self.agents), Shell(command)
        fate = rng.choices(["none", "before", "between", "after"], [85, 5, 5, 5])[0]
        if fate == "before":
            self.kill_in(lambda: agent.before(action))
            return
        decision = agent.before(action)
        assert not decision.notice
        if decision.refusal:
            self.tally["refused calls"] += 1
            return
        self.promised |= self.uncommitted()
        subprocess.run(["sh", "-c", line], cwd=self.project.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if with_git:
            self.committed = self.in_head()
        if fate == "after":
            self.kill_in(lambda: agent.after(action))
        elif fate == "between":
            self.tally["calls without a second hook"] += 1
        else:
            notice = agent.after(action).notice
            assert not notice or "firsthand restore --call" in notice, notice

    def kill_in(self, hook):
        """SIGKILL, a random number of function calls after the saving begins."""
        left = self.rng.randrange(1, 1500)
        ledger._close_idle()  # A connection must not cross a fork.
        if child := os.fork():
            self.tally["hooks killed while saving"] += os.WIFSIGNALED(os.waitpid(child, 0)[1])
            return
        has_begun = False

        def count_down(frame, event, argument):
            nonlocal left, has_begun
            has_begun = has_begun or frame.f_code is keeping.keep.__code__
            left -= has_begun
            if not left:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.setprofile(count_down)
            hook()
        finally:
            os._exit(0)

    def verify(self):
        with open_project(str(self.project.root)) as project:
            versions = restoring.available(project)
            saved = {
                (each.path, restoring.contents_of(project, each), bool(each.mode & stat.S_IXUSR)): each
                for each in versions
            }
            gone = self.promised - set(map(self.standing, NAMES))
            assert gone <= saved.keys(), gone - saved.keys()
            for version in self.rng.sample(sorted(gone), min(3, len(gone))):
                restoring.put_back(project, [saved[version]])
                assert self.standing(version[0]) == version
        copies = (self.project.root / ".firsthand/.state/contents-1").iterdir()
        assert all(copy.read_bytes() != b"never copied" for copy in copies)
        self.tally["versions found again"] += len(gone)


def play(rounds, seed):
    tally = Counter()
    for first in range(0, rounds, ROUNDS_PER_PROJECT):
        with tempfile.TemporaryDirectory() as scratch:
            game = Game(Path(scratch), random.Random(f"{seed} {first}"), tally)
            for _ in range(min(ROUNDS_PER_PROJECT, rounds - first)):
                game.play()
                tally["rounds"] += 1
            game.verify()
    return tally


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_every_version_that_stood_before_a_call_can_be_restored():
    tally = play(150, seed=1)
    assert tally["versions found again"] > 100 and tally["hooks killed while saving"] > 3, tally


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path, GIT_CONFIG_NOSYSTEM="1")
        counts = play(int(sys.argv[1]), seed=int(sys.argv[2]) if sys.argv[2:] else 1)
    print(f"No version was lost: {', '.join(f'{number:,} {name}' for name, number in counts.items())}.")
