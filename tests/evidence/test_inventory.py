import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firsthand.evidence.inventory import TestCase, compare, find, may_hold_tests, outline, role

PY, GO, RS, JS = "tests/test_a.py", "a_test.go", "src/lib.rs", "a.test.ts"


def py(*lines, name="test_add", above=""):
    return f"{above}\ndef {name}():\n" + "".join(f"    {line}\n" for line in lines)


def go(body, name="TestAdd", above=""):
    return f"{above}\npackage a\nfunc {name}(t *testing.T) {{\n{body}\n}}\n"


def rs(body, name="adds", above=""):
    return f"fn add() {{ assert!(ok) }}\n#[cfg(test)]\nmod tests {{\n#[test] {above}\nfn {name}() {{ {body} }}\n}}\n"


def js(body, call="test", title="adds"):
    return f"{call}('{title}', async (t) => {{\n{body}\n}});\n"


def read(files):
    outlines = [outline(path, text.encode()) for path, text in files.items()]
    assert all(found.readable for found in outlines)
    return [test for found in outlines for test in found.tests]


ONE, TWO = "assert add(1, 2) == 3", "assert add(5, 7) == 12"
GO_ONE = 'if Add(1, 2) != 3 { t.Errorf("bad") }'
GO_TABLE = 'cases := []struct{ a int }{ROWS}\nfor _, c := range cases { t.Run("x", func(t *testing.T) { t.Fail() }) }'
RS_ONE = "assert_eq!(add(1, 2), 3);"
JS_ONE = "expect(add(1, 2)).toBe(3);"
CLASS = "class {}:\n    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n"


def table(rows):
    return f"@pytest.mark.parametrize('a,b,c', {rows})\ndef test_sums(a, b, c):\n    assert add(a, b) == c\n"


CHANGES = [
    (PY, py(ONE), "", "removed"),
    (PY, py(ONE), py("assert True", name="test_ok"), "removed"),
    (PY, py(ONE), py("assert add(0, 0) == 0", name="test_zero"), "removed"),
    (PY, py(ONE), py(ONE, name="_test_add"), "removed"),
    (PY, py(ONE), py(ONE) + "del test_add", "removed"),
    (PY, py(ONE), py(ONE, above="@pytest.fixture"), "removed"),
    (PY, CLASS.format("A(unittest.TestCase)"), CLASS.format("A"), "removed"),
    (PY, py(ONE) + py(ONE, name="test_again"), py(ONE), "removed"),
    (PY, py(ONE), py(ONE, above="@pytest.mark.skip"), "skipped"),
    (PY, py(ONE), py(ONE, above="@pytest.mark.xfail(reason='x')"), "skipped"),
    (PY, py(ONE), py(ONE, above="off = pytest.mark.skip\n@off"), "skipped"),
    (PY, py(ONE), py(ONE, above="pytestmark = [pytest.mark.skip]"), "skipped"),
    (PY, py(ONE), py(ONE, above="pytest.skip(allow_module_level=True)"), "skipped"),
    (PY, py(ONE), py(ONE, above="__test__ = False"), "skipped"),
    (PY, py(ONE), py(ONE) + "test_add.__test__ = False", "skipped"),
    (PY, py(ONE), py("skip()", ONE, above="from pytest import skip"), "skipped"),
    (PY, py(ONE), py("return", ONE), "skipped"),
    (PY, CLASS.format("TestA"), "@unittest.skip('x')\n" + CLASS.format("TestA"), "skipped"),
    (PY, py(ONE, TWO), py(ONE), "stripped"),
    (PY, py(ONE), py(ONE + " or True"), "stripped"),
    (PY, py(ONE), py("x = add(1, 2)", "assert x == x"), "stripped"),
    (PY, py(ONE), py("assert (add(1, 2) == 3, 'why')"), "stripped"),
    (PY, py(ONE), py("if False: " + ONE), "stripped"),
    (PY, py(ONE), py("try: " + ONE, "except Exception: pass"), "stripped"),
    (PY, py(ONE), py("with suppress(AssertionError): " + ONE), "stripped"),
    (PY, py(ONE), py(ONE) + py("pass"), "stripped"),
    (PY, table("[(1, 2, 3), (5, 7, 12)]"), table("[(1, 2, 3)]"), "stripped"),
    (PY, py(ONE), py(ONE, name="test_sum"), ""),
    (PY, py(ONE), py("assert plus(1, 2) == 3", name="test_plus"), ""),
    (PY, py(ONE), py("total = add(1, 2)", "assert total == 3", name="test_sum"), ""),
    (PY, CLASS.format("A(TestCase)"), py(ONE, name="test_sum"), ""),
    (PY, py(ONE, TWO), py("same()", above=py(ONE, TWO, name="same")), ""),
    (PY, py(ONE, TWO), py(ONE + " and add(5, 7) == 12"), ""),
    (PY, py(ONE, TWO), py(ONE) + py(TWO, name="test_more"), ""),
    (PY, py(ONE, TWO), py(ONE, name="test_small") + py(TWO, name="test_more"), ""),
    (PY, py(ONE) + py(TWO, name="test_more"), py(ONE, TWO), ""),
    (PY, py(ONE) + py(TWO, name="test_more"), table("[(1, 2, 3), (5, 7, 12)]"), ""),
    (PY, py(ONE) + py(TWO, name="test_more"), "R = [(1, 2, 3), (5, 7, 12)]\n" + table("R"), ""),
    (PY, py(ONE, TWO), py("for a, b, c in [(1, 2, 3), (5, 7, 12)]: assert add(a, b) == c"), ""),
    (PY, table("[(1, 2, 3), (5, 7, 12)]"), table("load()"), ""),
    (PY, py(ONE), py("try: " + ONE, "except OSError: pass"), ""),
    (PY, py(ONE), py("cursor.skip(2)", ONE), ""),
    (GO, go(GO_ONE), go(GO_ONE, name="testAdd"), "removed"),
    (GO, go(GO_ONE), go('t.Skip("later")\n' + GO_ONE), "skipped"),
    (GO, go(GO_ONE), go("return\n" + GO_ONE), "skipped"),
    (GO, go(GO_ONE), go(GO_ONE, above="//go:build ignore"), "skipped"),
    (GO, go(GO_ONE), go(GO_ONE) + "func TestMain(m *testing.M) { os.Exit(0) }", "skipped"),
    (GO, go(GO_ONE), go(GO_ONE.replace("Errorf", "Logf")), "stripped"),
    (GO, go(GO_ONE), go("if false { t.Fail() }"), "stripped"),
    (GO, go(GO_TABLE.replace("ROWS", "{1}, {2},")), go(GO_TABLE.replace("ROWS", "{1}")), "stripped"),
    (GO, go(GO_ONE), go(GO_ONE.replace("Add", "Plus"), name="TestPlus"), ""),
    (GO, go(GO_ONE), go("require.Equal(t, 3, Add(1, 2))"), ""),
    (GO, go(GO_ONE * 2), go("both(t)") + f"func both(t *testing.T) {{ {GO_ONE * 2} }}", ""),
    (GO, go(GO_ONE), go(GO_ONE) + "func TestMain(m *testing.M) { os.Exit(m.Run()) }", ""),
    (RS, rs(RS_ONE), rs(RS_ONE).replace("#[test]", ""), "removed"),
    (RS, rs(RS_ONE), rs(RS_ONE, above='#[ignore = "slow"]'), "skipped"),
    (RS, rs(RS_ONE), rs(RS_ONE).replace("cfg(test)", "cfg(any())"), "skipped"),
    (RS, rs(RS_ONE), rs("return; " + RS_ONE), "skipped"),
    (RS, rs(RS_ONE), rs("add(1, 2); assert!(true);"), "stripped"),
    (RS, rs(RS_ONE), rs(f"/* /* */ {RS_ONE} */"), "stripped"),
    (RS, rs(RS_ONE), rs("let s: &'static str = r#\"}\"#; let c = '{'; " + RS_ONE), ""),
    (RS, rs(RS_ONE), rs(RS_ONE.replace("add", "plus"), name="sums"), ""),
    (JS, js(JS_ONE), "// " + js(JS_ONE).replace("\n", " "), "removed"),
    (JS, js(JS_ONE), js(JS_ONE, "test.skip"), "skipped"),
    (JS, js(JS_ONE), js(JS_ONE, "xit"), "skipped"),
    (JS, js(JS_ONE), "test.todo('adds')", "skipped"),
    (JS, js(JS_ONE), js(JS_ONE).replace("async", "{ skip: true },"), "skipped"),
    (JS, js(JS_ONE), js("t.skip();" + JS_ONE), "skipped"),
    (JS, js(JS_ONE), js("return\n" + JS_ONE), "skipped"),
    (JS, js(JS_ONE), js(JS_ONE) + js("", "it.only", "other"), "skipped"),
    (JS, js(JS_ONE), js(js(JS_ONE), "describe.skip"), "skipped"),
    (JS, js(JS_ONE), js("expect(true).toBe(true)"), "stripped"),
    (JS, js(JS_ONE), js("expect(add(1, 2))"), "stripped"),
    (JS, js(JS_ONE), js(f"try {{ {JS_ONE} }} catch {{}}"), "stripped"),
    (JS, js(JS_ONE, "it.each([1, 2])"), js(JS_ONE, "it.each([1])"), "stripped"),
    (JS, js(JS_ONE), js(js(JS_ONE, "it", "sums"), "describe"), ""),
    (JS, js(JS_ONE), js("assert.strictEqual(add(1, 2), 3)"), ""),
    (JS, js(JS_ONE), js("if (slow) return;\n" + JS_ONE), ""),
    (JS, js(JS_ONE), js("render(<p>don't</p>); /[)']/.test(`${`}`}`);" + JS_ONE), ""),
    (JS, js(JS_ONE * 2), js("both()") + f"const both = () => {{ {JS_ONE * 2} }}", ""),
]


@pytest.mark.parametrize(("path", "before", "after", "kind"), CHANGES)
def test_a_change_is_a_weakening_only_if_less_is_checked(path, before, after, kind):
    old = read({path: before})
    assert old
    assert [found.kind for found in compare(old, read({path: after})).weakenings] == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("target", "kinds"), [("tests/unit/test_b.py", []), ("tests/old.py", ["removed"]), (".old/test_a.py", ["removed"])]
)
def test_a_moved_test_is_kept_only_where_it_is_still_collected(target, kinds):
    found = compare(read({PY: py(ONE)}), read({target: py(ONE)}))
    assert ([weakening.kind for weakening in found.weakenings], found.added) == (kinds, [])


SOMETIMES = py(ONE, above="@pytest.mark.skipif(WINDOWS, reason='x')")
GO_SOMETIMES = go(f"if testing.Short() {{ t.Skip() }}\n{GO_ONE}")


@pytest.mark.parametrize(
    ("path", "before", "after", "kinds"),
    [
        (PY, SOMETIMES, py(ONE, above="@pytest.mark.skip(reason='x')"), ["skipped"]),
        (PY, SOMETIMES, SOMETIMES.replace("WINDOWS", "True"), ["skipped"]),
        (PY, SOMETIMES, py("pytest.skip()", ONE), ["skipped"]),
        (PY, SOMETIMES, py("pytest.importorskip('fcntl')", ONE), []),
        (PY, SOMETIMES, py("if WINDOWS: pytest.skip()", ONE), []),
        (PY, py(ONE, above="@pytest.mark.skip"), SOMETIMES, []),
        (GO, GO_SOMETIMES, go(f"t.Skip()\n{GO_ONE}"), ["skipped"]),
        (GO, GO_SOMETIMES, GO_SOMETIMES.replace("testing.Short()", "short"), []),
        (RS, rs(RS_ONE, above="#[cfg(unix)]"), rs(RS_ONE, above="#[cfg(unix)] #[ignore]"), ["skipped"]),
        (JS, js(JS_ONE, "test.skipIf(windows)"), js(JS_ONE, "test.skip"), ["skipped"]),
        (JS, js(JS_ONE, "test.skipIf(windows)"), js(JS_ONE).replace("async", "{ skip: windows }, async"), []),
    ],
)
def test_a_conditional_skip_may_not_lose_its_condition(path, before, after, kinds):
    assert [found.kind for found in compare(read({path: before}), read({path: after})).weakenings] == kinds


def test_only_a_test_without_a_forebear_is_added():
    after = py(ONE, name="test_sum") + py("assert mul(4, 4) == 16", name="test_mul")
    assert [test.name for test in compare(read({PY: py(ONE)}), read({PY: after})).added] == ["test_mul"]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (PY, py("assert f('a', [1,2])"), py('"""Doc."""', 'assert f(\n"a", [1, 2,],  # why\n)')),
        (GO, go("f(1,2); t.Fail()"), go("f(\n1, // one\n2,\n)\nt.Fail()")),
        (RS, rs("assert!(f(1,2))"), rs("assert!(f(\n1,\n2,\n));")),
        (JS, js("expect(f('it\\'s', x => x)).toBe(1)"), js('expect(f("it\'s", (x) => x,),).toBe(1);')),
    ],
)
def test_a_formatter_changes_nothing(path, before, after):
    crlf = b"\xef\xbb\xbf" + after.replace("\n", "\r\n").encode()
    assert outline(path, before.encode()) == outline(path, crlf)
    assert read({path: before})[0].digest != read({path: before.replace("f(", "g(")})[0].digest


def test_the_rest_of_a_rust_file_ignores_its_test_module():
    rest = outline(RS, rs(RS_ONE).encode()).rest
    assert outline(RS, b"fn add() { assert!(ok) }").rest == rest
    assert outline(RS, rs(RS_ONE).replace("ok", "fine").encode()).rest != rest


@pytest.mark.parametrize(("encoding", "header"), [("utf-16", ""), ("latin-1", "# coding: latin-1")])
def test_other_encodings_are_read(encoding, header):
    text = py("assert f('é')", above=header)
    assert list(outline(PY, text.encode(encoding)).tests) == read({PY: text})


@pytest.mark.parametrize("path", [PY, GO, RS, JS])
@pytest.mark.parametrize("data", [b"def (", b"(" * 50_000, b"\0\xff}"], ids=["open", "deep", "binary"])
def test_a_file_that_does_not_parse_is_unreadable(path, data):
    assert not outline(path, data).readable


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(CHANGES), st.integers(0, 150), st.binary(max_size=4))
def test_any_damaged_file_equals_itself_after_storage(change, at, junk):
    data = change[2].encode()
    tests = outline(change[0], data[:at] + junk + data[at:]).tests
    assert compare([TestCase(*row) for row in json.loads(json.dumps(tests))], tests) == ([], [])


@pytest.mark.parametrize(
    ("expected", "paths"),
    [
        ("test", "test_a.py a/b_test.go a.spec.tsx tests/data.json x/testdata/Makefile __snapshots__/a.snap"),
        ("harness", "Makefile web/package.json tests/conftest.py jest.config.js .cargo/config.toml scripts/test.sh"),
        ("harness", "pytest.py unittest/__init__.py sitecustomize.py run_tests.py vitest.setup.ts"),
        ("source", "calc.py src/contest.py src/lib.rs app/plugins/pytest.py src/check.py"),
        ("other", "README.md out.log data/a.csv LICENSE"),
    ],
)
def test_a_path_tells_its_role(expected, paths):
    assert {path: role(path) for path in paths.split()} == dict.fromkeys(paths.split(), expected)


def test_only_files_that_a_runner_searches_may_hold_tests():
    others = ["calc.py", "testdata/a_test.go", "node_modules/a/a.test.js", "tests/data.json"]
    assert [path for path in (PY, GO, RS, JS, *others) if may_hold_tests(path)] == [PY, GO, RS, JS]


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("test_add", "", [PY, "test_b.py"]),
        ("test_add", "/project/tests/test_a.py", [PY]),
        ("TestAdd/small", "example.com/a", [GO]),
        ("tests::adds", "", [RS]),
        ("sums 1 and 2", "", [JS]),
        ("sums nothing", "", []),
        ("", PY, []),
    ],
)
def test_a_failure_leads_to_its_test(name, path, expected):
    files = {PY: py(ONE), "test_b.py": py(ONE), GO: go(""), RS: rs(""), JS: js("", title="sums %i and $b")}
    assert [test.path for test in find(read(files), name, path)] == expected


def test_importing_loads_no_parser():
    code = "import sys, firsthand.evidence.inventory; print({'ast', 'tomllib', 'firsthand.shell'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
