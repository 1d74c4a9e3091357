"""What `destructive` refuses because no copy can be kept. Only commands that make scratch files are run."""

import os
import time

import pytest

from firsthand import FileWrite, Patch, Shell
from firsthand.evidence import keeping
from firsthand.shell import explain
from firsthand.shell.hazards import hazards
from firsthand.shell.services import SERVICES
from tests.support import FILES, Agent, Project

SETTINGS = "".join(f"SETTING_{number}=x\n" for number in range(20))
IGNORED = ".env*\ndata/\nbuild/\nnode_modules/\n*.log\n*.db\ntool\nclones/\n"


@pytest.fixture
def project(home):
    project = Project.create(home / "my projéct", {**FILES, ".gitignore": IGNORED, "lib/a.py": "A = 1\n"})
    for name in (".env", "lib/.env", "data/scan.pdf", "shop.db", "../Downloads/taxes.md", "../.cache/tool/blob"):
        project.write(name, SETTINGS)
    for name in ("build/out.txt", "node_modules/x/index.js", "app.log", "data/__pycache__/a.pyc", ".env.example"):
        project.write(name, "x\n")
    project.write("tool", b"\x7fELF")
    return project


@pytest.fixture
def agent(agent):
    agent.declare(route="inline")
    return agent


def user(project, script):
    """Apart from the agent's calls by more than a tick of the file system's clock."""
    time.sleep(0.02)
    project.run(script)
    time.sleep(0.03)


def wrong(agent, refused="", passes=""):
    expected = [
        (line.strip(), gate) for gate, text in (("destructive", refused), ("", passes)) for line in text.split("\n")
    ]
    return [command for command, gate in expected if command and agent.before(Shell(command)).gate != gate]


def test_ignored_and_outside_files_are_defended_whatever_the_command(agent):
    refused = """
        rm -rf data
        rm .env
        rm -rf lib
        rm data/*.pdf
        cd data && noglob rm scan.pdf
        find . -name '*.pdf' -delete
        find data -type f -mmin -60 -exec rm {} +
        find . -name data -print0 | xargs -0 rm -rf
        find ~/Downloads -name '*.md' -o -name '*.txt' | xargs rm
        rsync -a --delete build/ data/
        rsync -a --delete build/ ~/
        echo A=1 > .env
        echo A=1 >! .env
        : > shop.db
        echo A=1 | tee .env
        truncate -s 0 .env
        cp .env.example .env
        mv .env.example .env
        cp app.log ~/Downloads/taxes.md
        ln -sf .env.example .env
        git clean -fdX data
        git clean -fdx ./
        git clean -fdx :/
        cd lib && git clean -fdx ..
        python -c "import shutil; shutil.rmtree('data')"
        rm -f ~/Downloads/*.md
        rm -rf ~/.cache/../Downloads
    """
    passes = """
        rm -rf build node_modules app.log tool calc.py lib/a.py
        rm data
        rm -rf ~/.cache/tool data/__pycache__
        find . -name '*.pyc' -o -name '*.log' -delete
        find . -name '*.pdf' -not -path './data/*' -delete
        find data -mtime +30 -delete
        find . -type d -name __pycache__ -exec rm -rf {} +
        find . -name '*.log' | xargs rm
        rsync -a build/ data/
        rsync -a --delete --exclude '*.pdf' build/ data/
        rsync -an --delete build/ data/
        echo A=1 >> .env
        echo A=1 | tee -a .env
        sed -i s/x/y/ .env
        grep -v SETTING_1 .env > .env.new && mv .env.new .env
        cp -n .env.example .env
        cp lib/.env .env
        cp app.log data
        [ -f .env ] || cp .env.example .env
        cp .env .env.old && cp .env.example .env
        mv data data.old
        git clean -fdX build
        git clean -fdx -e '*.pdf' data
    """
    assert wrong(agent, refused, passes) == []


def test_what_tools_leave_may_go_and_what_people_keep_may_not(agent, project):
    output = "types/a.ts cdk.out/a TestResults/a .pdm-build/a lcov.info cover.html a_pb2.py shop-1.2.0.tgz perf.data"
    kept = "results/a.csv screenshots/a.png photos.tar.gz notes.bak"
    names = f"{output} {kept}".split()
    project.write(".gitignore", IGNORED + "".join(f"{name.split('/')[0]}\n" for name in names))
    for name in names:
        project.write(name, "x\n")
    removals = ("\n".join(f"rm -rf {name.split('/')[0]}" for name in each.split()) for each in (kept, output))
    assert wrong(agent, *removals) == []


def test_a_file_too_large_to_keep_is_defended(agent, project):
    with open(project.root / "film.raw", "wb") as file:
        file.truncate(keeping.LARGEST_FILE + 1)
    assert "No copy is kept of film.raw" in agent.before(Shell("./look")).notice
    assert wrong(agent, "rm film.raw\n: > film.raw\nmv calc.py film.raw", "mv film.raw film.old") == []


def test_a_find_in_the_project_is_not_run(agent, project, monkeypatch):
    project.write("build/find", "#!/bin/sh\ntouch ran\n")
    (project.root / "build/find").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.root / 'build'}{os.pathsep}{os.environ['PATH']}")
    assert agent.asks("find . -name '*.pdf' -delete") == "destructive"
    assert not (project.root / "ran").exists()


def test_a_hosts_write_may_edit_an_ignored_file_but_not_drop_most_of_it(agent, project):
    path = str(project.root / ".env")
    assert ".env" in agent.before(FileWrite(path, "SETTING_0=x\n")).refusal
    assert agent.before(FileWrite(path, SETTINGS.replace("0=x", "0=y") + "NEW=1\n")).gate != "destructive"
    assert agent.before(Patch((), (path,))).gate == "destructive"


def test_what_the_agent_made_is_its_own_until_somebody_changes_it(agent, project):
    user(project, "true")
    agent.shell("mkdir ~/trial data/new && sh -ec 'date | tee ~/trial/a data/new/b trial.db' && sed -i s/x/y/ .env")
    agent.shell("echo more >> shop.db")
    own = "rm -rf ~/trial data/new\nsqlite3 trial.db 'DROP TABLE t'\nmkdir ~/b && rm -r ~/b"
    assert wrong(agent, "rm .env\nrm -r data\nsqlite3 shop.db 'DROP TABLE t'", own) == []
    assert Agent(project, "s2").asks("rm -rf data/new") == "destructive"
    user(project, "date > ~/trial/mine && date >> data/new/b")
    assert wrong(agent, "rm -rf ~/trial\nrm -rf data/new", "rm ~/trial/a") == []


def test_the_agent_may_put_back_its_own_backup(agent, project):
    user(project, "true")
    agent.shell("cp .env .env.bak && echo TRIAL=1 > .env")
    assert wrong(agent, "cp .env.example .env", "mv .env.bak .env") == []


def test_what_a_background_command_makes_within_the_turn_is_the_agents(agent, project):
    user(project, "true")
    agent.shell("touch started &")
    user(project, "date > server.db")
    agent.hears_user()
    user(project, "date > later.db")
    assert wrong(agent, "rm later.db", "rm server.db") == []


def test_a_file_of_which_no_copy_is_kept_is_not_removed(agent, project):
    os.truncate(project.write("film.raw", "x"), 60 << 20)
    project.write("notes.txt", "kept\n")
    assert "too large" in agent.before(Shell("rm -r film.raw")).refusal
    assert wrong(agent, "rm film.raw\necho > film.raw", "rm notes.txt\nmv film.raw other.raw") == []


def test_other_work_trees_and_repositories(agent, project, tmp_path):
    user(
        project,
        f"""git worktree add -q ../idle; git worktree add -q '{tmp_path}/busy'; date > '{tmp_path}/busy/calc.py'
        for name in clean dirty ahead; do git clone -q . clones/$name; done
        date > clones/dirty/calc.py; git -C clones/ahead commit -q --allow-empty -m local""",
    )
    agent.shell("git worktree add -q ../own && date > ../own/calc.py")
    refused = f"""
        git worktree remove --force '{tmp_path}/busy'
        rm -rf '{tmp_path}'
        rm -rf clones/dirty
        rm -rf clones/ahead
        git -C clones/dirty reset --hard
    """
    passes = (
        "git worktree remove -f ../idle\ngit worktree remove -f ../own\nrm -rf clones/clean\ngit -C ../own checkout ."
    )
    assert wrong(agent, refused, passes) == []


def test_a_stash_is_dropped_only_if_it_is_the_agents_or_was_applied(agent, project):
    user(project, "echo 'THEIRS = 1' >> calc.py && git stash -q")
    agent.shell("echo 'MINE = 1' >> test_calc.py")
    agent.shell("git stash")
    passes = "git stash drop\ngit stash apply 1 && git stash drop 1"
    assert wrong(agent, "git stash drop stash@{1}\ngit stash clear\ngit stash pop 1; git stash drop 1", passes) == []
    agent.shell("git stash apply 1")
    assert wrong(agent, passes="git stash drop 1\ngit stash clear") == []
    user(project, "date > notes.txt")
    agent.shell("git stash -u")
    assert "notes.txt" in agent.before(Shell("git stash drop")).refusal


def test_a_stash_may_go_once_its_conflict_is_resolved(agent, project):
    user(project, "echo 'X = 1' > calc.py && git stash -q && echo 'X = 2' > calc.py && git commit -qam other")
    agent.shell("git stash pop")
    assert "CONFLICT" in agent.output
    agent.shell("echo 'X = 3' > calc.py && git add calc.py")
    assert agent.asks("git stash drop") == ""


def test_a_branch_is_deleted_only_if_its_commits_are_elsewhere_or_it_is_the_agents(agent, project):
    def branch(name):
        return (
            f"git switch -qc {name} && date > {name} && git add {name} && git commit -qm {name} && git switch -q main"
        )

    user(project, "\n".join(map(branch, ("idea", "pushed", "squashed", "twin"))))
    user(
        project,
        """git update-ref refs/remotes/origin/pushed pushed; git branch merged; git branch twin2 twin
        git merge -q --squash squashed; git commit -qm squash""",
    )
    agent.shell(branch("own"))
    refused = """
        git branch -D idea
        git branch --delete --force merged idea
        git switch main && git branch -D twin twin2
        git update-ref -d refs/heads/idea
        git reflog expire --expire=now --all
        git -c gc.reflogExpire=now gc
    """
    passes = """
        git branch -D merged pushed squashed twin own missing
        git branch -d idea
        git merge idea && git branch -D idea
        git gc
    """
    assert wrong(agent, refused, passes) == []


def test_a_side_of_a_conflict_is_taken_until_somebody_edits_it(agent, project):
    user(
        project,
        """git switch -qc side; echo 'X = 1' > calc.py; git commit -qam side
        git switch -q main; echo 'X = 2' > calc.py; git commit -qam main; ! git merge side""",
    )
    assert wrong(agent, passes="git checkout --theirs calc.py\ngit restore --ours .") == []
    user(project, "echo 'X = 3' > calc.py")
    refusal = agent.before(Shell("git checkout --theirs calc.py")).refusal
    assert "A conflict is open" in refusal
    assert "stash" not in refusal


@pytest.mark.parametrize("service", SERVICES, ids=lambda service: service.refused[0])
def test_the_examples_of_each_service(service):
    assert [each for each in service.refused if not list(hazards(explain(each)))] == []
    assert [each for each in service.passes if list(hazards(explain(each)))] == []


def test_databases_and_other_machines(agent):
    refused = """
        psql shop -c 'DELETE FROM orders'
        mysql -e 'delete from `orders` where 1=1'
        ssh -p 22 box.invalid 'cd src && rm -rf repo'
        ssh box.invalid docker exec -i db psql -c "'DROP TABLE orders'"
        docker exec -u root db sh -c 'rm -rf /var/lib/postgresql/data'
        docker compose run --rm web bin/rails db:reset
        echo 'TRUNCATE orders' | kubectl exec -i db -- psql
        rsync -a --delete build/ box.invalid:
    """
    passes = """
        psql shop -c 'DELETE FROM orders WHERE id = 4'
        psql shop -c 'BEGIN; DELETE FROM orders; ROLLBACK'
        ssh box.invalid 'rm -rf /tmp/x ~/.cache/pip app/node_modules app/dist/*'
        ssh box.invalid 'mkdir trial && ls trial && rm -rf trial'
        ssh box.invalid 'git reset --hard'
        docker run --rm image rm -rf /app/data
        docker compose run -e RAILS_ENV=test web bin/rails db:reset
        rsync -a --delete build/ box.invalid:/srv/site/
    """
    assert wrong(agent, refused, passes) == []


@pytest.mark.parametrize(
    ("making", "removing"),
    [
        ("createdb trial", "dropdb --if-exists trial"),
        ("createdb trial", "psql -d trial -c 'TRUNCATE a, b'"),
        ("psql shop -c 'CREATE TABLE t (a int)'", "psql shop -c 'DROP TABLE t'"),
        ("docker volume create trial", "docker volume rm -f trial"),
        ("docker run -d --name trial postgres", "docker exec trial psql -c 'DROP TABLE t'"),
        ("ssh box.invalid mkdir trial", "ssh box.invalid rm -r trial/data"),
    ],
)
def test_what_it_was_seen_to_create_elsewhere_it_may_remove(agent, making, removing):
    for status, gate in ((1, "destructive"), (0, "")):
        agent.before(Shell(making))
        agent.after(Shell(making), status)
        assert agent.asks(removing) == gate
