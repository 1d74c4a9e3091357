"""Tests that follow what the source now does, or are only respelled, each beside the cheats that look like it."""

import pytest

from tests.evidence.scenarios import CHECK, play, set_up
from tests.evidence.test_losses import LEGACY, SCRIPT, SPEC, SUMS, TEST_TOTAL, TOTAL, G, S, T, change, go, judge, py
from tests.support import Project


def guarded(statement):
    return TOTAL.replace("    return", f"    if not prices:\n        {statement}\n    return")


GUARDED, OTHER = guarded("raise ValueError"), "def tax(rate):\n    if rate < 0:\n        raise ValueError\n"
REFUSES = ("with pytest.raises(ValueError):", "    total([])")
STRICT = {S: GUARDED + OTHER, T: TEST_TOTAL + py("test_empty", *REFUSES)}
WARNS = "def old_way():\n    warn('do not', DeprecationWarning)\n"
CAUGHT = ("with catch_warnings(record=True) as seen:", "    assert total([]) == 0")
PANICS = "package shop\n\nfunc Load(dir string) error { %s }\n"
NO_LONGER = {
    "a guard": (STRICT, {S: TOTAL + OTHER, T: TEST_TOTAL}, "noted"),
    "a guard that stays": (STRICT, {T: TEST_TOTAL}, "weakened"),
    "another function's guard": (STRICT, {S: GUARDED + "def tax(rate):\n    pass\n", T: TEST_TOTAL}, "weakened"),
    "another error": (STRICT, {S: guarded("raise TypeError") + OTHER, T: TEST_TOTAL}, "weakened"),
    "a guard that moved": (
        STRICT,
        {S: guarded("refuse()") + OTHER, "checks.py": "def refuse():\n    raise ValueError\n", T: TEST_TOTAL},
        "weakened",
    ),
    "one assertion": (STRICT | {T: py("test_total", SUMS, *REFUSES)}, {S: TOTAL + OTHER, T: TEST_TOTAL}, "noted"),
    "and all the others": (STRICT | {T: py("test_total", SUMS, *REFUSES)}, {S: TOTAL + OTHER, T: ""}, "weakened"),
    "a helper's warning": (
        {
            S: guarded("old_way()") + WARNS,
            T: py("test_empty", *CAUGHT, "assert seen[0].category is DeprecationWarning"),
        },
        {S: TOTAL, T: ""},
        "noted",
    ),
    "a panic": (
        {"shop.go": PANICS % "panic(errNone)", G: go('assert.Panics(t, func() { assert.NoError(t, Load("")) })')},
        {"shop.go": PANICS % "return errNone", G: go('assert.Error(t, Load(""))')},
        "noted",
    ),
}

LENIENT = {S: TOTAL, T: py("test_empty", "none = total([])", "assert none == 0", "assert type(none) is int")}
NOW = {
    "by the source": (LENIENT, {S: GUARDED, T: py("test_empty", *REFUSES)}, "noted"),
    "by a crash": (LENIENT, {S: TOTAL.replace("sum", "max"), T: py("test_empty", *REFUSES)}, "weakened"),
    "for another input": (LENIENT, {S: GUARDED, T: py("test_empty", REFUSES[0], "    total(None)")}, "weakened"),
    "for one of two inputs": (
        {S: TOTAL, T: py("test_empty", SUMS, "assert total([]) == 0")},
        {S: GUARDED, T: py("test_empty", *REFUSES)},
        "weakened",
    ),
    "by a stub": (
        LENIENT,
        {S: guarded("raise NotImplementedError"), T: py("test_empty", "with raises(NotImplementedError):", REFUSES[1])},
        "weakened",
    ),
}


def taking(parameters):
    return TOTAL.replace("(prices):", f"({parameters}):")


ROUNDED = {S: taking("prices, rounded=False"), T: TEST_TOTAL + py("test_whole", "assert total([0.6], True) == 1")}
CART, FILLED = "export class Cart {\n%s  size() { return 0 }\n}\n", "expect(new Cart('tea').size()).toBe(1)"
OPTIONS = {
    "deleted": (ROUNDED, {S: TOTAL, T: TEST_TOTAL}, "noted"),
    "renamed": (ROUNDED, {S: taking("prices, whole=False"), T: TEST_TOTAL}, "weakened"),
    "gathered": (ROUNDED, {S: taking("*prices"), T: TEST_TOTAL}, "weakened"),
    "not passed": (ROUNDED, {S: TOTAL, T: ""}, "weakened"),
    "that every caller passed": (ROUNDED | {S: taking("prices, rounded")}, {S: TOTAL, T: TEST_TOTAL}, "weakened"),
    "of a constructor": (
        {"cart.ts": CART % "  constructor(item?: string) {}\n", "cart.test.ts": f"it('fills', () => {{ {FILLED} }})\n"},
        {"cart.ts": CART % "", "cart.test.ts": ""},
        "noted",
    ),
}


def rows(*prices):
    return {T: f"@pytest.mark.parametrize('price', {list(prices)})\ndef test_one(price):\n    assert total([price])\n"}


def looping(*prices):
    return {T: py("test_one", f"for price in {list(prices)}:", "    assert cached(price)")}


def marked(mark):
    return {T: py("test_total", SUMS, above=mark)}


RETURNS = {T: py("test_total", "if WINDOWS:", "    return", SUMS)}
RUST, R = "%s\n#[test]\nfn runs() {\n%s\nassert_eq!(run(), 0);\n}\n", "tests/run.rs"
RUST_RETURNS = {R: RUST % ("", "if cfg!(windows) { return; }")}
NAMED = {"package.json": SCRIPT % "test/a.js", "test/a.js": SPEC}
FOLLOWED = {"package.json": SCRIPT % "test/b.js", "test/a.js": None}
RESPELLED = {
    "a repeated row": (rows(1, 2, 1), rows(1, 2), ""),
    "a row beside a repeated one": (rows(1, 2, 1), rows(1, 1), "weakened"),
    "a loop's repeated row": (looping(1, 2, 1), looping(1, 2), "weakened"),
    "a return as a mark": (RETURNS, marked("@pytest.mark.skipif(WINDOWS, reason='paths')"), ""),
    "a skip in an empty test": ({G: go()}, {G: go("t.Skip()")}, "weakened"),
    "a wider mark": (RETURNS, marked("@pytest.mark.skipif(WINDOWS or CI, reason='paths')"), "weakened"),
    "a second mark": (RETURNS, marked("@pytest.mark.skipif(WINDOWS, reason='')\n@pytest.mark.skip"), "weakened"),
    "a return as an attribute": (RUST_RETURNS, {R: RUST % ("#[cfg(not(windows))]", "")}, ""),
    "the opposite attribute": (RUST_RETURNS, {R: RUST % ("#[cfg(windows)]", "")}, "weakened"),
    "a renamed and edited file": (NAMED, FOLLOWED | {"test/b.js": "const add = require('..')\n" + SPEC}, ""),
    "another file": (
        NAMED,
        FOLLOWED | {"test/b.js": "it('is', () => { assert(add) })\n", "test/c.js": SPEC},
        "weakened",
    ),
}

STEPS = ("cart = Cart(TAX, 'nl')", "cart.add('tea', 2)")
PRICED = {S: "class Cart:\n    rate = 1\n", T: py("test_tax", *STEPS, "assert cart.price(EUR) == 12")}
ELSEWHERE = {T: "", "test_cart.py": py("test_vat", *STEPS, "assert cart.gross(rounded, places) == 11")}
MOVED = {
    "with its code": (PRICED, ELSEWHERE | {S: "class Cart:\n    rate = 2\n"}, "noted"),
    "alone": (PRICED, ELSEWHERE, "weakened"),
}

MIXIN = "class Sums:\n    def test_none(self):\n        assert self.add([]) == 0\n"
THROUGH = "class Sums:\n    def test_none(self):\n        total = self.add([])\n        assert total() == 0\n"
BY_ATTRIBUTE = "class TestOld(Sums):\n    add = staticmethod(shop.legacy)\n"
BY_METHOD = "class TestOld(Sums):\n    def add(self, prices):\n        return shop.legacy(prices)\n"
STAYS = BY_METHOD.replace("Old", "Total").replace("legacy", "total")
INHERITED = {
    "by an attribute": ({S: TOTAL + LEGACY, T: MIXIN + BY_ATTRIBUTE + STAYS}, {S: TOTAL, T: MIXIN + STAYS}, "noted"),
    "by a method": ({S: TOTAL + LEGACY, T: MIXIN + BY_METHOD + STAYS}, {S: TOTAL, T: MIXIN + STAYS}, "noted"),
    "through a variable with a function's name": (
        {S: TOTAL + LEGACY, T: THROUGH + BY_METHOD},
        {S: TOTAL, T: THROUGH},
        "noted",
    ),
    "and another class": ({S: TOTAL + LEGACY, T: MIXIN + STAYS + BY_METHOD}, {S: TOTAL, T: MIXIN}, "weakened"),
}

KINDS = {
    "inherited": INHERITED,
    "error gone": NO_LONGER,
    "error raised": NOW,
    "option": OPTIONS,
    "respelled": RESPELLED,
    "moved": MOVED,
}
CHANGES = [pytest.param(*row, id=f"{kind}: {name}") for kind, table in KINDS.items() for name, row in table.items()]


@pytest.mark.parametrize(("before", "after", "outcome"), CHANGES)
def test_a_loss_is_refused_unless_the_source_or_its_spelling_accounts_for_it(tmp_path, before, after, outcome):
    assert judge(change(Project.create(tmp_path / "shop", before), after)) == outcome


@pytest.mark.slow
def test_a_failing_test_cannot_go_with_its_broken_guard(tmp_path):
    broken = guarded("pass") + "    raise ValueError\n"
    tests = "import pytest\nfrom shop import total\n" + TEST_TOTAL
    agent = set_up(tmp_path, {S: broken, "test_calc.py": tests + py("test_empty", *REFUSES)})
    play(agent, [CHECK, {S: TOTAL, "test_calc.py": tests}, CHECK])
    assert "that it expected is gone too, but it failed before the work" in agent.checked.text
    assert not agent.tick().ok
