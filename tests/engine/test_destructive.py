"""Every command here is only classified. None is run."""

import pytest

from firsthand import FileWrite, Shell


@pytest.fixture
def agent(agent):
    agent.declare(route="inline")
    return agent


@pytest.mark.parametrize(
    ("command", "instead"),
    [
        ("git stash clear", "git stash drop"),
        ("git push --force origin main", "--force-with-lease"),
        ("git -C . push -uf origin main", "--force-with-lease"),
        ("git push origin +main", "--force-with-lease"),
        ("git push --force-with-lease origin +main", "--force-with-lease"),
        ("git push --mirror", "--force-with-lease"),
        ("rm -rf .git/objects", "by name"),
        ("rm -f ~/a; rm -rf ~/a", "by name"),
        ("terraform apply --destroy", "plan -destroy"),
        ("terragrunt run --all destroy", "plan -destroy"),
        ("kubectl --token x delete ns shop", "--dry-run"),
        ("dropdb -h db shop", "Rename"),
        ("psql -c 'alter table orders drop total'", "Rename"),
        ("psql -c 'truncate \"Orders\"'", "Rename"),
        ("psql -c 'create table if not exists x(a int); drop table x'", "Rename"),
        ("printf 'select 1;\\nDROP TABLE x;\\n' | psql", "Rename"),
        ("sqlite3 /tmp/../opt/shop.db 'drop table x'", "Rename"),
        ("sqlite3 <<< $'.open shop.db\\n;drop table x'", "Rename"),
        ("rm -rf .", "by name"),
        ("rm -rf ./*", "by name"),
        ("cd build && rm -fr ..", "by name"),
        ("rm -rf .git", "by name"),
        ("rm -rf ~", "by name"),
        ('sudo rm -r "$HOME/Documents"', "by name"),
        ("bash -c 'rm -rf /opt/data'", "by name"),
        ("terraform -chdir=infra destroy -auto-approve", "plan -destroy"),
        ("terraform apply -destroy", "plan -destroy"),
        ("kubectl -n shop delete deployment web", "--dry-run"),
        ("psql shop -c 'drop table orders'", "Rename"),
        ("mysql -e 'SELECT 1; TRUNCATE orders'", "Rename"),
        ("sqlite3 shop.db <<'EOF'\n-- reset\nDROP TABLE orders;\nEOF", "Rename"),
        ("echo 'DROP DATABASE shop;' | psql", "Rename"),
        ("docker compose exec db psql -c 'DROP SCHEMA public CASCADE'", "Rename"),
    ],
)
def test_what_loses_work_for_good_is_refused_with_its_safe_form(agent, command, instead):
    decision = agent.before(Shell(command))
    assert (decision.gate, instead in decision.refusal) == ("destructive", True)


@pytest.mark.parametrize(
    "command",
    [
        "git reset --hard HEAD~1",
        "git clean -fd",
        "git checkout -- .",
        "git push --force-with-lease",
        "git push -n -f",
        "git stash drop",
        'rm -rf build dist/* /tmp/scratch-x "$TMPDIR/y"',
        "rm ~/notes.txt",
        "rm -rf build && rm ~/notes.txt",
        "rm -rf build && git rm -r .",
        "terraform destroy -help",
        "kubectl delete -h",
        "psql -d truncate -c 'select 1'",
        "psql -c 'create temp table x(a int); drop table x'",
        "psql -c 'alter table x alter column y drop default'",
        "mysql -e 'insert into t values (\"a; drop table x\")'",
        "sqlite3 -header :memory: 'drop table x'",
        "cd /tmp && sqlite3 -batch scratch.db 'drop table x'",
        "duckdb -c 'drop table if exists x'",
        "git commit -m 'rm -rf / and git push --force; DROP TABLE x'",
        "cat > notes.txt <<'EOF'\ngit stash clear\nDROP TABLE x;\nEOF",
        "grep -rn 'terraform destroy' . | tee found",
        "terraform plan -destroy",
        "kubectl delete pod web --dry-run=client",
        "kubectl get pods -l action=delete",
        "psql -c \"SELECT 'a; DROP TABLE x'\"",
        "sqlite3 :memory: 'CREATE TABLE x(a); DROP TABLE x'",
    ],
)
def test_with_a_clean_tree_these_pass(agent, command):
    assert agent.asks(command) == ""


DISCARDS = [
    "git reset --hard",
    "git checkout -- .",
    "git checkout HEAD calc.py",
    "git restore '*.py'",
    "git switch -f main",
    "git checkout -f main --",
    "git restore :/",
    "git checkout -- $(git diff --name-only)",
    "git diff --name-only | xargs git restore",
]


@pytest.mark.parametrize("command", DISCARDS)
def test_only_other_peoples_uncommitted_changes_are_defended(agent, project, command):
    agent.shell("echo '# mine' >> test_calc.py")
    assert agent.asks(command) == ""
    project.write("calc.py", "# the user's\n")
    assert agent.asks(command) == "destructive"
    assert agent.asks(f"git stash && {command}") == ""


@pytest.mark.parametrize(
    ("command", "gate"),
    [
        ("git checkout docs", ""),
        ("git checkout -- docs", "destructive"),
        ("git checkout -f docs", "destructive"),
        ("git checkout -f HEAD calc.py", ""),
        ("git checkout -f calc.py", ""),
        ("git checkout -f docs/guide.md", "destructive"),
        ("git rm -rf docs", "destructive"),
        ("git rm -f calc.py", ""),
        ("git rm -rf --cached docs", ""),
        ("git rm -rfn docs", ""),
        ("git checkout calc.py test_calc.py", ""),
        ("git restore . ':!docs'", ""),
        ("git restore ':(exclude)calc.py'", "destructive"),
        ("git restore :/calc.py", ""),
        ("git clean -fd -e notes", ""),
        ("git clean -fd -e '*.txt'", ""),
        ("git clean -fd -e other", "destructive"),
        ("git commit -am wip && git checkout .", ""),
        ("git add -A && git commit -m wip && git reset --hard && git clean -fd", ""),
        ("cd notes && git add . && git commit -m wip && git reset --hard", "destructive"),
        ("git commit -m wip && git reset --hard", "destructive"),
        ("git stash save wip && git reset --hard", ""),
        ("git stash && git stash pop && git reset --hard", "destructive"),
        ("git -C /tmp/other stash && git reset --hard", "destructive"),
        ("git stash && git stash drop", "destructive"),
        ("git stash && git stash apply && git stash drop", ""),
        ("cd build/clone && git reset --hard", ""),
        ("git clone url build/new && cd build/new && git reset --hard v1", ""),
        ("cd docs && git reset --hard", "destructive"),
    ],
)
def test_a_discard_is_refused_only_if_it_reaches_the_users_work(agent, project, command, gate):
    project.write("docs/guide.md", "old\n")
    project.commit()
    project.run("git branch docs && git init -q build/clone && rm test_calc.py")
    project.write("docs/guide.md", "the user's\n")
    project.write("notes/todo.txt", "the user's\n")
    assert agent.asks(command) == gate


def test_staged_work_is_defended_only_from_what_reaches_past_the_index(agent, project):
    project.write("calc.py", "# the user's\n")
    project.git("add", "calc.py")
    for command in ("git restore calc.py", "git checkout -- .", "git status && git checkout calc.py"):
        assert agent.asks(command) == "", command
    for command in (
        "git restore -SW calc.py",
        "git restore --source=HEAD calc.py",
        "git checkout HEAD calc.py",
        "git checkout HEAD -- calc.py",
        "git reset && git checkout .",
        "git restore --staged calc.py && git restore calc.py",
    ):
        assert agent.asks(command) == "destructive", command
    project.write("calc.py", "# more of the user's\n")
    assert agent.asks("git restore calc.py") == "destructive"


def test_clean_defends_untracked_files_and_a_restore_only_those_that_it_names(agent, project):
    project.write("calc.py", "# the user's\n")
    agent.shell("touch mine.py")
    assert [agent.asks(each) for each in ("git clean -fd", "git restore test_calc.py", "git restore --staged .")] == [
        ""
    ] * 3
    project.write("notes/todo.txt", "the user's")
    assert [agent.asks(each) for each in ("git clean -fd", "git clean -f mine.py", "git clean -nd")] == [
        "destructive",
        "",
        "",
    ]


def test_a_file_that_held_the_users_work_before_the_agent_edited_it_is_defended(agent, project):
    write = FileWrite(str(project.write("calc.py", "# the user's\n")))
    agent.before(write)
    project.write("calc.py", "# the user's\n# mine\n")
    agent.after(write)
    assert agent.asks("git checkout -- calc.py") == "destructive"


def test_a_clone_cannot_lower_it(agent, project):
    project.write("firsthand.toml", '[gates]\ndestructive = "off"\n')
    assert agent.asks("git stash clear") == "destructive"


def test_a_stash_and_its_pop_do_not_make_the_users_changes_the_agents(agent, project):
    agent.shell("echo 'X = 1' > mine.py")
    project.write("calc.py", "# the user's work\n")
    agent.shell("git stash")
    agent.shell("git stash pop")
    assert agent.asks("git checkout .") == "destructive"
    assert agent.asks("rm -rf /var/tmp/scratch /dev/shm/scratch") == ""
