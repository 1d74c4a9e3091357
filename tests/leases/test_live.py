"""Leases in the real pi and the real Claude Code, held against what the scripted model was sent."""

import json
import re

import pytest

from firsthand.leases import rows
from firsthand.leases.text import Text
from firsthand.store.ledger import open_ledger
from tests.hosts.test_live import INSTALLS, declare
from tests.leases.conftest import TWINS
from tests.rig import RIGS, obstacle

pytestmark = pytest.mark.host

# Neither host offers its search tool unasked.
TOOLS = {"claude": "Bash,Read,Grep,Write", "pi": "bash,read,grep,write,firsthand_declare,firsthand_read,firsthand_edit"}


@pytest.fixture(params=RIGS)
def rig(request, project, tmp_path):
    if reason := obstacle(request.param, INSTALLS):
        pytest.skip(reason)
    rig = RIGS[request.param](tmp_path / "rig", project.root, INSTALLS)
    rig.firsthand("install", rig.host)
    return rig


def act(rig, *steps):
    # Installing does not grant these two.
    granted = ["--allowedTools", "mcp__firsthand__read,mcp__firsthand__edit"] * (rig.host == "claude")
    run = rig.run([declare(rig, route="inline"), *steps], "--tools", TOOLS[rig.host], *granted)
    assert "unchecked" not in run.output
    return run


def own_read(rig, step, path, **window):
    if rig.host == "pi":
        return {"id": step, "tool": "read", "args": {"path": path, **window}}
    return {"id": step, "tool": "Read", "args": {"file_path": str(rig.root / path), **window}}


def own_grep(rig, step, pattern, path, limit=100, context=0):
    given = {"pattern": pattern, "path": path, "context": context}
    if rig.host == "pi":
        return {"id": step, "tool": "grep", "args": given | {"limit": limit}}
    return {"id": step, "tool": "Grep", "args": given | {"output_mode": "content", "head_limit": limit}}


def result(run, step):
    """The tool's result alone, without the host's reminders."""
    messages = run.request(step)["messages"]
    parts = [part for each in messages for part in (each["content"] if type(each["content"]) is list else [each])]
    content = [part for part in parts if "tool_call_id" in part or "tool_use_id" in part][-1]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def leased(rig, path):
    with open_ledger(str(rig.root)) as ledger:
        ((session,),) = ledger.query("SELECT DISTINCT session FROM leases")
    spans = json.loads(rig.firsthand("seen", path, "--session", session, "--json"))["lines"]
    return {line for first, last in spans for line in range(first, last + 1)}


def row(source, number):
    return rows.row(Text(source.encode()), number)


def anchor(source, number):
    return row(source, number).partition("|")[0]


def test_a_line_read_with_sed_is_edited_by_quoting_it_beside_a_twin_that_was_not_seen(rig, project):
    project.write("f.py", TWINS)
    project.write("g.py", TWINS)
    quoted = {"path": "f.py", "old": "return 1", "new": "return 2"}
    other = project.read("calc.py")
    run = act(
        rig,
        rig.tool("blind", "edit", edits=[{"path": "f.py", "from": anchor(TWINS, 1), "text": "def c():"}]),
        rig.shell("view", "sed -n '5,6p' g.py"),
        rig.tool("read", "read", path="calc.py", lines="2"),
        rig.tool(
            "edit",
            "edit",
            edits=[quoted | {"path": "g.py"}, {"path": "calc.py", "after": anchor(other, 2), "text": "# end"}],
        ),
    )
    assert "firsthand/lease" in run.saw("blind") and project.read("f.py") == TWINS
    # Claude Code trims the final newline itself.
    assert result(run, "view") == "def b():\n    return 1" + "\n" * (rig.host == "pi")
    assert result(run, "read") == row(other, 2)
    assert project.read("g.py") == TWINS.removesuffix("1\n") + "2\n", run.saw("edit")
    assert project.read("calc.py") == other + "# end\n"


def test_with_anchors_a_view_comes_back_as_rows_that_an_edit_can_address(rig, project):
    project.write("firsthand.toml", project.read("firsthand.toml") + "\n[views]\nanchors = true\n")
    project.write("f.py", TWINS)
    run = act(
        rig,
        rig.shell("failed", "sed -n 1p f.py; exit 3"),
        rig.shell("noted", "sed -n 1p f.py; grep absent f.py"),
        rig.shell("view", "sed -n '2,6p' f.py"),
        rig.tool("edit", "edit", edits=[{"path": "f.py", "from": anchor(TWINS, 6), "text": "    return 2"}]),
    )
    assert result(run, "view").splitlines() == ["f.py", *(row(TWINS, number) for number in range(2, 7))]
    assert project.read("f.py") == TWINS.removesuffix("1\n") + "2\n", run.saw("edit")
    assert row(TWINS, 1) in result(run, "noted")
    assert "code 3" in result(run, "failed") and (row(TWINS, 1) in result(run, "failed")) == (rig.host == "pi")


def test_the_hosts_own_tools_earn_leases_and_may_not_overwrite_what_changed_since(rig, project):
    for name in ("f.py", "g.py", "lib/g.py", "lib/h.py"):
        project.write(name, TWINS)
    project.write("generate.sh", "echo 'VERSION = 2' >> calc.py\n")
    run = act(
        rig,
        own_read(rig, "window", "f.py", offset=1, limit=2),
        own_read(rig, "later", "f.py", offset=5, limit=1),
        own_grep(rig, "file", "def a", "lib/h.py"),
        own_grep(rig, "folder", "def b", "lib", context=1),
        own_read(rig, "whole", "calc.py"),
        rig.shell("generate", "sh generate.sh"),
        # Enough for Claude Code, which refuses a write itself unless the file was read since it changed.
        own_read(rig, "glance", "calc.py", offset=1, limit=1),
        rig.write("overwrite", "calc.py", "def add(a, b):\n    return b + a\n"),
    )
    seen = {name: leased(rig, name) for name in ("f.py", "g.py", "lib/g.py", "lib/h.py")}
    assert seen == {"f.py": {1, 2, 5}, "g.py": set(), "lib/g.py": {4, 5, 6}, "lib/h.py": {1, 4, 5, 6}}
    assert "firsthand/lease" in run.saw("overwrite") and "|VERSION = 2" in run.saw("overwrite")
    assert project.read("calc.py").endswith("VERSION = 2\n")


def test_a_big_output_is_leased_only_as_far_as_the_model_saw_it(rig, project):
    steps = [
        rig.shell("passed", "cat passed"),
        rig.shell("failed", "cat failed; exit 3"),
        rig.shell("cut", "head -n 800 cut; exit 3"),
        own_read(rig, "read", "read"),
        own_grep(rig, "found", "line", "found", limit=3000),
        # Just under and just over the size at which Claude Code puts a search in a file.
        own_grep(rig, "under", "line", "under", limit=668),
        own_grep(rig, "over", "line", "over", limit=669),
    ]
    names = [step["id"] for step in steps]
    for name in names:
        project.write(name, "".join(f"line {number:04} \U0001f600 of the file.\n" for number in range(1, 3001)))
    run = act(rig, *steps)
    shown = {name: set(map(int, re.findall(r"line (\d{4}) . of the file\.", result(run, name)))) for name in names}
    assert all(shown.values()) and all(len(shown[name]) < 3000 for name in ("passed", "failed", "found"))
    assert (len(shown["under"]), len(shown["over"]) < 669) == (668, rig.host == "claude")
    if rig.host == "claude":
        # What follows the cut is from the middle of the output, where nothing fixes its place.
        shown["failed"] = {line for line in shown["failed"] if line < 500}
    for name in names:
        lines = leased(rig, name)
        # A line at a cut may look whole and not be.
        assert lines <= shown[name] and len(shown[name] - lines) <= 2 * (name in ("failed", "cut")), name
