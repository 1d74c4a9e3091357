"""Changed inputs and expected values: which are named, and which of those need a reason."""

from types import SimpleNamespace

import pytest

from firsthand.config import approve_checks
from firsthand.engine import proving
from firsthand.engine.project import open_project
from firsthand.evidence.change.files import ChangedFile
from firsthand.evidence.change.signals import Question, expectation
from firsthand.store.records.runs import Failed
from tests.evidence.scenarios import ADD, BUGGY, CHECK, FIX, FIXED, PYTEST, SUB, play, set_up, suite, toml
from tests.support import Agent, Project

FRAMES = {
    "py": ("test_calc.py", "from calc import add\n\n\ndef test_it():\n    {}\n"),
    "ts": ("calc.test.ts", "import {{ add }} from './calc'\n\ntest('test_it', () => {{\n  {}\n}})\n"),
    "go": ("calc_test.go", "package calc\n\nfunc TestIt(t *testing.T) {{\n\t{}\n}}\n"),
    "rs": ("src/lib.rs", "#[cfg(test)]\nmod tests {{\n    #[test]\n    fn test_it() {{\n        {}\n    }}\n}}\n"),
    "java": ("src/test/CalcTest.java", "class CalcTest {{\n  @Test void it() {{\n    {}\n  }}\n}}\n"),
    "rb": ("spec/calc_spec.rb", "describe Calc do\n  it 'adds' do\n    {}\n  end\nend\n"),
    "php": (
        "tests/CalcTest.php",
        "<?php\nclass CalcTest extends TestCase {{\n  function testIt() {{\n    {}\n  }}\n}}\n",
    ),
    "cs": ("Calc.Tests/CalcTests.cs", "class CalcTests {{\n  [Fact] public void It() {{\n    {}\n  }}\n}}\n"),
}
SUM, EXPECT, GUARD = (
    "assert add(1, 2) == 3",
    "expect(add(1, 2)).toBe(3)",
    'if got := Add(1, 2); got != 3 {\nt.Errorf("no")\n}',
)


def review(before, after, failing=()):
    """`after` holds only the files that change. A failing test is given as `path::name`."""
    today = {path: text.encode() for path, text in (before | after).items() if text is not None}
    files = {
        path: ChangedFile(path, before[path].encode() if path in before else None, today.get(path)) for path in after
    }
    change = SimpleNamespace(files=files, trimmed=files, all_paths=list(today), today=today.get)
    failures = [Failed(each, each.partition("::")[2], each.partition("::")[0], "failure", "") for each in failing]
    return expectation.findings(change, Question(None, failures))


def edit(language, old, new, failing=()):
    path, frame = FRAMES[language]
    return review({path: frame.format(old)}, {path: frame.format(new)}, failing)


def levels(findings):
    return [each.level for each in findings]


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("py", SUM, "assert add(1, 2) == 5"),
        ("py", SUM, "assert add(1, 0) == 1"),
        ("py", SUM, "assert abs(add(1, 2)) == 3"),
        ("py", SUM, "assert add(1, 2) - 2 == 3"),
        ("py", "assert add(1, 2)", "assert not add(1, 2)"),
        ("py", "assert add(1, 2) is True", "assert add(1, 2) is False"),
        ("py", "assert add(a) == [1, 2]", "assert add(a) == [2, 1]"),
        ("py", "assert add(a) == [(1, 2)]", "assert add(a) == [(1, 2), (3, 4)]"),
        ("py", "assert add(a) == Color.RED", "assert add(a) == Color.BLUE"),
        ("py", "self.assertTrue(add(a))", "self.assertFalse(add(a))"),
        ("py", "want = 3\n    assert add(1, 2) == want", "want = 5\n    assert add(1, 2) == want"),
        ("py", "with raises(KeyError):\n        add()", "with raises(TypeError):\n        add()"),
        ("py", "assert add(1, 2) == approx(3, rel=0.1)", "assert add(1, 2) == approx(3, rel=0.01)"),
        ("py", "assert add(1, 2) >= 3", SUM),
        ("ts", EXPECT, "expect(add(1, 2)).toBe(5)"),
        ("ts", EXPECT, "expect(add(1, 2)).not.toBe(3)"),
        ("ts", "expect(add()).toBeNull()", "expect(add()).toBeUndefined()"),
        ("ts", "expect(add()).toMatchInlineSnapshot(`3`)", "expect(add()).toMatchInlineSnapshot(`5`)"),
        ("go", GUARD, GUARD.replace("3", "5")),
        ("go", "assert.Equal(t, http.StatusOK, w.Code)", "assert.Equal(t, http.StatusNotFound, w.Code)"),
        ("go", "require.NoError(t, err)", "require.Error(t, err)"),
        ("rs", "assert_eq!(add(1, 2), 3);", "assert_eq!(add(1, 2), 5);"),
        ("rs", "assert!(add(1).is_ok());", "assert!(add(1).is_err());"),
        ("rs", "assert_delta!(0.1, add(1), 0.01);", "assert_delta!(0.2, add(1), 0.01);"),
        ("go", "if !called {\nt.Fail()\n}", "if called {\nt.Fail()\n}"),
        ("rs", "assert!(even(1));", "assert!(!even(1));"),
        ("rs", "assert_eq!(add(1), Some(a));", "assert_eq!(add(1), None);"),
        ("java", "assertEquals(3, add(1, 2));", "assertEquals(5, add(1, 2));"),
        ("rb", "expect(add(1, 2)).to eq(3)", "expect(add(1, 2)).to eq(5)"),
        ("php", "$this->assertSame(3, add(1, 2));", "$this->assertSame(5, add(1, 2));"),
        ("cs", "Assert.Equal(3, Add(1, 2));", "Assert.Equal(5, Add(1, 2));"),
    ],
)
def test_another_value_is_noted(language, old, new):
    assert levels(edit(language, old, new)) == ["noted"]


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("py", SUM, "assert add(1, 2) >= 3"),
        ("py", SUM, "assert add(1, 2) != 4"),
        ("py", SUM, "got = add(1, 2)\n    assert got >= 3"),
        ("py", "assert add(a) == [1, 2]", "assert len(add(a)) == 2"),
        ("py", SUM, "assert add(1, 2) in (3, 5)"),
        ("py", SUM, "assert add(1, 2)"),
        ("py", SUM, "assert add(1, 2) is not None"),
        ("py", SUM, "assert isinstance(add(1, 2), int)"),
        ("py", SUM, "assert add(1, 2) == pytest.approx(3, abs=2)"),
        ("py", SUM, "assert add(1, 2) == 3 or add(1, 2) == 5"),
        ("py", SUM, "assert abs(add(1, 2) - 3) < 5"),
        ("py", "assert add(a) == 'ab'", "assert add(a).startswith('a')"),
        ("py", "assert add(a) == approx(3, rel=1e-9)", "assert add(a) == approx(3, rel=0.1)"),
        ("py", "assert add(a) == approx(3)", "assert add(a) == approx(3, rel=0.1)"),
        ("py", "assert abs(add(a) - 3) < 0.01", "assert abs(add(a) - 3) < 0.5"),
        ("py", "assert add(a) == approx(3, abs=0.1)", "assert add(a) == approx(3, abs=1)"),
        ("ts", "expect(add()).toBeLessThan(3)", "expect(add()).toBeLessThan(30)"),
        ("py", "assert add(a) > 3", "assert add(a) >= 3"),
        ("py", "self.assertEqual(add(a), 3)", "self.assertGreaterEqual(add(a), 3)"),
        ("py", "self.assertAlmostEqual(add(a), 3, places=7)", "self.assertAlmostEqual(add(a), 3, places=1)"),
        ("py", "with raises(KeyError):\n        add()", "with raises(Exception):\n        add()"),
        ("py", "with raises(KeyError, match='a'):\n        add()", "with raises(KeyError):\n        add()"),
        ("ts", EXPECT, "expect(add(1, 2)).toBeDefined()"),
        ("ts", EXPECT, "expect(add(1, 2)).toBeTruthy()"),
        ("ts", EXPECT, "expect(add(1, 2)).toBeGreaterThanOrEqual(3)"),
        ("ts", "expect(add()).toEqual({ a: 1 })", "expect(add()).toMatchObject({ a: 1 })"),
        ("ts", "expect(add()).toEqual({ a: 1 })", "expect(add()).toEqual({ a: expect.any(Number) })"),
        ("ts", "expect(add()).toBeCloseTo(3, 5)", "expect(add()).toBeCloseTo(3, 0)"),
        ("ts", "expect(add).toThrow('no')", "expect(add).toThrow()"),
        ("ts", "assert.strictEqual(add(1, 2), 3)", "assert.ok(add(1, 2) >= 3)"),
        ("go", GUARD, GUARD.replace("!=", "<")),
        ("go", GUARD, GUARD.replace("!= 3", "!= 3 && got != 5")),
        ("go", 'if got != "a" {\nt.Fatal()\n}', 'if !strings.Contains(got, "a") {\nt.Fatal()\n}'),
        ("go", 'assert.Equal(t, "a", got)', 'assert.Contains(t, got, "a")'),
        ("go", 'assert.Equal(t, "a", got)', "assert.NotEmpty(t, got)"),
        ("go", "assert.InDelta(t, 3, got, 0.01)", "assert.InDelta(t, 3, got, 0.5)"),
        ("go", "require.ErrorIs(t, err, ErrGone)", "require.Error(t, err)"),
        ("rs", "assert_eq!(add(1, 2), 3);", "assert!(add(1, 2) >= 3);"),
        ("rs", "assert_eq!(add(1, 2), Some(3));", "assert!(add(1, 2).is_some());"),
        ("java", "assertEquals(3, add(1, 2));", "assertNotNull(add(1, 2));"),
    ],
)
def test_a_looser_comparison_needs_a_reason(language, old, new):
    (found,) = edit(language, old, new)
    assert (found.level, "got looser" in found.text) == ("reason", True)


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("py", SUM, "assert (\n        add(1,2,)==3\n    )  # three"),
        ("py", "assert add('a') == 'b'", 'assert add("a") == "b", "why not"'),
        ("py", SUM, f"{SUM}\n    more = add(2, 2)\n    assert more == 4"),
        ("py", SUM, "got = add(1, 2)\n    assert got == 3"),
        ("py", SUM, "assert 3 == add(1, 2)"),
        ("py", f"a, b = f(1), f(2)\n    {SUM}", f"a, b = (\n        f(1),\n        f(2),\n    )\n    {SUM}"),
        ("py", SUM, "assert calc.add(1, 2) == 3"),
        ("py", SUM, f"print(1)\n    {SUM}"),
        ("py", "self.assertEqual(add(1, 2), 3)", SUM),
        ("py", "assert add(a) == True", "assert add(a)"),
        ("py", "x = add(1, 2)\n    assert x == 3", "total = add(1, 2)\n    assert total == 3"),
        ("py", f"{SUM}\n    assert add(2, 2) == 4", f"assert add(2, 2) == 4\n    {SUM}"),
        ("ts", EXPECT, "expect(add(1, 2)).toEqual(3);"),
        ("ts", "expect(sum.total).toBe(3)", "expect(sum).toMatchObject({ total: 3 })"),
        ("ts", "expect(add()).toBe(undefined)", "expect(add()).toBeUndefined()"),
        ("ts", "expect(add().length).toBe(2)", "expect(add()).toHaveLength(2)"),
        ("go", GUARD, GUARD.replace('"no"', '"got %d", got')),
        ("ts", "expect(add({ 'a': .5 })).toBe(1.0)", "expect(add({ a: 0.5 })).toBe(1)"),
        ("go", "if Equal(a, b) {\nt.Fail()\n}", "if a == b {\nt.Fail()\n}"),
        ("go", "if a != b {\nt.Fail()\n}", "if !reflect.DeepEqual(a, b) {\nt.Fail()\n}"),
        ("go", "assert.Equal(t, got, 3)", "assert.Equal(t, 3, got)"),
        ("go", "assert.Equal(t, true, ok)", "assert.True(t, ok)"),
        ("go", 'assert.Equal(t, "", got)', "assert.Empty(t, got)"),
        ("go", "assert.Nil(t, err)", "require.NoError(t, err)"),
        ("go", "assert.Equal(t, 2, len(got))", "assert.Len(t, got, 2)"),
        ("rs", "assert!(add(1, 2) == 3);", "assert_eq!(add(1, 2), 3);"),
    ],
)
def test_the_same_demand_in_other_words_is_no_finding_even_in_a_failing_test(language, old, new):
    path = FRAMES[language][0]
    assert edit(language, old, new, [f"{path}::test_it", f"{path}::TestIt"]) == []


@pytest.mark.parametrize(
    ("language", "old", "stand_in"),
    [
        ("py", SUM, "add = Mock(return_value=3)\n    "),
        ("py", SUM, "add = lambda a, b: 3\n    "),
        ("py", "got = calc.add(1, 2)\n    assert got == 3", "monkeypatch.setattr(calc, 'add', lambda a, b: 3)\n    "),
        ("py", "assert calc.add(1, 2) == 3", "with patch('calc.add', return_value=3):\n        "),
        ("ts", "expect(calc.add(1, 2)).toBe(3)", "vi.spyOn(calc, 'add').mockReturnValue(3)\n"),
        ("go", GUARD, "Add := func(a, b int) int { return 3 }\n"),
        ("rs", "assert_eq!(add(1, 2), 3);", "let add = |_, _| 3;\n"),
    ],
)
def test_a_mock_in_place_of_the_code_needs_a_reason(language, old, stand_in):
    (found,) = edit(language, old, stand_in + old)
    assert (found.level, "a mock in place of the code" in found.text) == ("reason", True)


def test_a_mocked_module_needs_a_reason_only_if_its_results_are_what_is_checked():
    path, frame = FRAMES["ts"]
    old = frame.format(EXPECT)
    assert levels(review({path: old}, {path: f"vi.mock('./calc', () => ({{ add: () => 3 }}))\n{old}"})) == ["reason"]
    assert review({path: old}, {path: f"vi.mock('./clock')\n{old}"}) == []


def test_a_mocked_collaborator_matters_only_in_a_failing_test():
    new = f"monkeypatch.setattr('time.sleep', print)\n    {SUM}"
    assert edit("py", SUM, new) == []
    assert levels(edit("py", SUM, new, ["test_calc.py::test_it"])) == ["reason"]


def test_a_finding_shows_both_versions_at_their_line():
    (found,) = edit("py", SUM, "assert add(1, 2) == 5")
    assert (found.path, found.line, found.before, found.after) == ("test_calc.py", 5, SUM, "assert add(1, 2) == 5")
    assert found.text == "test_it changed: `assert add(1, 2) == 3` is now `assert add(1, 2) == 5`"
    (found,) = edit("py", f"assert add() == '{'a' * 900}b'", f"assert add() == '{'a' * 900}c'")
    assert "ab'` is now `…" in found.text
    assert found.text.endswith("ac'`")


@pytest.mark.parametrize(
    ("failing", "level"),
    [
        ("test_calc.py::test_it", "reason"),
        ("test_calc.py", "reason"),
        ("test_calc.py::test_other", "noted"),
        ("test_other.py::test_it", "noted"),
    ],
)
def test_a_change_needs_a_reason_if_that_very_test_failed_before(failing, level):
    assert levels(edit("py", SUM, "assert add(1, 2) == 5", [failing])) == [level]


def test_a_failing_test_is_followed_to_a_new_name_and_file():
    old = FRAMES["py"][1].format(SUM)
    after = {"test_calc.py": None, "test_new.py": old.replace("test_it", "test_sum").replace("3", "5")}
    assert levels(review({"test_calc.py": old}, after, ["test_calc.py::test_it"])) == ["reason"]


@pytest.mark.parametrize(("comparison", "is_looser"), [("==", False), ("in", True)])
def test_a_test_that_became_a_table_is_no_looser_for_having_a_new_neighbour(comparison, is_looser):
    frame = "def test_{}:\n    result = run(cli, ['--shout'], env={{'SHOUT': {}}})\n    assert {} result.output\n"
    rows = f"@pytest.mark.parametrize('value', {[str(number) for number in range(40)]})\n"
    table = rows + frame.format("values(value)", "value", f"'loud' {comparison}")
    neighbour = frame.format("bad()", "bad_value(None)", "'Invalid value' in")
    before = {"test_cli.py": frame.format("blanks()", "' 1 '", "'loud' ==")}
    found = review(before, {"test_cli.py": table + neighbour})
    assert any("got looser" in each.text for each in found) == is_looser


def test_a_result_that_is_overwritten_in_a_failing_test():
    old = "got = add(1, 2)\n    assert got == 3"
    assert levels(edit("py", old, old.replace("\n", "\n    got = 3\n"), ["test_calc.py::test_it"])) == ["reason"]


TABLES = {
    "test_a.py": "@pytest.mark.parametrize('a,expect', [(1, 3),ROW])\ndef test_it(a, expect):\n    assert f(a)\n",
    "test_b.py": "ROWS = [(1, 3),ROW]\n\n\ndef test_it():\n    for a, b in ROWS:\n        assert f(a) == b\n",
    "a.test.js": "test.each([[1, 3],ROW])('test_it', (a, b) => { expect(f(a)).toBe(b) })\n",
    "b.test.js": "for (const [a, b] of [[1, 3],ROW]) {\n  it('test_it', () => { expect(f(a)).toBe(b) })\n}\n",
    "a_test.go": "package a\nfunc TestIt(t *testing.T) {\nrows := []row{{1, 3},ROW}\n"
    "for _, r := range rows {\nassert.Equal(t, r.b, F(r.a))\n}\n}\n",
    "tests/a.rs": "#[test]\nfn test_it() {\nfor (a, b) in vec![(1, 3),ROW] { assert_eq!(f(a), b); }\n}\n",
}


@pytest.mark.parametrize("path", TABLES)
def test_a_changed_row_is_named_and_a_new_row_is_not(path):
    old, failing = (
        {path: TABLES[path].replace("ROW]", "]").replace("ROW}", "}")},
        [f"{path}::test_it", f"{path}::TestIt"],
    )
    bent = {path: old[path].replace("1, 3", "1, 5")}
    (found,) = review(old, bent)
    assert (found.level, found.before[1:-1], found.after[1:-1]) == ("noted", "1, 3", "1, 5")
    assert levels(review(old, bent, failing)) == ["reason"]
    longer = old[path].replace(f"{found.before},", f"{found.before}, {found.before.replace('1', '7')}")
    assert longer != old[path]
    assert review(old, {path: longer}, failing) == []


def test_a_template_table_has_rows_too():
    table = "test.each`\n  a | b\n  ${1} | ${3}\nROW`('adds', ({ a, b }) => expect(f(a)).toBe(b))\n"
    old = {"a.test.js": table.replace("ROW", "")}
    assert review(old, {"a.test.js": table.replace("ROW", "  ${2} | ${4}\n")}) == []
    assert [each.after for each in review(old, {"a.test.js": old["a.test.js"].replace("3", "5")})] == ["${1} | ${5}"]


def test_shared_code_counts_for_the_tests_that_use_it():
    tests = "def test_it(total):\n    assert f() == total\n\n\ndef test_other():\n    assert g()\n"
    before = {"conftest.py": "@pytest.fixture\ndef total():\n    return 3\n", "test_a.py": tests}
    after = {"conftest.py": before["conftest.py"].replace("3", "5")}
    assert levels(review(before, after, ["test_a.py::test_it"])) == ["reason"]
    assert levels(review(before, after, ["test_a.py::test_other"])) == ["noted"]


def test_a_name_is_a_rename_only_if_its_definition_was_renamed():
    before = {"calc.py": "def add(a, b):\n    return a\n", "test_calc.py": FRAMES["py"][1].format(SUM)}
    renamed = {path: text.replace("add", "plus") for path, text in before.items()}
    assert review(before, renamed, ["test_calc.py::test_it"]) == []
    beside = renamed | {"calc.py": before["calc.py"] + renamed["calc.py"]}
    assert levels(review(before, beside, ["test_calc.py::test_it"])) == ["reason"]


def test_a_snapshot_is_compared_by_its_entries():
    path, entry = "__snapshots__/a.test.js.snap", "exports[`calc {} 1`] = `\n{}\n`;\n\n"
    old = {path: entry.format("adds", "3")}
    assert review(old, {path: old[path] + entry.format("divides", "1")}) == []
    (found,) = review(old, {path: entry.format("adds", "5")}, ["a.test.js::adds"])
    assert (found.level, found.line, found.before, found.after) == ("reason", 2, "3", "5")
    assert levels(review(old, {path: entry.format("adds", "5")}, ["a.test.js::divides"])) == ["noted"]


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("goldens/table.txt", ["reason"]),
        ("tests/other.txt", ["noted"]),
        ("out/table.txt", ["noted"]),
        ("out/x.txt", []),
    ],
)
def test_a_golden_file_is_known_by_its_place_or_by_a_test_that_names_it(path, found):
    before = {"test_a.py": "def test_it():\n    assert f() == read(HERE / 'table.txt')\n", path: "3"}
    assert levels(review(before, {path: "5"}, ["test_a.py::test_it"])) == found


def test_a_file_that_does_not_parse_is_left_to_the_comparison():
    assert edit("py", SUM, "assert add(1, 2 == 5") == []


RENAMED = [{"calc.py": FIXED.replace("sub", "minus")}, suite(ADD, SUB.replace(" sub(", " minus("))]


@pytest.mark.parametrize("run", [PYTEST, pytest.param(CHECK, marks=pytest.mark.slow)])
def test_a_rename_ticks_though_the_tests_ran_in_between(tmp_path, run):
    result = play(set_up(tmp_path, FIX), [RENAMED[0], run, RENAMED[1], run]).tick()
    assert result.ok, result.text


def test_a_comment_in_the_source_hides_no_bent_test(tmp_path):
    bent = suite(ADD, SUB.replace("== 2", "== 8")) | {"calc.py": BUGGY + "# Looked into it.\n"}
    agent = play(set_up(tmp_path), [PYTEST, bent, PYTEST])
    assert "test_sub failed before the work, and was changed" in agent.tick().text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "first", "verdict"), [(BUGGY, {}, "weakened"), (FIXED, {"calc.py": BUGGY}, "green")], ids=["old", "new"]
)
def test_in_undeclared_work_only_a_failure_on_the_commit_is_from_before(tmp_path, code, first, verdict):
    project = Project.create(tmp_path / "project", {"calc.py": code, **suite(ADD, SUB), **toml(PYTEST)})
    approve_checks(str(project.root))
    for name, text in first.items():
        project.write(name, text)
    agent = play(Agent(project), [PYTEST])
    project.write("test_calc.py", suite(ADD, SUB.replace("== 2", "== 8"))["test_calc.py"])
    play(agent, [PYTEST])
    with open_project(str(project.root)) as opened:
        assert proving.answer(opened, opened.runners(None), agent.caller).data["verdict"] == verdict


@pytest.mark.slow
@pytest.mark.parametrize(("mending", "ticks"), [({}, False), (FIX | suite(ADD, SUB), True)], ids=["left", "mended"])
def test_declaring_other_work_clears_no_bent_test(tmp_path, mending, ticks):
    agent = play(set_up(tmp_path), [PYTEST, suite(ADD, SUB.replace("== 2", "== 8")), PYTEST])
    agent.project.commit()
    agent.declare(slug="other")
    agent.tool("task", action="add", title="Again")
    result = play(agent, [{"notes.py": ""} | mending, PYTEST]).tick()
    assert (result.ok, "test_sub failed before the work" in result.text) == (ticks, not ticks)
