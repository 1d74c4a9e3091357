import json
from pathlib import Path

import pytest

from firsthand.config import user_config_path
from firsthand.config.models import Models
from firsthand.hosts import HOSTS
from firsthand.hosts.subagents import has_definitions


def agents(project, *arguments):
    done = project.cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return {each["name"]: each for each in json.loads(done.stdout)["agents"]}


@pytest.mark.parametrize("host", list(filter(has_definitions, HOSTS)))
def test_definitions_follow_the_models_except_those_that_the_user_changed(project, host):
    written = agents(project, "agents", host)
    assert list(written) == ["explore", "resolve-uncertainty", "implement"]
    mine = project.write(written["implement"]["path"], project.read(written["implement"]["path"]) + "\n# Mine.\n")
    results = {
        name: each["result"] for name, each in agents(project, "models", "set", "default", "acme/small-1").items()
    }
    assert results == {"explore": "written", "resolve-uncertainty": "written", "implement": "kept"}
    assert ("small-1" in project.read(written["explore"]["path"]), "small-1" in mine.read_text()) == (True, False)
    assert agents(project, "agents", host)["explore"]["result"] == "unchanged"


def test_a_role_a_host_and_a_profile_each_narrow_the_choice(project):
    def choice(*options):
        return json.loads(project.cli("models", *options, "--json").stdout)["models"]["explore"]

    project.cli("models", "set", "default", "big", "--thinking", "high")
    project.cli("models", "set", "explore", "--thinking", "low")
    project.cli("models", "set", "explore", "haiku", "--host", "claude")
    project.cli("models", "set", "default", "tiny", "--profile", "cheap")
    assert (choice(), choice("--host", "claude")["model"]) == ({"model": "big", "thinking": "low"}, "haiku")
    project.cli("models", "use", "cheap")
    assert choice() == {"model": "tiny", "thinking": ""}
    project.cli("models", "set", "default", "inherit")
    assert choice()["model"] == ""


@pytest.mark.parametrize(
    "arguments", [("models", "use", "nope"), ("models", "set", "explore", "a\nb: c"), ("agents", "pi")]
)
def test_a_bad_request_is_a_usage_error(project, arguments):
    assert project.cli(*arguments).returncode == 2


def test_options_before_the_verb_count_too(project):
    done = project.cli("models", "--profile", "cheap", "--host", "codex", "--json", "set", "default", "tiny")
    assert json.loads(done.stdout)["models"]["default"]["model"] == "tiny"
    for options in (("--profile", "cheap"), ("--host", "codex")):
        assert "tiny" not in project.cli("models", *options).stdout


def test_one_can_switch_away_from_a_deleted_profile_and_a_mistake_is_named(project, home):
    project.cli("models", "use", "default")
    settings = next(home.rglob("config.toml"))
    settings.write_text('[models]\nprofile = "gone"\n')
    assert [project.cli("models", *words).returncode for words in ((), ("use", "default"), ())] == [2, 0, 0]
    settings.write_text("[models]\nprofiles = 3\n")
    assert project.cli("models", "set", "default", "x", "--profile", "p").returncode == 2


def test_the_user_hears_when_one_models_name_goes_to_several_hosts(project):
    project.cli("agents", "claude", "codex")
    assert "applies on claude, codex" in project.cli("models", "set", "default", "sonnet").stdout
    assert "applies on" not in project.cli("models", "set", "default", "gpt", "--host", "codex").stdout


def test_the_agent_may_look_at_the_models_but_not_set_them(agent):
    assert (agent.asks("firsthand models"), agent.asks("firsthand models set default x")) == ("", "protect")


def test_a_model_is_set_inside_inline_tables_too(project):
    path = Path(user_config_path())
    path.parent.mkdir(parents=True)
    path.write_text('models = { profiles = { default = { explore = { model = "a" } } } }\n')
    assert project.cli("models", "set", "implement", "b").returncode == 0
    assert [Models().choice(role).model for role in ("explore", "implement")] == ["a", "b"]
