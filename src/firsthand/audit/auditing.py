"""From transcripts to the audit, as plain data."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from firsthand.audit import claude, codex, pi, sources
from firsthand.audit.judge import Judge
from firsthand.audit.steps import Call, Delegation, Reader, Record, Step, Unknown
from firsthand.audit.tally import COUNTS, Tally
from firsthand.config import Check, Config
from firsthand.files import is_within
from firsthand.hosts.adapter import Malformed
from firsthand.hosts.setup.starter import usual_check

READERS: tuple[tuple[Callable[[Record], bool], Callable[[], Reader]], ...] = (
    (claude.recognises, claude.Claude),
    (pi.recognises, pi.Pi),
    (codex.recognises, codex.Codex),
)
# The other gates depend on what the agent would have declared or ticked, or on firsthand's own files.
FORESEEN = ("destructive", "classify", "lease", "delegate", "commit", "stop")
MISSHAPEN = (Malformed, AttributeError, LookupError, TypeError, ValueError, RuntimeError)


class Auditor:
    def __init__(self, settings: Config, root: str, progress: Callable[[int], None] = lambda _: None) -> None:
        """`settings` are those of the project `root`. Its checks are applied only to its own sessions."""
        self._settings, self._root, self._progress = settings, root, progress
        self._read: set[str] = set()
        self._usual = usual_check()

    def audit(self, paths: Sequence[str]) -> dict[str, Any]:
        tallies, skipped = [], []
        for path in sorted(paths, key=lambda path: os.path.basename(path).startswith("agent-")):
            try:
                if path not in self._read:
                    tally = self._transcript(path)
                    if tally.host:
                        tallies.append(tally)
                    else:
                        skipped.append({"path": path, "why": "it is no transcript of Claude Code, Codex or pi"})
            except OSError as error:
                skipped.append({"path": path, "why": error.strerror or str(error)})
        total = {name: sum(tally.counts[name] for tally in tallies) for name in COUNTS}
        spoke = sum((tally.gates for tally in tallies), Counter[str]())
        gates = {
            name: {"mode": mode, "spoke": (0 if mode == "off" else spoke[name]) if name in FORESEEN else None}
            for name, (mode, _) in self._settings.gates.items()
        }
        return {
            "total": {"transcripts": len(tallies), **total},
            "gates": gates,
            "transcripts": [tally.data() for tally in tallies],
            "skipped": skipped,
        }

    def _transcript(self, path: str) -> Tally:
        tally, judge = Tally(path), None
        for file, step in self._steps(path, tally, sources.subagent_files(path)):
            judge = judge or self._judge(tally)
            try:
                judge.take(step, file)
            except MISSHAPEN:
                tally.counts["unreadable_lines"] += 1
        if judge:
            judge.end_turn()
        return tally

    def _judge(self, tally: Tally) -> Judge:
        ours = os.path.isabs(tally.cwd) and "\0" not in tally.cwd and is_within(os.path.realpath(tally.cwd), self._root)
        checks: tuple[Check, ...] = self._settings.checks if ours else ()
        return Judge(tally, self._settings, checks, checks or (self._usual,))

    def _steps(self, path: str, tally: Tally, subagents: dict[str, str], skip: int = 0) -> Iterator[tuple[str, Step]]:
        """A subagent's file is read where its result comes back. `skip` of its calls were in `progress` records."""
        self._read.add(path)
        reader: Reader | None = None
        for line, record in sources.records(path, self._progress):
            if record is None:
                tally.counts["unreadable_lines"] += 1
                continue
            tally.counts["records"] += 1
            reader = reader or next((make() for recognises, make in READERS if recognises(record)), None)
            for step in _read(reader, record, line, tally) if reader else ():
                if reader and path == tally.path:
                    tally.host, tally.cwd, tally.subagent = reader.host, str(reader.cwd), reader.subagent
                if isinstance(step, Delegation):
                    yield from self._subagent(step.agent, reader, tally, subagents)
                elif isinstance(step, Call) and skip:
                    skip -= 1
                else:
                    yield path, step
        if reader:
            tally.host, tally.cwd = tally.host or reader.host, tally.cwd or str(reader.cwd)
            yield from ((path, call) for call in reader.pending.drain())
        for agent in list(subagents) if path == tally.path else ():
            yield from self._subagent(agent, reader, tally, subagents)

    def _subagent(
        self, agent: str, parent: Reader | None, tally: Tally, subagents: dict[str, str]
    ) -> Iterator[tuple[str, Step]]:
        beside = os.path.join(os.path.dirname(tally.path), f"agent-{os.path.basename(agent)}.jsonl")  # older releases
        path = subagents.pop(agent, beside)
        if path not in self._read and os.path.isfile(path):
            tally.counts["subagent_files"] += 1
            yield from self._steps(
                path, tally, subagents, parent.nested[agent] if isinstance(parent, claude.Claude) else 0
            )


def _read(reader: Reader, record: Record, line: int, tally: Tally) -> list[Step]:
    """The formats are the hosts' own business, so a record of another shape is counted and passed over."""
    try:
        return list(reader.steps(record, line))
    except Unknown:
        tally.unknown(record.get("type"))
    except MISSHAPEN:
        tally.counts["unreadable_lines"] += 1
    return []
