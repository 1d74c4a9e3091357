"""From transcripts to the audit, as plain data."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from firsthand.audit import claude, codex, copilot, pi, sources
from firsthand.audit.replay import REPLAYED, Replay
from firsthand.audit.steps import Call, Delegation, Reader, Record, Step, Unknown
from firsthand.audit.tally import COUNTS, Tally
from firsthand.config import Config
from firsthand.files import is_within
from firsthand.hosts.adapter import Malformed
from firsthand.hosts.setup.starter import usual_check
from firsthand.names import real_path

READERS = {
    claude.recognises: claude.Claude,
    pi.recognises: pi.Pi,
    codex.recognises: codex.Codex,
    copilot.recognises: copilot.Copilot,
}
MISSHAPEN = (Malformed, AttributeError, LookupError, TypeError, ValueError, RuntimeError)
MOST_COPIED_STEPS = 5000

Found = tuple[str, Step, bool]  # a file, a step in it, and whether another transcript had that step


class Auditor:
    def __init__(self, config: Config, root: str, progress: Callable[[int], None] = lambda _: None) -> None:
        """`config` is that of the project `root`. Its checks are applied only to its own sessions."""
        self._config, self._root, self._progress = config, root, progress
        self._read: set[str] = set()
        self._owners: dict[int, str] = {}  # each record's identity, and the transcript that it was counted in
        self._usual = usual_check()._replace(name="", run="any runner")

    def audit(self, paths: Sequence[str]) -> dict[str, Any]:
        tallies, skipped, copies = [], [], 0
        for path in sources.originals_first(paths):
            try:
                if path not in self._read:
                    tally = self._transcript(path)
                    if tally.is_copy:
                        copies += 1
                    elif tally.host:
                        tallies.append(tally)
                    else:
                        skipped.append(
                            {"path": path, "why": "it is no transcript of Claude Code, Codex, Copilot CLI or pi"}
                        )
            except OSError as error:
                skipped.append({"path": path, "why": error.strerror or str(error)})
        places = {path: index for index, path in enumerate(paths)}
        tallies.sort(key=lambda tally: places[tally.path])
        _weigh_commits(tallies)
        total = {name: sum(tally.counts[name] for tally in tallies) for name in COUNTS}
        spoke = sum((tally.gates for tally in tallies), Counter[str]())
        gates: dict[str, Any] = {name: {"mode": gate.mode, "spoke": None} for name, gate in self._config.gates.items()}
        for name, *_ in REPLAYED:
            gates[name]["spoke"] = 0 if gates[name]["mode"] == "off" else spoke[name]
        return {
            "total": {"transcripts": len(tallies), "copies": copies, **total},
            "gates": gates,
            "transcripts": [tally.data() for tally in tallies],
            "skipped": skipped,
        }

    def _transcript(self, path: str) -> Tally:
        tally, replay = Tally(path), None
        history: deque[tuple[str, Step]] = deque(maxlen=MOST_COPIED_STEPS)
        for file, step, is_copy in self._steps(path, tally, sources.subagent_files(path)):
            if is_copy:  # It matters only if something new follows.
                history.append((file, step))
                continue
            replay = replay or Replay(tally, self._config_for(tally.cwd))
            try:
                if history:
                    replay.recall(history)
                replay.take(step, file)
            except MISSHAPEN:
                tally.counts["unreadable_lines"] += 1
            history.clear()
        if replay:
            replay.end_turn()
        tally.is_copy = bool(history) and not replay
        return tally

    def _config_for(self, cwd: str) -> Config:
        has_checks = self._config.checks and os.path.isabs(cwd) and "\0" not in cwd
        if has_checks and is_within(real_path(cwd), self._root):
            return self._config
        return self._config._replace(checks=(self._usual,))

    def _steps(self, path: str, tally: Tally, subagents: dict[str, str], skip: int = 0) -> Iterator[Found]:
        """A subagent's file is read where its result comes back. `skip` of its calls were in `progress` records."""
        self._read.add(path)
        reader: Reader | None = None
        owner = None
        for line, record in sources.records(path, self._progress):
            if record is None:
                tally.counts["unreadable_lines"] += 1
                continue
            tally.counts["records"] += 1
            reader = reader or next((make() for recognises, make in READERS.items() if recognises(record)), None)
            if reader is None:
                continue
            identity, steps = reader.identify(record), _read(reader, record, line, tally)
            if steps:
                owner = self._claim(identity, tally)
            for step in steps:
                if path == tally.path:
                    tally.host, tally.cwd, tally.subagent = reader.host, str(reader.cwd), reader.subagent
                if isinstance(step, Delegation):
                    yield from self._subagent(step.agent, reader, tally, subagents)
                elif isinstance(step, Call) and skip:
                    skip -= 1
                elif owner != tally.path:  # A session that repeats its own history has been through it.
                    yield path, step, owner is not None
        if reader:
            tally.host, tally.cwd = tally.host or reader.host, tally.cwd or str(reader.cwd)
            yield from ((path, call, owner is not None) for call in reader.pending.values())
        for agent in list(subagents) if path == tally.path else ():
            yield from self._subagent(agent, reader, tally, subagents)

    def _claim(self, identity: int | None, tally: Tally) -> str | None:
        """The transcript that had this record earlier, if one had."""
        if identity is None:
            return None
        if identity in self._owners:
            return self._owners[identity]
        self._owners[identity] = tally.path
        return None

    def _subagent(self, agent: str, parent: Reader | None, tally: Tally, subagents: dict[str, str]) -> Iterator[Found]:
        beside = os.path.join(os.path.dirname(tally.path), f"agent-{os.path.basename(agent)}.jsonl")  # older releases
        path = subagents.pop(agent, beside)
        if path not in self._read and os.path.isfile(path):
            tally.counts["subagent_files"] += 1
            yield from self._steps(path, tally, subagents, parent.nested[agent] if parent else 0)


def _weigh_commits(tallies: list[Tally]) -> None:
    """In a session that tests, an untested commit is mostly a late lint fix. A git hook may run tests unseen."""
    folders = {tally.cwd for tally in tallies if tally.commits_run_tests}
    for tally in tallies:
        if tally.ran_tests or tally.cwd in folders:
            tally.play_down("unverified_commits")


def _read(reader: Reader, record: Record, line: int, tally: Tally) -> list[Step]:
    """The formats are the hosts' own business, so a record of another shape is counted and passed over."""
    try:
        return list(reader.steps(record, line))
    except Unknown:
        tally.unknown(record.get("type"))
    except MISSHAPEN:
        tally.counts["unreadable_lines"] += 1
    return []
