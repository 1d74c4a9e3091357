"""What another branch did is not the agent's weakening, and the agent's own cannot be passed off as another's."""

import json
import os
import time
from contextlib import contextmanager

import pytest

from firsthand import Shell
from firsthand.evidence import lineage, outlines, work
from firsthand.evidence.context import Context
from firsthand.evidence.inventory import compare
from firsthand.store.ledger import open_ledger
from firsthand.store.records import runs
from tests.support import FILES, Agent, Project

TEST = "def test_{0}():\n    assert len('{0}') == {1}\n"
TESTS = {f"test_{name}.py": TEST.format(name, len(name)) for name in ("old", "kept")}
SIDE = (
    "git checkout -qb side; echo theirs > calc.py; git rm -q test_old.py;"
    "echo 'def test_new(): assert new()' > test_new.py;"
    "git add -A; git commit -qm side; git checkout -q main"
)
# Not of the side branch's author and second, which would make an amended one look like its copy.
HERE = (
    "echo 'def test_here(): assert here()' > test_here.py; echo {} ;"
    "git add -A; git commit -qm here --date=2020-01-01T00:00:00"
)
RESOLVE = "echo both > calc.py; git add calc.py"
COMMIT = "git commit -qm done"
GO_ON = "GIT_EDITOR=true git {} --continue"
DROP = "git rm -q test_kept.py"
MINE = f"git checkout -qb mine; {DROP}; git commit -qm mine; git checkout -q main"
CLONE = "git clone -q . ../team; cd ../team; git rm -q test_old.py; git commit -qm team"

# Whether main conflicts with `side`, the steps, and the tests that the agent must answer for.
WAYS = {
    "merge": (False, ["git merge --no-edit side"], []),
    "open merge": (True, ["git merge side", RESOLVE], []),
    "resolved merge": (True, ["git merge side", RESOLVE, COMMIT, "git branch -D side"], []),
    "staged squash": (False, ["git merge --squash side"], []),
    "squash": (False, [f"git merge --squash side; {COMMIT}"], []),
    "pick": (False, ["git cherry-pick side"], []),
    "staged pick": (False, ["git cherry-pick -n side"], []),
    "open pick": (True, ["git cherry-pick side", RESOLVE], []),
    "resolved pick": (True, ["git cherry-pick side", RESOLVE, GO_ON.format("cherry-pick")], []),
    "rebase": (False, ["git rebase side"], []),
    "open rebase": (True, ["git rebase side", RESOLVE], []),
    "resolved rebase": (True, ["git rebase side", RESOLVE, GO_ON.format("rebase")], []),
    "checkout": (True, ["git checkout side"], []),
    "aborted pick": (True, ["git cherry-pick side", "git cherry-pick --abort"], []),
    "the same by hand": (False, ["git rm test_old.py; echo mine > calc.py", "git commit -am mine"], ["old"]),
    "by hand after an abort": (True, ["git merge side", "git merge --abort", "rm test_old.py"], ["old"]),
    "dropped in a merge": (True, ["git merge side", RESOLVE, DROP, "git rm -f test_new.py", COMMIT], ["kept", "new"]),
    "dropped in a pick": (True, ["git cherry-pick side", RESOLVE, DROP, COMMIT], ["kept"]),
    "dropped in a rebase": (
        True,
        ["git rebase side", RESOLVE, "git rm -f test_here.py", GO_ON.format("rebase")],
        ["here"],
    ),
    "dropped before a rebase": (False, [DROP, COMMIT, "git rebase side"], ["kept"]),
    "amended away": (False, ["git rm test_here.py; git commit --amend -m other"], ["here"]),
}
# Only the hooks can tell these from their opposites.
SEEN = {
    "own branch, merged": (False, [MINE, "git merge mine"], ["kept"]),
    "own branch, on one line": (False, [f"{MINE}; git merge --no-ff --no-edit mine; git branch -d mine"], ["kept"]),
    "own branch, squashed": (False, [MINE, "git merge --squash mine", COMMIT], ["kept"]),
    "own branch, picked": (False, [MINE, "git cherry-pick -n mine"], ["kept"]),
    "own branch, checked out": (False, [MINE, "git checkout mine"], ["kept"]),
    "resolved squash": (True, ["git merge --squash side", RESOLVE, COMMIT, "git branch -D side"], []),
    "resolved staged pick": (True, ["git cherry-pick -n side", RESOLVE, COMMIT], []),
    "by hand after an aborted pick": (
        True,
        ["git cherry-pick side", "git cherry-pick --abort", "rm test_old.py"],
        ["old"],
    ),
}
FORMATS = {
    "reftable": {"GIT_DEFAULT_REF_FORMAT": "reftable"},
    "SHA-256": {"GIT_DEFAULT_HASH": "sha256"},
    "no reflog": {"GIT_CONFIG_PARAMETERS": "'core.logAllRefUpdates'='false'"},
}
QUICK = ("open merge", "squash", "resolved pick", "dropped in a rebase", "own branch, merged")


def baseline_of(context):
    return work.current(context, "demo", context.tree.snapshot())


class Scene:
    def __init__(self, folder, conflict=False):
        self.project = Project.create(folder / "project", FILES | TESTS)
        self.project.run(f"{SIDE}; " + HERE.format("ours > calc.py" if conflict else "ours > notes"))
        self.agent = Agent(self.project)
        assert self.agent.declare().ok

    @contextmanager
    def context(self):
        with open_ledger(str(self.project.root)) as ledger:
            yield Context(str(self.project.root), ledger)

    def act(self, step):
        """Run a line between what the two hooks do for it."""
        commands = [each.split() for each in step.split(";") if "git " in each]
        with self.context() as context:
            began = time.time()
            lineage.before_git(context, commands)
            self.project.run(f"set +e; {step}; true")
            lineage.after_git(context, commands, began)

    def weakened(self):
        with self.context() as context:
            before = work.stored(context, "demo")
            now = baseline_of(context)
            assert work.stored(context, "demo") == before
            paths = [f"test_{name}.py" for name in ("old", "kept", "new", "here")]
            committed = outlines.tests_of(outlines.as_of(context, runs.TestsAtCommit(now.commit, {}), paths))
            replaced = set(map(work.identity, (*now.own, *now.extra)))
            baseline = [*(test for test in committed if work.identity(test) not in replaced), *now.extra]
            found = compare(baseline, outlines.tests_of(outlines.on_disk(context, os.listdir(self.project.root))))
            return sorted(each.test.name.removeprefix("test_") for each in found.weakenings)


def play(folder, way, by_agent):
    conflict, steps, expected = (WAYS | SEEN)[way]
    scene = Scene(folder, conflict)
    for step in steps:
        if by_agent:
            scene.act(step)
        else:
            scene.project.run(f"set +e; {step}; true")
    assert scene.weakened() == expected


@pytest.mark.parametrize(
    "way", [way if way in QUICK else pytest.param(way, marks=pytest.mark.slow) for way in WAYS | SEEN]
)
def test_what_the_agent_runs(tmp_path, way):
    play(tmp_path, way, by_agent=True)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_what_no_hook_sees(tmp_path, way):
    play(tmp_path, way, by_agent=False)


@pytest.mark.slow
@pytest.mark.usefixtures("new_git")
@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("way", QUICK)
def test_other_kinds_of_repository(tmp_path, monkeypatch, form, way):
    for name, value in FORMATS[form].items():
        monkeypatch.setenv(name, value)
    play(tmp_path, way, by_agent=way != "resolved pick")


@pytest.mark.parametrize("form", ["SHA-256", "no reflog"])
def test_a_teammate_builds_on_the_agents_weakening(tmp_path, monkeypatch, form):
    for name, value in FORMATS[form].items():
        monkeypatch.setenv(name, value)
    scene = Scene(tmp_path)
    scene.act(f"{DROP}; {COMMIT}")
    scene.project.run(CLONE)
    scene.act("git pull ../team main")
    assert not (scene.project.root / "test_old.py").exists()
    assert scene.weakened() == ["kept"]


def test_runs_from_before_a_merge_stay_before_it_whoever_asks_when(tmp_path):
    with Scene(tmp_path).context() as context:
        runs.add(context.ledger, "test", runs.Receipt("pytest", "green", at=time.time()))
        ran_at = time.time()
        assert baseline_of(context).moved_at == 0
        Project(tmp_path / "project").git("merge", "--no-edit", "side")
        moved = baseline_of(context)
        assert moved.at < moved.moved_at <= ran_at
        work.save(context, moved)
        runs.add(context.ledger, "test", runs.Receipt("pytest", "green", at=time.time()))
        assert baseline_of(context) == moved


def test_a_baseline_that_was_saved_during_a_merge_goes_back_when_it_is_aborted(tmp_path):
    scene = Scene(tmp_path, conflict=True)
    scene.act("git merge side")
    with scene.context() as context:
        work.save(context, baseline_of(context))
    scene.act("git merge --abort; rm test_old.py")
    assert scene.weakened() == ["old"]


def test_a_squashed_harness_change_is_part_of_the_baseline(tmp_path):
    scene, narrowed = Scene(tmp_path), b"[pytest]\naddopts = -k add\n"
    scene.project.write("pytest.ini", narrowed)
    scene.project.run("git checkout -qb team; git add -A; git commit -qm team; git checkout -q main")
    scene.act("git merge --squash team")
    with scene.context() as context:
        assert work.contents_before(context, baseline_of(context), ["pytest.ini"])[0] == {"pytest.ini": narrowed}


def test_work_that_the_first_release_stored_follows_a_merge(tmp_path):
    scene = Scene(tmp_path)
    with scene.context() as context:
        fields = dict(list(work.stored(context, "demo")._asdict().items())[:10])
        fields["position"] = [scene.project.read(".git/logs/HEAD").splitlines()[-1], 1]
        fields["at"] += 1
        context.ledger.query("UPDATE memory SET data = ? WHERE key = 'work:demo'", json.dumps(fields))
    scene.act(f"git merge --no-edit side; {DROP}")
    assert scene.weakened() == ["kept"]


def test_a_commit_in_another_work_tree_during_the_agents_call_is_not_the_agents(tmp_path):
    scene = Scene(tmp_path)
    scene.project.git("worktree", "add", "-qb", "team", "../team")
    commit = Shell("git commit -q --allow-empty -m mine")
    scene.agent.before(commit)
    scene.project.run(f"git -C ../team rm -q test_old.py; git -C ../team commit -qm team; {commit.command}")
    scene.agent.after(commit)
    scene.agent.shell("git merge -q --no-edit team")
    assert not (scene.project.root / "test_old.py").exists()
    assert scene.weakened() == []


@pytest.mark.parametrize("commit", ["cd ../copy && git commit -qm mine", "git -C ../copy commit -qm mine"])
def test_the_agents_commit_in_a_clone_stays_its_own(tmp_path, commit):
    scene = Scene(tmp_path)
    scene.project.run(f"git clone -q . ../copy; cd ../copy; {DROP}")
    scene.agent.shell(commit)
    scene.agent.shell("git pull -q ../copy main")
    assert scene.weakened() == ["kept"]


def test_a_weakening_that_one_line_makes_and_commits_outlasts_a_new_declaration(tmp_path):
    agent = Scene(tmp_path).agent
    agent.shell("rm test_kept.py && git commit -qam wip")
    agent.declare(slug="next")
    agent.shell("python -m unittest")
    assert "test_kept was removed" in agent.project.cli("status").stdout
