"""Declarations, tasks, feature.md, prompt blocks and gates."""
