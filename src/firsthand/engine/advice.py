"""The facts for `delegate` and `promotion`. Both are suggestions, and each is made once."""

from itertools import islice

from firsthand.config import Check
from firsthand.config.patterns import matches
from firsthand.engine.project import Project, open_project
from firsthand.engine.rulings import rule
from firsthand.engine.targets import changes_of
from firsthand.errors import FirsthandError
from firsthand.events import AfterTool, Caller, Decision
from firsthand.evidence import receipts
from firsthand.text import count, some
from firsthand.workflow import declarations
from firsthand.workflow.gates import Facts, Finding

RED_STREAK = 3


def delegation(event: AfterTool, root: str) -> Decision:
    """Count what has passed through this context, and say when that is much."""
    caller = event.caller
    with open_project(root) as project, project.ledger.transaction():
        load = project.ledger.recall("load", caller.session) or {"read": 0, "written": []}
        if load.get("told"):
            return Decision()
        written = [each.path for each in changes_of(event) if each.kind == "file" and each.exact]
        load["read"] += len(event.output if event.shown is None else event.shown)
        load["written"] = list(dict.fromkeys([*load["written"], *written, *_edited(project, caller)]))
        most_read, most_written = project.config.delegate
        load["told"] = load["read"] >= most_read or len(load["written"]) >= most_written
        project.ledger.insert("memory", load, session=caller.session, agent="", key="load")
        if not load["told"]:
            return Decision()
        seen = f"this context has read {load['read']:,} characters and written {count(len(load['written']), 'file')}"
        finding = Finding(
            seen, "Hand the next self-contained step to a subagent, and keep only its conclusion.", blocks=False
        )
        return rule(project, Facts(caller, overloaded=finding)).decision


def outside_scope(project: Project, facts: Facts) -> Finding | None:
    declaration = facts.declaration
    files = [target.label for target in facts.targets if target.place == "project" and target.exact]
    if not files or not declaration or declaration.intent != "change" or declaration.route == "forge":
        return None
    if project.ledger.recall(f"promoted:scope:{declaration.slug}", facts.caller.session):
        return None
    try:
        feature = project.features.load(declaration.slug)
    except FirsthandError:
        return None
    # A folder that is made on the way to a declared file is no stray.
    strays = [
        path
        for path in files
        if feature
        and feature.files
        and not matches(feature.files, path)
        and not any(each.startswith(f"{path}/") for each in feature.files)
    ]
    strays = [path for path in strays if path not in project.tree.ignored(strays)] if strays else []
    if not strays:
        return None
    failing = any(_reds(project, check, 1) for check in project.all_runners())
    return Finding(
        f"{some(strays)} is outside the declared files", _ways_on(facts.caller), declaration.slug, blocks=not failing
    )


def note_scope_told(project: Project, facts: Facts) -> None:
    if facts.declaration:
        project.ledger.remember(f"promoted:scope:{facts.declaration.slug}", True, facts.caller.session)


def after_run(project: Project, caller: Caller, check: Check) -> str:
    """It never blocks: the next edit may be the one that fixes the test."""
    declaration = declarations.current(project.ledger, caller)
    if not declaration or declaration.route == "forge" or not _reds(project, check, RED_STREAK, declaration.at):
        return ""
    if not project.ledger.remember(f"promoted:red:{declaration.slug}", True, caller.session):
        return ""
    finding = Finding(f"the check has been red {RED_STREAK} times running", _ways_on(caller), "red", blocks=False)
    return rule(project, Facts(caller, outgrown=finding)).decision.note


def _reds(project: Project, check: Check, times: int, since: float = 0) -> bool:
    runs = islice((run for run in receipts.history(project.ledger, check) if run.counts), times)
    return [run.verdict for run in runs if run.at > since] == ["red"] * times


def _ways_on(caller: Caller) -> str:
    return (
        f"If the work has grown, call `{caller.tool_prefix}declare` again with more `files` and a `reason`, "
        "or with route `forge` to write a specification first."
    )


def _edited(project: Project, caller: Caller) -> list[str]:
    """The files of this context's latest call to our own `edit`."""
    sql = (
        "SELECT data FROM events WHERE id > (SELECT max(id) - 20 FROM events) "
        "AND kind = 'edited' AND session = ? AND agent = '' ORDER BY id DESC"
    )
    return [f"{project.root}/{name}" for name in (project.ledger.value(sql, caller.session) or {"files": []})["files"]]
