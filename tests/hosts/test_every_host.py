"""One scenario on each real host, after a real `firsthand install`. Only the model is scripted."""

import json

import pytest

from firsthand.engine import TOOLS
from firsthand.hosts.adapter import HOSTS, adapter_for
from scripts.host_docs import PAGE, updated
from tests.hosts.test_live import INSTALLS, declare, tick
from tests.rig import obstacle, rig_for
from tests.support import RUNNER


@pytest.mark.host
@pytest.mark.parametrize("host", HOSTS)
def test_an_agent_is_guarded_from_the_first_write_to_the_end_of_its_turn(host, project, tmp_path):
    if reason := obstacle(host, INSTALLS):
        pytest.skip(reason)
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
            rig.shell("piped", f"{RUNNER} 2>&1 | tail -3"),
            tick(rig, "after_tail"),
            rig.tool("check", "check"),
            rig.shell("script", "sh generate.sh"),
            tick(rig, "after_script"),
            rig.shell("true_run", RUNNER),
            tick(rig, "accepted"),
            rig.shell("late", "echo '# late' >> calc.py"),
            {"id": "done", "text": "All done."},
        ]
    )
    assert "/firsthand-state" in run.context("undeclared")  # Gemini CLI escapes the tag's brackets.
    refusals = {"undeclared": "classify", "undeclared_shell": "classify", "protected": "protect"}
    for step, gate in (refusals | dict.fromkeys(("no_run", "after_tail", "after_script"), "evidence")).items():
        assert f"firsthand/{gate}" in run.saw(step), step
    assert (list(project.root.glob("early.*")), project.read("sub.py")) == ([], "X = 1\n")
    assert project.read("twins.py") == "def a():\n    return 1\n\n\ndef b():\n    return 2\n"
    assert "test: green, 1 passed" in run.saw("check")
    assert "T1 ticked" in run.saw("accepted")
    assert "(1 observed)" in project.read(".firsthand/demo/feature.md")
    if adapter_for(host).CAPABILITIES.refuses_stop:
        assert "firsthand/stop" in run.saw("done")
    else:
        assert "firsthand: unverified" in run.output


def test_the_table_of_hosts_is_the_one_that_the_adapters_declare():
    assert PAGE.read_text() == updated(), "run `make docs`"


def test_the_six_tools_describe_themselves_in_at_most_5000_characters():
    listed = [{"name": tool.name, "description": tool.description, "inputSchema": tool.schema} for tool in TOOLS]
    assert (len(listed), len(json.dumps(listed)) <= 5000) == (6, True)
