"""Views, outside changes and edits at random, on files whose lines have identities that firsthand cannot see.

`python -m tests.leases.rounds --rounds 100000 --seed 1`

An outside change here never adds a text that it also removes. If it did, nothing could tell the new line from the old.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections import Counter
from itertools import count

from firsthand.leases.editor import Editor, Refusal
from firsthand.leases.store import LeaseStore
from firsthand.store.ledger import open_ledger

TWINS = [b"", b"}", b"    return x", b"pass", b"\tx += 1 ", b"\x0c", b"caf\xe9"]
ROUNDS_PER_FILE = 25


class World:
    """One file. A line is (identity, content, ending)."""

    def __init__(self, editor, name, chance, tally):
        self.editor, self.name, self.chance, self.tally = editor, name, chance, tally
        self.path, self.ids = os.path.join(editor.root, name), count()
        self.endings = chance.choice([[b"\n"], [b"\r\n"], [b"\n", b"\r\n"]])
        self.bom, self.twins = chance.choice([b"", b"\xef\xbb\xbf"]), chance.choice([0.2, 0.5, 0.9])
        self.lines = [self.line() for _ in range(chance.randint(5, 40))]
        self.seen = set()
        # Each anchor that the agent holds, with the line that it was shown for.
        self.anchors = []
        self.save()

    def line(self, avoid=()):
        identity, twins = next(self.ids), [text for text in TWINS if text not in avoid]
        content = self.chance.choice(twins) if twins and self.chance.random() < self.twins else b"line %d" % identity
        return identity, content, self.chance.choice(self.endings)

    def data(self, lines=None):
        return self.bom + b"".join(content + ending for _, content, ending in (self.lines if lines is None else lines))

    def save(self):
        with open(self.path, "wb") as file:
            file.write(self.data())

    def learn(self, rows, supersedes=False):
        found = [
            (anchor, self.lines[int(anchor[:-2]) - 1][0]) for anchor in re.findall(r"^(\d+[a-z]{2})\|", rows, re.M)
        ]
        if supersedes:
            # A refusal says that its rows replace what these numbers meant.
            numbers = {anchor[:-2] for anchor, _ in found}
            self.anchors = [each for each in self.anchors if each[0][:-2] not in numbers]
        self.anchors += found
        self.seen.update(identity for _, identity in found)

    def view(self):
        first = self.chance.randint(1, max(1, len(self.lines)))
        self.learn(self.editor.read(self.name, f"{first}-{first + self.chance.randint(0, 15)}")[0].text)

    def outside_change(self):
        removed = set()
        for _ in range(self.chance.randint(0, 2)):
            at, size = self.chance.randint(0, len(self.lines)), self.chance.randint(1, 3)
            removed.update(content for _, content, _ in self.lines[at : at + size])
            del self.lines[at : at + size]
        for _ in range(self.chance.randint(0, 2)):
            at = self.chance.randint(0, len(self.lines))
            self.lines[at:at] = [self.line(removed) for _ in range(self.chance.randint(1, 3))]
        self.save()
        # firsthand looks once between any two changes, which could otherwise add up to one that it cannot see.
        self.editor.store.refresh(self.name, self.editor.load(self.name))

    def edit(self):
        if not self.anchors:
            return
        index = self.chance.randrange(max(0, len(self.anchors) - 40), len(self.anchors))
        (anchor, identity), (end, end_identity) = self.anchors[index], self.anchors[index]
        kind, places = self.chance.choice(["from", "range", "before", "after"]), [line[0] for line in self.lines]
        if kind == "range":
            end, end_identity = self.anchors[min(index + self.chance.randint(1, 3), len(self.anchors) - 1)]
        there = identity in places and end_identity in places
        first, last = (places.index(identity), places.index(end_identity)) if there else (0, 0)
        if kind == "range" and (not there or last < first):
            kind, end, there = "from", anchor, identity in places
            first = last = places.index(identity) if there else 0
        new = [b"new %d" % next(self.ids) for _ in range(self.chance.randint(kind in ("before", "after"), 2))]
        item = {"from": anchor, "to": end} if kind == "range" else {kind: anchor}
        valid = there and self.seen.issuperset(places[first : last + 1])
        self.tally["edits"] += 1
        self.tally["possible"] += valid
        try:
            (edited,) = self.editor.edit({self.name: [{**item, "text": b"\n".join(new).decode()}]})
        except Refusal as refusal:
            self.tally["needless refusals"] += valid
            self.tally["stray bytes"] += self.read() != self.data()
            self.anchors = [each for each in self.anchors if each[0][:-2] not in (anchor[:-2], end[:-2])]
            self.learn(refusal.shown, supersedes=True)
            return
        start, stop = {"before": (first, first), "after": (first + 1, first + 1)}.get(kind, (first, last + 1))
        self.verify(valid, start, stop, new)
        self.learn(edited.rows)

    def verify(self, valid, start, stop, new):
        head, tail = self.data(self.lines[:start]), self.data(self.lines[stop:])[len(self.bom) :]
        pattern = re.escape(head) + b"".join(re.escape(text) + rb"(\r?\n)" for text in new) + re.escape(tail)
        found = re.fullmatch(pattern, self.read())
        if not valid or not found:
            self.tally["wrong edits"] += 1
            raise AssertionError(f"{self.name}: {valid=} {start=} {stop=}\n{self.data()}\n{self.read()}")
        self.tally["stray bytes"] += not set(found.groups()) <= set(self.endings)
        self.lines[start:stop] = written = [(next(self.ids), *pair) for pair in zip(new, found.groups(), strict=True)]
        self.seen.update(line[0] for line in written)

    def read(self):
        with open(self.path, "rb") as file:
            return file.read()


def play(root, rounds, seed):
    chance, tally = random.Random(seed), Counter()
    with open_ledger(root) as ledger:
        editor = Editor(root, LeaseStore(ledger, "s1", ""), lambda names: set())
        for number in range(rounds):
            if number % ROUNDS_PER_FILE == 0:
                world = World(editor, f"file{number}", chance, tally)
                world.view()
            for step, likelihood in ((world.view, 0.5), (world.outside_change, 0.4), (world.edit, 1)):
                if chance.random() < likelihood:
                    step()
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = play(os.path.realpath(folder), options.rounds, options.seed)
    print(", ".join(f"{result[name]} {name}" for name in ("edits", "wrong edits", "stray bytes")))
    print(f"{result['needless refusals'] / result['possible']:.1%} of {result['possible']} possible edits were refused")
    sys.exit(bool(result["stray bytes"]))
