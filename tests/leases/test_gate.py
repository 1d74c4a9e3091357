"""Shell reads earn leases, and the hosts' own edits and `sed -i` are held against them."""

import pytest

from firsthand import FileRead, FileWrite, Replacement, Shell
from firsthand.store.ledger import open_ledger
from tests.leases.conftest import TWINS, anchors_in
from tests.support import FILES

LINES = "".join(f"line {n}\n" for n in range(1, 11))


def setting(editor, text):
    editor.project.write("firsthand.toml", f"{FILES['firsthand.toml']}[views]\n{text}\n")


def host_write(editor, content=None, old=None, new=None):
    """What a host's write or edit tool does, with the hooks around it."""
    action = FileWrite(str(editor.path), content, (Replacement(old, new),) if old else ())
    decision = editor.before(action)
    if not decision.refusal:
        editor.has(content if old is None else editor.text.replace(old, new, 1))
        editor.after(action)
    return decision


def test_a_shell_read_leases_what_it_showed_and_its_output_is_untouched(editor):
    assert editor.has(TWINS).shell("nl -ba f.py | sed -n '5,6p'").output is None
    assert editor.seen() == [[5, 6]]
    assert editor.edit({"old": "return 1", "new": "return 2"}).ok
    assert editor.text == TWINS[:-2] + "2\n"


def test_only_what_the_model_received_is_leased(editor):
    view = Shell("cat f.py")
    editor.has(LINES).before(view)
    editor.after(view, output=LINES, shown=LINES[:17])
    assert editor.seen() == [[1, 2]]


def test_a_hosts_read_tool_earns_a_lease(editor):
    read = FileRead(str(editor.has(LINES).path), 3)
    editor.before(read)
    editor.after(read, output="line 3\nline 4\n")
    assert editor.seen() == [[3, 4]]


def test_a_view_after_a_cd_that_the_shell_keeps_is_of_the_right_file(editor, project):
    for name in ("sub/f.py", "sub/sub/f.py"):
        project.write(name, "same\n")
    view = Shell("cd sub && cat f.py")
    editor.before(view)
    editor.caller = editor.caller._replace(cwd=str(project.root / "sub"))
    editor.after(view, output="same\n")
    assert (editor.seen("sub/f.py"), editor.seen("sub/sub/f.py")) == ([[1, 1]], [])


def test_with_anchors_on_a_view_comes_back_as_rows_that_can_be_edited(editor):
    setting(editor, "anchors = true")
    view = Shell("grep line f.py | sort -u | head -3")
    editor.has(LINES).before(view)
    assert editor.after(view, output="line 1\nline 10\nline 2\n").output is None
    output = editor.after(view, output="line 1\nline 10\nline 2\n", replaceable=True).output
    assert output.startswith("[these rows are not in the file's order]\nf.py\n1")
    assert editor.edit({"from": anchors_in(output)[10], "text": "end"}).ok
    assert editor.text.endswith("line 9\nend\n")


def test_text_that_the_agent_wrote_is_leased(editor):
    editor.has(LINES).shell("cat >> f.py <<'EOF'\nmine\nEOF")
    assert editor.seen() == [[11, 11]]
    host_write(editor, old="line 2\n", new="two\nmore\n")
    host_write(editor, old="e 5", new="e five")
    assert editor.seen() == [[2, 3], [12, 12]]
    host_write(editor, "a\nb\n")
    assert editor.seen() == [[1, 2]]


def test_an_edit_that_would_land_on_an_unseen_twin_is_refused_with_the_rows(editor):
    editor.has(TWINS).shell("head -2 f.py")
    refusal = host_write(editor.has(TWINS.replace("1", "7", 1)), old="return 1", new="return 2").refusal
    assert refusal.startswith("firsthand/lease: in f.py")
    assert "|def b():" in refusal
    assert not host_write(editor, old="return 1", new="return 2").refusal


@pytest.mark.parametrize("theirs", [LINES + "theirs\n", LINES.replace("line 5\n", "")])
def test_overwriting_a_file_that_changed_since_it_was_seen_is_refused_once(editor, theirs):
    editor.has(LINES).shell("cat f.py")
    assert host_write(editor.has(theirs), "mine\n").gate == "lease"
    assert not host_write(editor, "mine\n").refusal
    assert editor.has("mine\ntheirs\n").asks("cat > f.py <<'EOF'\nx\nEOF") == "lease"


def test_the_agents_own_changes_never_stop_it_from_overwriting(editor):
    editor.has(LINES).shell("cat f.py")
    editor.shell("sed -i.bak s/line/row/ f.py")
    assert not host_write(editor, "mine\n").refusal


@pytest.mark.parametrize("script", ["5d", "-e 's/a/b/;4,6d'", "'5s/line/row/'", "'5a text'"])
def test_sed_by_line_number_after_those_lines_moved_is_refused_once(editor, script):
    editor.has(LINES).shell("sed -n 4,6p f.py")
    assert editor.asks(f"sed -i {script} f.py") == ""
    assert "is now line" in editor.has(f"new\n{LINES}").before(Shell(f"sed -i {script} f.py")).refusal
    assert editor.asks(f"sed -i {script} f.py") == ""


@pytest.mark.parametrize("command", ["sed -i 2d f.py", "sed -i 's/line 9/x/' f.py", "sed -i '1a\\\n9d' f.py"])
def test_sed_elsewhere_or_by_pattern_passes(editor, command):
    editor.has(LINES).shell("cat f.py")
    assert editor.has(LINES.replace("line 6\n", "")).asks(command) == ""


def test_editing_unseen_lines_is_only_recorded_unless_views_are_strict(editor, project):
    assert not any(host_write(editor.has(LINES), old="line 3", new="three"))
    with open_ledger(str(project.root)) as ledger:
        stored = ledger.query("SELECT data FROM events WHERE kind = 'unseen-edit'")
    assert stored == [('{"path": "f.py", "lines": [[3, 3]]}',)]
    setting(editor, "strict = true")
    assert "you have not seen lines 8" in host_write(editor, old="line 8", new="eight").refusal
    assert not host_write(editor, old="line 8", new="eight").refusal


@pytest.mark.parametrize(("script", "gate"), [("2s/line/row/", ""), ("2d", "lease"), ("2d;$anew", "lease")])
def test_sed_may_go_back_to_a_line_that_it_rewrote_in_place(editor, script, gate):
    editor.has(LINES).shell("sed -n 2p f.py")
    editor.shell(f"sed -i '{script}' f.py")
    assert editor.asks("sed -i 2s/2/two/ f.py") == gate


def test_with_anchors_on_a_view_of_hidden_characters_keeps_them(editor):
    setting(editor, "anchors = true")
    view = Shell("cat -A f.py")
    editor.has("a\r\n").before(view)
    assert (editor.after(view, output="a^M$\n", replaceable=True).output, editor.seen()) == (None, [[1, 1]])
