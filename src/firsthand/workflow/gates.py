"""The gates: pure functions from facts to a finding, and the one table that orders them."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple

from firsthand.config import Mode
from firsthand.events import Caller
from firsthand.evidence.receipts import Standing
from firsthand.text import clip, mask, one_line, some
from firsthand.workflow.declarations import Declaration

MAX_MESSAGE = 500

# project: a tracked or unignored file.  repository: git's own records.  outside: also installed packages.
Place = Literal["project", "ignored", "repository", "temp", "outside"]


class Target(NamedTuple):
    """Something that a call would change."""

    label: str
    place: Place


class Finding(NamedTuple):
    seen: str
    remedy: str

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
    tick: str = ""  # the task to tick
    standings: tuple[Standing, ...] = ()

    def labels(self, *places: Place) -> str:
        return some(list(dict.fromkeys(target.label for target in self.targets if target.place in places)))

    def call(self, tool: str) -> str:
        where = f" (project `{one_line(self.project_hint, 150)}`)" if self.project_hint else ""
        return f"`{self.caller.tool_prefix}{tool}`{where}"


def protect(facts: Facts) -> Finding | None:
    return facts.tampering


def authorize(facts: Facts) -> Finding | None:
    remedy = f"Ask the user; once they have answered, call {facts.call('declare')} with intent `change`."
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


def evidence(facts: Facts) -> Finding | None:
    failing = [standing for standing in facts.standings if standing.verdict != "green"]
    if not failing:
        return None
    check, why = failing[0].check, failing[0].why
    name = f"the check `{check.name}`" if check.name else "the tests"
    command = f"`{one_line(mask(check.run), 120)}`" if check.run else "the project's tests"
    if "***" in command and check.name:
        command = "its command, as firsthand.toml has it,"
    folder = "the project root" if check.cwd == "." else f"{one_line(check.cwd, 50)}/"
    others = f" Also needed: {some([each.check.name for each in failing[1:]], 2, 20)}." if failing[1:] else ""
    return Finding(
        f"{facts.tick} needs a passing run of {name} on these files, but {why}",
        f"Run {command} in {folder}, on its own and in the foreground, then tick again.{others}",
    )


class Gate(NamedTuple):
    name: str
    refuses: str
    judge: Callable[[Facts], Finding | None]


GATES = (
    Gate("protect", "changing firsthand's settings, records or hooks, or calling the user's own verbs", protect),
    Gate("authorize", "a write under a read-only intent, outside the temp folders", authorize),
    Gate("classify", "a write to the project's unignored files before any declaration", classify),
    Gate("track", "a write on a tracked route whose document is missing", track),
    Gate("evidence", "a tick without an observed, passing run on today's files", evidence),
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
            mode = modes[gate.name]
            if mode == "on" and gate.name not in allowed:
                return [Objection(gate.name, finding, "refused")]
            objections.append(Objection(gate.name, finding, "allowed" if mode == "on" else mode))
    return objections
