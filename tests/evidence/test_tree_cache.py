"""The fingerprint's cache under damage, crowding, kills and its budget."""

import ctypes
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from operator import attrgetter

import pytest

from firsthand.errors import StateError
from firsthand.evidence.tree import Tree, snapshots, walk
from firsthand.evidence.tree.cache import Cache
from tests.evidence.test_tree import changes, tree_of

CACHE = ".firsthand/.state/tree/v1.sqlite"
PRELUDE = "import os, sys\nfrom firsthand.evidence.tree import Tree\ntree = Tree('.', '.firsthand/.state')\n"


def start(project, script, *arguments, **options):
    command = [sys.executable, "-c", PRELUDE + script, *arguments]
    return subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, text=True, **options)


def afresh(project, tmp_path):
    (state := tmp_path / os.urandom(4).hex()).mkdir()
    return Tree(str(project.root), str(state)).snapshot()


def test_snapshots_of_some_folders_see_their_files_and_mislead_no_whole_one(project, tmp_path):
    chance, tree = random.Random(1), tree_of(project.root)
    names = [f"{folder}{name}" for folder in ("", "a/", "a/b/", "a/c/", "d/", "d/é f/") for name in ("x", "y")]
    assert tree.snapshot_of_folders(["a/x"]) == afresh(project, tmp_path)
    for number in range(40):
        before, (named, other) = tree.snapshot(), chance.sample(names, 2)
        shutil.rmtree(project.root / chance.choice(["a/b", "d", "none"]), ignore_errors=True)
        project.write(chance.choice(["a/.gitignore", "d/.gitignore"]), chance.choice(["", "never\n"]))
        project.write(named, f"named {number}")
        project.write(other, f"other {number}")
        assert named in tree.changed(before, tree.snapshot_of_folders([named]))
        assert tree.snapshot() == afresh(project, tmp_path)


def test_the_least_recently_used_snapshots_go_and_the_rest_still_compare(project, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_SNAPSHOTS", 4)
    tree = tree_of(project.root)
    ids = [tree.snapshot()]
    for number in range(8):
        project.write(f"f{number}", "")
        ids.append(tree.snapshot())
        assert tree.changed(ids[-1], ids[0]) == [f"f{n}" for n in range(number + 1)]
    assert [tree.changed(old, ids[-1]) for old in ids[5:8]] == [None, ["f6", "f7"], ["f7"]]
    assert tree.changed(ids[1], ids[1]) == []


def test_large_differences_are_evicted_to_fit_the_budget(project, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_CHANGES", 25)
    tree, ids = tree_of(project.root), []
    for number in range(5):
        for name in range(10):
            project.write(f"f{name}", str(number))
        ids.append(tree.snapshot())
    assert [tree.changed(old, ids[-1]) is None for old in ids] == [True, True, False, False, False]
    with closing(sqlite3.connect(project.root / CACHE)) as db:
        assert db.execute("SELECT count(*) FROM changes").fetchone() == (20,)


def test_a_damaged_cache_may_forget_but_never_answers_wrongly(project):
    tree, cache, dice = tree_of(project.root), project.root / CACHE, random.Random(1)
    before = tree.snapshot()
    project.write("a/b", "")
    after, sound = tree.snapshot(), cache.read_bytes()
    used = [at for at, byte in enumerate(sound) if byte]
    versions = [b"", b"not a database" * 99, sound[: len(sound) // 2]]
    versions += (sound[:at] + dice.randbytes(2) + sound[at + 2 :] for at in dice.sample(used, 100))
    answers = []
    for version in versions:
        cache.write_bytes(version)
        answers.append(tree.changed(before, after))
        assert tree.snapshot() == after
    assert {answer and tuple(answer) for answer in answers} == {None, ("a/b",)}


def test_a_link_in_place_of_the_cache_is_not_followed(project, tmp_path):
    tree, cache = tree_of(project.root), project.root / CACHE
    expected = tree.snapshot()
    (precious := tmp_path / "elsewhere/v1.sqlite").parent.mkdir()
    precious.write_text("")
    cache.unlink()
    cache.symlink_to(precious)
    assert tree.snapshot() == expected
    shutil.rmtree(cache.parent)
    cache.parent.symlink_to(precious.parent)
    assert tree.snapshot() == expected
    assert precious.read_text() == ""


def test_processes_and_threads_at_once_each_see_their_own_writes(project, tmp_path):
    tree = tree_of(project.root)
    script = """
for number in range(4):
    before = tree.snapshot()
    with open(sys.argv[1], "w") as file:
        file.write(str(number))
    assert sys.argv[1] in tree.changed(before, tree.snapshot())
"""
    processes = [start(project, script, f"p{number}") for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        seen = pool.map(lambda name: name in changes(tree, lambda: project.write(name, "x")), "abcdefgh")
        assert all(seen)
    assert [(process.communicate()[0], process.returncode) for process in processes] == [("", 0)] * 8
    assert tree.snapshot() == afresh(project, tmp_path)


def test_a_kill_midway_loses_nothing(project):
    tree = tree_of(project.root)
    before = tree.snapshot()
    names = sorted(f"d{number}/f" for number in range(9))
    for name in names:
        project.write(name, "")
    script = """
listed = []
sys.addaudithook(lambda event, _: event == "os.scandir" and (listed.append(1) or len(listed) > 5) and os._exit(9))
tree.snapshot()
"""
    with start(project, script) as process:
        assert process.wait() == 9
    assert tree.changed(before, tree.snapshot()) == names


def test_files_that_vanish_or_change_kind_midway_leave_no_trace(project, tmp_path):
    tree, stop = tree_of(project.root), threading.Event()

    def churn():
        while not stop.is_set():
            for name in ("x/a", "x/b/c", "y"):
                project.write(name, "text")
            shutil.rmtree(project.root / "x")
            (project.root / "y").rename(project.root / "x")
            (project.root / "x").unlink()

    before = tree.snapshot()
    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        try:
            during = [tree.snapshot() for _ in range(40)]
        finally:
            stop.set()
        churning.result()
    assert tree.snapshot() == before
    assert {path for snapshot in during for path in tree.changed(before, snapshot)} <= {"x", "x/a", "x/b/c", "y"}


def without_roots_powers():
    if os.geteuid() == 0:
        drop_from_bounding_set, override_permissions, read_anything = 24, 1, 2
        for capability in (override_permissions, read_anything):
            ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


def test_a_write_to_an_unreadable_file_is_seen(project):
    tree_of(project.root)
    project.write("secret", "a").chmod(0o200)
    project.write("closed/a", "").parent.chmod(0)
    script = """
before = tree.snapshot()
with open("secret", "w") as file:
    file.write("bb")
print(os.access("secret", os.R_OK), tree.changed(before, tree.snapshot()))
"""
    answer = start(project, script, preexec_fn=without_roots_powers).communicate()[0]
    (project.root / "closed").chmod(0o700)
    assert answer == "False ['secret']\n"


def test_a_full_disk_is_reported_and_loses_no_history(project):
    tree = tree_of(project.root)
    before = tree.snapshot()
    project.write("new", "")
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    tree.snapshot()
except Exception as error:
    print(repr(error))
"""
    answer = start(project, script).communicate()[0]
    assert answer.startswith("StateError") and "Free some space" in answer
    assert tree.changed(before, tree.snapshot()) == ["new"]


def test_a_repository_that_git_cannot_read_and_a_missing_root_are_explained(project):
    tree = tree_of(project.root)
    project.write("build/out", "")
    project.write(".git/index", "broken")
    with pytest.raises(StateError, match=r"index.*git status"):
        tree.snapshot()
    shutil.rmtree(project.root)
    with pytest.raises(StateError, match="Restore the folder"):
        tree.snapshot()


def test_changes_within_one_tick_of_a_coarse_clock_are_seen(project, monkeypatch):
    # Recent kernels give each observed change a time of its own, so the stopped clock has to be simulated.
    tree, tick = tree_of(project.root), project.write("sub/a", "1").parent.parent.stat()
    monkeypatch.setattr(Cache, "clock", lambda _: tick)
    monkeypatch.setattr(walk, "identity", attrgetter("st_size", "st_ino", "st_mode"))
    assert changes(tree, lambda: (project.write("sub/a", "2"), project.write("sub/b", ""))) == ["sub/a", "sub/b"]
