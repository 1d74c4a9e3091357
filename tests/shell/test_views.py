import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firsthand.shell.tree import Unsupported
from firsthand.shell.views import outputs, views
from firsthand.shell.views.pipelines import outputs_of


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -n '10,40p' app.py", [(".", "app.py")]),
        ("rtk cat a b", [(".", "a", "b")]),
        ("rtk read a", [(".", "a")]),
        ("LC_ALL=C timeout 5 /usr/bin/grep -n x a", [(".", "a")]),
        ("cd src && nl -ba a | sed -n 1,9p; cd lib; head b", [("src", "a"), ("src/lib", "b")]),
        ("(cd src; cat a); cat b", [("src", "a"), (".", "b")]),
        ('cd "$WHERE"; cat a', [(None, "a")]),
        ('f="a b"; tail -n +3 "$f"', [(".", "a b")]),
        ("for f in a b; do echo $f; cat $f; done", [(".", "a"), (".", "b")]),
        ("bash -lc 'cat a'", [(".", "a")]),
        ("head -3 < a", [(".", "a")]),
        ("make && grep x a -n 2>&1 | head", [(".", "a")]),
        ("rg -n x", [(".",)]),
        ("git grep -n x -- src", [(".", "src")]),
        ("find . -name '*.py' | xargs grep -n x", [(".",)]),
        ("find . -name '*.py' -exec grep -Hn x {} +", [(".",)]),
        ("sed -i 1d a && cat a", [(".", "a")]),
        ("cat a b; sed -i 1d a; cat b", [(".", "b")]),
        ("date > a; cat a; ls a", [(".", "a")]),
        ("pushd src; popd; cat a", [(".", "a")]),
        ("env -C src cat a | head", [("src", "a")]),
        ("sudo cat a", [(".", "a")]),
        ("(cat a) | head", [(".", "a")]),
        ("show() { cat b; }; cat a", [(".", "a")]),
        ("sed -n '/a/,+2{p;q}' a", [(".", "a")]),
    ],
)
def test_a_view_names_its_folder_and_files(command, expected):
    assert [(view.cwd, *view.paths) for view in views(command)] == expected


@pytest.mark.parametrize(
    "command",
    [
        "rg --files",
        "rg -l x",
        "grep -rc x .",
        "grep -o x a",
        "grep -q x a",
        "rg x -r y a",
        "cat a | wc -l",
        "wc -l a",
        "cat a > b",
        "cat a >/dev/null",
        "{ cat a; } > b",
        "echo $(cat a)",
        "x=$(head a)",
        "pytest | tail -5",
        "git log | rg x",
        "cat <<EOF\na\nEOF",
        "sed s/a/b/ a",
        "sed -i 3d a",
        "awk '{print $1}' a",
        "cat $FILE",
        "tail -f a",
        "cat() { :; }; cat a",
        "cat 'a",
        "cat a &",
        "cat a >&2 | head",
        "cat a; date > a",
        "trap 'cat a' EXIT",
        "while true; do cat a; done",
        "bash -c 'cat a' > b",
        "sed -n '1,5{/x/p}' a",
        "sed -n '1{p' a",
        "sed -n 1~2p a",
        "",
    ],
)
def test_a_command_that_shows_no_lines_has_no_view(command):
    assert views(command) == ()


def test_what_surrounds_a_view_is_known_text_or_anything():
    before, view, unknown, after = outputs("echo -e 'a\\tb'; cat f; make && printf '%s-' x y")
    assert (before, unknown, after) == (("a\tb\n", True), (None, True), ("x-y-", False))
    assert view.certain


WORDS = "cat sed -n 1,3p awk NR==1 grep rg -A 2 head -c cd for f in do done ; && || | ( ) > < - $f * xargs env rtk"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9))
def test_no_command_meets_a_fault_in_the_walk(words):
    try:
        found = outputs_of(" ".join(words))
    except Unsupported:
        found = ()
    assert outputs(" ".join(words)) in ((), found)


def test_explain_prints_views_as_objects():
    command = [sys.executable, "-m", "firsthand", "explain", "--json", "cd src && grep -n x a | head -3"]
    (view,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["views"]
    assert (view["cwd"], view["paths"]) == ("src", ["a"])
    assert [step["step"] for step in view["steps"]] == ["search", "slice"]
    assert view["steps"][0]["pattern"]["alternatives"] == ["x"]
