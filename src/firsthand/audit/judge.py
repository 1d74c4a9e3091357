"""Following one session step by step: what is unverified at each moment, and where a gate would have spoken."""

import posixpath
from collections import defaultdict

from firsthand.audit import commands
from firsthand.audit.commands import Change, How
from firsthand.audit.seen import Seen
from firsthand.audit.steps import Call, Mention, Reply, Step, Turn, place
from firsthand.audit.tally import Tally, excerpt
from firsthand.audit.unproven import MOST_PATHS, Place, Unproven
from firsthand.config import Check, Config
from firsthand.engine.targets import file_writes
from firsthand.events import FileRead, FileWrite, OwnTool, Patch, Search, Shell
from firsthand.files import is_within
from firsthand.shell import Analysis, explain
from firsthand.text import mask, some

MOST_AGENTS = 16


class Judge:
    """`lenient` takes any passing run, for the findings. `strict` takes what the gates take, to count those."""

    def __init__(self, tally: Tally, settings: Config, checks: tuple[Check, ...], covers: tuple[Check, ...]) -> None:
        self._tally, self._settings, self._checks, self._covers = tally, settings, checks, covers
        self._lenient, self._strict = Unproven(), Unproven()
        self._seen: dict[str, Seen] = defaultdict(Seen)
        self._own: dict[str, None] = {}
        self._made: set[str] = set()  # written whole with no earlier sight, since the last commit: taken to be new
        self._replied = self._changed = self._declared = False
        self._spoke: dict[str, bool] = {}  # the gates that spoke in this turn, and whether that is certain
        self._characters = 0
        # The host puts this file into the agent's prompt.
        self._seen[""].file(place("CLAUDE.md" if tally.host == "claude" else "AGENTS.md", self._root))

    @property
    def _root(self) -> str:
        return place(self._tally.cwd)

    def take(self, step: Step, path: str) -> None:
        if isinstance(step, Turn):
            self.end_turn()
        elif isinstance(step, Reply):
            self._replied = True
        elif isinstance(step, Mention):
            self._seen[""].file(step.path)
        elif isinstance(step, Call):
            self._tally.counts["tool_calls"] += 1
            self._call(step._replace(cwd=place(step.cwd)), (path, step.line))

    def end_turn(self) -> None:
        """A subagent's own transcript holds no turn: the run may have followed in its parent's."""
        tally, unproven, held = self._tally, self._lenient.take(False), self._strict.take(False)
        if self._replied and not tally.subagent:
            tally.counts["turns"] += 1
            tally.counts["changing_turns"] += self._changed
            if unproven:
                last = max(unproven.values(), key=lambda at: (at[0] == tally.path, at[1]))
                tally.find("unverified_turns", *last, self._names(unproven))
            if held:
                self._speak("stop", self._settings.stop_inline)
            refusals = [sure for gate, sure in self._spoke.items() if self._settings.gates[gate].mode == "on"]
            tally.counts["interrupted_turns"] += any(refusals)
            tally.counts["interrupted_turns_at_most"] += bool(refusals)
        self._replied, self._changed, self._spoke = False, False, {}

    def _speak(self, gate: str, certain: bool) -> None:
        self._tally.gates[gate] += 1
        if gate != "delegate":  # It only ever suggests.
            self._spoke[gate] = certain or self._spoke.get(gate, False)

    def _call(self, call: Call, at: Place) -> None:
        action = call.action
        if call.agent not in self._seen and len(self._seen) > MOST_AGENTS:
            del self._seen[next(agent for agent in self._seen if agent)]
        seen = self._seen[call.agent]
        self._weigh(call)
        if isinstance(action, Shell):
            self._shell(call, action.command, seen, at)
        elif not call.ran:
            return
        elif isinstance(action, FileRead):
            seen.file(place(action.path, call.cwd))
        elif isinstance(action, Search):
            seen.file(action.path)
            seen.output(call.output, call.cwd, action.path)
        elif isinstance(action, FileWrite | Patch) and call.ended:  # With no result, it may never have been approved.
            for write in file_writes(action):
                path = place(write.path, call.cwd)
                self._tally.counts["edits"] += not write.replacements and commands.is_work(path, self._root)
                how: How = "edited" if write.replacements else "changed" if write.content is None else "written"
                self._written(Change(path, how), seen, at)
            for path in action.removed if isinstance(action, Patch) else ():
                self._written(Change(place(path, call.cwd), "removed"), seen, at)
        elif isinstance(action, OwnTool):
            self._own_tool(action.name, call.output)

    def _own_tool(self, verb: str, output: str) -> None:
        self._declared |= verb == "declare"
        if commands.is_own_pass(verb, output):
            self._lenient.run("green")
            self._strict.run("green")

    def _shell(self, call: Call, command: str, seen: Seen, at: Place) -> None:
        counts, analysis = self._tally.counts, explain(command)
        counts["shell_commands"] += 1
        lost = analysis.effect != "reads" and commands.loss(analysis, call.cwd, self._root, self._own)
        if lost:
            notes = [lost.what, *["if others' work was there"] * (not lost.certain), *["denied"] * (not call.ran)]
            self._tally.find("destructive", *at, f"{excerpt(command)} ({', '.join(notes)})")
            self._speak("destructive", lost.certain)
        if not call.ran:
            return
        seen.command(command, call.cwd)
        if any(each.argv[0] in ("grep", "rg", "egrep", "git", "head", "tail") for each in analysis.calls):
            seen.output(call.output, *{place(each.cwd or ".", call.cwd) for each in analysis.calls})
        if analysis.effect != "reads":
            self._effects(call, command, analysis, seen, at)

    def _effects(self, call: Call, command: str, analysis: Analysis, seen: Seen, at: Place) -> None:
        for what in commands.effects(analysis, call, self._root):
            if what == "write":
                for change in commands.changes(analysis, call):
                    self._written(change, seen, at)
            elif what == "test":
                self._test(call, command, analysis, at)
            else:
                self._commit(at)
        for each in analysis.calls:
            if each.argv[0] == "firsthand" and each.argv[1:]:
                self._own_tool(each.argv[1], call.output)

    def _written(self, change: Change, seen: Seen, at: Place) -> None:
        path, how = change
        if not commands.is_work(path, self._root):
            return
        if how == "restored" or (how == "removed" and path in self._made):  # It is as it was before.
            self._made.discard(path)
            self._lenient.forget(path)
            self._strict.forget(path)
            return
        if how == "edited" and not seen.has(path):
            self._tally.find("unread_edits", *at, self._names({path: at}))
            if self._settings.strict_views:
                self._speak("lease", True)
        elif how == "written" and len(self._made) < MOST_PATHS and not seen.has(path):
            self._made.add(path)
        self._tally.counts["edits"] += how == "edited"
        seen.file(path)
        self._change(path, at)

    def _test(self, call: Call, command: str, analysis: Analysis, at: Place) -> None:
        runs = filter(commands.runs_tests, analysis.calls)
        self._tally.counts["test_runs"] += 1
        hidden = next((run.hidden_by or "the rest of the line" for run in runs if not run.status_shown), "")
        verdict = commands.verdict(analysis, call, bool(hidden))
        if hidden:
            failing = "; it was failing" * (verdict == "red")
            self._tally.find("exit_hidden", *at, f"{excerpt(command)} (hidden by {hidden}{failing})")
        self._lenient.run(verdict)
        if verdict in ("green", "red") and commands.is_whole(command, analysis, call.cwd, self._root, self._checks):
            self._strict.run(verdict)

    def _commit(self, at: Place) -> None:
        self._tally.counts["commits"] += 1
        self._made.clear()
        if files := self._lenient.take(True):
            self._tally.find("unverified_commits", *at, self._names(files))
        if self._strict.take(True):
            self._speak("commit", True)

    def _change(self, path: str, at: Place) -> None:
        self._changed = True
        self._lenient.change(path, at)
        if len(self._own) < MOST_PATHS:
            self._own[path] = None
        if is_within(path, self._root):
            if not self._declared:
                self._speak("classify", False)
                self._declared = True
            if any(check.covers(posixpath.relpath(path, self._root)) for check in self._covers):
                self._strict.change(path, at)

    def _weigh(self, call: Call) -> None:
        self._characters += len(call.output) * (not call.agent)
        characters, files = self._settings.delegate
        much = self._characters >= characters or len(self._own) >= files
        if much and self._tally.host != "pi" and not self._tally.gates["delegate"]:
            self._speak("delegate", False)

    def _names(self, paths: dict[str, Place]) -> str:
        names = [posixpath.relpath(path, self._root) if is_within(path, self._root) else path for path in paths]
        return some(["files that a command did not name" if name == "." else mask(name) for name in names], 3, 80)
