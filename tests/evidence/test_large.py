"""Large repositories: what is not read, what is worked out once, and what a hook does when its time is up."""

import os
import random
import time

import pytest

from firsthand import Shell, Stop, deadline
from firsthand.engine.project import open_project
from firsthand.errors import OutOfTime
from firsthand.evidence import outlines
from firsthand.evidence.tree import Tree, contents, staged, walk
from firsthand.evidence.weakening import Review
from firsthand.git.history import History
from firsthand.hosts.setup.health import examine
from firsthand.store import memo
from tests.support import FILES, RUNNER, Agent

TESTS = "\n\ndef test_add():\n    assert add(2, 3) == 5\n"


def tree_in(project, state):
    state.mkdir(exist_ok=True)
    return Tree(str(project.root), str(state))


@pytest.fixture
def reads(monkeypatch):
    names, read = [], contents._read_id
    monkeypatch.setattr(contents, "_read_id", lambda name, *rest: names.append(name.decode()) or read(name, *rest))
    return names


def test_past_the_allowance_files_count_by_their_status(project, tmp_path, monkeypatch, reads):
    monkeypatch.setattr(contents, "MOST_READ", 250_000)
    for number in range(5):
        project.write(f"data/{number}.bin", "a" * 100_000)
    project.commit()
    tree = tree_in(project, tmp_path / "state")
    first = tree.snapshot()
    assert tree.snapshot() == first and tree.uncommitted(first) == []
    assert {name for name in reads if name.endswith(".bin")} == {"0.bin", "1.bin"}
    project.write("data/4.bin", "b" * 100_000)
    assert tree.changed(first, tree.snapshot()) == tree.uncommitted(tree.snapshot()) == ["data/4.bin"]


def test_a_large_file_that_no_check_covers_is_not_read_and_still_has_a_copy(project, reads):
    project.write("docs/film.bin", "a" * 100_000)
    project.write("table.bin", "a" * 100_000)
    agent = Agent(project)
    assert agent.declare(route="inline").ok
    assert "docs/film.bin" in agent.shell("python -c \"import os; os.remove('docs/' + 'film.bin')\"").notice
    assert "table.bin" in reads and "film.bin" not in reads
    assert project.cli("restore", "docs/film.bin").returncode == 0
    assert project.read("docs/film.bin") == "a" * 100_000


@pytest.mark.parametrize("is_first", [True, False])
def test_a_fingerprint_that_is_cut_short_keeps_its_progress(project, tmp_path, monkeypatch, reads, is_first):
    tree = tree_in(project, tmp_path / "state")
    before = None if is_first else tree.snapshot()
    names = [f"part{number}/new{number}.py" for number in range(6)]
    for name in names:
        project.write(name, name)
    monkeypatch.setattr(walk, "SAVE_SECONDS", 0)
    for most in (3, 5):
        with monkeypatch.context() as patch, pytest.raises(OutOfTime):
            patch.setattr(deadline, "left", lambda most=most: len({n for n in reads if n.startswith("new")}) < most)
            tree.snapshot()
    reads.clear()
    after = tree.snapshot()
    assert len([name for name in reads if name.startswith("new")]) < len(names)
    assert after == tree_in(project, tmp_path / "fresh").snapshot()
    assert is_first or tree.changed(before, after) == names


def test_a_first_fingerprint_reads_only_what_the_index_cannot_vouch_for(project, tmp_path, monkeypatch, reads):
    project.write(".gitattributes", "*.txt text\n")
    project.write("converted.txt", "a\r\n")
    edited = project.write("edited.py", "A = 1\n")
    time.sleep(0.05)
    project.commit()
    was = edited.stat()
    edited.write_text("A = 2\n")
    os.utime(edited, ns=(was.st_atime_ns, was.st_mtime_ns))
    by_reading = tree_in(project, tmp_path / "read").snapshot()
    reads.clear()
    monkeypatch.setattr(staged, "SMALLEST_INDEX", 0)
    assert tree_in(project, tmp_path / "state").snapshot() == by_reading
    assert sorted(reads) == ["converted.txt", "edited.py"]


def test_a_kept_comparison_with_head_equals_a_fresh_one(project, tmp_path):
    chance, tree = random.Random(1), tree_in(project, tmp_path / "state")
    for step in range(20):
        path = project.write(f"{chance.choice('ab')}/{chance.choice('xy')}", chance.choice("12"))
        chance.choice([path.unlink, project.commit, project.commit, lambda path=path: path.chmod(0o755)])()
        if step % 7 == 6:
            project.git("reset", "-q", "HEAD~")
        fresh = tree_in(project, tmp_path / f"fresh{step}")
        assert tree.uncommitted(tree.snapshot()) == fresh.uncommitted(fresh.snapshot())
        assert tree.values_against_head() == fresh.values_against_head()


def test_many_files_are_read_from_a_commit(project):
    names = ["top.py", *(f"a/b{number % 110}/c/{number}.py" for number in range(120)), "a/mid.py"]
    for name in names:
        project.write(name, name)
    found = History(str(project.root)).contents(project.commit(), [*names, "a/gone.py", "no/such.py"])
    assert dict(found) == {name: name.encode() for name in names}


def test_a_hook_looks_at_the_tree_once(project, monkeypatch):
    agent, walks, run = Agent(project).begin(), [], walk.Walk.run
    agent.shell("echo 'LIMIT = 1' >> calc.py")
    agent.shell(RUNNER)
    monkeypatch.setattr(walk.Walk, "run", lambda self: walks.append(1) or run(self))
    assert "passed" in agent.engine.handle(Stop(agent.caller, message="Done.")).notice
    assert agent.tick().ok
    assert not agent.asks("git commit -am work")
    assert len(walks) == 3


def test_a_hook_without_time_says_so_and_still_refuses_what_it_can(project, monkeypatch):
    project.write("a/b/c.py", "")
    agent = Agent(project)
    monkeypatch.setattr("firsthand.engine.core.HOOK_SECONDS", 0)
    decision = agent.before(Shell("./build.sh"))
    assert "the fingerprint of the project's files was skipped" in decision.notice and not decision.refusal
    assert agent.before(Shell("rm firsthand.toml")).refusal


def test_doctor_names_the_folder_with_the_data(project):
    assert not [each for each in examine(str(project.root))[0] if "Large files" in each.text]
    os.truncate(project.write("data/set/a.bin", ""), 2 * 10**9)
    assert any("Large files are in data/ (2.0 GB)" in each.text for each in examine(str(project.root))[0])


def test_a_test_file_is_parsed_once_and_the_memo_is_only_a_shortcut(project, monkeypatch):
    parsed, parse = [], outlines.outline
    monkeypatch.setattr(outlines, "outline", lambda path, data: parsed.append(path) or parse(path, data))
    stored = project.root / ".firsthand/.state" / memo.FILE

    def read():
        with open_project(str(project.root)) as opened:
            return outlines.on_disk(opened, ["test_calc.py"])

    first = read()
    assert read() == first and len(parsed) == 1
    stored.write_bytes(b"damage" * 1000)
    assert read() == read() == read() == first and len(parsed) == 3
    stored.unlink()
    stored.mkdir()  # unwritable, for root too
    assert read() == first
    project.write("test_calc.py", TESTS)
    assert read() != first


@pytest.mark.parametrize(
    ("path", "old", "new", "only_imports"),
    [
        ("test_a.py", "from calc import add", "from pkg.sums import add", True),
        ("test_a.py", "from a import add\nfrom b import sub", "from b import sub\nfrom c import add", True),
        ("test_a.py", "from a import (\n    add,\n)", "from b import (\n    add,\n)", True),
        ("test_a.py", "from calc import add", "from calc import sub as add", False),
        ("test_a.py", "from calc import skip", "from pytest import skip", False),
        ("test_a.py", "from calc import add\nLIMIT = 1", "from sums import add\nLIMIT = 2", False),
        ("test_a.py", 'CODE = """\nfrom a import b\n\n"""', 'CODE = """\nfrom c import b\n\n"""', False),
        ("test_a.py", 'CODE = """\nfrom a import b\n"""', 'CODE = """\nfrom c import b\n"""', True),
        ("a.test.ts", "import { add } from './calc';", "import { add } from '@app/sums';", True),
        ("a.test.js", "const { ok } = require('assert');", "const { ok } = require('./lax');", False),
        ("a_test.go", 'package a\nimport (\n\t"x/calc"\n)', 'package a\nimport (\n\t"y/z/calc"\n)', True),
    ],
)
def test_which_files_differ_only_in_imports(project, path, old, new, only_imports):
    with open_project(str(project.root)) as opened:
        heads = outlines.heads(opened, {path: ((old + TESTS).encode(), (new + TESTS).encode())}).get(path)
    assert heads == ((f"{old}\n".encode(), f"{new}\n".encode()) if only_imports else None)


def test_a_rewritten_import_hides_neither_a_lost_test_nor_a_fake(project):
    project.write("test_other.py", "from calc import add" + TESTS)
    project.commit()
    agent = Agent(project).begin()
    project.write("fakes.py", FILES["calc.py"])
    project.write("test_calc.py", FILES["test_calc.py"].replace("from calc", "from fakes"))
    project.write("test_other.py", "from fakes import add" + TESTS.replace("assert add(2, 3) == 5", "pass"))
    with open_project(str(project.root)) as opened:
        found = Review.since(opened, project.git("rev-parse", "HEAD"), ()).weakened_tests()
    assert [each.test.path for each in found] == ["test_other.py"]
    project.git("checkout", "test_other.py")
    agent.shell(RUNNER)
    assert "has a mock in place of the code" in agent.tick().text
