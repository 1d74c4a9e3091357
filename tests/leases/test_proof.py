import os
import random
import subprocess
from pathlib import Path

import pytest

from firsthand.leases.proof import Row, of_command, of_excerpt, of_search
from firsthand.leases.proof.matching import Budget, Matcher
from firsthand.leases.text import BOM, Text
from firsthand.shell.views.model import Pattern
from tests.support import need


def load(path):
    return Text(Path(path).read_bytes()) if os.path.isfile(path) else None


@pytest.fixture
def prove(tmp_path):
    """The lines of `f` that a command proves, from its real output or a given one."""

    def prove(data, command, shown=None):
        (tmp_path / "f").write_bytes(data)
        if shown is None:
            need(*{"rg", "xxd", "hexdump"}.intersection(command.split()))
            done = subprocess.run(["bash", "-c", command], cwd=tmp_path, input=b"", capture_output=True, check=False)
            shown = done.stdout.decode(errors="replace")
        return [row.line for row in of_command(command, str(tmp_path), shown, load) if row.path == str(tmp_path / "f")]

    return prove


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("sort -u f", [3, 1, 5]),
        ("tail -n +2 f | sort -u | head -2", [3, 2]),
        ("uniq f", [1, 3, 4, 5]),
        ("grep -n b f | sort -ru", [4, 2, 1]),
        ("grep -r b . | sort -u", [1]),
        ("tac f | head -2", [5, 4]),
        ("grep -x b f | tail -1", [4]),
        ("grep -n b f | head -1", [1]),
        ("grep '\\(b\\)\\1*' f", [1, 2, 4]),
        ("head -c 5 f", [1, 2]),
        ("head -c 9 f", [1, 2, 3, 4]),
        ("cut -c1-1 f", [1, 2, 3, 4]),
        ("for x in f*; do echo $x; sed -n 3p $x; done", [3]),
        ("rg --heading -n a .", [3]),
        ("rg --vimgrep a .", [3]),
        ("find . -type f | xargs grep -Hn a", [3]),
        ("cat f | wc -l", []),
        ("cat f || cat f", []),
    ],
)
def test_each_surviving_row_keeps_its_true_line(prove, command, lines):
    assert prove(b"b\nb\na\nb\ncd\n", command) == lines


@pytest.mark.parametrize("dump", ["cat -A", "cat -vet", "od -c", "xxd", "hexdump -C"])
def test_a_dump_is_proven_by_rendering_it_again(prove, dump):
    data = BOM + b"one\r\n\ttwo \xe9\x7f\\\n" + b"=" * 90 + b"\n\x0cfour\nfive"
    assert prove(data, f"cat f | {dump}") == [1, 2, 3, 4, 5]
    assert prove(data, f"sed -n 2,4p f | {dump}") == [2, 3, 4]


def test_a_dump_that_ends_inside_a_line_does_not_prove_it(prove):
    assert prove(b"short\na line that goes past sixteen bytes\n", "xxd f | head -1") == [1]


@pytest.mark.parametrize("shown", ["\ufeffa\r\n\ufffd\r\nc\r\n", "a\n\ufffd\nc"])
def test_a_host_may_drop_the_bom_and_cr_and_replace_invalid_bytes(prove, shown):
    assert prove(BOM + b"a\r\n\xe9\r\nc\r\n", "cat f", shown) == [1, 2, 3]


@pytest.mark.slow
def test_identical_lines_are_proven_only_where_their_position_is_forced(prove):
    data = b"x\n" * 100_000
    assert prove(data, "cat f", "x\n" * 500) == []
    assert prove(data, "cat f", "x\nx\n[cut]\nx\n") == [1, 2, 100_000]
    assert len(prove(data, "cat f; echo; date")) == 100_000


def test_what_a_cut_leaves_of_a_row_does_not_prove_its_twin(prove):
    assert prove(b"x\n" * 14, "grep -n x f", "2:x\n13:x\n14:x\n") == [13, 14]
    assert prove(b"ab\nz\na\n", "grep -H a f", "f:a") == []
    assert prove(b"ab\nz\na\n", "grep -r a .", "./f:a") == []


def test_a_line_that_the_host_clipped_earns_nothing_but_its_neighbours_do(prove):
    data = b"a\n" + b"w" * 3000 + b"\nb\n" + b"v" * 3000 + b"\nc\n"
    assert prove(data, "cat f", f"a\n{'w' * 2000}...\nb\n{'v' * 2000}...\nc\n") == [1, 3, 5]


def test_the_output_of_another_file_earns_nothing(prove):
    assert prove(b"import os\na\nb\n", "cat f", "import os\nc\nd\ne\n") == []


def test_a_short_line_in_another_commands_output_is_not_taken_for_a_skipped_view(prove):
    assert prove(b"a\n}\n", "./check && sed -n 2p f", "error in {\n}\n") == []


def test_a_view_of_a_file_that_the_command_then_changes_earns_nothing(prove):
    assert prove(b"x\nx\n", "sed -n 2p f; sed -i 1d f", "x\n") == []


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)*b", ".*.*.*.*.*.*b", "((a{99}){99}){99}", "(a*)*\\1b"])
def test_a_pattern_that_backtracks_badly_still_ends(prove, pattern):
    assert prove(b"a" * 5000 + b"!\n", f"grep -E '{pattern}' f", "nothing\n") == []


def test_a_search_loads_a_bounded_number_of_files():
    loaded = set()
    shown = "".join(f"f{number}:1:x\n" for number in range(1000))
    rows = of_command("grep -rn x", "/project", shown, lambda path: loaded.add(path) or Text(b"x\n"))
    assert len(rows) == len(loaded) == 200


@pytest.mark.parametrize(("flag", "dialect"), [("-G", "basic"), ("-E", "extended"), ("-P", "perl")])
def test_patterns_match_the_lines_that_grep_matches(flag, dialect):
    rng = random.Random(flag)
    lines = ["".join(rng.choices("abA _.(+", k=rng.randint(0, 7))) for _ in range(150)]
    escape = "\\" * (dialect == "basic")
    atoms = ["a", "b", " ", ".", "\\.", "[ab]", "[^a]", "[[:upper:]]", "\\w", "\\s", f"{escape}(a{escape}|b.{escape})"]
    repeats = ["", "", "", "*", escape + "+", escape + "?", f"{escape}{{1,2{escape}}}"]
    for _ in range(60):
        body = "".join(rng.choice(atoms) + rng.choice(repeats) for _ in range(rng.randint(0, 2))) + rng.choice(atoms)
        text = rng.choice(["", "^", "\\b"]) + body + rng.choice(["", "$", "\\b", escape + "|__"])
        option = rng.choice(["-a", "-i", "-x"])
        arguments = ["grep", flag, option, "-e", text]
        found = subprocess.run(arguments, input="\n".join(lines) + "\n", capture_output=True, text=True, check=False)
        matches = Matcher(Pattern((text,), dialect, option == "-i", "line" * (option == "-x")), Budget())
        assert [line for line in lines if matches(line.encode())] == found.stdout.splitlines(), arguments


@pytest.mark.parametrize(
    ("shown", "lines"),
    [("b\n\nd\n", [2, 3, 4]), ("b\n\n[2 more lines]", [2]), ("b\n\nd\nlo", [2, 3, 4]), ("other\n\nd", [])],
)
def test_an_excerpt_is_proven_up_to_where_it_departs_from_the_file(shown, lines):
    rows = of_excerpt("/f", 2, shown, {"/f": Text(b"a\nb\n\nd\nlong\n")}.get)
    assert rows == [Row("/f", line, line - 2) for line in lines]


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/p/src", "/p/src/a.py:2: b\n/p/src/a.py-3-c"),
        ("/p/src", "src/a.py:2: b\nsrc/a.py-3-c\nsrc/a.py:1:other"),
        ("/p/src", "a.py:2:  b\na.py-3- c"),
        ("/p/src/a.py", "2: b\n3-c"),
        ("/p/src/a.py", "a.py:2:  b\na.py-3- c"),
    ],
)
def test_a_hosts_search_is_proven_row_by_row(path, shown):
    texts = dict.fromkeys(["/p/src/a.py", "/p/a.py"], Text(b"a\n b\nc\n"))
    assert of_search(path, "/p", shown, texts.get) == [Row("/p/src/a.py", 2, 0), Row("/p/src/a.py", 3, 1)]
