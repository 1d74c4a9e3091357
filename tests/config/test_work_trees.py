"""A linked work tree without a firsthand.toml follows the main checkout's, with records of its own."""

import json
import os
import threading
import time

import pytest

from firsthand import Engine, OwnTool
from firsthand.config import approve_checks, find_root, load
from firsthand.files import lock
from tests.hosts.test_live import INSTALLS, declare, tick
from tests.rig import RIGS, obstacle
from tests.support import FILES, RUNNER, Agent, Project


def main_checkout(folder, inner=""):
    files = {inner + name: text for name, text in FILES.items() if name != "firsthand.toml"}
    files[".gitignore"] = "__pycache__/\n"
    main = Project.create(folder / "main", files)
    main.write(f"{inner}firsthand.toml", FILES["firsthand.toml"])
    approve_checks(str(main.root / inner))
    return main


def add_tree(main, place="../tree"):
    main.git("worktree", "add", "-q", "--detach", place)
    return Project((main.root / place).resolve())


@pytest.fixture
def main(tmp_path):
    return main_checkout(tmp_path)


@pytest.mark.parametrize(("place", "inner"), [("../tree", ""), (".claude/worktrees/a b", ""), ("../tree", "api/")])
def test_it_is_guarded_and_checked_and_can_still_be_removed(place, inner, tmp_path):
    main = main_checkout(tmp_path, inner)
    tree = add_tree(main, place)
    agent = Agent(Project(tree.root / inner))
    assert find_root(str(tree.root / inner / "new/deep")) == str(tree.root / inner)
    assert (find_root(str(tree.root)) is None) == bool(inner)
    assert agent.asks("touch new.py") == "classify"
    assert agent.declare(route="inline").ok and not agent.asks("touch new.py")
    assert agent.tool("check").data["log"].startswith(str(tree.root))
    assert tree.git("status", "--porcelain") == ""
    main.git("worktree", "remove", str(tree.root))


@pytest.mark.parametrize(("run", "verdict"), [(f"'{RUNNER}'", "green"), ("'sleep 60'\ntimeout = 1", "incomplete")])
def test_a_check_answers_only_when_its_supervisor_has_stopped_writing_in_the_tree(main, run, verdict):
    main.write("firsthand.toml", f"[checks.test]\nrun = {run}\n")
    approve_checks(str(main.root))
    tree = add_tree(main)
    agent = Agent(tree)
    agent.declare(route="inline")
    jobs = tree.root / ".firsthand/.state/jobs"
    jobs.mkdir(mode=0o700, exist_ok=True)
    held = lock(str(jobs / "retention.lock"))

    def hold_up_the_supervisor():
        while not list(jobs.glob("records/*/result.json")):
            time.sleep(0.01)
        time.sleep(0.5)
        os.close(held)

    threading.Thread(target=hold_up_the_supervisor, daemon=True).start()
    assert agent.tool("check").data["verdict"] == verdict
    assert (jobs / "usage.json").exists()


def test_its_own_file_wins_and_a_nested_repository_follows_nothing(main):
    tree = add_tree(main)
    assert [check.name for check in load(str(tree.root)).checks] == ["test"]
    tree.write("firsthand.toml", "[checks.own]\nrun = 'true'\n")
    assert [check.name for check in load(str(tree.root)).checks] == ["own"]
    assert find_root(str(Project.create(main.root / "nested", {"a": ""}).root)) is None


def test_the_followed_file_can_be_neither_changed_nor_shadowed(main):
    agent = Agent(add_tree(main))
    agent.declare(route="inline")
    for command in ("touch firsthand.toml", "echo > ../main/firsthand.toml", "rm ../main/firsthand.toml"):
        assert agent.asks(command) == "protect", command
    agent.project.write("plant.sh", "touch firsthand.toml\n")
    assert "the checks or gates" in agent.shell("sh plant.sh").notice


def test_gates_and_trust_act_on_the_followed_file(main):
    tree = add_tree(main)
    main.write("firsthand.toml", "[checks.new]\nrun = 'true'\nkind = 'exit-only'\n")
    assert Agent(tree).tool("check").data["error"] == "not_approved"
    assert tree.cli("trust").returncode == 0 and Agent(tree).tool("check").ok
    gates = json.loads(tree.cli("gates", "warn", "classify", "--json").stdout)["gates"]
    assert gates["classify"]["source"].startswith(str(main.root)) and "warn" in main.read("firsthand.toml")
    assert not (tree.root / "firsthand.toml").exists()


def test_a_declaration_goes_along_into_a_work_tree_but_no_evidence_does(main):
    outside = Agent(main).begin()
    assert outside.tool("check").ok
    tree = add_tree(main)
    inside = Agent(tree, agent="helper")
    assert not inside.shell("echo 'X = 1' > work.py").refusal
    assert not inside.tick().ok
    assert inside.tool("check").ok and inside.tick().ok
    assert "- [x]" in inside.document and "- [x]" not in outside.document
    assert Agent(tree, session="other").asks("touch new.py") == "classify"


def test_a_work_tree_is_no_way_around_read_only(main):
    outside, inside = Agent(main), Agent(add_tree(main))
    outside.hears_user()
    outside.declare("read-only", "inline")
    assert inside.asks("touch new.py") == "authorize" and not inside.declare().ok
    inside.hears_user()
    assert inside.declare().ok


def test_a_declaration_made_for_the_work_tree_outlasts_a_later_one_in_the_main_checkout(main):
    inside = Agent(add_tree(main))
    inside.declare(slug="mine")
    Agent(main).declare(slug="later")
    assert inside.tool("task", action="add", title="First").data["slug"] == "mine"


@pytest.mark.parametrize("by", ["tool", "shell"])
def test_tools_follow_a_declaration_made_from_outside_until_the_next(by, main):
    tree, agent = add_tree(main), Agent(main)
    agent.declare(slug="earlier")
    if by == "tool":
        agent.declare(project="../tree")
    else:
        options = "--intent change --route tracked --slug demo --summary Do --session s1"
        agent.shell(f"cd ../tree && firsthand declare {options}")
    assert Agent(main, agent="helper").tool("task", action="add", title="First").ok
    assert "First" in tree.read(".firsthand/demo/feature.md")
    assert f"That is in {tree.root}" in agent.tool("check").text
    assert agent.tool("check", project=".").data["log"].startswith(str(main.root))
    agent.declare(slug="back")
    assert agent.tool("task", action="add", title="Second").data["slug"] == "back"


def test_a_server_in_the_main_checkout_finds_a_call_that_another_process_saw_in_a_work_tree(main):
    agent = Agent(add_tree(main))
    agent.before(OwnTool("check"))
    assert Engine().caller_of(agent.call_id, str(main.root)) == agent.caller


@pytest.mark.host
@pytest.mark.parametrize("declared", [False, True])
def test_claude_code_stays_guarded_after_entering_a_work_tree(declared, main, tmp_path):
    if reason := obstacle("claude", INSTALLS):
        pytest.skip(reason)
    rig = RIGS["claude"](tmp_path / "rig", main.root, INSTALLS)
    rig.firsthand("install", "claude")
    tree = Project(main.root / ".claude/worktrees/side")
    begin = [declare(rig), rig.tool("add", "task", action="add", slug="demo", title="Subtract")]
    enter = {"id": "enter", "tool": "EnterWorktree", "args": {"name": "side"}}
    steps = [*begin, enter] if declared else [enter, rig.shell("undeclared", "touch early.py"), *begin]
    steps += [rig.write("write", tree.root / "sub.py", "X = 1\n"), tick(rig, "no_run")]
    run = rig.run(
        [*steps, rig.tool("check", "check"), tick(rig, "accepted")], "--allowedTools", f"{rig.tool_prefix}check"
    )
    assert declared or "firsthand/classify" in run.saw("undeclared")
    assert (tree.root / "sub.py").exists() and not (tree.root / "early.py").exists()
    assert "firsthand/evidence" in run.saw("no_run") and RUNNER in run.saw("no_run")
    assert "test: green" in run.saw("check") and str(tree.root) in run.saw("check")
    assert "- [x]" in tree.read(".firsthand/demo/feature.md")
    assert not declared or "- [x]" not in main.read(".firsthand/demo/feature.md")
