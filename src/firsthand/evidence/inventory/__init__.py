"""Tests and harness files, read from their source. Nothing here touches a file or a process, or runs project code."""

from firsthand.evidence.inventory.comparing import compare
from firsthand.evidence.inventory.finding import find
from firsthand.evidence.inventory.harness_changes import narrowing
from firsthand.evidence.inventory.languages import may_hold_tests
from firsthand.evidence.inventory.model import Comparison, Role, Weakening
from firsthand.evidence.inventory.reading import outline
from firsthand.evidence.inventory.roles import role
from firsthand.evidence.inventory.versions import same_body
from firsthand.store.records.inventory import Outline, TestCase

__all__ = [
    "Comparison",
    "Outline",
    "Role",
    "TestCase",
    "Weakening",
    "compare",
    "find",
    "may_hold_tests",
    "narrowing",
    "outline",
    "role",
    "same_body",
]
