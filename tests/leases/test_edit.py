import json
import os
import subprocess
import sys

import pytest

from firsthand import OwnTool, Stop
from firsthand.leases import store
from tests.leases.conftest import TWINS, Editor, anchors_in

NUMBERED = "".join(f"line {n}\n" for n in range(1, 31))


def test_read_gives_several_windows_and_leases_only_those(editor):
    rows = editor.has(NUMBERED).tool("read", path="f.py", lines="2-3,29-").text.splitlines()
    assert [row.partition("|")[2] or row for row in rows] == ["line 2", "line 3", "…", "line 29", "line 30"]
    assert editor.seen() == [[2, 3], [29, 30]]


def test_read_keeps_to_its_budget_and_says_how_to_go_on(editor):
    result = editor.has(f"{'x' * 99}\n" * 1000).tool("read", path="f.py")
    (last,) = [last for _, last in editor.seen()]
    assert (len(result.text) < 24_300, result.text.endswith(f"lines {last + 1}-1000]")) == (True, True)


def test_a_clipped_line_is_leased_only_when_read_alone(editor):
    editor.has(f"a\n{'x' * 5000}\nb\n").anchors()
    assert editor.seen() == [[1, 1], [3, 3]]
    assert 2 in editor.anchors("2")


# The file before, the edit by line numbers, and the file after.
BYTES = {
    "replace": (b"a\nb\nc\n", {"from": 2, "text": "B"}, b"a\nB\nc\n"),
    "range": (b"a\nb\nc\n", {"from": 1, "to": 2, "text": "x\ny\nz\n"}, b"x\ny\nz\nc\n"),
    "delete": (b"a\nb\nc\n", {"from": 2, "text": ""}, b"a\nc\n"),
    "blank": (b"a\nb\n", {"from": 2, "text": "\n"}, b"a\n\n"),
    "before": (b"a\n", {"before": 1, "text": "x"}, b"x\na\n"),
    "CRLF": (b"a\r\nb\r\n", {"after": 1, "text": "x\ny"}, b"a\r\nx\r\ny\r\nb\r\n"),
    "mixed endings": (b"a\nb\r\nc\n", {"from": 2, "text": "x\ny"}, b"a\nx\r\ny\r\nc\n"),
    "BOM": (b"\xef\xbb\xbfa\nb\n", {"from": 1, "text": "x"}, b"\xef\xbb\xbfx\nb\n"),
    "before a BOM's line": (b"\xef\xbb\xbfa\n", {"before": 1, "text": "x"}, b"\xef\xbb\xbfx\na\n"),
    "Latin-1": (b"caf\xe9\nb\n", {"from": 2, "text": "thé"}, b"caf\xe9\nth\xe9\n"),
    "invalid bytes": (b"\xc3\xa9\xff\nb\n", {"from": 2, "text": "é"}, b"\xc3\xa9\xff\n\xc3\xa9\n"),
    "no final newline": (b"a\r\nb", {"from": 2, "text": "x\ny\n"}, b"a\r\nx\r\ny"),
    "after such a line": (b"a\r\nb", {"after": 2, "text": "x"}, b"a\r\nb\r\nx"),
    "tabs, form feeds, lone CR": (b"\ta\x0cb\rc \nd\n", {"from": 2, "text": "\tx"}, b"\ta\x0cb\rc \n\tx\n"),
    "quoted": (b"a = 1\r\nb = 2\r\n", {"old": "1\nb", "new": "3\nc\nd"}, b"a = 3\r\nc\r\nd = 2\r\n"),
    "quoted Latin-1": (b"caf\xe9 x\n", {"old": "café", "new": ""}, b" x\n"),
    "with every field filled": (b"a\n", {"from": 1, "to": "", "text": "", "old": "", "new": "", "after": None}, b""),
}


@pytest.mark.parametrize(("before", "item", "after"), BYTES.values(), ids=BYTES)
def test_only_the_addressed_bytes_change_and_undo_brings_them_back(editor, before, item, after):
    anchors = editor.has(before).anchors()
    result = editor.edit({name: anchors.get(value, value) for name, value in item.items()})
    assert (result.ok, editor.path.read_bytes()) == (True, after), result.text
    assert editor.tool("edit", undo="f.py").ok
    assert editor.path.read_bytes() == before


def test_mode_owner_and_links_survive(editor, project):
    editor.has("a\n").path.chmod(0o751)
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    (project.root / "soft.py").symlink_to("f.py")
    assert editor.edit({"path": "soft.py", "from": editor.anchors()[1], "text": "b"}).ok
    os.chown(editor.path, *owner)
    os.link(editor.path, project.root / "hard.py")
    assert editor.edit({"old": "b", "new": "c"}).ok
    status = editor.path.stat()
    assert (status.st_mode & 0o777, (status.st_uid, status.st_gid), project.read("hard.py")) == (0o751, owner, "c\n")
    assert (project.root / "soft.py").is_symlink()


def test_earlier_anchors_stay_good_after_own_edits_and_the_answer_has_fresh_ones(editor):
    anchors = editor.has("a\nb\nc\n").anchors()
    fresh = anchors_in(editor.edit({"before": anchors[1], "text": "x\ny"}).text)
    assert editor.edit({"from": anchors[3], "text": "C"}, {"from": fresh[2], "text": "Y"}).ok
    assert editor.text == "x\nY\na\nb\nC\n"


def test_an_anchor_that_could_mean_two_lines_is_refused_and_one_retry_is_enough(editor):
    anchors = editor.has("a\n}\n}\nb\n").anchors()
    editor.edit({"before": anchors[1], "text": "x"})
    editor.anchors()
    refusal = editor.edit({"from": anchors[3], "text": "!"})
    assert "could mean two lines" in refusal.text
    assert editor.edit({"from": anchors_in(refusal.text)[4], "text": "!"}).ok
    assert editor.text == "x\na\n}\n!\nb\n"


@pytest.mark.parametrize(
    ("item", "why"),
    [
        (lambda anchors: {"from": "4" + anchors[5][1:], "text": "x"}, "no line that you have seen"),
        (lambda anchors: {"from": anchors[5], "to": anchors[9], "text": "x"}, "not seen lines 7-8"),
        (lambda anchors: {"old": "line 20", "new": "x"}, "only in lines that you have not seen"),
        (lambda anchors: {"old": "line", "new": "x"}, "more than once"),
        (lambda anchors: {"old": "line  5", "new": "x"}, "only in whitespace"),
        (lambda anchors: {"old": "line five", "new": "x"}, "not in the file"),
        (lambda anchors: {"from": anchors[5], "text": f"{anchors[5]}|line 5"}, "anchors like"),
        (lambda anchors: {"from": "5", "text": "x"}, "not an anchor"),
        (lambda anchors: {"from": anchors[6], "to": anchors[5], "text": "x"}, "Swap"),
        (lambda anchors: {"from": anchors[4], "text": "x"}, "overlap"),
        (lambda anchors: {"from": anchors[5]}, "needs `path`"),
    ],
)
def test_one_bad_edit_leaves_the_whole_batch_undone(editor, project, item, why):
    anchors, other = editor.has(NUMBERED).anchors("4-6,9"), editor.anchors(path="calc.py")
    good = {"path": "calc.py", "from": other[1], "text": "x"}, {"from": anchors[4], "text": "y"}
    assert why in editor.edit(*good, item(anchors)).text
    assert (editor.text, project.git("diff")) == (NUMBERED, "")


def test_text_that_looks_like_rows_can_be_insisted_on(editor):
    assert editor.edit({"from": editor.has("a\n").anchors()[1], "text": "42kq|x"}, literal=True).ok


def test_a_twin_that_was_never_seen_does_not_matter(editor):
    editor.has(TWINS).anchors("5-6")
    assert editor.edit({"old": "return 1", "new": "return 2"}).ok
    assert editor.text == TWINS[:-2] + "2\n"


def test_after_anothers_change_an_edit_follows_its_lines(editor):
    anchors = editor.has(TWINS).anchors()
    editor.has(f"import os\n\n\n{TWINS}# end\n")
    assert editor.seen() == [[4, 9]]
    assert editor.edit({"from": anchors[2], "text": "    return 2"}).ok
    assert editor.text == f"import os\n\n\n{TWINS.replace('1', '2', 1)}# end\n"


@pytest.mark.parametrize(
    ("before", "after", "first", "last"),
    [
        (TWINS, "def b():\n    return 1\n", 2, 2),
        ("a\nb\nc\n", "a\nB\nc\n", 2, 2),
        ("a\nb\nc\n", "a\nb \nc\n", 2, 2),
        ("a\nb\nc\nd\n", "a\nb\nnew\nc\nd\n", 1, 4),
        ("a\nb\nc\nd\ne\n", "a\nb\nd\ne\n", 1, 5),
        ("x\nx\nx\n", "x\nx\n", 2, 2),
    ],
    ids=["a twin took its place", "changed", "whitespace", "added inside", "removed inside", "one of equals removed"],
)
def test_after_anothers_change_anything_unsure_is_refused_and_one_retry_is_enough(editor, before, after, first, last):
    anchors = editor.has(before).anchors()
    refusal = editor.has(after).edit({"from": anchors[first], "to": anchors[last], "text": "!"})
    assert (refusal.data["gate"], editor.text) == ("lease", after)
    fresh = anchors_in(refusal.text)
    assert editor.edit({"from": fresh[min(fresh)], "to": fresh[max(fresh)], "text": "!"}).ok


def test_quoted_text_does_not_slide_to_a_twin_when_its_line_is_changed(editor):
    editor.has(TWINS).anchors()
    assert not editor.has(TWINS.replace("1", "7", 1)).edit({"old": "return 1", "new": "return 2"}).ok


def test_leases_belong_to_one_agent(editor, project):
    anchor = editor.has("a\n").anchors()[1]
    assert not Editor(project, agent="helper").edit({"from": anchor, "text": "x"}).ok


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda path: path.write_text("a\n", "utf-16"), "UTF-16"),
        (lambda path: path.write_bytes(b"a\0"), "binary"),
        (os.mkfifo, "pipe"),
        (lambda path: path.mkdir(), "folder"),
        (lambda path: (path.touch(), os.truncate(path, 1 << 34)), "16 MiB"),
        (lambda path: None, "does not exist"),
        (lambda path: path.symlink_to("/dev/zero"), "outside the project"),
        (lambda path: path.symlink_to(".git/config"), "inside .git"),
        (lambda path: (path.write_text("x"), path.with_name(".gitignore").write_text("f.py")), "ignored"),
    ],
)
def test_what_cannot_be_read_or_edited_is_refused_by_name(editor, project, make, why):
    make(project.root / "f.py")
    assert why in editor.tool("read", path="f.py").text
    assert why in editor.edit({"old": "a", "new": "b"}).text
    assert not (project.root / ".firsthand/.state/snapshots").exists()


def test_edit_passes_the_gates_of_any_write_and_refuses_in_plan_mode(editor, project):
    stranger = Editor(project, "s2").has("a\n")
    assert stranger.edit({"from": stranger.anchors()[1], "text": "x"}).data["gate"] == "classify"
    editor.anchors(path="firsthand.toml")
    assert editor.edit({"path": "firsthand.toml", "old": "docs", "new": "x"}).data["gate"] == "protect"
    assert "plan mode" in editor.before(OwnTool("edit"), plan_mode=True).refusal
    assert editor.edit({"from": editor.has("a\n").anchors()[1], "text": "x"}).ok
    assert "f.py changed" in editor.engine.handle(Stop(editor.caller)).notice


def test_the_command_line_edits_and_undo_survives_a_restart_but_not_a_change(editor, project):
    editor.has("a\n")
    for text in "bc":
        anchor = anchors_in(project.cli("read", "f.py", "--lines", "1-1", "--session", "s1").stdout)[1]
        request = json.dumps({"edits": [{"path": "f.py", "from": anchor, "text": text}]})
        assert project.cli("edit", "--session", "s1", stdin=request).returncode == 0
    assert (project.cli("undo", "f.py").returncode, editor.text) == (0, "b\n")
    assert (editor.has("theirs\n").project.cli("undo", "f.py").returncode, editor.text) == (1, "theirs\n")
    assert project.cli("edit", stdin="{").returncode == 2


CRASH = """
import os, sys
from firsthand import Caller, Engine

replace = os.replace
def crash(source, target):
    if target.endswith("c.py"):
        os._exit(9)
    replace(source, target)
os.replace = crash
edits = [{"path": name, "old": "old", "new": "new"} for name in ("a.py", "b.py", "c.py")]
Engine().call_tool("edit", {"edits": edits}, Caller("s1", os.getcwd()))
"""


def test_a_crash_midway_is_taken_back_except_where_a_file_has_changed_since(editor, project):
    for name in ("a.py", "b.py", "c.py"):
        project.write(name, "old\n")
        editor.anchors(path=name)
    assert subprocess.run([sys.executable, "-c", CRASH], cwd=project.root).returncode == 9
    assert project.read("a.py") == "new\n"
    project.write("b.py", "the user's\n")
    editor.shell("ls")
    assert [project.read(name) for name in ("a.py", "b.py", "c.py")] == ["old\n", "the user's\n", "old\n"]
    assert not list(project.root.glob(".*.tmp"))


def test_snapshots_stay_within_their_budget_and_a_lease_without_one_is_safe(editor, project, monkeypatch):
    monkeypatch.setattr(store, "BUDGET_BYTES", 50_000)
    anchor = editor.has("a\nb\n").anchors()[2]
    for n in range(20):
        project.write("g.py", f"{n}\n" * 5000)
        editor.anchors("1", "g.py")
    assert sum(path.stat().st_size for path in project.root.glob(".firsthand/.state/snapshots/*")) <= 50_000
    assert not editor.has("b\nb\n").edit({"from": anchor, "text": "x"}).ok


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [("a\nb", "", "a\nc"), ("a\r\nb", "\n", "a\r\n\r\nc"), ("a\nb", "x", "a\nx\nc"), ("b", "", "c")],
)
def test_changing_a_last_line_without_an_ending_and_adding_after_it_leaves_no_stray_line(editor, before, text, after):
    *_, last = editor.has(before).anchors().values()
    assert editor.edit({"from": last, "text": text}, {"after": last, "text": "c"}).ok
    assert editor.text == after


def test_one_retry_is_enough_on_a_long_line(editor):
    editor.has(f"a\n{'x' * 3000}KEY\nb\n").anchors()
    assert [editor.edit({"old": "KEY", "new": "k"}).ok for _ in range(2)] == [False, True]


def test_undo_leases_the_lines_that_are_back_so_that_no_edit_lands_on_their_twin(editor):
    first = editor.has(TWINS).anchors()[2]
    assert editor.edit({"from": first, "text": "    pass"}).ok
    assert anchors_in(editor.tool("edit", undo="f.py").text)[2] == first
    assert not editor.edit({"old": "return 1", "new": "return 2"}).ok
    assert editor.edit({"from": first, "text": "    return 2"}).ok
    assert editor.text == TWINS.replace("1", "2", 1)


def test_a_path_that_no_file_can_have_is_a_usage_error(editor):
    result = editor.edit({"path": "\ud800", "old": "a", "new": "b"})
    assert (result.ok, "surrogate" in result.text) == (False, True)


def test_an_edit_that_changes_nothing_says_so(agent):
    agent.declare(route="inline")
    agent.shell("cat calc.py")
    result = agent.tool("edit", edits=[{"path": "calc.py", "old": "a + b", "new": "a + b"}])
    assert result.ok and result.text.startswith("calc.py is unchanged")


def test_a_twin_that_a_change_left_is_doubted_once_though_other_changes_are_unseen(editor):
    lines = [f"line {n}\n" for n in range(60)]
    lines[5] = lines[15] = "twin\n"
    editor.has("".join(lines)).anchors()
    for number in (5, 30, 40, 50):
        lines[number] = f"theirs {number}\n"
    editor.has("".join(lines))
    assert "have changed" in editor.edit({"old": "twin", "new": "mine"}).text
    assert editor.edit({"old": "twin", "new": "mine"}).ok
