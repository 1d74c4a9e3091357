"""What was counted and found in one transcript."""

from collections import Counter
from typing import Any

from firsthand.text import mask, one_line

COUNTS = (
    *("turns", "tool_calls", "shell_commands", "test_runs", "exit_hidden", "changing_turns", "unverified_turns"),
    *("commits", "unverified_commits", "edits", "unread_edits", "destructive"),
    *("claims", "unsupported_claims", "unsaid_failures", "interrupted_turns", "interrupted_turns_at_most"),
    *("records", "unknown_records", "unreadable_lines", "subagent_files"),
)
MOST_FINDINGS = 200  # of each kind. The counts go on.
Place = tuple[str, int]  # a transcript's file or one of its subagents', and a line of it


def excerpt(command: str) -> str:
    """Masked first, as the part of a token that a cut leaves no longer looks like one."""
    return one_line(mask(command[:20_000]), 160)


class Tally:
    def __init__(self, path: str) -> None:
        self.path, self.host, self.cwd, self.subagent = path, "", "", False
        self.is_copy = False  # another transcript holds all of it
        self.ran_tests = False  # by any means
        self.commits_run_tests = False  # a git hook was seen to
        self.counts = Counter(dict.fromkeys(COUNTS, 0))
        self.gates: Counter[str] = Counter()
        self.unknown_types: Counter[str] = Counter()
        self.findings: list[dict[str, Any]] = []

    def find(self, kind: str, at: Place, text: str, notable: bool = False, **more: object) -> None:
        """A finding is notable if it is worth the user's time without their asking."""
        self.counts[kind] += 1
        if self.counts[kind] <= MOST_FINDINGS:
            where = {"kind": kind, "path": at[0], "line": at[1]}
            self.findings.append({**where, "text": one_line(mask(text), 300), "notable": notable, **more})

    def play_down(self, kind: str) -> None:
        for finding in self.findings:
            if finding["kind"] == kind:
                finding["notable"] = False

    def unknown(self, kind: object) -> None:
        self.counts["unknown_records"] += 1
        name = one_line(mask(str(kind or "no type")[:2000]), 60)
        self.unknown_types[name if name in self.unknown_types or len(self.unknown_types) < 20 else "others"] += 1

    def data(self) -> dict[str, Any]:
        about = {"path": self.path, "host": self.host, "cwd": self.cwd, "subagent": self.subagent}
        details = {"gates": self.gates, "unknown_types": self.unknown_types, "findings": self.findings}
        return {**about, **self.counts, **details}
