"""Proposing a project's checks by reading its files. Nothing is run.

`folders` lists where to look, `ecosystems` says what each language would run there, `scripts` follows a script or
target to the programs that it starts, and `search` keeps each suite once.
"""

from firsthand.detect.search import Findings, Proposal, example_command, find_checks, is_readable

__all__ = ["Findings", "Proposal", "example_command", "find_checks", "is_readable"]
