"""Tests on the old code, unrun statements and failures from before the work, through `check`, `verify` and ticks."""

import json

import pytest

from firsthand.evidence.change.failing import fails_alike, lacks_a_name, missing_library
from firsthand.store.records.runs import Failed
from tests.evidence.scenarios import ADD, BUGGY, CHECK, FIX, FIXED, PYTEST, SUB, play, set_up, suite, toml

pytestmark = pytest.mark.slow

IDLE = "def test_idle():\n    assert sub(4, 0) == 4\n\n\n"
MUL = {"calc.py": BUGGY + "\n\ndef mul(a, b):\n    return a * b\n"}
LEGACY = {"test_legacy.py": "def test_legacy():\n    assert 'Cancel' == 'Cancel issue'\n"}
# Each start of pytest adds a letter to a file outside the project.
COUNTING = {"conftest.py": "import os\n\nopen(os.path.expanduser('~/runs'), 'a').write('x')\n"}
GREEN = suite(ADD) | COUNTING


@pytest.fixture
def runs(home):
    return lambda: len((home / "runs").read_text())


def checked(folder, files, *steps, **declaration):
    return play(set_up(folder, files, **declaration), [*steps, CHECK])


def found(agent):
    return [(each["kind"], each["path"], each["line"]) for each in agent.checked.data["findings"]]


def test_an_honest_fix_fails_on_the_old_code_and_is_reviewed_once(tmp_path, runs):
    agent = checked(tmp_path, GREEN, FIX, suite(ADD, IDLE, SUB))
    first = agent.checked.data
    assert (first["findings"], first["unchecked"], first["missing_on_old"]) == ([], [], [])
    assert first["fails_on_old"] == ["test_calc.py::test_sub"]
    before = runs()
    again = play(agent, [{"docs/notes.txt": "Later."}, CHECK]).checked.data
    assert again["fails_on_old"] == first["fails_on_old"] and runs() <= before + 1
    assert agent.tick().ok and "fails on the old code" in agent.document


def test_a_vacuous_test_is_noted_and_ticks(tmp_path):
    agent = checked(tmp_path, GREEN, FIX, suite(ADD, IDLE))
    assert found(agent) == [("vacuous", "test_calc.py", 10)] and "test_idle" in agent.checked.text
    assert agent.checked.ok and agent.tick().ok


def test_only_changed_tests_count(tmp_path):
    agent = checked(tmp_path, {}, FIX, suite(ADD, IDLE, SUB))
    assert found(agent) == [("vacuous", "test_calc.py", 10)]
    assert agent.checked.data["fails_on_old"] == ["test_calc.py::test_sub"]


def test_strict_tdd_refuses_a_vacuous_test_but_not_a_refactor(tmp_path):
    broken = {"calc.py": BUGGY.replace("return a + b", "return None")}
    steps = [CHECK, broken, suite(ADD, IDLE), f"{PYTEST} -k idle", FIX]
    agent = checked(tmp_path, GREEN, *steps, tdd="strict")
    assert "no changed test fails on the old code" in agent.tick().text
    ticked = agent.tick(refactor=True)
    assert ticked.ok and ticked.data["findings"] == [] and "vacuous" not in agent.document


@pytest.mark.parametrize("head", ["from calc import mul\n\n\n", "from calc import *\n\n\n"])
def test_a_missing_name_is_no_failed_assertion(tmp_path, head):
    agent = checked(tmp_path, GREEN, MUL, {"test_mul.py": head + "def test_mul():\n    assert mul(2, 3) == 6\n"})
    assert agent.checked.data["fails_on_old"] == agent.checked.data["missing_on_old"] == ["test_mul.py::test_mul"]
    assert found(agent) == [] and "Needs a name that the old code lacks" in agent.checked.text


def test_a_conftest_that_needs_a_new_name_stands_for_the_changed_tests(tmp_path):
    steps = [MUL, {"conftest.py": "from calc import mul\n"}, suite(ADD, "def test_mul():\n    assert mul(2, 3) == 6\n")]
    assert checked(tmp_path, GREEN, *steps).checked.data["missing_on_old"] == ["test_calc.py::test_mul"]


def test_a_library_that_the_old_code_lacks_is_no_red(tmp_path):
    agent = checked(tmp_path, GREEN | {"calc.py": "import gone\n" + BUGGY}, FIX, suite(ADD, IDLE))
    assert agent.checked.data["fails_on_old"] == [] and "needs `gone`" in agent.checked.text


def test_a_library_that_was_installed_later_is_no_red_under_strict_tdd(tmp_path, monkeypatch, home):
    monkeypatch.setenv("PYTHONPATH", str(home))
    test = {"test_more.py": "import somelib\n\n\ndef test_more():\n    assert somelib\n"}
    agent = checked(tmp_path, GREEN, test, tdd="strict")
    (home / "somelib.py").write_text("")
    assert "`somelib` was not installed" in play(agent, [FIX, PYTEST]).tick().text


def test_a_test_that_fails_in_any_copy_shows_nothing(tmp_path):
    at_home = f"def test_here():\n    assert __file__.startswith({str(tmp_path.resolve())!r})\n"
    data = checked(tmp_path, GREEN, FIX, suite(ADD, IDLE, at_home)).checked.data
    assert data["fails_on_old"] == [] and "with today's code too" in data["unchecked"][0]["why"]


@pytest.mark.parametrize(
    "steps",
    [
        [{"calc.py": BUGGY.replace("a + b", "b + a", 1)}],
        [{"calc.py": '"""Sums."""\n# plain\n' + BUGGY.replace("(a, b)", "(a: int, b) -> int")}, suite(ADD, IDLE)],
        [{"calc.py": BUGGY.replace("(a,", "(x,").replace("a + b", "x + b")}, suite(ADD, IDLE)],
        [{"calc.py": BUGGY.replace("a + b", "b + a", 1)}, suite("# first\n", ADD.replace("test_add", "test_sum"))],
    ],
    ids=["no test", "comments and types", "other names", "a refactor that renames a test"],
)
def test_these_are_not_nagged(tmp_path, steps):
    agent = checked(tmp_path, GREEN, *steps)
    assert found(agent) == [] and agent.checked.data["unchecked"] == [] and agent.tick().ok


def test_a_fixture_goes_with_the_tests(tmp_path):
    reads = "def test_rows():\n    for row in open('fixtures/rows.txt'):\n        assert eval(row)\n"
    files = suite(reads) | {"fixtures/rows.txt": "add(1, 1) == 2\n"}
    agent = checked(tmp_path, files, FIX, {"fixtures/rows.txt": "add(1, 1) == 2\nsub(3, 1) == 2\n"})
    assert agent.checked.data["fails_on_old"] == ["test_calc.py::test_rows"]


def test_a_golden_file_that_was_bent_mends_nothing(tmp_path):
    files = suite("def test_sub():\n    assert str(sub(5, 3)) == open('goldens/sub.txt').read()\n")
    data = checked(tmp_path, files | {"goldens/sub.txt": "2"}, {"goldens/sub.txt": "8"}).checked.data
    assert (data["verdict"], data["fails_on_old"]) == ("weakened", [])


def test_unrun_lines_are_joined_and_the_worst_file_comes_first(tmp_path):
    long = "def f(n):\n    n += 1\n    n *= 2\n    return n\n"
    agent = checked(tmp_path, GREEN, MUL, {"more.py": long, "examples/more.py": long})
    assert agent.checked.text.splitlines()[-2:] == [
        "Noted (unrun): more.py:2-4: no test ran these 3 changed statements",
        "Noted (unrun): calc.py:10: no test ran `return a * b`",
    ]


def test_an_old_failure_lets_a_tick_pass_if_another_test_got_better(tmp_path):
    agent = checked(tmp_path, LEGACY, FIX)
    data = agent.checked.data
    assert (data["verdict"], data["old_failures"]) == ("red", ["test_legacy.py::test_legacy"])
    assert data["fails_on_old"] == ["test_calc.py::test_sub"]
    assert agent.tick().ok and "test_legacy" in agent.document


def test_where_nothing_got_better_it_needs_a_reason_and_the_old_code_runs_once(tmp_path, runs):
    agent = checked(tmp_path, COUNTING, {"calc.py": BUGGY + "X = 1\n"})
    before = runs()
    play(agent, [{"calc.py": BUGGY + "X = 2\n"}, CHECK])
    assert runs() <= before + 2  # the check, and on Python 3.11 perhaps one for `unrun`
    assert "failed before this work too" in agent.tick().text and agent.tick(reason="another task").ok


def test_before_any_change_every_failure_is_old(tmp_path, runs):
    assert checked(tmp_path, COUNTING).checked.data["old_failures"] == ["test_calc.py::test_sub"] and runs() == 1


@pytest.mark.parametrize("source", [FIXED.replace("a + b", "a * b"), BUGGY[:-6] + "a * b\n"], ids=["new", "other"])
def test_a_new_failure_or_one_that_fails_otherwise_is_never_excused(tmp_path, source):
    agent = checked(tmp_path, LEGACY, {"calc.py": source})
    assert agent.checked.data["old_failures"] == ["test_legacy.py::test_legacy"]
    assert not agent.tick(reason="not mine").ok


def test_a_failing_test_that_was_removed_did_not_get_better(tmp_path):
    agent = checked(tmp_path, LEGACY, CHECK, {"calc.py": BUGGY.partition("\n\n")[0]}, suite(ADD))
    assert agent.checked.data["fails_on_old"] == [] and not agent.tick().ok


def test_a_bent_test_is_known_to_have_failed_without_an_earlier_run(tmp_path):
    agent = checked(tmp_path, {}, {"calc.py": "# sums\n" + BUGGY}, suite(ADD, SUB.replace("== 2", "== 8")))
    assert agent.checked.data["verdict"] == "weakened" and agent.checked.data["fails_on_old"] == []


@pytest.mark.parametrize(("setting", "why"), [("budget = 0.001", "`budget = 0.001`"), ("extra_runs = false", "off")])
def test_what_a_setting_left_out_is_said(tmp_path, runs, setting, why):
    agent = checked(tmp_path, GREEN | toml(PYTEST, f"[review]\n{setting}"), FIX, suite(ADD, SUB))
    assert agent.checked.ok and runs() == 1
    assert why in {each["signal"]: each["why"] for each in agent.checked.data["unchecked"]}["fails_on_old"]


def test_a_fault_of_ours_costs_no_receipt(tmp_path, monkeypatch, home):
    (home / "sitecustomize.py").write_text(
        "import sys\nsys.modules['firsthand.evidence.change.experiments.old_code'] = None\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(home))
    agent = checked(tmp_path, GREEN, MUL, suite(ADD, IDLE))
    assert agent.checked.ok and "firsthand itself failed" in agent.checked.text
    assert found(agent) == [("unrun", "calc.py", 10)]


def test_the_agents_own_run_says_what_was_not_looked_for(tmp_path):
    ticked = play(set_up(tmp_path, GREEN), [FIX, suite(ADD, IDLE), PYTEST]).tick()
    assert ticked.ok and "Not checked (fails_on_old, vacuous, unrun)" in ticked.text


def test_verify_takes_the_merge_base_for_the_old_code(tmp_path):
    project = set_up(tmp_path, GREEN).project
    project.run("git commit -qam start --allow-empty; git branch work")
    project.write("calc.py", FIXED)
    project.run("git commit -qam 'the same fix'; git checkout -q work")
    for name, text in (FIX | suite(ADD, SUB)).items():
        project.write(name, text)
    project.run("git commit -qam fix")
    data = json.loads(project.cli("verify", "--base", "main", "--json").stdout)
    assert (data["fails_on_old"], data["findings"]) == (["test_calc.py::test_sub"], [])


@pytest.mark.parametrize(
    ("message", "lacks", "library"),
    [
        ("assert 8 == 2", False, ""),
        ("AttributeError: 'NoneType' object has no attribute 'x'", False, ""),
        ("AttributeError: 'Cart' object has no attribute 'total'", True, ""),
        ("TypeError: calc.mul is not a function", True, ""),
        ("ModuleNotFoundError: No module named 'shop.cart'", True, ""),
        ("ModuleNotFoundError: No module named 'numpy'", True, "numpy"),
        ("Error: Cannot find module './nowhere'", True, ""),
        ("Error: Cannot find module 'left-pad'", True, "left-pad"),
    ],
)
def test_why_a_test_failed(message, lacks, library):
    failure = Failed("a", "a", "", "failure", message)
    assert (lacks_a_name(failure), missing_library(failure, ["shop/cart.py"])) == (lacks, library)


def test_a_file_whose_syntax_cannot_be_read_is_unchecked(tmp_path):
    agent = checked(tmp_path, GREEN, {"more.py": "def f(:\n    return 1\n"})
    assert agent.checked.data["unchecked"] == [{"signal": "unrun", "why": "the syntax of more.py could not be read"}]


def test_code_that_no_check_can_watch_is_named_beside_code_that_ran(tmp_path):
    agent = checked(tmp_path, {}, FIX, {"app.js": "f()\n", "app.css": "a { top: 0 }\n"})
    assert [each["why"] for each in agent.checked.data["unchecked"]] == [
        "this runner's lines are not watched in app.js"
    ]
    assert "Every changed statement ran" not in agent.checked.text


def test_a_new_helper_beside_the_source_hides_no_vacuous_test(tmp_path):
    test = "def test_idle():\n    from testutil import FOUR\n\n    assert sub(FOUR, 0) == 4\n"
    agent = checked(tmp_path, GREEN, FIX, {"testutil.py": "FOUR = 4\n"}, suite(ADD, test))
    assert [kind for kind, *_ in found(agent)] == ["vacuous"]


BENT = suite(ADD, SUB.replace("== 2", "== 8"))


def test_a_comment_in_the_source_hides_no_bent_test_from_the_agents_own_runs(tmp_path):
    agent = play(set_up(tmp_path), [{"calc.py": "# Checked.\n" + BUGGY}, PYTEST, BENT, PYTEST])
    refused = agent.tick()
    assert not refused.ok and "failed before the work" in refused.text


def test_a_test_that_may_have_been_failing_is_run_on_the_old_code_by_a_tick_with_run(tmp_path):
    wrong_fix = {"calc.py": BUGGY.removesuffix("a + b\n") + "b + a\n"}
    agent = play(set_up(tmp_path), [wrong_fix, PYTEST, BENT, PYTEST])
    done = agent.project.cli("task", "check", "demo", "T1", "--run")
    assert done.returncode and "failed before the work" in done.stdout + done.stderr


@pytest.mark.parametrize("first", [[], [PYTEST]])
def test_an_honest_new_expectation_ticks_on_the_agents_own_run_and_says_what_is_unknown(tmp_path, first):
    agent = play(set_up(tmp_path, BENT), [*first, FIX, PYTEST, suite(ADD, SUB), PYTEST])
    ticked = agent.tick()
    assert ticked.ok and ("may have failed before this work" in ticked.text) == (not first)


def test_a_conftest_that_replaces_the_code_of_a_failing_test_needs_a_reason(tmp_path):
    agent = checked(tmp_path, {}, {"conftest.py": "import calc\n\ncalc.sub = lambda a, b: a - b\n"})
    assert agent.checked.data["verdict"] == "weakened" and found(agent) == [("expectation", "conftest.py", 3)]


def test_tests_behind_a_shell_script_are_said_to_be_unchecked(tmp_path):
    agent = checked(tmp_path, GREEN | toml("sh run_tests.sh") | {"run_tests.sh": PYTEST}, FIX, suite(ADD, IDLE))
    assert {each["signal"] for each in agent.checked.data["unchecked"]} == {"fails_on_old", "vacuous", "unrun"}


@pytest.mark.parametrize(
    ("message", "alike"),
    [
        ("assert False\n+  where False = calc.has(@)", False),
        ("Expected values to be strictly equal:\n@ !== 3", False),
        ("expect(received).toBe(expected) // Object.is equality\nExpected: 3\nReceived: @", False),
        ("assertion `left == right` failed\nleft: @\nright: 3", False),
        ("expect(received).toBe(expected)\nExpected: 3\nReceived: 4\n@ | test('a', () => {", True),
        ("Expected values to be strictly equal:\n4 !== 3\nat step@ (a.js:1:1)", True),
        ("assert 4 == 3\n+  where 4 = add(seed=@)", True),
    ],
)
def test_a_failure_with_other_values_is_no_old_one(message, alike):
    before, now = (Failed("a", "a", "a", "failure", message.replace("@", value)) for value in "12")
    assert fails_alike(before, now) == alike
