"""Slips in an edit: whitespace, a neighbour typed again, a placeholder, and rows pasted into a host's tool."""

import pytest

from firsthand import FileWrite, Patch, Replacement
from tests.leases.conftest import anchors_in

GO = "func f() int {\n\tif ok {\n\t\treturn 1\n\t}\n\treturn 0\n}\n"
PAGE = "<main>\n<section>\n  <p>old</p>\n</section>\n</main>\n"
LONG = "def run():\n" + "".join(f"    step_{n}()\n" for n in range(8))


@pytest.mark.parametrize("old", ["    if ok {\n        return 1", "if ok{ \n\n\t\treturn 1", "return\xa01"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_mismatch_of_whitespace_returns_rows_that_serve_the_retry(editor, old, ending):
    refusal = editor.has(GO.replace("\n", ending)).edit({"old": old, "new": "x"})
    assert not refusal.ok and "only in whitespace" in refusal.text
    assert editor.edit({"from": anchors_in(refusal.text)[3], "text": "\t\treturn 2"}).ok
    assert editor.text == GO.replace("1", "2").replace("\n", ending)


@pytest.mark.parametrize("old", ["return 7", "     "])
def test_other_mismatches_have_no_rows(editor, old):
    assert anchors_in(editor.has(GO).edit({"old": old, "new": "x"}).text) == {}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("  <p>new</p>\n</section>", "1 line below it, so 4 and 5 are"),
        ("<section>\n  <p>new</p>", "1 line above it, so 2 and 3 are"),
        ("  <p>new</p>\n</section>\n</main>", "2 lines below it, so 4-5 and 6-7 are"),
        ("  <section>\n  </section>", ""),
        ("", ""),
    ],
)
def test_a_doubled_neighbour_is_warned_of(editor, text, said):
    result = editor.has(PAGE).edit({"from": editor.anchors()[3], "text": text})
    assert result.ok and said in result.text and len(result.data["files"][0]["warnings"]) == bool(said)


def test_lines_that_were_twins_before_and_blank_lines_are_not_doubled(editor):
    editor.has("a\nx\nx\n\nb\n").anchors()
    assert "Warning" not in editor.edit({"old": "a\nx", "new": "c\nx"}, {"old": "b", "new": "\nd"}).text


@pytest.mark.parametrize(
    ("line", "warned"),
    [
        ("# ... rest unchanged ...", True),
        ("// ... existing code ...", True),
        ("/* rest of the function remains the same */", True),
        ("{/* … other props */}", True),
        ("<!-- unchanged -->", True),
        ("# (rest of the code)", True),
        ("# ...", True),
        ("pass  # existing code unchanged", True),
        ("# <rest of code unchanged>", True),
        ("# ... 30 more lines ...", True),
        ("# unchanged code omitted", True),
        ("// existing code goes here", True),
        ("# Other errors are handled here", False),
        ("# the remaining bytes go here", False),
        ("...", False),
        ("...rest,", False),
        ("[...other, 1]", False),
        ("# The rest is handled by the caller.", False),
        ("# Return the input unchanged if it is empty.", False),
        ("# Returns it unchanged.", False),
        ('log("rest unchanged")', False),
    ],
)
def test_a_placeholder_in_place_of_code_is_warned_of(editor, line, warned):
    anchors = editor.has(LONG).anchors()
    result = editor.edit({"from": anchors[1], "to": anchors[9], "text": f"def run():\n    {line}"})
    assert result.ok and ("placeholder" in result.text) == warned


def test_a_placeholder_that_replaces_nothing_is_only_a_comment(editor):
    assert "Warning" not in editor.has(LONG).edit({"after": editor.anchors()[2], "text": "# rest unchanged"}).text


def test_our_rows_are_refused_in_the_hosts_tools(editor):
    path, other = str(editor.has(GO).path), str(editor.project.root / "new.go")
    shown = editor.tool("read", path="f.py").text
    one_changed_row = FileWrite(path, None, (Replacement("return 1", f"{anchors_in(shown)[3]}|return 2"),))
    for action in (FileWrite(path, shown), FileWrite(other, shown), one_changed_row, Patch((one_changed_row,))):
        decision = editor.before(action)
        assert decision.gate == "lease" and "remove them" in decision.refusal


def test_data_that_looks_like_rows_and_rows_that_the_file_holds_are_written(editor):
    shown = editor.has(GO).tool("read", path="f.py").text
    sizes = "".join(f"{n}px|width {n}\n" for n in range(1, 3000))
    assert not editor.before(FileWrite(str(editor.path), sizes)).refusal
    editor.has(shown + "\n").anchors()
    assert not editor.before(FileWrite(str(editor.path), f"An example:\n{shown}\n")).refusal
