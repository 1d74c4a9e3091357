"""The gates: pure functions from facts to a finding, and the one table that orders them."""

from collections.abc import Callable, Collection, Mapping
from operator import attrgetter
from typing import Literal, NamedTuple

from firsthand.config import Mode
from firsthand.events import Caller
from firsthand.text import clip, one_line, some
from firsthand.workflow.declarations import READ_ONLY, Declaration

MAX_MESSAGE = 500

# project: a tracked or unignored file.  repository: git's own records.  outside: also installed packages.
Place = Literal["project", "ignored", "repository", "temp", "outside"]


class Target(NamedTuple):
    """Something that a call would change."""

    label: str
    place: Place
    exact: bool = True  # the label is a path


class Finding(NamedTuple):
    seen: str
    remedy: str
    occasion: str = ""  # a warning is repeated only when this or the remedy changes
    blocks: bool = True  # False for a suggestion, which is a warning even where its gate is on

    def message(self, gate: str) -> str:
        """What was seen gives way, so that the remedy always arrives whole."""
        head = f"firsthand/{gate}: "
        return f"{head}{clip(self.seen, max(60, MAX_MESSAGE - len(head) - len(self.remedy) - 2))}. {self.remedy}"


class Facts(NamedTuple):
    caller: Caller
    declaration: Declaration | None = None
    targets: tuple[Target, ...] = ()
    tampering: Finding | None = None
    missing_document: str = ""
    project_hint: str = ""  # the project's root, when the caller's working folder is not in it
    escalation: bool = False  # `change` is declared over `read-only`, and the user has not spoken in between
    destroying: Finding | None = None
    outgrown: Finding | None = None
    overloaded: Finding | None = None
    planning: bool = False  # our `edit` tool is called in the host's plan mode
    misplaced: Finding | None = None  # why an edit would not land on what the agent saw
    shortfall: Finding | None = None  # what a tick lacks
    committing: Finding | None = None  # the agent's changes that no passing run followed, at a commit
    stopping: Finding | None = None  # and at the end of a turn

    def labels(self, *places: Place) -> str:
        return some(list(dict.fromkeys(target.label for target in self.targets if target.place in places)))

    def call(self, tool: str) -> str:
        where = f" (project `{one_line(self.project_hint, 150)}`)" if self.project_hint else ""
        return f"`{self.caller.tool_prefix}{tool}`{where}"


def authorize(facts: Facts) -> Finding | None:
    remedy = f"Ask the user; once they have answered, call {facts.call('declare')} with intent `change`."
    if facts.planning:
        return Finding("the host is in plan mode, in which nothing is edited", "Have the user approve the plan first.")
    if facts.caller.role in READ_ONLY:
        remedy = "Report what should change to the agent that started you."
    if facts.escalation:
        return Finding("the intent is read-only, and the user has not spoken since it was declared", remedy)
    if facts.declaration is None or facts.declaration.intent != "read-only":
        return None
    if labels := facts.labels("project", "ignored", "repository", "outside"):
        return Finding(
            f"this would change {labels}, but the intent is read-only", f"Scratch files go in /tmp. {remedy}"
        )
    return None


def classify(facts: Facts) -> Finding | None:
    if facts.declaration is None and (labels := facts.labels("project")):
        return Finding(
            f"this would change {labels}, but nothing is declared",
            f"Call {facts.call('declare')} with intent `change`, a route (`inline` for a small fix, `tracked` for "
            "several steps), a slug and a summary, then try again.",
        )
    return None


def track(facts: Facts) -> Finding | None:
    if facts.missing_document and facts.labels("project"):
        return Finding(
            f"the work is tracked, but {facts.missing_document} is missing",
            f"Call {facts.call('declare')} again with the same slug; that restores it with its tasks.",
        )
    return None


class Gate(NamedTuple):
    name: str
    refuses: str
    judge: Callable[[Facts], Finding | None]


GATES = (
    Gate("destructive", "a command that loses work for good", attrgetter("destroying")),
    Gate(
        "protect",
        "changing firsthand's settings, records or hooks, or calling the user's own verbs",
        attrgetter("tampering"),
    ),
    Gate("authorize", "a write under a read-only intent, outside the temp folders", authorize),
    Gate("classify", "a write to the project's unignored files before any declaration", classify),
    Gate("track", "a write on a tracked route whose document is missing", track),
    Gate("lease", "an edit that would land on other lines than the agent saw", attrgetter("misplaced")),
    Gate("promotion", "once, a write outside the declared files", attrgetter("outgrown")),
    Gate("delegate", "nothing: it suggests a subagent once much was read or written", attrgetter("overloaded")),
    Gate("evidence", "a tick without an observed, passing run on today's files", attrgetter("shortfall")),
    Gate("commit", "a commit of the agent's changes that no passing run followed", attrgetter("committing")),
    Gate("stop", "ending a turn on such changes, on a tracked route", attrgetter("stopping")),
)


class Objection(NamedTuple):
    gate: str
    finding: Finding
    result: Literal["refused", "warn", "off", "allowed"]


def judge(facts: Facts, modes: Mapping[str, Mode], allowed: Collection[str] = ()) -> list[Objection]:
    """Every objection and what became of it, or only the first refusal, which wins."""
    objections = []
    for gate in GATES:
        if finding := gate.judge(facts):
            mode = "warn" if modes[gate.name] == "on" and not finding.blocks else modes[gate.name]
            if mode == "on" and gate.name not in allowed:
                return [Objection(gate.name, finding, "refused")]
            objections.append(Objection(gate.name, finding, "allowed" if mode == "on" else mode))
    return objections
