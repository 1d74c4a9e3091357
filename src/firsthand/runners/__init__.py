"""Test runners: how each is called, and how its results are read. `table.py` lists them."""

from firsthand.runners.recognition import test_run

__all__ = ["test_run"]
