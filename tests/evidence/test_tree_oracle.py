"""Random histories and random ignore rules, with git and a plain reading of every file as the oracle."""

import os
import random
import shutil
import subprocess

import pytest

from firsthand.evidence.tree import Tree, snapshots
from tests.evidence.test_tree import tree_of
from tests.support import Project

NAMES = ["a", "b", "ab", "A", "a.o", "a b", "b-", "[a]", "!a", "#a", "é"]
GLOBS = ["a", "b", "*", "**", "?", "*.o", "a*", "*a*b", "?b", "[ab]", "[!a]", "[a-c]*", "[[:upper:]]", "[]a]", "[a"]
GLOBS += ["\\[a]", "\\!a", "\\#a", "#a", "a\\ b", "a ", "b[-x]", "é", "a\\", "[^[:alpha:]]*", "[c-a]", "a**b", "A"]


def a_path(dice):
    return "/".join(dice.choices(NAMES, k=dice.randint(1, 3)))


def rules(dice):
    def line():
        glob = "/".join(dice.choices(GLOBS, k=dice.choice([1, 1, 1, 2, 2, 3])))
        return dice.choice(["", "", "", "!", "!", "/", "!/"]) + glob + dice.choice(["", "", "", "/", "\r", "  "])

    return "\n".join(line() for _ in range(dice.randint(1, 6)))


def listed(project, *options):
    command = ["git", "ls-files", "-z", "--exclude-standard", *options]
    found = subprocess.run(command, cwd=project.root, capture_output=True, check=True).stdout
    return set(map(os.fsdecode, found.split(b"\0")[:-1]))


def naive(project):
    counted, found = listed(project, "--cached", "--others"), {}
    for folder, folders, files in os.walk(project.root):
        folders[:] = set(folders) - {".git"}
        for path in (project.root / folder / name for name in files):
            if (name := str(path.relative_to(project.root))) in counted:
                found[name] = os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode & 64)
    return found


def differences(old, new):
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def clear(project, name):
    """Make room for something new at `name`."""
    path = project.root / name
    for part in (*reversed(path.parents), path):
        if part.is_symlink() or part.is_file():
            part.unlink()
    shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def act(project, dice, files):
    existing = project.root / dice.choice(sorted(files) or ["none"])
    action = dice.choice(["write", "write", "edit", "edit", "remove", "link", "mode", "move", "ignore", "add", "drop"])
    if action == "write":
        clear(project, a_path(dice)).write_text(dice.choice("xy"))
    elif action == "link":
        clear(project, a_path(dice)).symlink_to(dice.choice(["gone", "lost"]))
    elif action == "remove":
        clear(project, dice.choice(NAMES))
    elif action == "ignore":
        folder = dice.choice(["", ".git/info", *NAMES[:3]])
        clear(project, os.path.join(folder, "exclude" if "/" in folder else ".gitignore")).write_text(rules(dice))
    elif action == "move":
        source, target = dice.sample(NAMES, 2)
        if (project.root / source).exists():
            (project.root / source).rename(clear(project, target))
    elif action == "add":
        project.git("add", "--all", "--force", "--", ".", ":!.firsthand")
    elif action == "drop":
        project.git("update-index", "--force-remove", "--", str(existing))
    elif existing.is_file() and action == "mode":
        existing.chmod(existing.stat().st_mode ^ 0o100)
    elif existing.is_file():
        status = existing.stat()
        existing.write_text(dice.choice("xy"))
        os.utime(existing, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("seed", range(4))
def test_ids_and_differences_agree_with_reading_every_file(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(snapshots, "MAX_SNAPSHOTS", 12)
    dice, project = random.Random(seed), Project.create(tmp_path / "p", {"a/a": "x", "a/b/a.o": "y", "b": "x"})
    tree, seen, files, compared = tree_of(project.root), {}, naive(project), 0
    committed = files
    for step in range(60):
        for _ in range(dice.randint(1, 2)):
            act(project, dice, files)
        snapshot, files = tree.snapshot(), naive(project)
        assert seen.setdefault(snapshot, files) == files
        assert [other for other in seen if seen[other] == files] == [snapshot]
        earlier = dice.choice(list(seen))
        if (changed := tree.changed(earlier, snapshot)) is not None:
            assert changed == differences(seen[earlier], files)
            compared += bool(changed)
            if step % 6 == 0:
                assert tree.uncommitted(earlier) == differences(seen[earlier], committed)
        if step % 25 == 24:
            project.commit()
            committed = naive(project)
    assert compared > 15
    assert Tree(str(project.root), str(tmp_path)).snapshot() == tree.snapshot()


@pytest.mark.parametrize("ignore_case", ["false", "true"])
def test_ignore_rules_mean_what_they_mean_to_git(tmp_path, ignore_case):
    dice, project = random.Random(ignore_case), Project.create(tmp_path / "p", {})
    project.git("config", "core.ignoreCase", ignore_case)
    for _ in range(60):
        clear(project, a_path(dice)).write_text("")
    everything, tree, outcomes = listed(project, "--others"), tree_of(project.root), set()
    inner = min(path.split("/")[0] for path in everything if "/" in path)
    for _ in range(80):
        texts = [project.write(name, rules(dice)).read_bytes() for name in (".gitignore", f"{inner}/.gitignore")]
        expected = everything - listed(project, "--others")
        assert tree.ignored(everything) == expected, texts
        outcomes.add(frozenset(expected))
    assert len(outcomes) > 20


def test_a_pattern_made_to_backtrack_is_answered(project):
    project.write(".gitignore", "*a" * 30 + "*b\n" + "**/" * 30 + "b\n")
    assert tree_of(project.root).ignored(["a" * 200, "a/" * 40 + "c", "a" * 200 + "b"]) == {"a" * 200 + "b"}
