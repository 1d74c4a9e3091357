import pytest

from firsthand.shell import explain
from firsthand.shell.sed import Command, line_edits, parse


def test_a_script_is_read_as_commands_with_their_addresses():
    assert parse(["2, /a;b/ !{ s/;/p/g; w out", "}"]) == [
        Command("{", "2", "/a;b/", True, ""),
        Command("s", "", "", False, "/;/p/g"),
        Command("w", "", "", False, "out"),
        Command("}", "", "", False, ""),
    ]


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [
        ("'3d; 5,9s/1;2d/x/'", [(3, 3), (5, 9)]),
        ("'4,$d'", [(4, 4)]),
        ("'2a text; 7d'", [(2, 2)]),
        ("-e '2a text' -e 7d", [(2, 2), (7, 7)]),
        ("-e '2a\\' -e '7 dwarfs'", [(2, 2)]),
        ("'/x/d; 7d'", [(7, 7)]),
        ("'3e date'", [(3, 3)]),
        ("1~2d", []),
    ],
)
def test_an_edit_in_place_names_the_lines_that_it_numbers(arguments, numbers):
    (call,) = explain(f"sed -i {arguments} f").calls
    assert line_edits(call) == (["f"], numbers)
