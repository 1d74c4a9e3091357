"""A file that a commit lacks is told from one that cannot be had."""

import pytest

from firsthand.evidence.tree import Tree
from firsthand.git.history import MAX_BYTES, History
from tests.support import Project

pytestmark = pytest.mark.usefixtures("either_git")


def test_odd_names_and_sizes_in_a_project_below_the_top(tmp_path):
    files = {"a\nb": "1", ":*é": "2", "deep/er/x": "1", "big": "x" * (MAX_BYTES + 1)}
    project = Project.create(tmp_path / "p", {f"in/{name}": text for name, text in files.items()})
    history, head, asked = History(str(project.root / "in")), project.commit(), [*files, "absent", "deep", "big/x"]
    assert dict(history.contents(head, asked)) == {"a\nb": b"1", ":*é": b"2", "deep/er/x": b"1"}
    assert history.unavailable(head, asked) == {"big": "its earlier version is over 4 MB"}
    assert history.has(head)
    assert not history.has("1" * 40)


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_says_what_it_lacks_and_fetches_nothing(project, tmp_path, left_out):
    old = project.git("rev-parse", "HEAD")
    project.run("git rm -q test_calc.py; git commit -qm drop; git config uploadpack.allowFilter true")
    project.git("clone", "-q", f"--filter={left_out}", project.root.as_uri(), tmp_path / "clone")
    history, asked = History(str(tmp_path / "clone")), ["test_calc.py", "calc.py", "absent.py"]
    assert history.has(old)
    if left_out == "blob:none":
        assert list(dict(history.contents(old, asked))) == ["calc.py"]
        assert list(history.unavailable(old, asked)) == ["test_calc.py"]
    else:
        assert list(history.unavailable(old, asked)) == asked


@pytest.fixture
def outer(project, tmp_path):
    Project.create(tmp_path / "lib")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "lib", "vendor/lib")
    project.git("config", "-f", ".gitmodules", "submodule.vendor/lib.ignore", "dirty")
    project.commit()
    return project


def test_a_submodule_is_compared_file_by_file(outer, tmp_path):
    root, old, test = str(outer.root), outer.git("rev-parse", "HEAD"), "vendor/lib/test_calc.py"
    history, tree, text = History(root), Tree(root, str(tmp_path)), outer.read(test)
    before = tree.snapshot()
    for step in ("git rm -q test_calc.py", "git commit -qm drop"):
        outer.run(f"cd vendor/lib; {step}")
        assert tree.changed(before, tree.snapshot()) == tree.uncommitted(tree.snapshot()) == [test]
    new = outer.commit()
    assert history.between(old, new) == [test]
    assert dict(history.contents(old, [test])) == {test: text.encode()}
    assert not history.unavailable(new, [test])
    assert not list(history.contents(new, [test]))
    assert test in history.between(f"{old}~", old)


def test_a_submodule_without_its_commit_is_named(outer, tmp_path):
    old = outer.git("rev-parse", "HEAD")
    outer.run(f"git update-index --cacheinfo 160000,{'1' * 40},vendor/lib; git commit -qm move")
    history, tree, new = History(str(outer.root)), Tree(str(outer.root), str(tmp_path)), outer.git("rev-parse", "HEAD")
    assert {"vendor/lib", "vendor/lib/test_calc.py"} <= set(history.between(old, new))
    assert "vendor/lib" in tree.uncommitted(tree.snapshot())
    for path in ("vendor/lib", "vendor/lib/test_calc.py"):
        assert history.unavailable(new, [path]) == {"vendor/lib": "the submodule's commit 1111111 is not here"}
    assert not history.unavailable(new, ["calc.py", "vendor/other.py"])
