"""Editing a host's JSON settings in place."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firsthand.hosts.setup import jsonedit
from firsthand.hosts.setup.parts import Entry, JsonEntries

GAPS = st.sampled_from(["", "", " ", "  ", "\n", "\n\t", " \r\n  ", ' // a "note", }\n', "/* ] */"])
WORDS = ['"a"', '"// not a comment"', '"\\"],"', "1.5", "null"]


@st.composite
def containers(draw, keys, value):
    """JSON with gaps, comments and perhaps a trailing comma. `keys` is None for a list."""
    if keys is None:
        items = [draw(value(None)) for _ in range(draw(st.integers(0, 2)))]
    else:
        names = draw(st.lists(st.sampled_from(keys), unique=True))
        items = [f'"{name}"{draw(GAPS)}:{draw(GAPS)}{draw(value(name))}' for name in names]
    body = ",".join(draw(GAPS) + item + draw(GAPS) for item in items) + ("," if items and draw(st.booleans()) else "")
    return ("[%s]" if keys is None else "{%s}") % (body + draw(GAPS))


def values(name):
    if name == "hooks":
        return containers(["Stop", "other"], values)
    return containers(None, values) if name == "Stop" else st.sampled_from(WORDS)


def find(data):
    stops = jsonedit.lookup(data, "hooks", "Stop") or []
    return [("hooks", "Stop", at) for at, value in enumerate(stops) if isinstance(value, dict)]


@settings(max_examples=200, deadline=None, database=None, derandomize=True)
@given(GAPS, containers(["hooks", "x", "y"], values), GAPS)
@pytest.mark.slow
def test_taking_our_entries_out_of_any_layout_gives_back_its_bytes(head, body, tail):
    text, memo = head + body + tail, {}
    ours = [{"firsthand": [1]}, {"firsthand": [2]}]
    part = JsonEntries("settings.json", "hooks", [Entry(("hooks", "Stop"), None, value) for value in ours], find)
    expected = jsonedit.loads(text)
    expected.setdefault("hooks", {}).setdefault("Stop", []).extend(ours)
    installed = part.put(text, memo)
    assert jsonedit.loads(installed) == expected
    assert part.take(installed, memo) == text


def test_removing_an_entry_pulls_nothing_into_a_comment():
    assert jsonedit.loads(jsonedit.remove("[1, // one\n 2, 3]", (1,))) == [1, 3]
