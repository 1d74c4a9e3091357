"""Slow steps leave the ledger free for other hooks, and what those store meanwhile is not lost."""

import random
import sqlite3
from contextlib import closing

import pytest

from firsthand import FileWrite, Replacement
from firsthand.leases import alignment, editor, store, text, writing
from firsthand.leases.text import Text
from firsthand.store.ledger import open_ledger

LINES = "".join(f"line {n}\n" for n in range(1, 11))
SLOW_STEPS = [
    (alignment, "align"),
    (text, "sha256"),
    (editor, "load"),
    (store.Snapshots, "get"),
    (store, "write_atomic"),
    (store.os, "unlink"),
    (writing, "write_all"),
]


def before_each_call(monkeypatch, owner, name, action):
    real = getattr(owner, name)

    def wrapped(*args, **kwargs):
        action()
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, name, wrapped)


@pytest.mark.parametrize(("owner", "step"), SLOW_STEPS, ids=[name for _, name in SLOW_STEPS])
def test_another_connection_can_write_during_a_slow_step(editor, project, monkeypatch, owner, step):
    with open_ledger(str(project.root)) as ledger:
        path = ledger.path
    locked = []

    def write():
        with closing(sqlite3.connect(path, timeout=0)) as other:
            try:
                other.execute("BEGIN IMMEDIATE")
                locked.append(False)
            except sqlite3.OperationalError:
                locked.append(True)

    monkeypatch.setattr(store, "BUDGET_BYTES", 3 * store.BLOCK)
    before_each_call(monkeypatch, owner, step, write)
    editor.has(LINES).shell("head -3 f.py")
    editor.has("new\n" + LINES).shell("head -5 f.py")
    anchor = editor.has("newer\n" + LINES).anchors()[3]
    assert editor.edit({"from": anchor, "text": "two"}).ok
    assert editor.tool("edit", undo="f.py").ok
    replace = FileWrite(str(editor.path), None, (Replacement("line 4", "four"),))
    editor.before(replace)
    editor.has(editor.text.replace("line 4", "four")).after(replace)
    editor.shell("sed -i s/four/4/ f.py")
    assert set(locked) == {False}


@pytest.mark.parametrize("slow", ["read", "edit"])
def test_a_lease_earned_during_another_update_is_kept(editor, monkeypatch, slow):
    anchor = editor.has(LINES).anchors("1")[1]
    pending = ["sed -n 9p f.py"]

    def read_meanwhile():
        if pending:
            editor.shell(pending.pop())

    before_each_call(monkeypatch, store.Snapshots, "keep", read_meanwhile)
    if slow == "read":
        editor.shell("head -2 f.py")
    else:
        assert editor.edit({"from": anchor, "text": "one"}).ok
    assert editor.seen() == [[1, 2], [9, 9]]


def test_the_head_of_a_long_file_costs_the_lines_shown_and_those_changed(editor, monkeypatch):
    body = "".join(f"{n}\n" for n in range(2 * alignment.LONG_TEXT))
    monkeypatch.setattr(Text, "lines", property(lambda text: pytest.fail("The whole file was split.")))
    editor.has(body).shell("head -3 f.py")
    editor.has("first\n" + body).shell("tail -n 1 f.py")
    last = 2 * alignment.LONG_TEXT + 1
    assert editor.seen() == [[2, 4], [last, last]]


def test_a_long_text_is_aligned_as_a_short_one_is(monkeypatch):
    monkeypatch.setattr(alignment, "LONG_TEXT", 0)
    chance = random.Random(1)
    for _ in range(300):
        old = [chance.choice([b"twin\n", b"\n", b"%d\n" % n]) for n in range(chance.randint(0, 40))]
        new, at = list(old), chance.randint(0, len(old))
        new[at : at + chance.randint(0, 3)] = chance.choices([b"twin\n", b"other\n"], k=chance.randint(0, 3))
        assert alignment.align_texts(Text(b"".join(old)), Text(b"".join(new))) == alignment.align(old, new)


def test_a_changed_stretch_past_the_limit_counts_as_changed(monkeypatch):
    monkeypatch.setattr(alignment, "LONG_TEXT", 0)
    monkeypatch.setattr(alignment, "MAX_LINES", 3)
    old, new = Text(b"a\nb\nc\nd\ne\nf\n"), Text(b"a\nB\nc\nd\nE\nf\n")
    assert alignment.align_texts(old, new) == [(1, 1, 1), (6, 6, 1)]
