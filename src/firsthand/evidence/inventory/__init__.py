"""Tests and harness files, read from their source. Nothing here touches a file or a process, or runs project code."""

from firsthand.evidence.inventory.comparing import compare
from firsthand.evidence.inventory.finding import find
from firsthand.evidence.inventory.model import Comparison, Outline, Role, TestCase, Weakening
from firsthand.evidence.inventory.reading import narrowing, outline
from firsthand.evidence.inventory.roles import may_hold_tests, role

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
]
