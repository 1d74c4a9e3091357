"""What a command line really runs. Scripts and recipes are read, never run. `table.py` lists the launchers."""

from firsthand.evidence.resolving.model import Step
from firsthand.evidence.resolving.steps import resolve

__all__ = ["Step", "resolve"]
