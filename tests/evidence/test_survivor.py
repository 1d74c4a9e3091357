"""`check --mutate`."""

import json

import pytest

from firsthand.config import approve_checks
from firsthand.evidence.change.experiments.mutants import hunk_places, statement_places
from firsthand.evidence.change.files import ChangedFile
from firsthand.evidence.change.statements import changed_statements
from tests import real_runners
from tests.support import Agent, Project

LANGUAGES = {"py": "python", "ts": "javascript", "go": "go"}
FRAMES = {
    "py": "def f(a, b):\n    {}\n",
    "ts": "function f(a, b) {{\n  {}\n}}\n",
    "go": "package p\nfunc f() {{\n{}\n}}\n",
}


def mutants(places_of, suffix, old, new):
    file, language = ChangedFile(f"m.{suffix}", old.encode(), new.encode()), LANGUAGES[suffix]
    places = places_of(file, language, changed_statements(file, language))
    return [place.source(place.mutants[0]).decode() for place in places]


@pytest.mark.parametrize(
    ("suffix", "written", "altered"),
    [
        ("py", "return 'é' and a / b", "return 'é' or a / b"),
        ("py", "if a < b: pass", "if False and (a < b): pass"),
        ("py", "return a if b else 0", "return a if False and (b) else 0"),
        ("py", "return a >= b", "return a < b"),
        ("py", "a.append(b)", "pass"),
        ("py", "raise ValueError('no ' + a)", "pass"),
        ("py", "n: Literal[1] = 1.5", "n: Literal[1] = 2.5"),
        ("py", "return rb'''x'''", "return rb'''Xx'''"),
        ("py", "return 'a' + b", "return None"),
        ("py", "logger.info('%s', a + 1)", None),
        ("ts", "if (a === b) {}", "if (Boolean(0) && (a === b)) {}"),
        ("ts", "const c: 1 | 2 = g(true)", "const c: 1 | 2 = g(false)"),
        ("ts", "this.n = a;", "{}"),
        ("ts", "return a.map(b)", "return (void 0)"),
        ("go", "if err := g(); err != nil {}", "if err := g(); false && (err != nil) {}"),
        ("go", "s.n = a", "if false { s.n = a }"),
        ("go", "n += a", "n -= a"),
        ("go", 'return "x"', 'return "Xx"'),
        ("go", "return a, nil", None),
    ],
)
def test_the_first_mutant_of_a_statement(suffix, written, altered):
    expected = [FRAMES[suffix].format(altered)] if altered else []
    assert mutants(statement_places, suffix, "", FRAMES[suffix].format(written)) == expected


def test_only_the_written_part_of_a_long_statement_is_altered():
    table = "T = {{\n    'a': 1,\n{}}}\n"
    assert mutants(statement_places, "py", table.format(""), table.format("    'b': 2,\n")) == [
        table.format("    'b': 3,\n")
    ]


OLD = "import os\n\n\ndef f(a):\n    a = os.fspath(a)\n    print(a)\n    return a\n"


@pytest.mark.parametrize(
    ("new", "is_undone"),
    [
        (OLD.replace("return a", "return a.strip()"), True),
        (OLD.replace("    return", "    if not a:\n        raise ValueError\n    return"), True),
        (OLD.replace("    print(a)\n", ""), False),
        (OLD.replace("    return", "    log.debug(a)\n    return"), False),
        (OLD + "\n\ndef g():\n    return 1\n", False),
        (OLD.replace("import os\n", "").replace("os.fspath", "str"), False),
    ],
)
def test_a_hunk_is_undone_unless_that_only_breaks_a_name_or_restores_dead_code(new, is_undone):
    assert mutants(hunk_places, "py", OLD, new) == [OLD] * is_undone


def worked_on(tmp_path, command, before, after, settings="budget = 30"):
    files = {"firsthand.toml": f'[review]\n{settings}\n[checks.test]\nrun = "{command}"\n', **before}
    project = Project.create(tmp_path / "project", files)
    approve_checks(str(project.root))
    agent = Agent(project)
    assert agent.declare().ok
    for name, text in after.items():
        project.write(name, text)
    return project


def check(project, *flags):
    answer = json.loads(project.cli("check", "--json", *flags).stdout)
    survivors = [(each["line"], each["text"]) for each in answer["findings"] if each["kind"] == "survivor"]
    return survivors, [each["why"] for each in answer["unchecked"] if each["signal"] == "survivor"]


SOURCE = (
    "exports.add = (a, b) => a + b\nexports.half = a => a / 2\nexports.twice = a => a * 2\nexports.no = a => a - 1\n"
)


def suite(*checks):
    head = "const test = require('node:test'), assert = require('assert'), m = require('./m')\n"
    return head + "".join(f"test('t{index}', () => assert({each}))\n" for index, each in enumerate(checks))


@pytest.mark.slow
def test_only_what_ran_and_outlives_the_whole_suite_is_named_and_only_on_request(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "node")
    before = {"m.js": "", "old.test.js": suite("!m.twice || m.twice(4) == 8")}
    after = {"m.js": SOURCE, "m.test.js": suite("m.add(1, 2) == 3", "m.half(4)", "m.twice(4)")}
    project = worked_on(tmp_path, "node --test", before, after)
    assert check(project) == ([], [])
    assert check(project, "--mutate") == ([(2, "the tests still pass with `a * 2` for `a / 2`")], [])
    assert project.read("m.js") == SOURCE


@pytest.mark.slow
def test_the_budget_names_what_was_left(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "node")
    after = {"m.js": SOURCE, "m.test.js": suite("m.add(1, 2) == 3")}
    project = worked_on(tmp_path, "node --test", {"m.js": ""}, after, "budget = 0.001")
    survivors, (why,) = check(project, "--mutate")
    assert not survivors and "budget" in why and "m.js:1" in why


PYTEST = "python -m pytest -q -p no:cacheprovider"


@pytest.mark.slow
def test_a_hunk_that_can_be_undone_is_named_beside_an_old_failure(tmp_path):
    old = "def tidy(name):\n    return name.lower()\n\n\ndef add(a, b):\n    return a - b\n"
    tests = (
        "from m import *\n\n\ndef test_tidy():\n    assert tidy('A') == 'a'\n\n\ndef test_old():\n    assert 1 == 2\n"
    )
    after = {
        "m.py": old.replace("lower()", "lower().strip()").replace("-", "+"),
        "test_m.py": tests + "\n\ndef test_sum():\n    assert add(1, 2) == 3\n",
    }
    project = worked_on(tmp_path, PYTEST, {"m.py": old, "test_m.py": tests}, after)
    told = "the tests still pass if the change at `return name.lower().strip()` is undone"
    assert check(project, "--mutate") == ([(2, told)], [])


@pytest.mark.slow
def test_a_broken_name_and_a_slow_moment_are_no_kills(tmp_path):
    tests = f"""import pathlib, m

def test_f():
    assert m.f(1) == 1

def test_speed():
    busy = pathlib.Path({str(tmp_path / "busy")!r})
    if "True or" in pathlib.Path(m.__file__).read_text():
        if not busy.exists():
            busy.touch()
            raise AssertionError('took 3 s')
"""
    source = "def f(a):\n    if a > 0:\n        n = a\n    return n\n"
    project = worked_on(tmp_path, PYTEST, {"m.py": ""}, {"m.py": source, "test_m.py": tests})
    assert check(project, "--mutate") == ([(2, "the tests still pass if `a > 0` is always true")], [])
    assert (tmp_path / "busy").exists()


@pytest.mark.slow
def test_go_mutants_build_and_an_endless_loop_is_a_kill(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "go")
    source = "package m\n\nfunc Half(a int) int {\n\treturn a / 2\n}\n\n"
    source += "func Up(n int) int {\n\tfor n != 3 {\n\t\tn += 1\n\t}\n\treturn n\n}\n"
    tests = 'package m\n\nimport "testing"\n\n'
    tests += "func TestAll(t *testing.T) {\n\tif Half(4) < 0 || Up(0) != 3 {\n\t\tt.Fail()\n\t}\n}\n"
    before = {"go.mod": "module m\n\ngo 1.21\n", "m.go": "package m\n"}
    project = worked_on(tmp_path, "go test ./...", before, {"m.go": source, "m_test.go": tests})
    assert check(project, "--mutate") == ([(4, "the tests still pass with `a * 2` for `a / 2`")], [])
