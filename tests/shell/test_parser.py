"""Our parser beside shfmt's, above all on what tree-sitter-bash misreads when it is given the whole text."""

import random

import pytest

from bench.corpus import ours, theirs

PIECES = [
    "ls | sort | head\nrm x && echo ok",
    "a && b | c 2>/dev/null",
    "sed 2>/dev/null -i s/a/b/ f",
    "python - <<EOF\n`a`\n  $(b)\n\\$(c)\nEOF\nd",
    "cat <<A <<-'B' > f; b\n$(c)\nA\n\t$(d)\n\tB\ne",
    'echo ${x#$(c)} "${x:-`d`}"',
    "time c",
    "ls\n\\rm x",
    "echo `a``b`",
    "echo a#b 'c'\"d\\\"\"e\\ f $'\\t' \\\n g # h\ni",
    "x=1 y=$(a; b) c é >> f",
    'echo "$(case x in a) b ;; (c|d) e ;; esac)"',
    "for x in a $(b)\ndo c; done < f",
    "if ! a; then b; elif c\nthen d; else { e; } 2>&1; fi",
    "diff <(a) <(b) |& c",
    "f() { a; }",
]


@pytest.mark.parametrize("command", PIECES)
def test_both_parsers_see_the_same_programs_arguments_and_redirects(command):
    assert ours(command) == theirs(command)


def test_the_parsers_agree_on_combinations():
    chance = random.Random(3)
    for _ in range(40):
        command = "".join(chance.choice(PIECES) + chance.choice(["\n", " && ", " ; ", " || "]) for _ in range(5)) + "z"
        assert ours(command) == theirs(command), command


def test_the_comparison_notices_a_redirect_on_another_command():
    assert ours("a > f | b") != theirs("a | b > f")
