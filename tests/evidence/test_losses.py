"""Fewer tests or assertions that are no loss, each beside the real losses that look like it."""

import pytest

from firsthand.config import Check
from firsthand.evidence import weakening
from firsthand.evidence.change import signals
from firsthand.evidence.context import Context
from firsthand.store.ledger import open_ledger
from tests.evidence.scenarios import ADD, CHECK, FIX, FIXED, HEAD, play, set_up, suite
from tests.support import Project

TEST = Check("test", "make test")


def py(name, *lines, above=""):
    return f"{above}\ndef {name}():\n" + "".join(f"    {line}\n" for line in lines)


def go(*lines):
    return "package shop\n\nfunc TestLoad(t *testing.T) {\n" + "\n".join(lines) + "\n}\n"


def judge(project):
    """`weakened`, `noted` or nothing, for the files as they differ from the last commit."""
    with open_ledger(str(project.root)) as ledger:
        review = weakening.Review.since(Context(str(project.root), ledger), project.git("rev-parse", "HEAD"), [TEST])
        if review.weakened_tests() or weakening.harness.findings(review, TEST, []):
            return "weakened"
        found = signals.findings(review.change, signals.Question(TEST))
    return "noted" if any(each.kind == "removed" for each in found) else ""


def change(project, files):
    for name, text in files.items():
        if text is None:
            (project.root / name).unlink()
        else:
            project.write(name, text)
    return project


S, T, G = "shop.py", "test_shop.py", "shop_test.go"
TOTAL, LEGACY = "def total(prices):\n    return sum(prices)\n", "def legacy():\n    return [7]\n"
SUMS, OLD = "assert total([2, 3]) == 5", "assert legacy() == [7]"
TEST_TOTAL = py("test_total", SUMS)
SHOP = {S: TOTAL + LEGACY, T: TEST_TOTAL + py("test_old", OLD)}
ROUNDS = (
    "def total(prices, rounded=False):\n    if rounded:\n        return round(sum(prices))\n    return sum(prices)\n"
)
OPTION = {S: ROUNDS, T: TEST_TOTAL + py("test_whole", "assert total([0.6], rounded=True) == 1")}
RUST = "pub struct Cart;\nimpl Cart { pub fn size(&self) -> u8 { 0 } }\n"
RUST_TESTS = "#[cfg(test)]\nmod tests {\nfn make() -> Cart { Cart }\nfn size() -> u8 { make().size() }\n%s}\n"
RUST_TEST = "#[test]\nfn empty() { assert_eq!(size(), 0); }\n"
GONE = {
    "a function": (SHOP, {S: TOTAL, T: TEST_TOTAL}, "noted"),
    "a module": ({S: LEGACY, T: py("test_old", OLD)}, {S: None, T: None}, "noted"),
    "another function": (SHOP, {S: LEGACY, T: TEST_TOTAL}, "weakened"),
    "with another's test": (SHOP, {S: TOTAL, T: ""}, "weakened"),
    "only renamed": (SHOP, {S: TOTAL + LEGACY.replace("legacy", "older"), T: TEST_TOTAL}, "weakened"),
    "only moved": (SHOP, {S: TOTAL, "old.py": LEGACY, T: TEST_TOTAL}, "weakened"),
    "only broken": (SHOP, {S: TOTAL + "def (", T: TEST_TOTAL}, "weakened"),
    "only an input": (SHOP | {T: py("test_sum", "assert total(legacy()) == 7")}, {S: TOTAL, T: ""}, "weakened"),
    "only a method's input": (
        SHOP | {T: py("test_sum", "assert shop.total(shop.legacy()) == 7")},
        {S: TOTAL, T: ""},
        "weakened",
    ),
    "one assertion": (SHOP | {T: py("test_total", SUMS, OLD)}, {S: TOTAL, T: TEST_TOTAL}, "noted"),
    "one in a block": (
        SHOP | {T: py("test_total", "with pytest.warns(Warning):", "    legacy()", SUMS)},
        {S: TOTAL, T: TEST_TOTAL},
        "noted",
    ),
    "one assertion too many": (
        SHOP | {T: py("test_total", SUMS, OLD, "none = total([])", "assert none == 0")},
        {S: TOTAL, T: TEST_TOTAL},
        "weakened",
    ),
    "an option": (OPTION, {S: TOTAL, T: TEST_TOTAL}, "noted"),
    "a renamed option": (OPTION, {S: ROUNDS.replace("rounded", "whole"), T: TEST_TOTAL}, "weakened"),
    "an ignored option": (OPTION, {S: ROUNDS.replace("if rounded", "if False"), T: TEST_TOTAL}, "weakened"),
    "a type behind helpers": (
        {"src/cart.rs": RUST + RUST_TESTS % RUST_TEST, "src/box.rs": "pub fn size() {}\n"},
        {"src/cart.rs": RUST_TESTS % ""},
        "noted",
    ),
    "a type that stays": (
        {"src/cart.rs": RUST + RUST_TESTS % RUST_TEST},
        {"src/cart.rs": RUST + RUST_TESTS % ""},
        "weakened",
    ),
}

PARTS = ("parts = split('a:b')", "assert len(parts) == 2", "assert parts[0] == 'a'", "assert parts[1] == 'b'")
SPLIT = {T: py("test_split", *PARTS)}
RAISES = {
    T: py("test_split", "with pytest.raises(KeyError) as caught:", "    split('')", "assert 'empty' in str(caught)")
}


def splits(*lines):
    return {T: py("test_split", *lines)}


STRONGER = {
    "a whole list": (SPLIT, splits("assert split('a:b') == ['a', 'b']"), ""),
    "a shorter list": (SPLIT, splits("assert split('a:b')[:1] == ['a']"), "weakened"),
    "another input": (SPLIT, splits("assert split('a,b') == ['a', 'b']"), "weakened"),
    "no call": (SPLIT, splits("parts = ['a', 'b']", "assert parts == ['a', 'b']"), "weakened"),
    "a way around": (SPLIT, splits("assert split('a:b') == ['a', 'b'] or lenient"), "weakened"),
    "a denial": (SPLIT, splits("assert split('a:b') != ['a', 'b']"), "weakened"),
    "a bound": (SPLIT, splits("assert split('a:b') >= ['a', 'b']"), "weakened"),
    "only its length": (SPLIT, splits("assert len(split('a:b')) == 2"), "weakened"),
    "only the length of both": (SPLIT, splits("assert len(split('a:b')) == len(['a', 'b'])"), "weakened"),
    "beside a lost length": (
        splits(*PARTS, "assert len(log) == 1"),
        splits("assert split('a:b') == ['a', 'b']"),
        "weakened",
    ),
    "an error's message": (RAISES, splits("with pytest.raises(KeyError, match='empty'):", "    split('')"), ""),
    "any error": (RAISES, splits("with pytest.raises(Exception):", "    split('')"), "weakened"),
}

BOTH = {S: TOTAL, T: py("test_total", SUMS, "assert total([]) == 0")}
CALLS = {T: "from checks import sums\n" + py("test_total", "sums()")}
HELPERS = {
    "in another file": (BOTH, CALLS | {"checks.py": py("sums", SUMS, "assert total([]) == 0")}, ""),
    "with one of two": (BOTH, CALLS | {"checks.py": py("sums", SUMS)}, "weakened"),
    "that cannot fail": (BOTH, CALLS | {"checks.py": py("sums", "assert True", "assert 1 == 1")}, "weakened"),
    "that nobody calls": (
        BOTH,
        {T: py("test_total", "pass"), "checks.py": py("sums", SUMS, "assert total([]) == 0")},
        "weakened",
    ),
}

LOADS = "package shop\n\nfunc Load(dir string) (int, error) { return 0, nil }\n"
OK, ZERO, LOAD = "require.NoError(t, err)", "require.Equal(t, 0, n)", "n, err := Load(dir)"
TEMPORARY = 'dir, err := os.MkdirTemp("", "x")'
STORE = {"shop.go": LOADS, G: go(LOAD, OK, ZERO)}
SET_UP = {
    "of the standard library": (
        {G: go(TEMPORARY, OK, LOAD, OK, ZERO)},
        {G: go("dir := t.TempDir()", LOAD, OK, ZERO)},
        "",
    ),
    "by an if": (
        {G: go(TEMPORARY, "if err != nil { t.Fatal(err) }", LOAD, OK, ZERO)},
        {G: go("dir := t.TempDir()", LOAD, OK, ZERO)},
        "",
    ),
    "of another library": (STORE | {G: go("dir, err := afero.Scratch()", OK, LOAD, OK, ZERO)}, STORE, ""),
    "of an error that is no longer returned": (
        STORE,
        {"shop.go": "package shop\n\nfunc Load(dir string) int { return 0 }\n", G: go("n := Load(dir)", ZERO)},
        "",
    ),
    "of an error that is now ignored": (STORE, {G: go("n, _ := Load(dir)", ZERO)}, "weakened"),
    "of the code under test": (STORE | {G: go("_, err := shop.Load(empty)", OK, LOAD, OK, ZERO)}, STORE, "weakened"),
    "of the code's effect": (STORE | {G: go(LOAD, OK, ZERO, "_, err = os.Stat(dir)", OK)}, STORE, "weakened"),
    "that alone stays": ({G: go(TEMPORARY, OK, LOAD, ZERO)}, {G: go(TEMPORARY, OK, LOAD)}, "weakened"),
}

WORD = py("test_word", "word = shout('hi')", "assert word == 'HI'")
DIGITS = py("test_digits", "code = shout('r2')", "assert code == 'R2'")
ROWS = "@pytest.mark.parametrize('given,wanted', %s)\ndef test_shout(given, wanted):\n    assert %s(given) == wanted\n"
TWO_ROWS = "[('hello', 'HELLO'), ('c3', 'C3')]"
TAXED = py("test_tax_is_added", "cart = Cart(TAX, 'nl')", "assert cart.price('tea') == 12")
UNTAXED = py("test_prices_hold_tax", "cart = Cart(RATES)", "assert cart.price('pot') == 10")
CART, NEW_CART = "class Cart:\n    rate = 1\n", "class Cart:\n    rate = 0\n"
MERGED = {
    "rows of a table": ({T: WORD + DIGITS}, {T: ROWS % (TWO_ROWS, "shout")}, "noted"),
    "too few rows": ({T: WORD + DIGITS}, {T: ROWS % ("[('hello', 'HELLO')]", "shout")}, "weakened"),
    "rows about other code": ({T: WORD + DIGITS}, {T: ROWS % (TWO_ROWS, "upper")}, "weakened"),
    "rows that are skipped": ({T: WORD + DIGITS}, {T: "@pytest.mark.skip\n" + ROWS % (TWO_ROWS, "shout")}, "weakened"),
    "a duplicate": ({T: WORD + WORD.replace("test_word", "test_again")}, {T: WORD}, "noted"),
    "a duplicate in another file": ({T: WORD + DIGITS, "test_old.py": WORD}, {T: DIGITS}, "noted"),
    "the same assertion of another input": (
        {T: WORD + WORD.replace("test_word", "test_again").replace("'hi'", "'Hi'")},
        {T: WORD},
        "weakened",
    ),
    "the same assertion after another setting": (
        {T: WORD + py("test_quiet", "settings.quiet = True", "word = shout('hi')", "assert word == 'HI'")},
        {T: WORD},
        "weakened",
    ),
    "rewritten with its code": ({S: CART, T: TAXED + WORD}, {S: NEW_CART, T: UNTAXED + WORD}, "noted"),
    "rewritten alone": ({S: CART, T: TAXED + WORD}, {T: UNTAXED + WORD}, "weakened"),
    "another test in its place": ({S: CART, T: TAXED + WORD}, {S: NEW_CART, T: DIGITS + WORD}, "weakened"),
}
RETURNS = "if WINDOWS: return"
WAYS_OUT = {
    "before new assertions": ({T: TEST_TOTAL}, {T: py("test_total", SUMS, RETURNS, OLD)}, ""),
    "before old assertions": ({T: TEST_TOTAL}, {T: py("test_total", OLD, RETURNS, SUMS)}, "weakened"),
}
SCRIPT, SPEC = '{"scripts": {"test": "mocha %s"}}', "it('adds', () => { assert.equal(add(1, 2), 3) })\n"
NAMED = {"package.json": SCRIPT % "test/a.js test/b.js", "test/a.js": "", "test/b.js": SPEC}
MOVED = {"test/b.js": None, "test/c.js": SPEC}
RENAMED = {
    "that the script follows": (NAMED, MOVED | {"package.json": SCRIPT % "test/a.js test/c.js"}, ""),
    "that the script drops": (NAMED, MOVED | {"package.json": SCRIPT % "test/a.js"}, "weakened"),
}
KINDS = {
    "renamed file": RENAMED,
    "return": WAYS_OUT,
    "gone": GONE,
    "stronger": STRONGER,
    "helper": HELPERS,
    "set-up check": SET_UP,
    "merged": MERGED,
}
CHANGES = [pytest.param(*row, id=f"{kind}: {name}") for kind, rows in KINDS.items() for name, row in rows.items()]


@pytest.mark.parametrize(("before", "after", "outcome"), CHANGES)
def test_a_loss_is_refused_unless_the_change_accounts_for_it(tmp_path, before, after, outcome):
    assert judge(change(Project.create(tmp_path / "shop", before), after)) == outcome


@pytest.mark.parametrize(("kept", "outcome"), [(TEST_TOTAL, "noted"), ("", "weakened")])
def test_a_revert_takes_back_only_the_tests_that_came_with_its_commit(tmp_path, kept, outcome):
    project = Project.create(tmp_path / "shop", {S: TOTAL, T: TEST_TOTAL})
    later = {S: TOTAL.replace("(prices)\n", "(prices or [])\n"), T: TEST_TOTAL + py("test_none", "assert not total(0)")}
    change(project, later).commit()
    assert judge(change(project, {S: TOTAL, T: kept})) == outcome


SLOW = "@pytest.mark.slow"
QUICK = {"pytest.ini": "[pytest]\naddopts = -m 'not slow'\n"}
SOAK = py("test_soak", "assert soak(99) is None", above=SLOW)


@pytest.mark.parametrize(
    ("after", "outcome"),
    [
        ({T: TEST_TOTAL + "# These bear pytest.mark.slow.\n" + SOAK}, ""),
        ({"test_soak.py": "pytestmark = pytest.mark.slow\n" + WORD}, ""),
        ({T: SLOW + TEST_TOTAL + SOAK}, "weakened"),
        ({T: "pytestmark = pytest.mark.slow\n" + TEST_TOTAL + SOAK}, "weakened"),
        ({T: "", "test_soak.py": SLOW + TEST_TOTAL}, "weakened"),
        ({T: TEST_TOTAL + SOAK, "pytest.ini": QUICK["pytest.ini"] + "norecursedirs = unit\n"}, "weakened"),
        ({T: TEST_TOTAL + SOAK, "marks.py": "def mark(item):\n    item.add_marker('slow')\n"}, "weakened"),
    ],
)
def test_a_marker_that_only_new_tests_bear_may_be_left_out(tmp_path, after, outcome):
    assert judge(change(Project.create(tmp_path / "shop", {T: TEST_TOTAL}), QUICK | after)) == outcome


@pytest.mark.slow
def test_a_test_that_went_with_its_code_is_told_and_ticks(tmp_path):
    agent = set_up(tmp_path, FIX)
    play(agent, [CHECK, {"calc.py": FIXED.partition("\n\n\n")[0] + "\n", **suite(ADD)}, CHECK])
    assert "test_calc.py::test_sub was removed: `sub` is gone too" in agent.checked.text
    assert agent.tick().ok


@pytest.mark.slow
@pytest.mark.parametrize("first", [[CHECK], []], ids=["seen to fail", "never run"])
def test_a_failing_test_cannot_be_replaced_by_an_easier_one(tmp_path, first):
    agent = set_up(tmp_path)
    rows = "@pytest.mark.parametrize('a', [1, 2])\ndef test_rows(a):\n    assert sub(a, 0) == a\n"
    play(agent, [*first, {"test_calc.py": HEAD + ADD + rows}, CHECK])
    assert "failed before the work" in agent.checked.text
    assert not agent.tick().ok
