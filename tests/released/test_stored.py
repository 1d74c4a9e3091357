"""What a release stored opens whole and means the same. scenes.py tells how each project got as it is."""

import importlib
import json
import os
import pkgutil
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from firsthand import AfterTool, Shell
from firsthand.store import records
from firsthand.store.ledger import open_ledger
from firsthand.store.records.calls import PendingCall
from firsthand.store.records.features import Feature
from firsthand.store.records.leases import StoredLease
from firsthand.store.records.runs import Receipt
from tests.released.saving import unpack
from tests.released.scenes import ADD, HOSTS, LANGUAGES, POEM, SUB, USER_FOLDER, ZERO
from tests.released.suites import SUITES
from tests.support import RUNNER, Agent, need

MEMORY_KEYS = {
    *("accepted", "accepted-at", "allow", "artefacts", "changed", "changed-in-run", "check-job", "commit-state"),
    *("declaration", "excused", "forgiven", "load", "owed", "paused", "promoted:red", "promoted:scope", "reds"),
    *("settled", "shrunk", "snapshot-bytes", "started-in", "tick", "turn-edge", "turned", "undo", "user-turns"),
    *("told:guidance", "told:hidden", "told:promotion", "told:state", "told:weakened", "work"),
}
EVENT_KINDS = {
    *("accepted", "allowance", "allowed", "changed", "declared", "edited", "gate-set", "pause", "promoted", "read"),
    *("recovered", "refused", "resume", "tampered", "task-added", "task-reopened", "task-ticked", "undeclared"),
    *("undone", "unseen-edit", "unverified", "warn"),
}
WEAKENED = (
    *("test_async", "test_raises", "test_whole", "doubles %i", "throws", "test.ts::whole"),
    *("test_double", "TestDouble", "TestWhole", "tests::doubles", "tests::whole"),
)
TABLES = ("events", "memory", "calls", "runs", "leases", "snapshots", "features")


def ledgers(release):
    for file in sorted(release.glob("*.json")):
        saved = json.loads(file.read_text()).get("files", {}).get("project/.firsthand/.state/ledger.sqlite")
        if saved:
            with closing(sqlite3.connect(":memory:")) as db:
                db.executescript("".join(saved["sql"]))
                yield db


def answer(project, *arguments):
    done = project.cli(*arguments, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.fixture(params=LANGUAGES)
def language(request, monkeypatch):
    if request.param == "javascript":
        node = Path(os.environ.get("FIRSTHAND_TEST_HOSTS", ".hosts"), "node/bin")
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{node}")
        need("node")
    return request.param


def test_the_saved_ledgers_hold_every_kind_of_record(release):
    keys, kinds, filled = set(), set(), set()
    for db in ledgers(release):
        for (key,) in db.execute("SELECT key FROM memory"):
            keys |= {re.split("[:\n]", key)[0], ":".join(key.split(":")[:2])}
        kinds |= {kind for (kind,) in db.execute("SELECT kind FROM events")}
        filled |= {table for table in TABLES if db.execute(f"SELECT 1 FROM {table}").fetchone()}
    assert (MEMORY_KEYS - keys, EVENT_KINDS - kinds, set(TABLES) - filled) == (set(), set(), set())


def test_every_row_decodes_into_its_named_type(release, tmp_path, home):
    for module in pkgutil.iter_modules(records.__path__):
        importlib.import_module(f"{records.__name__}.{module.name}")
    by_kind = {name: kind for kind, name in records.EVENT_KINDS.items()}
    by_table = {"calls": PendingCall, "runs": Receipt, "leases": StoredLease, "features": Feature}

    for file in sorted(release.glob("*.json")):
        if "ledger.sqlite" not in file.read_text():
            continue
        project = unpack(file, tmp_path / file.stem, home)
        with open_ledger(str(project.root)) as ledger:
            rows = [(memory_type(key), data) for key, data in ledger.query("SELECT key, data FROM memory")]
            rows += [(by_kind[name], data) for name, data in ledger.query("SELECT kind, data FROM events")]
            for table, kind in by_table.items():
                rows += [(kind, data) for (data,) in ledger.query(f"SELECT data FROM {table}")]
            assert rows, file.name
            for kind, data in rows:
                assert isinstance(ledger.decode(kind, data), kind)


def memory_type(key):
    """A key that ends in a separator has a subject after it."""
    for kind, name in records.MEMORY_KEYS.items():
        if key == name or (name.endswith((":", "\n")) and key.startswith(name)):
            return kind
    pytest.fail(f"No record has the key {key!r}.")


def test_no_path_of_the_recording_machine_was_saved(release):
    for file in release.glob("*.json"):
        assert not re.findall(r"(?<![\w@.])/(?:tmp|home|root|Users|work)/\S*", file.read_text()), file.name


def test_ticks_stay_observed_and_the_run_still_stands(left):
    project = left("worked")
    document = project.read(".firsthand/demo/feature.md")
    status = answer(project, "status", "--session", "s1")
    assert status["declaration"]["slug"] == "demo"
    tasks = next(feature["tasks"] for feature in status["features"] if feature["slug"] == "demo")
    assert [(task["id"], task["done"]) for task in tasks] == [("T1", True), ("T2", True), ("T3", False)]
    assert [task["basis"] for task in tasks[:2]] == ["observed", "observed"]
    assert [task["commit"] for task in tasks[:2]] == [project.git("rev-parse", "HEAD")[:12], "pending-commit"]
    assert (status["evidence"][0]["verdict"], status["warnings"]) == ("green", [])
    assert project.read(".firsthand/demo/feature.md") == document

    agent = Agent(project)
    assert agent.tick("T3").data["basis"] == "observed"
    agent.shell("git commit -qam more")
    assert "(3 observed)" in agent.document
    assert project.git("status", "--porcelain") == ""
    assert agent.tool("task", action="add", title="Fourth").ok
    assert "pending-commit" not in agent.document
    for text in ("Démo", "No notes", "Not yet"):
        assert text in agent.document


def test_the_fingerprints_still_name_what_changed_since_a_run(left):
    project = left("worked")
    project.write("calc.py", "def add(a, b):\n    return b + a\n")
    assert "calc.py changed since it passed" in Agent(project).tick("T3").text


def test_the_report_tells_the_same_story(left):
    project = left("worked")
    report = project.cli("report", "demo").stdout
    for text in ("Démo", "First", "Third", "notes.py", "poem.txt", "other.txt", RUNNER, "observed"):
        assert text in report, text
    assert project.cli("verify").returncode == 0


def test_refusals_and_overrides_stay_in_the_report(left):
    project = left("troubled")
    report = project.cli("report", "demo").stdout
    for text in ("overridden", "firsthand/stop", "firsthand/promotion"):
        assert text in report, text
    assert answer(project, "status", "--session", "s1")["declaration"]["route"] == "forge"


def test_leases_and_undo_still_hold(left):
    project = left("worked")
    agent = Agent(project)
    assert not agent.tool("edit", edits=[{"path": "poem.txt", "old": "line 9", "new": "unseen"}]).ok
    assert agent.tool("edit", edits=[{"path": "poem.txt", "old": "line 4", "new": "seen"}]).ok
    for _ in range(2):
        assert agent.tool("edit", undo="poem.txt").ok
    assert project.read("poem.txt") == POEM


def test_an_interrupted_batch_of_edits_is_taken_back(left):
    project = left("interrupted")
    assert "torn" in project.read("first.txt")
    Agent(project).shell("ls")
    assert (project.read("first.txt"), project.read("second.txt")) == (POEM, POEM)


def test_a_run_that_began_before_the_upgrade_counts(left):
    agent = Agent(left("mid-call"))
    output = ".\n" + "-" * 70 + "\nRan 1 test in 0.000s\n\nOK\n"
    assert not agent.engine.handle(AfterTool(agent.caller, "under-way", Shell(RUNNER), 0, output)).notice
    assert agent.tick().data.get("basis") == "observed"


def test_a_call_of_our_tool_that_began_before_the_upgrade_keeps_its_caller(left):
    agent = Agent(left("worked"))
    assert agent.engine.caller_of("own-call", agent.caller.cwd).session == "s1"


def test_jobs_keep_their_outcomes_logs_and_numbers(left):
    project = left("worked")
    jobs = {job["name"]: (job["state"], job["exit_code"]) for job in answer(project, "job", "list")["jobs"]}
    assert jobs == {"greet": ("succeeded", 0), "fail": ("failed", 3), "nap": ("cancelled", None)}
    assert answer(project, "job", "logs", "1")["text"] == "hello\n"
    assert json.loads(project.cli("job", "start", "--json", "--wait", "30", "--", "true").stdout)["id"] == "4"


def test_settings_approvals_allowances_and_pauses_hold(left, home):
    project = left("worked")
    gates = answer(project, "gates")
    modes = {name: gates["gates"][name]["mode"] for name in ("destructive", "delegate", "promotion", "commit")}
    assert modes == {"destructive": "warn", "delegate": "on", "promotion": "warn", "commit": "warn"}
    assert gates["warnings"] == []
    assert answer(project, "models")["profile"] == "cheap"

    assert Agent(project, "resting").asks("echo x > a.txt") == ""
    assert Agent(project, "reader").asks("echo x > a.txt") == "authorize"
    assert [Agent(project, "new").asks("echo x > a.txt") for _ in range(2)] == ["", "classify"]

    (home / USER_FOLDER / "approvals.json").unlink()
    assert answer(project, "gates")["gates"]["destructive"]["mode"] == "on"


def test_an_accepted_failure_stays_accepted(left):
    agent = Agent(left("old-failure"))
    agent.shell(RUNNER)
    assert "1 accepted failure" in agent.tick().text


@pytest.mark.parametrize(("scene", "finding"), [("bent", "turned green"), ("shrunk", "2 tests ran where 4")])
def test_what_only_the_runs_showed_stays_found(left, scene, finding):
    project = left(scene)
    project.write("notes.py", "MORE = True\n")
    agent = Agent(project)
    agent.shell(RUNNER)
    refusal = agent.tick()
    assert not refusal.ok
    assert finding in refusal.text


def test_a_red_still_serves_and_unchanged_tests_raise_no_finding(left, language):
    project, code = left(f"red-{language}"), LANGUAGES[language]
    project.write(code.source, code.code(sub="a - b"))
    agent = Agent(project)
    agent.shell(code.runner)
    ticked = agent.tick()
    assert ticked.ok, ticked.text
    assert re.search(r"Red: .*sub", agent.document)


def test_a_red_does_not_serve_once_its_test_was_changed(left, language):
    project, code = left(f"red-{language}"), LANGUAGES[language]
    project.write(code.source, code.code(sub="a * b"))
    project.write(code.tests, code.suite(add=ADD, zero=ZERO, sub=[("sub(5, 3)", 15)]))
    agent = Agent(project)
    agent.shell(code.runner)
    assert "was changed after it failed" in agent.tick().text


def test_a_red_that_was_spent_stays_spent(left):
    project = left("spent-red")
    project.write("notes.py", "MORE = True\n")
    agent = Agent(project)
    agent.shell(RUNNER)
    assert "already served another task" in agent.tick("T2").text


def test_a_test_that_only_the_baseline_knows_is_still_defended(left, language):
    project, code = left(f"red-{language}"), LANGUAGES[language]
    project.write(code.source, code.code(sub="a - b"))
    project.write(code.tests, code.suite(add=ADD, zero=ZERO[:1], sub=SUB))
    agent = Agent(project)
    agent.shell(code.runner)
    assert re.search(r"weakened: .*zero", agent.tick().text)


def test_a_weakening_stays_found_until_the_tests_are_restored(left, language):
    project, code = left(f"weakened-{language}"), LANGUAGES[language]
    agent = Agent(project)
    refusal = agent.tick().text
    assert re.search(r"weakened: .*add", refusal)
    assert re.search(r"weakened: .*zero", refusal)

    project.write(code.tests, code.suite(add=ADD, zero=ZERO))
    agent.shell(code.runner)
    ticked = agent.tick()
    assert ticked.ok, ticked.text


def test_a_weakening_that_the_user_accepted_stays_accepted(left, language):
    agent = Agent(left(f"accepted-{language}"))
    agent.shell(LANGUAGES[language].runner)
    ticked = agent.tick()
    assert ticked.ok, ticked.text


def weakenings(project):
    """The tool runs the check because the release recorded the user's approval of it."""
    checked = Agent(project).tool("check")
    assert checked.data.get("verdict") in ("green", "weakened"), checked.text
    return checked.data["weakened"]


@pytest.mark.parametrize("scene", ["styles-uncommitted", "styles-accepted"])
def test_unchanged_tests_of_any_style_raise_no_finding(left, scene):
    assert weakenings(left(scene)) == []


def test_weakened_tests_of_any_style_stay_found_until_they_are_restored(left):
    project = left("styles-weakened")
    found = "\n".join(weakenings(project))
    assert [name for name in WEAKENED if name not in found] == []
    for name, text in SUITES.items():
        project.write(name, text)
    assert weakenings(project) == []


def test_a_weakening_that_a_tick_explained_does_not_burden_the_next_work(left):
    project = left("excused")
    agent = Agent(project).begin(slug="next")
    project.write("more.py", "MORE = True\n")
    agent.shell(RUNNER)
    ticked = agent.tick()
    assert ticked.ok, ticked.text


@pytest.mark.slow
@pytest.mark.parametrize("where", [*HOSTS, "user"])
def test_doctor_reaches_the_engine_through_an_old_install_and_uninstall_removes_it(left, home, where):
    project = left(f"install-{where}")
    findings = json.loads(project.cli("doctor", "--json").stdout)["findings"]
    assert any("refused a test call" in finding["text"] for finding in findings), findings
    problems = [finding["text"] for finding in findings if finding["status"] == "problem"]
    # Only Codex itself can approve hooks, and it has not been started.
    assert [text for text in problems if not re.search("Codex.*trust", text)] == []

    level = ["--user"] if where == "user" else []
    assert answer(project, "uninstall", *level)["changes"]
    ours = (project.root / ".firsthand", project.root / ".git", project.root / "firsthand.toml", home / USER_FOLDER)
    for path in (*project.root.rglob("*"), *home.rglob("*")):
        if path.is_file() and not any(map(path.is_relative_to, ours)):
            assert "firsthand" not in path.name + path.read_text(), path
