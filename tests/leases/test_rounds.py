import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firsthand.leases.alignment import align
from firsthand.leases.splicing import Splice, apply
from firsthand.leases.text import Text
from tests.leases.rounds import play

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)
snippets = st.lists(st.sampled_from([b"a", b"b", b"\n", b"\r\n"]), max_size=14).map(b"".join)


@pytest.mark.slow
def test_no_mix_of_views_changes_and_edits_hits_a_wrong_line_or_byte(tmp_path):
    tally = play(str(tmp_path.resolve()), 600, seed=7)
    assert (tally["wrong edits"], tally["stray bytes"]) == (0, 0)
    assert tally["needless refusals"] < 0.1 * tally["possible"]


@seeded
@given(snippets, snippets)
def test_an_alignment_pairs_only_equal_lines_in_order(old, new):
    old, new = Text(old).lines, Text(new).lines
    pairs = [(block.old + n, block.new + n) for block in align(old, new) for n in range(block.size)]
    assert all(old[i - 1] == new[j - 1] for i, j in pairs)
    assert [list(side) for side in zip(*pairs, strict=True)] == [sorted(set(side)) for side in zip(*pairs, strict=True)]


@seeded
@given(snippets, st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4), snippets), min_size=1, max_size=3))
def test_splicing_accounts_for_every_line(data, steps):
    old, splices, at = Text(data), [], 0
    for skip, size, new in steps:
        start, at = min(at + skip, len(data)), min(at + skip + size, len(data))
        splices.append(Splice(start, at, new))
    result = apply(old, splices)
    kept = {block.new + n: block.old + n for block in result.blocks for n in range(block.size)}
    touched = {number for _, (first, last) in result.touched for number in range(first, last + 1)}
    assert all(old.content(i) == result.text.content(j) for j, i in kept.items())
    assert touched | set(kept) == set(range(1, len(result.text) + 1))
