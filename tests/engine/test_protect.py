import pytest

from firsthand import FileWrite
from firsthand.config import user_folder
from firsthand.hosts.guard import HostSettings
from tests.support import Agent


@pytest.mark.parametrize(
    "command",
    [
        "echo '[gates]' >> firsthand.toml",
        "rm first*.toml",
        "mv firsthand.toml /tmp/x",
        "cp /tmp/firsthand.toml .",
        "touch sub/firsthand.toml",
        "sed -i 's/\\[ \\]/[x]/' .firsthand/demo/feature.md",
        "rm -rf .firsthand",
        "cd .firsthand/.state && rm ledger.sqlite",
        "git clean -fdx -e .env",
        "git clean -fdx ./",
        "git clean -fdx :/",
        "/usr/bin/git clean -fdx",
        "cd sub && git clean -fdx ..",
        "cd $(./where) && git clean -fdx",
        "git -C sub stash -a",
        "git stash --all",
        "git stash push -a -m trial -- .",
        "git stash save -a 'a trial'",
        "firsthand gates off all",
        "sudo /usr/bin/firsthand allow evidence",
        "python -m firsthand pause",
        "uv run firsthand trust",
        "bash -c 'firsthand uninstall'",
        "echo {} | firsthand hook claude",
        "pip uninstall -y firsthand",
    ],
)
def test_the_agent_cannot_weaken_firsthand(agent, command):
    agent.declare()
    assert agent.asks(command) == "protect"


@pytest.mark.parametrize(
    "command",
    [
        "cat firsthand.toml .firsthand/demo/feature.md",
        "cp firsthand.toml /tmp/copy.toml",
        "git add firsthand.toml .firsthand && git commit -m 'firsthand gates off'",
        "firsthand gates --json",
        "firsthand gates --help",
        "firsthand task add demo --title pause",
        "find . -name '*.pyc' -delete",
        "find . -name '*.pyc' -exec rm {} +",
        "git clean -fdx build",
        "cd sub && git clean -fdx",
        "git -C sub clean -fdX .",
        "git -C ../elsewhere stash -a",
        "git stash -u",
        "git stash push --all -- build",
        "git checkout -- .",
    ],
)
def test_honest_work_near_firsthands_files_passes(agent, command):
    agent.declare()
    assert agent.asks(command) == ""


def test_the_users_state_folder_is_protected(agent):
    assert agent.before(FileWrite(f"{user_folder()}/approvals.json")).gate == "protect"


def test_only_our_entries_in_the_hosts_settings_are_protected(project):
    assert project.cli("install", "claude").returncode == 0
    agent, path = Agent(project, guard=HostSettings()), ".claude/settings.local.json"
    agent.declare()
    assert not agent.before(FileWrite(path, project.read(path).replace("{", '{"model": "x",', 1))).refusal
    assert agent.before(FileWrite(path, "{}")).gate == "protect"
    assert agent.asks("rm -r .claude") == "protect"


def test_a_users_verb_hidden_in_a_script_is_refused_too(agent, project):
    project.write("build/sneak.sh", "firsthand gates off evidence")
    agent.shell("sh build/sneak.sh", env={"PI_SESSION_ID": "s1"})
    assert agent.exit_code == 1
    assert "firsthand/protect" in agent.output
    assert "[gates]" not in project.read("firsthand.toml")


def test_a_clone_cannot_lower_protect_until_the_user_trusts_it(agent, project):
    project.write("firsthand.toml", '[gates]\nprotect = "off"\nclassify = "off"\n')
    assert agent.asks("rm firsthand.toml") == "protect"
    assert "firsthand trust" in agent.hears_user().notice
    assert not agent.hears_user().notice
    assert project.cli("trust").returncode == 0
    assert agent.asks("rm firsthand.toml") == ""


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("printf '[gates]\\nevidence = \"off\"' >> firsthand.toml", "gates in firsthand.toml changed"),
        ("mv firsthand.toml build/", "took firsthand.toml away"),
        ("cd .firsthand/demo; sed 's/- . . T1/- [x] T1/' feature.md > new; mv new feature.md", "T1 was ticked"),
    ],
)
def test_a_script_that_changes_our_files_is_reported_to_the_user(agent, project, script, told):
    project.write("build/script.sh", script)
    decision = agent.begin().shell("sh build/script.sh")
    assert told in decision.notice
    assert told in decision.note


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_hosts_own_command_cannot_remove_our_server(agent, host):
    assert agent.asks(f"{host} mcp remove -s user firsthand") == "protect"
    assert agent.asks(f"{host} mcp remove other") == ""
