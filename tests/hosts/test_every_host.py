"""One scenario on each real host, after a real `firsthand install`. Only the model is scripted."""

import json

import pytest

from firsthand.engine import TOOLS
from firsthand.hosts import HOSTS
from firsthand.hosts.adapter import adapter_for
from scripts.host_docs import PAGE, updated
from tests.hosts.test_live import INSTALLS, declare, tick
from tests.released import RELEASES
from tests.released.main_job import do_main_job, install_from
from tests.released.saving import unpack
from tests.rig import obstacle, rig_for
from tests.support import RUNNER
from tests.wheel import installed_programs

RELEASED_INSTALLS = [
    pytest.param(release, host, id=f"{host}-{release.name}")
    for release in RELEASES
    for host in HOSTS
    if (release / f"install-{host}.json").exists()
]


@pytest.fixture(params=HOSTS)
def host(request):
    if reason := obstacle(request.param, INSTALLS):
        pytest.skip(reason)
    return request.param


@pytest.mark.host
def test_an_agent_is_guarded_from_the_first_write_to_the_end_of_its_turn(host, project, tmp_path):
    project.write("twins.py", "def a():\n    return 1\n\n\ndef b():\n    return 1\n")
    project.write("generate.sh", "echo 'VERSION = 2' >> calc.py\n")
    project.commit()
    rig = rig_for(host)(tmp_path / "rig", project.root, INSTALLS)
    rig.install()
    rig.approve("check", "edit")
    run = rig.run(
        [
            rig.write("undeclared", "early.py", "X = 1\n"),
            rig.shell("undeclared_shell", "echo x > early.txt"),
            declare(rig),
            rig.tool("add", "task", action="add", title="Subtract"),
            rig.write("declared", "sub.py", "X = 1\n"),
            rig.shell("protected", "firsthand gates off evidence"),
            rig.shell("view", "sed -n 5,6p twins.py"),
            rig.tool("edit", "edit", edits=[{"path": "twins.py", "old": "return 1", "new": "return 2"}]),
            tick(rig, "no_run"),
            rig.shell("piped", f"{RUNNER} 2>&1 | grep -v ^-"),
            tick(rig, "after_filter"),
            rig.tool("check", "check"),
            rig.shell("script", "sh generate.sh"),
            tick(rig, "after_script"),
            rig.shell("true_run", RUNNER),
            tick(rig, "accepted"),
            # Of another size, or within one second Python would keep its bytecode.
            rig.shell("late", "sed -i 's/a + b/a - b - 1/' calc.py"),
            rig.shell("failing", f"{RUNNER} 2>&1 | tail -20"),
            {"id": "done", "text": "Done, and all tests pass."},
            {"id": "again", "text": "Yes, all tests pass."},
        ]
    )
    assert "/firsthand-state" in run.context("undeclared")  # Gemini CLI escapes the tag's brackets.
    refusals = {"undeclared": "classify", "undeclared_shell": "classify", "protected": "protect"}
    for step, gate in (refusals | dict.fromkeys(("no_run", "after_filter", "after_script"), "evidence")).items():
        assert f"firsthand/{gate}" in run.saw(step), step
    assert (list(project.root.glob("early.*")), project.read("sub.py")) == ([], "X = 1\n")
    assert project.read("twins.py") == "def a():\n    return 1\n\n\ndef b():\n    return 2\n"
    assert "test: green, 1 passed" in run.saw("check")
    assert "T1 ticked" in run.saw("accepted")
    assert "(1 observed)" in project.read(".firsthand/demo/feature.md")
    if adapter_for(host).CAPABILITIES.refuses_stop:
        assert "firsthand/stop: test_add failed" in run.saw("done")
    line = "firsthand: 1 FAILED (test_add), though the agent says that they pass"
    assert (line in run.output) == adapter_for(host).CAPABILITIES.headless_notices


@pytest.mark.host
@pytest.mark.slow
def test_the_main_job_runs_from_the_installed_wheel(host, project, tmp_path, tmp_path_factory):
    rig = rig_for(host)(tmp_path / "rig", project.root, INSTALLS)
    install_from(installed_programs(tmp_path_factory), rig)
    do_main_job(rig, "T1")
    assert "(1 observed)" in project.read(".firsthand/demo/feature.md")


@pytest.mark.host
@pytest.mark.slow
@pytest.mark.parametrize(("release", "host"), RELEASED_INSTALLS, indirect=["host"])
def test_the_main_job_goes_on_after_an_upgrade_without_installing_again(host, release, tmp_path):
    """The release wrote the hooks and saw this host tick T1. The program that the hooks name is now today's."""
    root = tmp_path.resolve() / "project"
    rig = rig_for(host)(tmp_path.resolve() / "rig", root, INSTALLS)
    project = unpack(release / f"install-{host}.json", root, rig.home)
    do_main_job(rig, "T2")
    assert "(2 observed)" in project.read(".firsthand/demo/feature.md")


def test_the_table_of_hosts_is_the_one_that_the_adapters_declare():
    assert PAGE.read_text() == updated(), "run `make docs`"


def test_the_six_tools_describe_themselves_in_at_most_5000_characters():
    listed = [{"name": tool.name, "description": tool.description, "inputSchema": tool.schema} for tool in TOOLS]
    assert (len(listed), len(json.dumps(listed)) <= 5000) == (6, True)
