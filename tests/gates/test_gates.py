"""Each gate, called directly, in a world that answers only what the test gives it."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import firsthand.gates
from firsthand import AfterTool, BeforeTool, Caller, FileWrite, OwnTool, Shell, Stop
from firsthand.config import Check, Config, GateSetting
from firsthand.config.gates import GATES
from firsthand.config.loading import default_gates
from firsthand.events import CommandRule
from firsthand.evidence.status import CheckStatus
from firsthand.gates import (
    authorize,
    classify,
    commit,
    delegate,
    destructive,
    evidence,
    lease,
    promotion,
    protect,
    rules,
    stop,
    track,
)
from firsthand.gates.judging import judge
from firsthand.gates.model import Declaring, RunEnded, Ticking, UnplacedEdit, UserCommand
from firsthand.gates.targets import targets_of
from firsthand.gates.world import Misplaced, OthersWork, World
from firsthand.store.records.features import Feature, Task
from firsthand.store.records.sessions import ContextLoad, Declaration, SentBack, UserTurns

ROOT = "/srv/project"
CALLER = Caller("s1", ROOT, "codex", has_subagents=True)
CHECK = Check("test", "pytest", ignore=("docs/**",))
READ_ONLY = Declaration("read-only", "inline", "look", "Look", user_turns=1)
INLINE = Declaration("change", "inline", "fix", "Fix")
TRACKED = INLINE._replace(route="tracked")


def world(event=None, modes=(), records=(), **answers):
    """Each keyword is a question, with the answer to it."""
    gates = default_gates() | {gate: GateSetting(mode, "test") for gate, mode in dict(modes).items()}
    made = World(ROOT, Config((CHECK,), gates, delegate=(100, 3)))
    made.targets = targets_of(event, made.disk) if event else ()
    made.recall = lambda kind, subject="": next((each for each in records if type(each) is kind), None)
    for question, answer in answers.items():
        assert hasattr(made, question)
        setattr(made, question, lambda *_, answer=answer: answer)
    return made


def call(action, **options):
    return BeforeTool(CALLER, "1", Shell(action) if isinstance(action, str) else action, **options)


def asks(gate, action, **answers):
    event = call(action)
    return gate.judge(event, world(event, **answers))


def test_every_gate_of_the_table_has_its_file():
    assert all(callable(import_module(f"firsthand.gates.{gate.name}").judge) for gate in GATES)


@pytest.mark.parametrize("path", sorted(Path(firsthand.gates.__file__).parent.glob("*.py")), ids=lambda path: path.stem)
def test_no_gate_reaches_past_its_world(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    used = {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute | ast.Name)}
    of_os = {name for name in used if name.startswith("os.") and "(" not in name}
    assert of_os <= {"os.path", "os.path.join", "os.path.split", "os.path.basename", "os.path.dirname"}
    assert used.isdisjoint({"open", "subprocess", "time", "Path", "open_ledger", "launcher"})


def test_destructive_refuses_a_certain_loss_knowing_nothing():
    assert asks(destructive, "git push --force").certain
    assert "the home folder" in asks(destructive, "rm -rf ~").seen
    assert asks(destructive, "git push --force-with-lease && rm -rf build /tmp/x") is None


def test_destructive_asks_whose_work_a_discard_would_take():
    def reset(work):
        event = call("git reset --hard")
        known = world(event, others_work=work)
        known.disk.exists = lambda path: True
        return destructive.judge(event, known)

    assert "notes.txt" in reset(OthersWork(ROOT, tracked=["notes.txt"])).seen
    assert reset(OthersWork(ROOT, untracked=["new.txt"])) is None
    assert not reset(None).certain


def test_what_rests_on_the_unknown_is_never_refused():
    event = call("git reset --hard")
    assert [each.result for each in judge(event, world(event, declaration=INLINE))] == ["warn"]


def test_protect_guards_the_settings_unless_they_need_repair():
    event = call(FileWrite("firsthand.toml"))
    known = world(event)
    assert "holds the user's checks" in protect.judge(event, known).seen
    known.settings_damaged = True
    assert protect.judge(event, known) is None
    assert asks(protect, "firsthand pause") and not asks(protect, "firsthand status")


def test_protect_takes_a_verb_for_the_agents_only_during_its_call():
    event = UserCommand(CALLER, "pause")
    assert protect.judge(event, world(is_in_protected_call=True))
    assert protect.judge(event, world(is_in_protected_call=False)) is None


def test_rules_apply_inside_a_job_whatever_the_modes():
    forbidden = (CommandRule((("git",), ("push", "pull")), "forbidden"),)
    event = call("firsthand job start -- git push origin", command_rules=forbidden)
    (objection,) = judge(event, world(event, modes=dict.fromkeys(default_gates(), "off")))
    assert (objection.result, "Codex rules forbid `git push`" in objection.message) == ("refused", True)
    assert rules.judge(call("firsthand job start -- git log", command_rules=forbidden), world()) is None


def test_authorize_holds_a_read_only_intent_until_the_user_speaks():
    assert "a.py" in asks(authorize, "touch a.py", declaration=READ_ONLY).seen
    assert asks(authorize, "touch /tmp/a.py", declaration=READ_ONLY) is None
    change = Declaring(CALLER, "change")
    assert authorize.judge(change, world(declaration=READ_ONLY, records=[UserTurns(1)]))
    assert authorize.judge(change, world(declaration=READ_ONLY, records=[UserTurns(2)])) is None
    assert "plan mode" in authorize.judge(call(OwnTool("edit"), plan_mode=True), world()).seen


def test_classify_asks_a_declaration_for_unignored_files_only():
    assert "a.py" in asks(classify, "touch a.py").seen
    assert asks(classify, "touch a.py", declaration=INLINE) is None
    assert asks(classify, "touch build/a.o", ignored={"build/a.o"}) is None


@pytest.mark.parametrize(("has_document", "speaks"), [(False, True), (True, False), (None, False)])
def test_track_speaks_only_of_a_document_known_to_be_missing(has_document, speaks):
    assert bool(asks(track, "touch a.py", declaration=TRACKED, has_document=has_document)) == speaks


def test_lease_names_the_misplaced_edit_and_no_mode_passes_one_that_cannot_be_made():
    assert "in a.py, it moved" in asks(lease, FileWrite("a.py"), misplaced_edits=[Misplaced("a.py", "it moved")]).seen
    assert asks(lease, FileWrite("a.py")) is None
    (objection,) = judge(UnplacedEdit(CALLER, "it moved", True), world(modes={"lease": "off"}))
    assert objection.result == "refused"


def test_promotion_speaks_once_and_never_blocks_a_fix():
    declared = {"declaration": TRACKED, "feature": Feature("fix", files=("src/",))}
    finding = asks(promotion, "touch other.py", **declared)
    assert finding.blocks and asks(promotion, "touch src/a.py", **declared) is None
    assert asks(promotion, "touch other.py", records=[finding.memo.record], **declared) is None
    assert not asks(promotion, "touch other.py", latest_verdicts=["red"], **declared).blocks
    assert promotion.judge(RunEnded(CALLER, CHECK), world(latest_verdicts=["red"] * 3, **declared))
    assert promotion.judge(RunEnded(CALLER, CHECK), world(latest_verdicts=["red", "green", "red"], **declared)) is None


def test_delegate_speaks_once_past_a_threshold():
    event = AfterTool(CALLER, "1", Shell("cat a"))
    assert delegate.judge(event, world(records=[ContextLoad(99)])) is None
    finding = delegate.judge(event, world(records=[ContextLoad(100)]))
    assert delegate.judge(event, world(records=[finding.memo.record])) is None


@pytest.mark.parametrize(
    ("verdict", "reason", "changed", "ticks"),
    [
        ("green", "", ["a.py"], True),
        ("green", "", [], False),
        ("green", "nothing to do", [], True),
        ("weakened", "", ["a.py"], False),
        ("weakened", "the feature is gone", ["a.py"], True),
        ("red", "please", ["a.py"], False),
    ],
)
def test_evidence_takes_a_reason_for_a_weakening_but_not_for_a_failure(verdict, reason, changed, ticks):
    event = Ticking(CALLER, Feature("fix"), Task("T1", "Do it"), reason)
    known = world(statuses=[CheckStatus(CHECK, verdict)], changed_in_work=changed)
    assert (evidence.judge(event, known) is None) == ticks


def test_evidence_under_strict_tdd_asks_a_failure_of_code_and_none_of_docs():
    def tick(changed, **answers):
        event = Ticking(CALLER, Feature("fix", strict=True), Task("T1", "Do it"))
        answers |= {"changed_in_work": changed, "changed_since_tick": changed}
        return evidence.judge(event, world(statuses=[CheckStatus(CHECK, "green")], **answers))

    assert "TDD is strict" in tick(["a.py"]).seen
    assert tick(["a.py"], fair_failure=("test_a", "")) is None
    assert tick(["docs/a.md"]) is None


def test_commit_speaks_once_of_changes_that_no_pass_followed():
    changed = {"changed_since_commit": ["a.py"]}
    finding = asks(commit, "git commit -m x", **changed)
    assert "a.py changed" in finding.seen
    assert asks(commit, "git commit -m x", records=[finding.memo.record], **changed) is None
    assert asks(commit, "git commit -m x", run_after=("green", ""), **changed) is None
    assert asks(commit, "pytest && git commit -m x", **changed) is None


def test_stop_sends_back_tracked_work_once_for_each_state():
    def blocks(declaration, **more):
        return stop.judge(Stop(CALLER), world(declaration=declaration, changed_in_turn=["a.py"], **more)).blocks

    assert blocks(TRACKED, state="b", records=[SentBack(("a",))])
    assert not blocks(TRACKED, state="a", records=[SentBack(("a",))])
    assert not blocks(INLINE)
    assert stop.judge(Stop(CALLER), world(declaration=TRACKED, changed_in_turn=["docs/a.md"])) is None


def test_the_first_refusal_wins_and_an_allowance_lets_it_through():
    event = call("touch a.py && git push --force")
    assert [each.gate for each in judge(event, world(event))] == ["destructive"]
    results = [
        (each.gate, each.result) for each in judge(event, world(event, {"classify": "warn"}, has_allowance=True))
    ]
    assert results == [("destructive", "allowed"), ("classify", "warn")]
