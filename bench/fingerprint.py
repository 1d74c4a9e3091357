"""A warm fingerprint beside `git status`, and the memory that it adds. Run with `python -m bench.fingerprint`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from firsthand.evidence.tree import Tree

SIZES = (5_000, 50_000)
FILES_PER_FOLDER = 10
ROUNDS = 11
TARGET = 2

# The server has loaded these modules before it takes a fingerprint.
MEMORY = """
import os, sqlite3, subprocess, sys
def resident():
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) / 1024
before = resident()
from firsthand.evidence.tree import Tree
tree = Tree(*sys.argv[1:])
first = tree.snapshot()
for number in range(3):
    open(os.path.join(sys.argv[1], f"memory{number}"), "w").close()
    tree.changed(first, tree.snapshot())
tree.uncommitted(first)
print(resident() - before)
"""


def git(root: Path, *arguments: str) -> None:
    environment = {"PATH": os.environ["PATH"], "HOME": str(root.parent), "GIT_CONFIG_NOSYSTEM": "1"}
    settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *arguments], cwd=root, env=environment, check=True, stdout=subprocess.DEVNULL)


def build(root: Path, size: int) -> None:
    for number in range(size // FILES_PER_FOLDER):
        folder = root / f"package{number // 50}" / f"module{number % 50}"
        folder.mkdir(parents=True)
        for name in range(FILES_PER_FOLDER):
            (folder / f"file{name}.py").write_text(f"value = {name}\n" * 50)
    (root / ".gitignore").write_text("build/\n*.log\n*.o\n")
    (root / "run.log").write_text("")
    # Until a file is a second older than the index, git reads it on every status.
    time.sleep(1.1)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "files")


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def measure(scratch: Path, size: int) -> None:
    root = scratch / "project"
    build(root, size)
    tree, folder = Tree(str(root), str(scratch)), root / "package0" / "module0"
    print(f"{size:,} files, {FILES_PER_FOLDER} to a folder; first snapshot {milliseconds(tree.snapshot):,.0f} ms")
    cases: dict[str, Callable[[int], object]] = {
        "clean": lambda _: None,
        "one edit": lambda number: (folder / "file0.py").write_text(str(number)),
        "one new file": lambda number: (folder / f"new{number}.py").write_text(""),
    }
    for name, change in cases.items():
        ours, theirs = [], []
        for number in range(ROUNDS):
            change(number)
            ours.append(milliseconds(tree.snapshot))
            theirs.append(milliseconds(lambda: git(root, "status", "--porcelain")))
        snapshot, status = statistics.median(ours), statistics.median(theirs)
        verdict = "met" if snapshot <= TARGET * status else "MISSED"
        times = f"snapshot {snapshot:6.1f} ms, git status {status:6.1f} ms"
        print(f"  {name:<13}{times}: {snapshot / status:.2f} times (target: at most {TARGET}, {verdict})")
    (empty := scratch / "empty").mkdir()
    added = float(subprocess.check_output([sys.executable, "-c", MEMORY, str(root), str(empty)]))
    stored = sum(path.stat().st_size for path in (scratch / "tree").iterdir()) / 2**20
    print(f"  added memory {added:.1f} MB, from a first snapshot on; cache {stored:.1f} MB")


def main() -> None:
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), size)


if __name__ == "__main__":
    main()
