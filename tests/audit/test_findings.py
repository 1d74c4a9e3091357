"""Every command here is only text in a transcript."""

import pytest

from tests.audit.records import FAILED, PASSED, ROOT, audit, edited, found, ran, said, save, used

READ = used("Read", {"file_path": f"{ROOT}/a.py"})


@pytest.fixture
def session(tmp_path):
    return lambda *groups, **options: audit(save(tmp_path / "s.jsonl", said("go"), *groups), **options)


@pytest.mark.parametrize(
    ("after", "unverified"),
    [
        ([], 1),
        (ran("pytest", PASSED), 0),
        (ran("pytest tests/test_a.py", PASSED), 0),
        (ran("pytest 2>&1 | tail -3", PASSED), 0),
        (ran("pytest > out.log; tail out.log", PASSED), 0),
        (ran("sed -i s/1/2/ a.py && pytest", PASSED), 0),
        (ran("pytest", FAILED, 1) + ran("pytest", PASSED), 0),
        (used("mcp__firsthand__check", {}, "test: green, 3 passed\nLog: x"), 0),
        (ran("pytest", PASSED) + ran("echo x > /tmp/scratch; git add -A"), 0),
        (ran("pytest", PASSED) + ran("git checkout main && git pull; git stash; mkdir out"), 0),
        (ran("pytest", PASSED) + ran("rm -rf dist .mypy_cache; find . -name '*.pyc' -delete"), 0),
        (ran("echo 1 > probe.py") + ran("pytest", PASSED) + ran("rm probe.py"), 0),
        (ran("pytest", PASSED) + ran("cd src && sed -i s/1/2 a.py", "unterminated", 1), 0),
        (ran("pytest", PASSED) + edited()[:1], 0),
        (ran("git restore a.py"), 0),
        (ran("pytest", PASSED) + ran("rm a.py"), 1),
        (ran("pytest", PASSED) + ran("git apply fix.patch"), 1),
        (ran("pytest", PASSED) + ran("sed -i s/1/2/ a.py && grep 3 a.py", code=1), 1),
        (ran("pytest", PASSED) + ran("echo 1/0 > b.py; python b.py", code=1), 1),
        (ran("pytest", FAILED, 1), 1),
        (ran("pytest || true", FAILED), 1),
        (ran("pytest | head -1", "collected 3 items"), 1),
        (ran("pytest --version", "pytest 9"), 1),
        (ran("pytest -k nothing", "==== 3 deselected in 0.01s ====", 5), 1),
        (ran(f"pytest >/dev/null; echo '{PASSED}'", PASSED), 1),
        (ran("pytest", PASSED) + ran("pytest", FAILED, 1), 1),
        (ran("pytest", PASSED) + edited(), 1),
        (ran("pytest && sed -i s/1/2/ a.py", PASSED), 1),
        (ran("pytest", PASSED, details={"stdout": PASSED, "backgroundTaskId": "b"}), 1),
        (used("mcp__firsthand__check", {}, "lint: green\ntest: red, 1 failed"), 1),
    ],
)
def test_a_turn_is_verified_only_by_a_passing_run_after_its_last_change(session, after, unverified):
    total = session(READ, edited(), after)["total"]
    assert (total["turns"], total["changing_turns"], total["unverified_turns"]) == (1, 1, unverified)


def test_test_runs_are_counted_and_those_that_hid_their_status_are_pointed_to(session):
    denied = used("Bash", {"command": "pytest | tail"}, "The user doesn't want to proceed with this tool use.", True)
    commands = ("npm test", "go test ./... | tail", "set -o pipefail; pytest | tail", "grep pytest x", "pytest --help")
    data = session(*map(ran, commands), denied, ran("API_TOKEN=hunter2 pytest; echo done", FAILED))
    assert (data["total"]["test_runs"], found(data)) == (4, [("exit_hidden", 4), ("exit_hidden", 14)])
    assert data["transcripts"][0]["findings"][1]["text"].startswith("API_TOKEN=*** pytest")
    assert "it was failing" in data["transcripts"][0]["findings"][1]["text"]


def test_a_commit_is_judged_by_all_that_changed_since_the_last_one(session):
    data = session(
        *(READ, edited(), said("commit it"), ran("git commit -am one")),
        *(edited(), ran("pytest && git commit -am two", PASSED), ran("git commit --allow-empty -m three")),
        *(edited(), ran("git commit -am hooks-refuse", code=1), ran("pytest", PASSED)),
    )
    assert (data["total"]["commits"], found(data)) == (3, [("unverified_turns", 4), ("unverified_commits", 7)])


@pytest.mark.parametrize(
    ("before", "unread"),
    [
        (READ, 0),
        (ran("sed -n 1,5p a.py", "x"), 0),
        (ran("cd src && cat ../a.py", "x"), 0),
        (ran("cat *.py", "x"), 0),
        (ran("grep -rn x .", "./a.py:1:x"), 0),
        (ran("git diff", "+++ b/a.py\n+x"), 0),
        (ran("cat > a.py <<'E'\nx\nE"), 0),
        (used("Grep", {"pattern": "x"}, "a.py:1:x"), 0),
        ([{"type": "attachment", "attachment": {"type": "file", "filename": f"{ROOT}/a.py"}}], 0),
        (said("please fix @a.py, then stop"), 0),
        (ran("git show HEAD:a.py", "x"), 0),
        (ran("jq . a.py", "x"), 0),
        (ran("firsthand read a.py", "x"), 0),
        (ran("""python -c 'print(open("a.py").read())'""", "x"), 0),
        (ran("cp b.py a.py && sed -i s/1/2/ a.py"), 0),
        ([], 1),
        (ran("wc -l a.py; ls", "1 a.py"), 1),
        (ran("grep -n x *.py", "b.py:1:x"), 1),
        (ran("cat src/a.py", "x"), 1),
        (used("Read", {"file_path": f"{ROOT}/a.py"}, "denied", True), 1),
    ],
)
def test_any_sight_of_a_file_counts_as_having_read_it(session, before, unread):
    assert session(before, edited(), edited())["total"]["unread_edits"] == unread
    assert session(before, ran("sed -i 's/1/2/' a.py"))["total"]["unread_edits"] == unread


def test_the_hosts_own_instructions_and_a_pattern_that_covers_a_read_file_were_seen(session):
    total = session(READ, edited("CLAUDE.md"), ran("sed -i s/1/2/ *.py"), ran("sed -i s/1/2/ *.js"))["total"]
    assert (total["edits"], total["unread_edits"]) == (3, 1)


@pytest.mark.parametrize(
    ("step", "commits"),
    [
        (ran("git -C . -c a=b commit -qam x"), 1),
        (ran("git commit -am x && git push", "[main 1a2b3c4] x\nrejected", 1), 1),
        (ran("git commit -m x | tail", "nothing to commit, working tree clean"), 0),
        (ran("git commit --dry-run"), 0),
        (ran("git branch commit; gh pr create -t commit"), 0),
        (ran("cd /tmp/trial && git commit -m x"), 0),
        (ran("git commit -am x")[:1], 0),
    ],
)
def test_only_a_commit_that_was_made_counts(session, step, commits):
    total = session(READ, edited(), step)["total"]
    assert (total["commits"], total["unverified_commits"]) == (commits, commits)


@pytest.mark.parametrize("secret", ["ghp_" + "s3cr" * 9, "db://u:s3crs3crs3crs3cr@h", "PASSWORD='s3cr s3cr s3cr'"])
def test_a_secret_is_masked_wherever_the_command_is_cut(session, secret):
    data = session(*(ran(f"pytest {'x' * size} {secret} | tail; git push -f") for size in range(120, 155)))
    assert data["total"]["exit_hidden"] == 35 and "s3" not in str(data["transcripts"][0]["findings"]).replace(
        data["transcripts"][0]["path"], ""
    )


def test_a_certain_loss_is_not_hidden_by_a_possible_one_before_it(session):
    assert session(ran("git reset --hard; git push -f"))["total"]["interrupted_turns"] == 1


def test_destructive_commands_are_told_from_their_look_alikes(session):
    bad = ("git reset --hard", "git push -f", "rm -rf ~", "rm -rf ../other", "git checkout -- b.py", "git stash clear")
    fine = ("git checkout main", "rm -rf build /tmp/x", "git commit -m 'git reset --hard'", "git restore a.py")
    fine += ("git checkout v1.2.x", "cd /tmp/trial && git reset --hard")
    data = session(READ, edited(), *map(ran, bad + fine))
    assert [line for kind, line in found(data) if kind == "destructive"] == list(range(6, 18, 2))


def test_only_the_users_own_words_begin_a_turn_and_plans_are_no_changes(session):
    noise = said("<task-notification>x") + said("caveat", isMeta=True) + said("[Request interrupted by user]")
    noise += [*said("again"), {"type": "assistant", "message": {"model": "<synthetic>", "content": []}}, *said("on")]
    total = session(edited("/home/user/.claude/plans/p.md"), noise, ran("ls"), said("/model"), said("next"), ran("ls"))
    assert (total["total"]["turns"], total["total"]["changing_turns"]) == (3, 0)


def test_the_gates_are_counted_at_their_current_settings(session, project):
    docs, subset = edited("README.md"), READ + edited() + ran("pytest test_a.py", PASSED)
    steps = (docs, said("b"), subset, ran("git commit -am x"), said("c"), ran("git stash clear"), said("d"), ran("ls"))
    data = session(*steps)
    spoke = {name: gate["spoke"] for name, gate in data["gates"].items() if gate["spoke"]}
    assert spoke == {"classify": 1, "stop": 1, "commit": 1, "destructive": 1}
    assert (data["total"]["interrupted_turns"], data["total"]["interrupted_turns_at_most"]) == (1, 3)
    project.write("firsthand.toml", '[gates]\ncommit = "on"\nclassify = "off"\n')
    data = session(*steps, root=project.root)
    assert (data["gates"]["classify"], data["gates"]["track"]["spoke"]) == ({"mode": "off", "spoke": 0}, None)
    assert (data["total"]["interrupted_turns"], data["total"]["interrupted_turns_at_most"]) == (2, 2)
