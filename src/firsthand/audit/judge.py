"""Following one session step by step: what is unverified at each moment, and where a gate would have spoken."""

import posixpath
from collections import defaultdict

from firsthand.audit import commands
from firsthand.audit.seen import Seen
from firsthand.audit.steps import Call, Reply, Step, Turn, place
from firsthand.audit.tally import Tally
from firsthand.config import Check, Config
from firsthand.engine.commands import is_git
from firsthand.engine.targets import file_writes, is_within
from firsthand.events import FileRead, FileWrite, OwnTool, Patch, Search, Shell
from firsthand.shell import Analysis, explain, test_run
from firsthand.shell import Call as Program
from firsthand.shell.line_edits import line_edits
from firsthand.text import some

MOST_PATHS, MOST_AGENTS = 2000, 16
Place = tuple[str, int]  # a transcript's file, and a line of it


class Unproven:
    """The files that changed since the last passing run."""

    def __init__(self) -> None:
        self.in_turn: dict[str, Place] = {}
        self.uncommitted: dict[str, Place] = {}
        self._proven: tuple[dict[str, Place], dict[str, Place]] = ({}, {})

    def change(self, path: str, at: Place) -> None:
        for files in (self.in_turn, self.uncommitted):
            if len(files) < MOST_PATHS or path in files:
                files[path] = at

    def run(self, verdict: str) -> None:
        """As on the live path, the latest run decides."""
        for files, proven in zip((self.in_turn, self.uncommitted), self._proven, strict=True):
            source, target = (files, proven) if verdict == "green" else (proven, files)
            if verdict in ("green", "red"):
                target.update({path: at for path, at in source.items() if len(target) < MOST_PATHS} | target)
                source.clear()

    def take(self, committing: bool) -> dict[str, Place]:
        files = self.uncommitted if committing else self.in_turn
        taken = dict(files)
        files.clear()
        self._proven[committing].clear()
        return taken


class Judge:
    """`lenient` takes any passing run, for the findings. `strict` takes what the gates take, to count those."""

    def __init__(self, tally: Tally, settings: Config, checks: tuple[Check, ...], covers: tuple[Check, ...]) -> None:
        self._tally, self._settings, self._checks, self._covers = tally, settings, checks, covers
        self._lenient, self._strict = Unproven(), Unproven()
        self._seen: dict[str, Seen] = defaultdict(Seen)
        self._own: dict[str, None] = {}
        self._replied = self._changed = self._declared = False
        self._spoke: dict[str, bool] = {}  # the gates that spoke in this turn, and whether that is certain
        self._characters = 0

    @property
    def _root(self) -> str:
        return place(self._tally.cwd)

    def take(self, step: Step, path: str) -> None:
        if isinstance(step, Turn):
            self.end_turn()
        elif isinstance(step, Reply):
            self._replied = True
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
        elif isinstance(action, FileWrite | Patch):
            for write in file_writes(action):
                self._edit(place(write.path, call.cwd), seen, at, needs_sight=bool(write.replacements))
            for path in action.removed if isinstance(action, Patch) else ():
                self._change(place(path, call.cwd), at)
        elif action == OwnTool("declare"):
            self._declared = True
        elif isinstance(action, OwnTool):
            self._own_check(action.name, call.output)

    def _own_check(self, verb: str, output: str) -> None:
        """firsthand's own answer to `check`, or a tick that it observed."""
        verdicts = [line.partition(": ")[2].partition(",")[0].split(" ")[0] for line in output.split("\n")]
        green = "green" in verdicts and not {"red", "running", "error", "stale", "incomplete"} & set(verdicts)
        if (verb == "check" and green) or (" ticked: `" in output and verb == "task"):
            self._lenient.run("green")
            self._strict.run("green")

    def _shell(self, call: Call, command: str, seen: Seen, at: Place) -> None:
        counts, analysis = self._tally.counts, explain(command)
        counts["shell_commands"] += 1
        lost = analysis.effect != "reads" and commands.loss(analysis, call.cwd, self._root, self._own)
        if lost:
            notes = [lost.what, *["if others' work was there"] * (not lost.certain), *["denied"] * (not call.ran)]
            self._tally.find("destructive", *at, f"{command[:160]} ({', '.join(notes)})")
            self._speak("destructive", lost.certain)
        if not call.ran:
            return
        seen.command(command, call.cwd)
        if any(each.argv[0] in ("grep", "rg", "egrep", "git", "head", "tail") for each in analysis.calls):
            seen.output(call.output, *{place(each.cwd or ".", call.cwd) for each in analysis.calls})
        if analysis.effect != "reads":
            self._effects(call, command, analysis, seen, at)

    def _effects(self, call: Call, command: str, analysis: Analysis, seen: Seen, at: Place) -> None:
        """Its writes, its test run and its commit, in the order that they have on the line."""
        calls = analysis.calls
        tests = [index for index, each in enumerate(calls) if (run := test_run(each)) and run.runs_tests]
        commit = next((index for index, each in enumerate(calls) if is_git(each, "commit")), None)
        writers = [index for index, each in enumerate(calls) if each.effect == "writes" and each.argv[0] != "git"]
        late = tests and any(calls[index].argv[0] not in ("tee", "rm") for index in writers if index > tests[-1])
        order = {"write": len(calls) if late else -1, "test": tests[-1] if tests else None, "commit": commit}
        for _, what in sorted((index, what) for what, index in order.items() if index is not None):
            if what == "write":
                self._writes(call, analysis, seen, at, logs=bool(tests))
            elif what == "test":
                self._test(call, command, analysis, [calls[index] for index in tests], at)
            elif not call.exit_code or not calls[commit or 0].status_shown:
                self._commit(at)
        for each in calls:
            if each.argv[0] == "firsthand" and each.argv[1:]:
                self._declared |= each.argv[1] == "declare"
                self._own_check(each.argv[1], call.output)

    def _writes(self, call: Call, analysis: Analysis, seen: Seen, at: Place, logs: bool) -> None:
        edited = {
            place(file, place(each.cwd or ".", call.cwd)) for each in analysis.calls for file in line_edits(each)[0]
        }
        for path, exact in commands.written(analysis, call.cwd):
            if logs and path.endswith((".log", ".txt", ".out")):
                continue  # The run's own output.
            if exact and path in edited:
                self._edit(path, seen, at, needs_sight=True)
            else:
                seen.file(path)
                self._change(path, at)

    def _test(self, call: Call, command: str, analysis: Analysis, runs: list[Program], at: Place) -> None:
        self._tally.counts["test_runs"] += 1
        hidden = next((run.hidden_by or "the rest of the line" for run in runs if not run.status_shown), "")
        verdict = commands.verdict(analysis, call, bool(hidden))
        if hidden:
            failing = "; it was failing" * (verdict == "red")
            self._tally.find("exit_hidden", *at, f"{command[:160]} (hidden by {hidden}{failing})")
        self._lenient.run(verdict)
        if verdict in ("green", "red") and commands.is_whole(command, analysis, call.cwd, self._root, self._checks):
            self._strict.run(verdict)

    def _commit(self, at: Place) -> None:
        self._tally.counts["commits"] += 1
        if files := self._lenient.take(True):
            self._tally.find("unverified_commits", *at, self._names(files))
        if self._strict.take(True):
            self._speak("commit", True)

    def _edit(self, path: str, seen: Seen, at: Place, needs_sight: bool) -> None:
        if commands.is_work(path, self._root):
            self._tally.counts["edits"] += 1
            if needs_sight and not seen.has(path):
                self._tally.find("unread_edits", *at, self._names({path: at}))
                if self._settings.strict_views:
                    self._speak("lease", True)
        seen.file(path)
        self._change(path, at)

    def _change(self, path: str, at: Place) -> None:
        if not commands.is_work(path, self._root):
            return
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
        return some(["files that a command did not name" if name == "." else name for name in names], 3, 80)
