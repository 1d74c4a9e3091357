import pytest

from tests.evidence.scenarios import ADD, CHECK, FIX, FIXED, PYTEST, SUB, play, set_up, suite

MUL = "\n\ndef test_mul():\n    assert mul(2, 3) == {}\n"
NEW_TEST, CODE = suite(ADD, SUB, MUL.format(6)), {"calc.py": FIXED + "\n\ndef mul(a, b):\n    return a * b\n"}
IMPORTS = {"test_shop.py": "from shop import price\n\n\ndef test_price():\n    assert price() == 3\n"}
SHOP = {"shop.py": "def price():\n    return 3\n"}


@pytest.fixture
def agent(tmp_path):
    return set_up(tmp_path, FIX, tdd="strict")


@pytest.mark.parametrize(
    "steps",
    [
        [NEW_TEST, CHECK, CODE, CHECK],
        [NEW_TEST, f"{PYTEST} -k mul | tail", CODE, PYTEST],
        [IMPORTS, CHECK, SHOP, CHECK],
        [NEW_TEST, CHECK, CODE, suite(ADD, SUB, MUL.format("6  # six")), CHECK],
    ],
    ids=["red, then green", "a red subset", "code that is not written yet", "a comment added"],
)
def test_a_test_that_failed_and_then_passed_ticks(agent, steps):
    result = play(agent, steps).tick()
    assert result.ok, result.text
    assert "  - Red: `test_" in agent.document


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([NEW_TEST, CODE, CHECK], "no test was seen to fail"),
        ([suite(ADD, SUB, MUL.format(7)), CHECK, CODE, NEW_TEST, CHECK], "was changed after it failed"),
        ([CODE, suite(ADD, SUB, MUL.format(7)), CHECK, NEW_TEST, CHECK], "no source changed"),
        ([NEW_TEST, CHECK, CODE, suite(ADD, SUB), CHECK], "was changed after it failed"),
        ([NEW_TEST, f"{PYTEST} --no-such-flag", CODE, CHECK], "no test was seen to fail"),
        ([{"test_shop.py": "def test_price(:\n"}, CHECK, IMPORTS, SHOP, CHECK], "no test was seen to fail"),
        ([NEW_TEST, f"timeout 0.01 {PYTEST}", CODE, CHECK], "no test was seen to fail"),
        ([NEW_TEST, "PATH=/nowhere pytest -q", CODE, CHECK], "no test was seen to fail"),
    ],
    ids=[
        "no red",
        "test changed",
        "only the test",
        "test removed",
        "usage error",
        "syntax error",
        "timeout",
        "no runner",
    ],
)
@pytest.mark.slow
def test_anything_less_does_not(agent, steps, why):
    assert why in play(agent, steps).tick().text


@pytest.mark.slow
def test_one_red_serves_one_task(agent):
    agent.tool("task", action="add", title="Second")
    assert play(agent, [NEW_TEST, CHECK, CHECK, CODE, CHECK]).tick().ok
    assert "already served another task" in agent.tick("T2").text
    assert play(agent, [IMPORTS, CHECK, SHOP, CHECK]).tick("T2").ok


def install(agent):
    agent.project.write("build/site/somelib.py", "")


@pytest.mark.parametrize(
    "test",
    [
        "import somelib\n\n\ndef test_more():\n    assert somelib\n",
        pytest.param(
            "import pytest\n\n\n@pytest.mark.parametrize('n', range(12))\ndef test_more(n):\n    import somelib\n",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["as the file loads", "in more tests than keep their messages"],
)
def test_a_library_that_was_not_installed_is_no_red(tmp_path, test):
    agent = set_up(tmp_path, FIX | {"pytest.ini": "[pytest]\npythonpath = build/site\n"}, tdd="strict")
    play(agent, [{"test_more.py": test}, PYTEST, install, CODE, PYTEST])
    assert "failed only as `somelib` was not installed" in agent.tick().text


@pytest.mark.slow
def test_it_is_a_red_if_the_source_was_to_do_without_the_library(tmp_path):
    agent = set_up(tmp_path, {"calc.py": "import somelib\n" + FIXED}, tdd="strict")
    result = play(agent, [PYTEST, FIX, PYTEST]).tick()
    assert result.ok, result.text


@pytest.mark.parametrize(
    ("stub", "line"),
    [
        ([], "`test_shop.py` (a name was missing; no assertion was seen to fail)\n"),
        pytest.param(
            [{"shop.py": "def price():\n    return 0\n"}, PYTEST],
            "`test_shop.py::test_price`\n",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_missing_name_is_kept_apart_from_a_failed_assertion(agent, stub, line):
    assert play(agent, [IMPORTS, PYTEST, *stub, SHOP, PYTEST]).tick().ok
    assert f"  - Red: {line}" in agent.document


def test_a_refactor_goes_green_to_green(agent):
    agent.tool("task", action="add", title="Tidy", refactor=True)
    assert "green to green" in play(agent, [{"calc.py": FIXED + "# a\n"}, CHECK]).tick("T2").text
    assert play(agent, [{"calc.py": FIXED + "# b\n"}, CHECK]).tick("T2").ok
    assert "- [x] T2: Tidy [refactor]" in agent.document
    assert not agent.tick().ok


@pytest.mark.slow
def test_a_task_that_changed_only_docs_needs_no_failing_test(agent):
    assert play(agent, [NEW_TEST, CHECK, CODE, CHECK]).tick().ok
    for title in ("Document it", "More code"):
        agent.tool("task", action="add", title=title)
    assert not agent.tick("T2").ok
    assert play(agent, [{"docs/mul.md": "It multiplies.\n"}]).tick("T2").ok
    more = {"docs/mul.md": "More.\n", "calc.py": CODE["calc.py"] + "\nUNTESTED = 1\n"}
    assert "TDD is strict" in play(agent, [more, CHECK]).tick("T3").text
