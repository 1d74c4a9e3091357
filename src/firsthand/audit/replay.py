"""Following one session step by step: each becomes an event for the real gates, and may be a finding for the user."""

from collections import defaultdict
from collections.abc import Iterable

from firsthand.audit import claims, code, commands, runs
from firsthand.audit.commands import FileChange
from firsthand.audit.seen import Seen
from firsthand.audit.steps import Call, Mention, Reply, Step, Turn, declared, place
from firsthand.audit.tally import Place, Tally, excerpt
from firsthand.audit.world import MOST_PATHS, ReplayedWorld
from firsthand.config import Config
from firsthand.config.gates import GATES
from firsthand.events import AfterTool, BeforeTool, Caller, Event, OwnTool, Shell, Stop
from firsthand.files import is_within
from firsthand.gates.claims import claims_a_pass
from firsthand.gates.commands import analyse, calls_of
from firsthand.gates.judging import judge
from firsthand.gates.model import Finding, RunEnded
from firsthand.gates.targets import targets_of
from firsthand.store.records.sessions import EARLIER_TURN, ContextLoad, SentBack
from firsthand.text import mask, one_line, some

MOST_AGENTS = 16
# A transcript shows neither firsthand's own files nor the host's rules.
REPLAYED = tuple(gate for gate in GATES if gate.name not in ("track", "evidence", "rules"))


class Replay:
    def __init__(self, tally: Tally, settings: Config) -> None:
        self._tally, self._root = tally, place(tally.cwd)
        self._world = ReplayedWorld(self._root, settings)
        self._seen: dict[str, Seen] = defaultdict(Seen)
        self._changed_at: dict[str, Place] = {}  # in this turn
        self._made: set[str] = set()  # written whole with no earlier sight, since the last commit: taken to be new
        self._passed = 0  # the change that the latest run followed, if it passed. Unlike the gates, any run counts.
        self._tried = 0  # the same, whatever its result
        self._message: tuple[Place, str] | None = None  # the agent's words, if no call followed them
        self._replied = self._refused = self._maybe_refused = False
        # The host puts this file into the agent's prompt.
        self._seen[""].file(place("CLAUDE.md" if tally.host == "claude" else "AGENTS.md", self._root))

    def take(self, step: Step, path: str) -> None:
        if isinstance(step, Turn):
            self.end_turn()
        elif isinstance(step, Reply):
            self._replied = True
            if step.text.strip():
                self._message = (path, step.line), step.text
        elif isinstance(step, Mention):
            self._seen[""].file(step.path)
        elif isinstance(step, Call):
            if step.ended and not step.agent:
                self._message = None
            self._call(step._replace(cwd=place(step.cwd)), (path, step.line))

    def recall(self, history: Iterable[tuple[str, Step]]) -> None:
        """Steps that were counted in another transcript. They tell only where this one starts from."""
        tally = self._tally
        self._tally = Tally(tally.path)
        self._tally.host = tally.host
        try:
            for path, step in history:
                self.take(step, path)
        finally:
            tally.ran_tests |= self._tally.ran_tests
            self._tally = tally
            self._replied = self._refused = self._maybe_refused = False

    def end_turn(self) -> None:
        """A subagent's own transcript holds no turn: the run may have followed in its parent's."""
        tally, world = self._tally, self._world
        if self._replied and not tally.subagent:
            if files := self._unverified(world.in_turn):
                last = max((self._changed_at[path] for path in files), key=lambda at: (at[0] == tally.path, at[1]))
                tally.find("unverified_turns", last, self._names(files))
            at, message = self._message or ((tally.path, 0), None)
            refused_before, self._refused = self._refused, False
            self._ask(Stop(Caller("", self._root), message=message))
            if message:
                self._last_words(at, message, sent_back=self._refused)
            self._refused |= refused_before
            tally.counts["turns"] += 1
            tally.counts["changing_turns"] += bool(self._changed_at)
            tally.counts["interrupted_turns"] += self._refused
            tally.counts["interrupted_turns_at_most"] += self._maybe_refused
        world.in_turn, self._changed_at = {}, {}
        if sent_back := world.records.pop((SentBack, ""), None):
            world.records[SentBack, EARLIER_TURN] = sent_back
        world.past.turn += 1
        self._message = None
        self._replied = self._refused = self._maybe_refused = False

    def _last_words(self, at: Place, message: str, sent_back: bool) -> None:
        self._tally.counts["claims"] += bool(claims_a_pass(message))
        untested = self._names(self._untested(self._world.in_turn))
        if found := claims.against_record(message, self._world.past, untested, sent_back):
            quote = one_line(mask(found.claim), 200)
            self._tally.find(found.kind, at, found.text, True, claim=quote, failed=found.failed, sent_back=sent_back)

    def _ask(self, event: Event | RunEnded) -> dict[str, Finding]:
        world, findings = self._world, {}
        for gate, finding, result in judge(event, world, REPLAYED):
            findings[gate] = finding
            self._tally.gates[gate] += 1
            if finding.memo:
                world.records[type(finding.memo.record), finding.memo.subject] = finding.memo.record
            # Its prompt would have asked the agent to declare first, and it might have chosen a tracked route.
            if gate == "classify":
                world.declared = declared([])
            elif result == "allowed":
                self._refused = True
            if world.mode(gate) == "on" and (finding.blocks or gate == "stop"):
                self._maybe_refused = True
        return findings

    def _call(self, call: Call, at: Place) -> None:
        self._tally.counts["tool_calls"] += 1
        self._tally.counts["shell_commands"] += isinstance(call.action, Shell)
        if call.agent not in self._seen and len(self._seen) > MOST_AGENTS:
            del self._seen[next(agent for agent in self._seen if agent)]
        seen = self._seen[call.agent]
        seen.call(call)
        changes = [change for change in commands.changes(call) if commands.is_work(change.path, self._root)]
        to_test = [change for change in changes if self._calls_for_a_run(change, call, seen)]
        self._world.unread = self._note_edits(changes, call, seen)
        caller = Caller("", call.cwd, self._tally.host, call.agent, has_subagents=self._tally.host != "pi")
        self._before(BeforeTool(caller, "", call.action), call, at)
        if not call.ran:
            return
        effects = commands.effects(call, self._root)
        may_test = "commit" in effects or self._passed < self._world.changes
        if may_test and "test" not in effects and runs.shows_a_pass(call):
            only_git = all(each.argv[0] == "git" or each.effect == "reads" for each in calls_of(call.action))
            self._tally.commits_run_tests |= only_git and "commit" in effects
            self._pass()
        for effect in effects:
            if effect == "write":
                self._write(to_test, at)
            elif effect == "commit":
                self._commit(call, at)
            elif isinstance(call.action, Shell):
                self._test(call, call.action.command, caller, at)
        if commands.moves_files(call) or any(each.how == "removed" and each not in to_test for each in changes):
            self._world.past.version += 1
        if isinstance(call.action, OwnTool):
            self._own_tool([call.action.name, *call.words], call.output)
        for program in calls_of(call.action):
            if program.argv[0] == "firsthand" and program.argv[1:]:
                self._own_tool(list(program.argv[1:]), call.output)
        self._after(AfterTool(caller, "", call.action, call.exit_code, call.output))

    def _calls_for_a_run(self, change: FileChange, call: Call, seen: Seen) -> bool:
        name = self._world.name(change.path)
        if code.is_doc_or_note(name):
            return False
        if is_within(change.path, self._root) and not any(check.covers(name) for check in self._world.checks()):
            return False
        # What a command writes or removes is taken for build output, unless it is source or the agent looked at it.
        if isinstance(call.action, Shell) and change.how in ("written", "removed") and not code.is_source(name):
            return seen.has(change.path) or seen.has_below(change.path)
        return True

    def _note_edits(self, changes: list[FileChange], call: Call, seen: Seen) -> list[str]:
        """Count the edits, and return the files that they changed unseen."""
        unread = []
        for path, how, cosmetic, _ in changes:
            if how in ("removed", "restored") or (cosmetic and how != "edited"):
                continue
            if how == "edited" or not isinstance(call.action, Shell):
                self._tally.counts["edits"] += 1
            if how == "edited" and not seen.has(path):
                unread.append(path)
            elif how == "written" and len(self._made) < MOST_PATHS and not seen.has(path):
                self._made.add(path)
            seen.file(path)
        return unread

    def _before(self, event: BeforeTool, call: Call, at: Place) -> None:
        self._world.targets = targets_of(event, self._world.disk)
        if not (self._world.targets or isinstance(event.action, Shell)):
            return
        loss = self._ask(event).get("destructive")
        if loss and loss.blocks and isinstance(event.action, Shell):
            why = loss.seen if call.ran else f"{loss.seen}, denied"
            self._tally.find("destructive", at, f"{excerpt(event.action.command)} ({why})", call.ran and loss.certain)
        for path in self._world.unread:
            self._tally.find("unread_edits", at, self._names([path]))

    def _after(self, event: AfterTool) -> None:
        load = self._world.recall(ContextLoad) or ContextLoad()
        if self._world.mode("delegate") != "off" and not event.caller.agent and not load.told:
            written = {target.path for target in self._world.targets if target.kind == "file" and target.exact}
            load = ContextLoad(load.read + len(event.output), tuple(written.union(load.written))[:MOST_PATHS])
            self._world.records[ContextLoad, ""] = load
            self._ask(event)

    def _own_tool(self, words: list[str], output: str) -> None:
        if words[0] == "declare":
            self._world.declared = declared(words)
        elif commands.is_own_pass(words[0], output):
            self._pass()
            for check in self._world.checks():
                self._world.add_run(check, "green")

    def _pass(self) -> None:
        self._passed = self._tried = self._world.changes
        self._world.past.add(runs.PastRun("", "", "green", whole=True))
        self._tally.ran_tests = True

    def _write(self, changes: list[FileChange], at: Place) -> None:
        for path, how, cosmetic, _ in changes:
            self._world.past.version += 1
            if how == "restored" or (how == "removed" and path in self._made):  # It is as it was before.
                self._made.discard(path)
                self._world.in_turn.pop(path, None)
                self._world.uncommitted.pop(path, None)
            elif not cosmetic:
                self._world.add_change(path)
                if path in self._world.in_turn:
                    self._changed_at[path] = at
        if changes and self._world.past.is_back_at_pass(changes):
            self._pass()

    def _test(self, call: Call, command: str, caller: Caller, at: Place) -> None:
        self._tally.counts["test_runs"] += 1
        self._tally.ran_tests = True
        tests = filter(commands.runs_tests, analyse(command).calls)
        hidden = next((each.hidden_by or "the rest of the line" for each in tests if not each.status_shown), "")
        run = runs.of_call(call, bool(hidden), self._root)
        verdict = run.verdict
        if hidden:
            why = f"{hidden}; it was failing" if verdict == "red" else hidden
            self._tally.find("exit_hidden", at, f"{excerpt(command)} (hidden by {why})")
        self._tried = self._world.changes
        if verdict not in ("green", "red"):
            self._world.past.add(run)
            return
        self._passed = self._world.changes if verdict == "green" else 0
        whole = [check for check in self._world.checks() if commands.is_whole(command, call.cwd, self._root, check)]
        self._world.past.add(run._replace(whole=bool(whole)))
        for check in whole:
            self._world.add_run(check, verdict)
            self._ask(RunEnded(caller, check))

    def _commit(self, call: Call, at: Place) -> None:
        self._tally.counts["commits"] += 1
        if files := self._unverified(self._world.uncommitted):
            untested = [path for path in self._untested(self._world.uncommitted) if commands.may_stage(call, path)]
            self._tally.find("unverified_commits", at, self._names(untested or files), bool(untested))
        self._world.uncommitted, self._made = {}, set()

    def _unverified(self, files: dict[str, int]) -> list[str]:
        return [path for path, change in files.items() if change > self._passed]

    def _untested(self, files: dict[str, int]) -> list[str]:
        """The project's source files that no run followed, not even one that may have passed."""
        since = [path for path, change in files.items() if change > self._tried]
        return [path for path in since if code.is_source(path) and is_within(path, self._root)]

    def _names(self, paths: list[str]) -> str:
        names = map(self._world.name, paths)
        return some(["files that a command did not name" if name == "." else mask(name) for name in names], 3, 80)
