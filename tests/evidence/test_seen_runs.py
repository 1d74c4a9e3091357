"""What a tick and `status` make of runs that are not a whole check: their failures, and subsets of a slow suite."""

import json
import re

import pytest

from tests import real_runners
from tests.evidence.scenarios import ADD, CHECK, FIX, FIXED, PYTEST, SUB, play, sampled, set_up, suite, toml, user

NEEDS_BUILD = (
    "import os\n\n\ndef test_built():\n    assert os.path.exists('build')\n\n\ndef test_other():\n    assert os.sep\n"
)
BESIDE = toml(f"{PYTEST} test_calc.py") | {"more/test_more.py": NEEDS_BUILD}
FAILS = f"{PYTEST} more/test_more.py"
MARKED = "import pytest\n\n\n@pytest.mark.long\ndef test_built():\n    assert int('1') == 2\n"
UNITTEST = (
    "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_built(self):\n        self.assertEqual(1, 2)\n"
)
SWITCHED = (
    "import os, pytest\n\n\n@pytest.mark.skipif(not os.getenv('LIVE'), reason='offline')\n"
    "def test_built():\n    assert int('1') == 2\n"
)
CLASSES = (
    "import os, pytest\n\n\nclass TestA:\n    @pytest.mark.parametrize('name', ['build'])\n"
    "    def test_built(self, name):\n        assert os.path.exists(name)\n\n\n"
    "class TestB:\n    def test_built(self):\n        assert os.sep\n"
)
UNITTEST_BUILD = "import os\n" + UNITTEST.replace("assertEqual(1, 2)", "assertTrue(os.path.exists('build'))")


def status(agent):
    return json.loads(agent.project.cli("status", "--json").stdout)


STANDING = {
    "a subset": (BESIDE, [FAILS]),
    "behind a pipe": (BESIDE, [f"{FAILS} | tail -12"]),
    "in another folder": (BESIDE, [f"cd more && {PYTEST}"]),
    "another runner": ({"check_it.py": UNITTEST}, ["python -m unittest check_it"]),
    "another test passed": (BESIDE, [FAILS, f"{FAILS} -k other", f"{FAILS}::test_other"]),
    "outside testpaths": (
        {"pytest.ini": "[pytest]\ntestpaths = test_calc.py\n", "more/test_more.py": NEEDS_BUILD},
        [FAILS],
    ),
    "deselected by the settings": (
        {"pytest.ini": "[pytest]\nmarkers = long\naddopts = -m 'not long'\n", "test_long.py": MARKED},
        [f"{PYTEST} -m long"],
    ),
    "another value of a filter": (BESIDE, [f"K=built; {FAILS} -k $K", f"K=other; {FAILS} -k $K"]),
    "left out by a variable": (BESIDE, [FAILS, f"F=--deselect; {FAILS} $F more/test_more.py::test_built"]),
    "switched on by a variable": ({"test_live.py": SWITCHED}, [f"LIVE=1 {PYTEST} test_live.py"]),
    "its name in another class": (BESIDE | {"more/test_more.py": CLASSES}, [FAILS, f"{FAILS}::TestB::test_built"]),
    "on one line with the check": (BESIDE, [f"{PYTEST} test_calc.py && {FAILS}"]),
    "a folder that unittest does not enter": (
        toml("python -m unittest") | {"test_calc.py": UNITTEST.replace("1, 2", "1, 1"), "more/test_more.py": UNITTEST},
        ["python -m unittest more/test_more.py"],
    ),
}


@pytest.mark.parametrize(("files", "steps"), sampled(STANDING, ["a subset"]))
def test_a_seen_failure_stops_a_tick_until_a_reason_is_given(tmp_path, files, steps):
    agent = play(set_up(tmp_path, files), [FIX, *steps, CHECK])
    refusal = agent.tick()
    assert re.search(r"test_built\S* failed on these files", refusal.text) and len(refusal.text) <= 500
    assert ["test_built" in each["id"] for each in status(agent)["failing"]] == [True]
    assert agent.tick(reason="it needs a build").ok
    assert "Evidence: failing: " in agent.document


GONE = {
    "it passed again": (BESIDE, [FAILS, "mkdir build", FAILS]),
    "it passed by name": (BESIDE, [FAILS, "mkdir build", f"{PYTEST} more -k built"]),
    "it passed in the whole check": ({"more/test_more.py": NEEDS_BUILD}, [FAILS, "mkdir build"]),
    "it passed by its class": (BESIDE | {"more/test_more.py": CLASSES}, [FAILS, "mkdir build", f"{FAILS}::TestA"]),
    "it passed by its case": (
        BESIDE | {"more/test_more.py": CLASSES},
        [FAILS, "mkdir build", f"{PYTEST} 'more/test_more.py::TestA::test_built[build]'"],
    ),
    "it passed by a variable": (BESIDE, [f"K=built; {FAILS} -k $K", "mkdir build", f"K=built; {FAILS} -k $K"]),
    "it passed by a variable's file": (BESIDE, [FAILS, "mkdir build", f"T=more/test_more.py; {PYTEST} $T"]),
    "it passed by a variable's name": (BESIDE, [FAILS, "mkdir build", f"K=test_built; {FAILS} -k $K"]),
    "it passed by a variable's glob": (BESIDE, [FAILS, "mkdir build", f"D=more; {PYTEST} $D/test_*.py"]),
    "it passed by a variable's module": (
        {"checks.py": UNITTEST_BUILD},
        ["python -m unittest checks", "mkdir build", "M=checks.T; python -m unittest $M"],
    ),
    "a test outside that has gone": (
        {"../away/test_away.py": NEEDS_BUILD},
        [f"D=../away; {PYTEST} $D/test_away.py; rm $D/test_away.py"],
    ),
    "it passed as the last failure": (BESIDE, [FAILS, "mkdir build", f"{FAILS} --lf"]),
    "it passed from another folder": (
        BESIDE,
        [f"cd more && {PYTEST} test_more.py", "mkdir build", FAILS],
    ),
    "it passed under pytest": (
        {"test_unit.py": UNITTEST_BUILD},
        ["python -m unittest test_unit", "mkdir build"],
    ),
    "the files changed": (BESIDE, [FAILS, {"calc.py": FIXED + "X = 1\n"}]),
    "mistakes": (
        {},
        [f"{PYTEST} test_typo.py", f"{PYTEST} --typo", "python -m unittest test_typo", "python -m ruff x"],
    ),
    "a test outside the project": ({"../test_away.py": NEEDS_BUILD}, [f"{PYTEST} ../test_away.py"]),
}


@pytest.mark.parametrize(("files", "steps"), sampled(GONE, ["it passed by name"]))
def test_what_is_no_failure_of_these_files_stops_nothing(tmp_path, files, steps):
    tick = play(set_up(tmp_path, files), [FIX, *steps, CHECK]).tick()
    assert tick.ok, tick.text


GO_TEST = 'package m\nimport "testing"\nfunc Test{}(t *testing.T) {{ {} }}\n'
SCRIPT_PASSES, SCRIPT_FAILS = "it('adds', () => {})", "it('Built', () => { throw new Error('no') })"
JEST = toml("jest") | {"package.json": "{}", "a.test.js": SCRIPT_PASSES}
NEVER_RAN = {
    "a build tag": (
        toml("go test -vet=off ./...")
        | {"go.mod": "module m\ngo 1.20\n", "a_test.go": GO_TEST.format("Adds", "")}
        | {"b_test.go": "//go:build live\n\n" + GO_TEST.format("Built", "t.Fail()")},
        "go test -vet=off -tags live ./...",
    ),
    "other settings": (
        JEST | {"e2e.json": '{"testMatch": ["**/*.e2e.js"]}', "b.e2e.js": SCRIPT_FAILS},
        "jest --config e2e.json",
    ),
    "a folder with its own settings": (
        JEST | {"web/package.json": '{"jest": {"testMatch": ["**/*.e2e.js"]}}', "web/b.e2e.js": SCRIPT_FAILS},
        "cd web && jest",
    ),
    "outside Mocha's folder": (
        toml("mocha") | {"package.json": "{}", "test/a.js": SCRIPT_PASSES, "e2e/b.test.js": SCRIPT_FAILS},
        "mocha e2e/b.test.js",
    ),
}


@pytest.mark.parametrize(("files", "command"), sampled(NEVER_RAN, []))
def test_a_green_check_clears_no_failure_that_it_never_ran(tmp_path, monkeypatch, files, command):
    real_runners.use(monkeypatch, "go", "jest", "mocha")
    agent = play(set_up(tmp_path, files), [FIX, command, CHECK])
    assert status(agent)["evidence"][0]["verdict"] == "green"
    assert "Built failed on these files" in agent.tick().text


LINT = "[checks.lint]\nrun = 'true'\nkind = 'exit-only'"
SLOW = toml(PYTEST, "slow = true") | {"test_long.py": "def test_long():\n    assert int('1') == 1\n"}
NEW = {"test_new.py": "from calc import sub\n\n\ndef test_new():\n    assert sub(2, 1) == 1\n"}
SUBSET = f"{PYTEST} test_calc.py"
ENOUGH = {
    "a file": ({}, [SUBSET]),
    "a piped subset": ({}, [f"{SUBSET} 2>&1 | tail -3"]),
    "two runs": ({}, [NEW, SUBSET, f"{PYTEST} -k test_new"]),
    "a test named by a variable": ({}, [NEW, SUBSET, f"K=test_new; {PYTEST} -k $K"]),
    "the one edited test": ({}, [suite(ADD, SUB + "    assert sub(1, 1) == 0\n"), f"{PYTEST} -k 'sub or add'"]),
    "beside a lint": (toml(PYTEST, f"slow = true\n{LINT}"), [CHECK, SUBSET]),
    "a check with a report": (toml(f"{PYTEST} --junitxml=junit.xml", "slow = true\nreport = 'junit.xml'"), [SUBSET]),
    "beside a second slow suite": (toml(PYTEST, "slow = true\n[checks.e2e]\nrun = 'npx jest'\nslow = true"), [SUBSET]),
}


@pytest.mark.parametrize(("files", "steps"), sampled(ENOUGH, ["two runs"]))
def test_a_slow_suite_ticks_on_a_labelled_subset(tmp_path, files, steps):
    agent = play(set_up(tmp_path, SLOW | files), [FIX, *steps])
    tick = agent.tick()
    assert tick.ok, tick.text
    assert "partial: 2 tests of a slow check" in agent.document
    row = status(agent)["evidence"][0]
    assert (row["verdict"], row["subset"], row["passed"]) == ("partial", True, 2)


TOO_LITTLE = {
    "lint alone": (toml(PYTEST, f"slow = true\n{LINT}"), [CHECK], "no subset"),
    "a new test left out": ({}, [NEW, SUBSET], "test_new.py::test_new"),
    "a new test filtered out": ({}, [NEW, f"{PYTEST} -k 'not test_new'"], "test_new.py::test_new"),
    "an edit since": ({}, [SUBSET, {"calc.py": FIXED + "X = 1\n"}], "no subset"),
    "a rewriting filter": ({}, [f"{SUBSET} | sed s/a/a/"], "no subset"),
    "a filter before tail": ({}, [f"{SUBSET} | python -c 'print(open(0).read())' | tail -3"], "no subset"),
    "a removed test": ({}, [suite(ADD), SUBSET], "test_sub was removed"),
}


@pytest.mark.parametrize(("files", "steps", "words"), sampled(TOO_LITTLE, ["a new test left out"]))
def test_too_little_of_a_slow_suite_is_refused_without_sending_the_agent_to_it(tmp_path, files, steps, words):
    refusal = play(set_up(tmp_path, SLOW | files), [FIX, *steps]).tick()
    assert not refusal.ok and words in refusal.text
    assert f"`{PYTEST}`" not in refusal.text and "_check`" not in refusal.text


def test_an_unrecognised_command_is_named_once(tmp_path):
    agent = play(set_up(tmp_path, {"run-tests.sh": PYTEST}), [FIX])
    first, second = (agent.shell("sh run-tests.sh").note for _ in range(2))
    assert "`sh run-tests.sh` was not recognised" in first and "`also`" in first and not second
    assert "`also`" in agent.tick().text and "`also`" in status(agent)["evidence"][0]["why"]


TAP = 'n=0; for f in tests/*_test.lua; do n=$((n+1)); echo "ok $n - $f"; done; echo 1..$n\n'
LUA = toml("sh run.sh") | {
    "run.sh": f"echo 'TAP version 13'; {TAP}",
    "tests/a_test.lua": "a()",
    "tests/b_test.lua": "b()",
}


def test_fewer_tests_in_an_unread_language_are_a_finding_unless_the_work_wrote_them(tmp_path):
    agent = play(set_up(tmp_path, LUA), [{"tests/c_test.lua": "c()"}, "sh run.sh", {"tests/c_test.lua": None}, CHECK])
    assert agent.checked.ok, agent.checked.text
    assert "1 test ran where" in play(agent, [{"tests/b_test.lua": None}, CHECK]).checked.text
    assert play(agent, [user("accept"), CHECK]).checked.ok


def test_a_pass_by_its_summary_is_labelled_and_draws_no_note(tmp_path):
    agent = play(set_up(tmp_path), [FIX])
    assert not agent.shell(f"{PYTEST} 2>&1 | tail -5").note
    assert status(agent)["evidence"][0]["by_summary"]
    assert "success (by its summary" in agent.tick().text


def test_a_file_that_keeps_making_runs_stale_brings_up_ignore(tmp_path):
    agent = play(set_up(tmp_path, {"notes.txt": "0"}), [FIX, PYTEST, {"notes.txt": "1"}])
    assert "`ignore`" not in agent.tick().text
    assert "notes.txt, which keeps changing" in play(agent, [PYTEST, {"notes.txt": "2"}]).tick().text


def test_a_pass_with_another_value_of_a_variable_clears_no_failure(tmp_path):
    script = f'#!/bin/sh\neval "{PYTEST} $ONLY"\n'
    agent = set_up(tmp_path, toml("sh run.sh") | {"run.sh": script, "more/test_more.py": NEEDS_BUILD})
    play(agent, [FIX, "ONLY=more sh run.sh -x", "ONLY=test_calc.py sh run.sh -x"])
    assert ["test_built" in each["id"] for each in status(agent)["failing"]] == [True]
    play(agent, ["mkdir build", "ONLY=more sh run.sh -x"])
    assert status(agent)["failing"] == []
