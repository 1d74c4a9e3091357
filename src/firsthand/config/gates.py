"""The table of gates, in the order in which they are asked. Each has a file of its name in `firsthand/gates/`.

It stands here because the settings are checked against it, and start from its defaults.
"""

from typing import Literal, NamedTuple

Mode = Literal["on", "warn", "off"]
MODES: tuple[Mode, ...] = ("on", "warn", "off")


class Gate(NamedTuple):
    name: str
    default: Mode | None  # None if it is always on, and no setting
    events: tuple[str, ...]  # the types of event that it judges
    refuses: str
    # A cloned firsthand.toml lowers it only once the user has approved that, and it holds without the ledger.
    guarded: bool = False


GATES = (
    Gate("destructive", "on", ("BeforeTool",), "a command that loses work for good", guarded=True),
    Gate(
        "protect",
        "on",
        ("BeforeTool", "UserCommand"),
        "changing firsthand's settings, records or hooks, or calling the user's own verbs",
        guarded=True,
    ),
    Gate("rules", None, ("BeforeTool",), "a job whose command the host's own rules forbid or ask about", guarded=True),
    Gate("authorize", "on", ("BeforeTool", "Declaring"), "a write under a read-only intent, outside the temp folders"),
    Gate("classify", "on", ("BeforeTool",), "a write to the project's unignored files before any declaration"),
    Gate("track", "on", ("BeforeTool",), "a write on a tracked route whose document is missing"),
    Gate("lease", "on", ("BeforeTool", "UnplacedEdit"), "an edit that would land on other lines than the agent saw"),
    Gate("promotion", "warn", ("BeforeTool", "RunEnded"), "once, a write outside the declared files"),
    Gate("delegate", "off", ("AfterTool",), "nothing: it suggests a subagent once much was read or written"),
    Gate("evidence", "on", ("Ticking",), "a tick without an observed, passing run on today's files"),
    Gate("commit", "warn", ("BeforeTool", "Committed"), "a commit that no passing run preceded, or that dodges a hook"),
    Gate("stop", "on", ("Stop",), "ending a turn on an unsaid failure or finding, or tracked work without a run"),
)

GATE_DEFAULTS: dict[str, Mode] = {gate.name: gate.default for gate in GATES if gate.default}
GUARDED_GATES = frozenset(gate.name for gate in GATES if gate.guarded)
