"""What every question about evidence needs: a project's folder, ledger and files."""

import os
from functools import cached_property

from firsthand.evidence.tree import Tree
from firsthand.store.ledger import Ledger


class Context:
    def __init__(self, root: str, ledger: Ledger) -> None:
        self.root, self.ledger = root, ledger
        self.state = os.path.dirname(ledger.path)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.root, self.state)
