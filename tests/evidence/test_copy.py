"""The private copy and the runs in it."""

import os
import select
import subprocess
import sys
import time
from pathlib import Path

import pytest

from firsthand.config import Check
from firsthand.evidence.change.copies import copy as copying
from firsthand.evidence.change.copies import ignored, process, scratch
from firsthand.evidence.change.copies.copy import Copy
from firsthand.evidence.change.copies.trials import OUT_OF_TIME, TOO_SLOW, Trials
from firsthand.evidence.change.experiments.model import steps_with_tests
from firsthand.evidence.context import Context
from firsthand.evidence.weakening import Review
from firsthand.jobs import processes
from firsthand.store.ledger import open_ledger
from tests import real_runners
from tests.support import Project

OLD, NEW = b"exports.add = (a, b) => a - b;\n", b"exports.add = (a, b) => a + b;\n"
HEAD = "const test = require('node:test'), assert = require('assert'), fs = require('fs'), {add} = require('./calc');\n"
SUM = "test('sum', () => assert.equal(add(1, 2), 3));\n"


@pytest.fixture
def work(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "node")
    project = Project.create(tmp_path / "my project", {".gitignore": "gen/\n.env\n", "calc.js": OLD, "kept.txt": "a"})
    project.write("calc.js", NEW)
    project.write("calc.test.js", HEAD + SUM)
    with open_ledger(str(project.root)) as ledger:
        project.change = lambda: Review.since(Context(str(project.root), ledger), "HEAD", []).change
        yield project


def copy_of(work):
    return Copy(work.change(), str(work.root.parent / "copy"))


def trials_of(work, command="node --test", seconds=60, env=None, **settings):
    check, folder = Check("test", command, **settings), work.root.parent / "scratch"
    folder.mkdir()
    steps = steps_with_tests(check, str(work.root))
    return Trials(work.change(), steps, {**os.environ, **(env or {})}, str(folder), seconds, check)


def test_no_link_leads_back_to_the_project(work):
    (work.root.parent / "outside").mkdir()
    (work.root.parent / "outside/back").symlink_to(work.root / "kept.txt")
    links = {"full": work.root / "kept.txt", "round": "../my project/kept.txt", "via": "../outside/back"}
    for name, target in {**links, "up": "..", "beside": "../outside"}.items():
        (work.root / name).symlink_to(target)
    copy = copy_of(work)
    assert {Path(copy.tree, name).resolve() for name in links} == {Path(copy.tree, "kept.txt")}
    assert not os.path.lexists(Path(copy.tree, "up")) and not Path(copy.tree, ".git").exists()
    assert Path(copy.tree, "beside").resolve() == work.root.parent / "outside"
    copy.hold({"full": b"old"})
    assert (Path(copy.tree, "kept.txt").read_text(), work.read("kept.txt")) == ("a", "a")


def test_ignored_files_come_along_but_not_packages_or_large_folders(work, monkeypatch):
    monkeypatch.setattr(ignored, "MOST_FILES_OF_ONE", 2)
    work.write(".env", f"DB={work.root}/db.sqlite\n")
    left_out = ["a/gen/1", "a/gen/2", "a/gen/3", "node_modules/x/index.js", ".venv/pyvenv.cfg", "__pycache__/c.pyc"]
    for name in ["gen/version.js", "a/main.js", *left_out]:
        work.write(name, "x")
    tree = Path(copy_of(work).tree)
    assert (tree / "gen/version.js").exists() and (tree / ".env").read_text() == f"DB={tree}/db.sqlite\n"
    assert [name for name in left_out if (tree / name).exists()] == []


def test_versions_of_one_size_never_share_bytecode(work):
    work.write("n.py", "N = 0\n")
    copy = copy_of(work)
    command = [sys.executable, "-ES", "-c", "import n; print(n.N)"]
    seen = []
    for versions in ({}, {"n.py": b"N = 1\n"}, {"n.py": b"N = 2\n"}, {}):
        copy.hold(versions)
        seen.append(int(subprocess.check_output(command, cwd=copy.tree)))
    assert seen == [0, 1, 2, 0]


def test_a_new_package_goes_with_its_files_and_a_file_may_take_its_place(work):
    work.write("new/part.py", "")
    copy = copy_of(work)
    copy.hold({"new/part.py": None})
    assert not Path(copy.tree, "new").exists()
    copy.hold({"new/part.py": None, "new": b"file"})
    assert Path(copy.tree, "new").read_text() == "file"
    copy.hold({})
    assert Path(copy.tree, "new/part.py").exists()


def test_a_project_past_the_limit_is_not_copied(work, monkeypatch):
    monkeypatch.setattr(copying, "MOST_BYTES", 10)
    assert trials_of(work).run({}, None).unproven == copying.TOO_LARGE
    assert not (work.root.parent / "scratch/copy").exists()


def test_what_a_run_writes_stays_in_the_copy_and_is_undone(work):
    writes = """test('writes', () => {
      assert.equal(process.env.GIT_DIR, undefined);
      for (const file of [process.env.OUT, process.env.KEPT]) fs.appendFileSync(file, 'b');
      assert.deepEqual(['out.txt', 'kept.txt'].map(file => fs.readFileSync(file, 'utf8')), ['b', 'ab']);
    });"""
    work.write("calc.test.js", HEAD + SUM + writes)
    (work.root.parent / "alias").symlink_to(work.root)
    env = {"KEPT": f"{work.root.parent}/alias/kept.txt", "GIT_DIR": f"{work.root}/.git"}
    trials = trials_of(work, f'OUT="$PWD/out.txt" node --test "{work.root}/calc.test.js"', env=env)
    old, new = trials.run({"calc.js": OLD}, None), trials.run({}, None)
    assert [each.name for each in old.report.failures] == ["sum"] and "scratch" not in str(old.report)
    assert (new.unproven, new.report.passed, "calc.js" in new.loaded, new.seconds > 0) == ("", 2, True, True)
    assert work.read("kept.txt") == "a" and not (work.root / "out.txt").exists()


def test_a_report_file_is_read_in_the_copy(work):
    trials = trials_of(work, "node --test --test-reporter=junit --test-reporter-destination=out.xml", report="out.xml")
    assert [trials.run(each, None).report.failed for each in ({"calc.js": OLD}, {})] == [1, 0]
    assert not (work.root / "out.xml").exists()


def test_the_results_of_two_steps_are_added(work):
    work.write("more.test.js", HEAD + SUM)
    outcome = trials_of(work, "node --test calc.test.js && node --test more.test.js").run({"calc.js": OLD}, None)
    assert (outcome.unproven, outcome.report.failed) == ("", 2)


@pytest.mark.parametrize(("budget", "limit"), [(60, 0.5), (0.5, 60)])
def test_a_run_that_loops_ends_at_its_limit_or_at_the_budget(work, budget, limit):
    outcome = trials_of(work, seconds=budget).run({"calc.js": b"for (;;);"}, None, limit=limit)
    assert (outcome.unproven, outcome.timed_out) == ((TOO_SLOW, True) if limit < budget else (OUT_OF_TIME, False))


@pytest.mark.parametrize("escape", ["start_new_session=True", "env={}"])
def test_the_servers_that_a_run_leaves_are_killed(tmp_path, escape):
    code = f"import subprocess; print(subprocess.Popen(['/bin/sleep', '600'], {escape}).pid)"
    log = tmp_path / "log"
    assert process.run([sys.executable, "-c", code], str(tmp_path), dict(os.environ), str(log), float("inf")) == 0
    assert processes.table().get(int(log.read_text())) is None


def test_a_killed_checks_folder_is_removed_later_and_a_living_ones_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    packages, dead = tmp_path / "packages", tmp_path / f"{scratch.PREFIX}dead"
    (packages / "one").mkdir(parents=True)
    (dead / "sealed").mkdir(parents=True)
    (dead / "sealed/link").symlink_to(packages)
    (dead / "sealed").chmod(0o500)
    with scratch.scratch_folder("/project") as living:
        for folder in (dead, living):
            os.utime(folder, (time.time() - 3600,) * 2)
        with scratch.scratch_folder("/project"):
            assert os.path.isdir(living) and not dead.exists()
    assert list(tmp_path.iterdir()) == [packages] and (packages / "one").exists()


def test_the_scratch_folder_is_never_in_the_project(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with scratch.scratch_folder(str(tmp_path)) as folder:
        assert not Path(folder).is_relative_to(tmp_path)


def test_code_that_names_the_project_by_its_full_path_is_aimed_at_the_copy(work):
    work.write("kept.txt", f"{work.root}/out")
    copy = copy_of(work)
    copy.hold({"calc.js": f"{work.root}/old".encode()})
    assert Path(copy.tree, "kept.txt").read_text() == f"{copy.tree}/out"
    assert Path(copy.tree, "calc.js").read_text() == f"{copy.tree}/old"


def test_a_run_that_loops_ends_when_its_check_is_killed(tmp_path):
    os.mkfifo(tmp_path / "alive")
    start = "import sys, firsthand.evidence.change.copies.process as p; p.run(sys.argv[1:], '.', {}, 'log', 1e18)"
    loop = "exec > alive; /bin/sleep 1; echo started; exec /bin/sleep 30"
    check = subprocess.Popen([sys.executable, "-c", start, "/bin/sh", "-c", loop], cwd=tmp_path)
    with check, open(tmp_path / "alive") as alive:
        assert alive.readline() == "started\n"
        check.kill()
        assert select.select([alive], [], [], 20)[0] and alive.read() == ""
