"""Findings that need a run. Each kind is a module here with `run(subject, results)`."""
