"""What changes a fingerprint, and what does not."""

import os
import shutil
import subprocess

import pytest

from firsthand.evidence.tree import Tree
from tests.support import Project


def tree_of(root):
    state = root / ".firsthand" / ".state"
    state.mkdir(parents=True, exist_ok=True)
    (state / ".gitignore").write_text("*\n")
    return Tree(str(root), str(state))


def changes(tree, action):
    before = tree.snapshot()
    action()
    return tree.changed(before, tree.snapshot())


def hide_git(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))


def add_submodule(project, tmp_path):
    origin = Project.create(tmp_path / "origin", {"lib.py": "one\n", ".gitignore": "*.log\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(origin.root), "lib")
    project.write("lib.txt", "sorts between lib and lib/")
    project.commit()
    return Project(project.root / "lib")


def test_touching_staging_committing_and_undoing_keep_the_id(project):
    tree = tree_of(project.root)
    project.write("new.py", "new")
    first, text = tree.snapshot(), project.read("calc.py")
    os.utime(project.root / "calc.py", (1, 1))
    assert tree.snapshot() == first
    project.commit()
    assert tree.snapshot() == first
    assert changes(tree, lambda: project.write("calc.py", "other")) == ["calc.py"]
    project.write("calc.py", text)
    assert tree.snapshot() == first


def test_equal_contents_give_an_equal_id_with_or_without_a_repository_or_git(project, tmp_path, monkeypatch):
    plain = Project.create(tmp_path / "plain", git=False)
    plain.write("build/out", "ignored")
    expected = tree_of(project.root).snapshot()
    assert tree_of(plain.root).snapshot() == expected
    plain.git("init", "-q")
    assert tree_of(plain.root).snapshot() == expected
    hide_git(monkeypatch, tmp_path)
    assert tree_of(project.root).snapshot() == expected


def test_a_same_size_edit_with_its_mtime_restored_is_seen_however_soon_it_comes(tmp_path, monkeypatch):
    project = Project.create(tmp_path / "p", {"a": "000"}, git=False)
    tree = tree_of(project.root)
    hide_git(monkeypatch, tmp_path)  # Without a process to start, many rounds fit in one tick of the clock.
    seen = set()
    for number in range(150):
        os.utime(project.write("a", f"{number:03}"), (5, 5))
        project.write(f"sub/{number}", "")
        seen.add(latest := tree.snapshot())
        os.utime(project.write("a", "---"), (5, 5))
        (project.root / f"sub/{number}").unlink()
        assert tree.changed(latest, tree.snapshot()) == ["a", f"sub/{number}"]
    assert len(seen) == 150


def test_the_executable_bit_link_targets_and_kinds_count_but_other_modes_do_not(project):
    tree, calc, link = tree_of(project.root), project.root / "calc.py", project.root / "link"
    assert changes(tree, lambda: calc.chmod(0o600)) == []
    assert changes(tree, lambda: calc.chmod(0o700)) == ["calc.py"]
    assert changes(tree, lambda: link.symlink_to("..")) == ["link"]
    assert changes(tree, lambda: (link.unlink(), link.symlink_to("gone"))) == ["link"]
    assert changes(tree, lambda: (link.unlink(), link.write_text("gone"))) == ["link"]
    assert changes(tree, lambda: (link.unlink(), project.write("link/in", ""))) == ["link", "link/in"]


def test_odd_names_count_and_fifos_are_passed_over(project):
    tree, names = tree_of(project.root), ["new\nline", "-dash", "sp ace/*", os.fsdecode(b"caf\xe9")]
    os.mkfifo(project.root / "pipe")
    (project.root / "sp ace").mkdir()
    os.mkfifo(project.root / "sp ace/.gitignore")
    assert changes(tree, lambda: [project.write(name, "x") for name in names]) == sorted(names)
    assert tree.ignored([*names, "pipe", "nul\0", "\ud800"]) == {"pipe", "nul\0", "\ud800"}


def test_the_last_byte_of_a_large_file_counts(project):
    project.write("big", bytes(3 << 20) + b"a")
    assert changes(tree_of(project.root), lambda: project.write("big", bytes(3 << 20) + b"b")) == ["big"]


def test_a_file_too_large_to_read_counts_by_its_status(project):
    os.truncate(project.write("model.bin", "a"), 1 << 31)
    tree = tree_of(project.root)
    assert changes(tree, lambda: None) == []
    assert changes(tree, lambda: project.run("printf b | dd of=model.bin conv=notrunc")) == ["model.bin"]
    assert changes(tree, lambda: project.run("touch model.bin")) == ["model.bin"]


def test_a_file_too_large_to_read_is_committed_until_it_is_edited(project, monkeypatch):
    for limit in ("LARGEST_READ", "SMALL"):
        monkeypatch.setattr(f"firsthand.evidence.tree.contents.{limit}", 1000)
    project.write("model.bin", "a" * 1001)
    project.commit()
    tree = tree_of(project.root)
    assert tree.uncommitted(tree.snapshot()) == []
    project.write("model.bin", "b" * 1001)
    assert tree.uncommitted(tree.snapshot()) == ["model.bin"]
    project.git("add", "-A")
    assert tree.uncommitted(tree.snapshot()) == ["model.bin"]


def test_litter_counts_only_when_tracked_and_our_own_folder_never(project):
    tree = tree_of(project.root)
    litter = ["a/__pycache__/m.pyc", ".coverage", ".coverage.host.1", "web/node_modules/x/i.js", ".calc.py.swp"]
    litter += ["x.egg-info/PKG-INFO", ".claude/settings.local.json", "#calc.py#", "a/.firsthand/f/feature.md"]
    kept = [".claude/settings.json", ".coveragerc", "firsthand.toml", "movie.swf", "settings.local.json"]
    assert changes(tree, lambda: [project.write(name, "x") for name in litter + kept]) == kept
    assert tree.ignored(litter + kept) == set(litter)
    assert changes(tree, project.commit) == sorted(litter[:-1])
    assert changes(tree, lambda: project.write("web/node_modules/x/new.js", "")) == []


@pytest.mark.parametrize("where", [".gitignore", ".git/info/exclude", "~/.config/git/ignore", "~/named"])
def test_a_file_that_becomes_ignored_drops_out_unless_it_is_tracked(project, home, where):
    project.write("deep/kept.log", "")
    project.commit()
    project.write("deep/loose.log", "")
    if where == "~/named":
        project.git("config", "--global", "core.excludesFile", where)
    tree = tree_of(project.root)
    changed = changes(tree, lambda: project.write(os.path.expanduser(where), "*.log\n"))
    assert [path for path in changed if path != where] == ["deep/loose.log"]
    assert changes(tree, lambda: project.git("rm", "-q", "--cached", "deep/kept.log")) == ["deep/kept.log"]
    assert changes(tree, lambda: project.git("add", "-f", "deep/loose.log")) == ["deep/loose.log"]


def test_paths_that_do_not_exist_yet_are_judged_by_the_rules(project):
    project.write("build/kept/x", "")
    project.write(".gitignore", "build/\ndist/\n*.d/\n")
    project.git("add", "-f", "build/kept/x")
    (project.root / "alias").symlink_to("build")
    out = {"dist", "dist/", "dist/a/b.py", "build/new", "alias/new", "x.d/", ".git/config", "../other", ".firsthand"}
    inside = {".", "build", "build/kept/x", "new/file.py", "new", "x.d", "alias", "dist/../calc.py"}
    assert tree_of(project.root).ignored(out | inside) == out


def test_submodules_and_nested_repositories_count_by_their_own_rules(project, tmp_path):
    lib = add_submodule(project, tmp_path)
    nested = Project.create(project.root / "nested", {"a": ""})
    tree = tree_of(project.root)
    names = ["lib/build/x", "lib/lib.py", "lib/x.log", "nested/a"]
    assert changes(tree, lambda: [project.write(name, "two") for name in names]) == [*names[:2], "nested/a"]
    assert tree.ignored(names) == {"lib/x.log"}
    assert changes(tree, lambda: (lib.commit(), nested.commit())) == []


def test_a_linked_worktree_inside_the_root_is_its_own_project(project):
    tree, inner = tree_of(project.root), Project(project.root / ".claude/worktrees/x")
    assert changes(tree, lambda: project.git("worktree", "add", "-q", str(inner.root))) == []
    assert tree.ignored([".claude/worktrees/x/calc.py"])
    project.write(".git/info/exclude", "shared\n.claude/\n")
    assert changes(tree_of(inner.root), lambda: [inner.write(name, "") for name in ("a", "shared")]) == ["a"]
    assert inner.commit() == tree_of(inner.root).head() != tree.head()


def test_a_root_below_the_top_obeys_the_rules_above_it(project):
    project.write(".gitignore", "/pkg/app/out\n")
    app = Project.create(project.root / "pkg/app", {"a": ""}, git=False)
    project.commit()
    tree = tree_of(app.root)
    assert changes(tree, lambda: [app.write(name, "x") for name in ("a", "out", "../outside")]) == ["a"]
    assert tree.uncommitted(tree.snapshot()) == ["a"]


def test_a_root_that_its_repository_ignores_still_has_files(project):
    project.write(".gitignore", "*\n")
    app = Project.create(project.root / "app", {"a": ""}, git=False)
    assert changes(tree_of(app.root), lambda: app.write("a", "x")) == ["a"]


def test_what_git_is_told_to_overlook_is_still_seen(project):
    project.git("config", "core.autocrlf", "true")
    project.git("update-index", "--assume-unchanged", "calc.py")
    crlf = project.read("calc.py").replace("\n", "\r\n")
    assert changes(tree_of(project.root), lambda: project.write("calc.py", crlf)) == ["calc.py"]


def test_nothing_of_the_repository_is_run_or_written_and_no_contents_are_kept(project, tmp_path, monkeypatch):
    project.write(".gitattributes", "* filter=spy\n")
    project.write("build/forced", "")
    project.git("add", "-f", "build/forced")
    project.commit()
    spy = project.write(".git/hooks/post-index-change", f"#!/bin/sh\n: > '{tmp_path}/ran'\ncat\n")
    spy.chmod(0o755)
    for key in ("filter.spy.clean", "filter.spy.smudge", "core.fsmonitor"):
        project.git("config", key, f"'{spy}' </dev/null")
    project.write("calc.py", "private words".ljust(len(project.read("calc.py"))))

    def git_folder():
        return {path: path.stat().st_ctime_ns for path in (project.root / ".git").rglob("*")}

    before, tree = git_folder(), tree_of(project.root)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(tmp_path))
        patch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
        assert tree.uncommitted(tree.snapshot()) == ["calc.py"]
        assert tree.ignored(["build/forced"]) == set()
    assert git_folder() == before
    assert not (tmp_path / "ran").exists()
    assert not any(b"private" in path.read_bytes() for path in (project.root / ".firsthand/.state/tree").iterdir())
    project.git("status")
    assert (tmp_path / "ran").exists()


def test_a_merge_conflict_is_a_state_like_any_other(project):
    project.git("branch", "other")
    project.write("calc.py", "ours\n")
    project.commit()
    project.git("switch", "-q", "other")
    project.write("calc.py", "theirs\n")
    project.commit()
    tree = tree_of(project.root)
    before = tree.snapshot()
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "main")
    assert tree.changed(before, after := tree.snapshot()) == tree.uncommitted(after) == ["calc.py"]


def test_head_follows_loose_packed_and_detached_commits(project):
    tree = tree_of(project.root)
    assert project.commit() == (commit := tree.head())
    project.git("pack-refs", "--all")
    assert tree.head() == commit
    project.git("switch", "-q", "--detach", "HEAD~")
    assert tree.head() == project.git("rev-parse", "HEAD") != commit


def test_uncommitted_compares_an_earlier_snapshot_with_todays_head(project):
    tree = tree_of(project.root)
    project.write("new/file", "")
    project.write(".firsthand/demo/feature.md", "")
    (project.root / "test_calc.py").unlink()
    (project.root / "calc.py").chmod(0o755)
    earlier = tree.snapshot()
    assert tree.uncommitted(earlier) == ["calc.py", "new/file", "test_calc.py"]
    project.commit()
    project.write("calc.py", "later")
    tree.snapshot()
    assert tree.uncommitted(earlier) == []
    project.commit()
    assert tree.uncommitted(earlier) == ["calc.py"]


def test_uncommitted_is_unknown_without_the_snapshot_git_a_commit_or_a_repository(project, tmp_path, monkeypatch):
    tree = tree_of(project.root)
    snapshot = tree.snapshot()
    assert tree.uncommitted("f" * 64) is None
    with monkeypatch.context() as patch:
        hide_git(patch, tmp_path)
        assert tree.uncommitted(snapshot) is None
    shutil.rmtree(project.root / ".git")
    assert (tree.uncommitted(snapshot), tree.head()) == (None, None)
    project.git("init", "-q")
    assert (tree.uncommitted(snapshot), tree.head()) == (None, None)


def test_converted_files_are_committed_until_they_are_edited(project):
    pointer = "printf 'version lfs\\noid sha256:%s\\nsize 1\\n' $(cat >/dev/null; cat .git/sum)"
    project.write(".git/sum", "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881")  # of "x"
    project.git("config", "filter.lfs.clean", pointer)
    project.git("config", "filter.upper.clean", "tr a-z A-Z")
    project.write(".gitattributes", "*.txt text\n*.up filter=upper\n*.big filter=lfs\n")
    files = {"a.big": "x", "a.txt": "a\r\nb\r\n", "a.up": "abc", "mixed.txt": "a\r\nb\n"}
    for name, text in files.items():
        project.write(name, text)
    project.commit()
    for name in ("a.big", "a.txt"):
        os.utime(project.root / name, (1, 1))
    tree = tree_of(project.root)
    assert tree.uncommitted(tree.snapshot()) == []
    for name in files:
        project.write(name, "xyz")
    project.write("calc.py", project.read("calc.py").replace("\n", "\r\n"))
    assert tree.uncommitted(tree.snapshot()) == sorted([*files, "calc.py"])
    project.git("config", "core.autocrlf", "true")
    assert tree.uncommitted(tree.snapshot()) == sorted(files)


def test_a_submodules_files_are_committed_once_the_parent_records_them(project, tmp_path):
    lib, tree = add_submodule(project, tmp_path), tree_of(project.root)
    assert tree.uncommitted(tree.snapshot()) == []
    lib.write("lib.py", "two\n")
    lib.commit()
    assert tree.uncommitted(snapshot := tree.snapshot()) == ["lib/lib.py"]
    project.commit()
    assert tree.uncommitted(snapshot) == []


def test_files_outside_a_sparse_checkout_are_not_uncommitted(project):
    project.write("away/a", "")
    project.commit()
    tree = tree_of(project.root)
    assert changes(tree, lambda: project.git("sparse-checkout", "set", "--sparse-index", "here")) == ["away/a"]
    assert tree.uncommitted(tree.snapshot()) == []


def test_a_sha256_repository_is_compared_by_contents(tmp_path):
    project = Project.create(tmp_path / "p", git=False)
    project.git("init", "-q", "--object-format=sha256")
    tree = tree_of(project.root)
    assert project.commit() == tree.head()
    project.write("calc.py", "other")
    assert tree.uncommitted(tree.snapshot()) == ["calc.py"]
