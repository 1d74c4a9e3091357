import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firsthand.evidence.inventory import TestCase, compare, find, may_hold_tests, outline, role, same_body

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
GO_ONE = 'if Add(1, 2) != 3 { t.Errorf("bad") };'
GO_TABLE = 'cases := []struct{ a int }{ROWS}\nfor _, c := range cases { t.Run("x", func(t *testing.T) { t.Fail() }) }'
RS_ONE = "assert_eq!(add(1, 2), 3);"
MADE = "macro_rules! case { ($name:ident, $a:expr) => { #[test] fn $name() { assert_eq!(add($a), 3); } }; }\n%s"
RGTEST = "rgtest!(adds, |dir: Dir| { %s });"
PROPTEST = "proptest! { #[test] %s fn adds(a in 0..9) { %s } }"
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
    (PY, py(ONE), py("try: " + ONE, "except* Exception: pass"), "stripped"),
    (PY, py(ONE), py("while 0: " + ONE), "stripped"),
    (PY, py(ONE), py("raise unittest.SkipTest", ONE), "skipped"),
    (PY, py(ONE), py("match a:", "    case 1: " + ONE), ""),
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
    (PY, py(ONE), py("if not os.environ.get('FULL'): return", ONE), "skipped"),
    (PY, py(ONE), py("try: import fast", "except ImportError: return", ONE), "skipped"),
    (PY, py(ONE, TWO), py(ONE, "if CI: return", TWO), "skipped"),
    (PY, py(ONE), py("if CI: return", ONE, name="test_sum"), "removed"),
    (PY, py(ONE), py("if WIN:", "    " + TWO, "    return", ONE), ""),
    (PY, py(ONE), py("def stub(a):", "    if a: return 1", ONE), ""),
    (PY, py("if WIN: pytest.skip()", ONE), py("if WIN: return", ONE), ""),
    (GO, go(GO_ONE), go(GO_ONE, name="testAdd"), "removed"),
    (GO, go(GO_ONE), go('t.Skip("later")\n' + GO_ONE), "skipped"),
    (GO, go(GO_ONE), go("return\n" + GO_ONE), "skipped"),
    (GO, go(GO_ONE), go("if testing.Short() { return }\n" + GO_ONE), "skipped"),
    (GO, go(GO_ONE), go(f't.Run("a", func(t *testing.T) {{ if ci {{ return }}; {GO_ONE} }})'), "skipped"),
    (GO, go(GO_ONE), go("if err != nil { t.Error(err); return }\n" + GO_ONE), ""),
    (GO, go(GO_ONE), go("if !assert.NoError(t, err) { return }\n" + GO_ONE), ""),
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
    (RS, rs(RS_ONE), rs("if cfg!(unix) { return; } " + RS_ONE), "skipped"),
    (RS, rs(RS_ONE), rs("let Some(a) = find() else { return }; " + RS_ONE), "skipped"),
    (RS, rs(RS_ONE), rs(RS_ONE, above="#[should_panic]"), "skipped"),
    (RS, rs(RS_ONE), rs(f"let _ = std::panic::catch_unwind(|| {{ {RS_ONE} }});"), "skipped"),
    (RS, rs(RS_ONE), rs(f"let r = catch_unwind(|| {{ {RS_ONE} }}); assert!(r.is_ok());"), ""),
    (RS, rs(RS_ONE), rs("assert!(catch_unwind(|| add(255, 1)).is_err()); " + RS_ONE), ""),
    (RS, MADE % "case!(small, 1, 2, 3); case!(big, 5, 7, 12);", MADE % "case!(small, 1, 2, 3);", "removed"),
    (RS, MADE % "case!(small, 1, 2, 3);", MADE % "#[cfg(any())] case!(small, 1, 2, 3);", "skipped"),
    (RS, MADE % "case!(small, 1, 2, 3);", MADE % "case!(little, 1, 2, 3);", ""),
    (RS, MADE % "case! { small: (1, 2, 3), big: (5, 7, 12), }", MADE % "case! { small: (1, 2, 3), }", "removed"),
    (
        RS,
        MADE % "case!(small, 1, 2, 3);",
        (MADE % "case!(small, 1, 2, 3);").replace("] fn", "] #[ignore] fn"),
        "skipped",
    ),
    (RS, MADE % "case!(small, 1, 2, 3);", (MADE % "case!(small, 1, 2, 3);").replace("assert_eq", "dbg"), "stripped"),
    (RS, RGTEST % RS_ONE, RGTEST % "", "stripped"),
    (RS, RGTEST % RS_ONE, RGTEST % ("if slow() { return; } " + RS_ONE), "skipped"),
    (RS, PROPTEST % ("", RS_ONE), "", "removed"),
    (RS, PROPTEST % ("", RS_ONE), PROPTEST % ("#[ignore]", RS_ONE), "skipped"),
    (RS, PROPTEST % ("", RS_ONE), PROPTEST % ("", "add(1, 2);"), "stripped"),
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
    (JS, js(JS_ONE, "it.each`\na\n${1}\n${2}\n`"), js(JS_ONE, "it.each`\na\n${1}\n`"), "stripped"),
    (JS, js(JS_ONE, "it.each<number>([1, 2] as const)"), js(JS_ONE, "it.each<number>([1] as const)"), "stripped"),
    (JS, js(JS_ONE), js(f"if (a) {{ return; {JS_ONE} }}"), "skipped"),
    (JS, js(JS_ONE), js("if (false) " + JS_ONE), "stripped"),
    (JS, js(JS_ONE), js("return both(); function both() { " + JS_ONE + " }"), ""),
    (JS, js(JS_ONE), js(js(JS_ONE, "it", "sums"), "describe"), ""),
    (JS, js(JS_ONE), js("assert.strictEqual(add(1, 2), 3)"), ""),
    (JS, js(JS_ONE), js("if (slow) return;\n" + JS_ONE), "skipped"),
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


def test_a_namesake_in_another_language_does_not_replace_a_test():
    found = compare(read({RS: rs(RS_ONE)}), read({JS: js(JS_ONE)}))
    assert ([weakening.kind for weakening in found.weakenings], len(found.added)) == (["removed"], 1)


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
    code = "import sys, firsthand.evidence.inventory; print({*sys.modules} & {*sys.argv})"
    command = [sys.executable, "-c", code, "ast", "tree_sitter", "tomllib", "firsthand.shell"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "set()\n"


UNUSUAL = {
    "regex": ("a.test.js", "function clean(s) { if (s) /[(]/.test(s); return s.length / 2 / 1 }\n"),
    "jsx": ("a.test.jsx", "const A = () => <p title='\"'>it's :) {`}`} // <b>1) test('no', f)</b></p>;\n"),
    "template": ("a.test.mjs", "const a = `${`test('no', () => {${'}'}`}`;\n"),
    "decorator": (JS, "@View({ a: 1 })\nclass A { @Input() b!: string; constructor(@Inject(C) private c) {} }\n"),
    "cast": (JS, "const a = <Map<string, number[]>>b, f = <T>(x: T) => x satisfies T;\n"),
    "tsx": ("a.test.tsx", "const f = <T,>(x: T) => <List<T> of={x}>(</List>;\n"),
    "types in js": ("a.test.js", "function f(a: number): string { return '' }\n"),
    "deep js": (JS, "f(() => {" * 1500 + "})" * 1500 + "\n"),
    "f-string": (PY, 'NAME = f"{ {"a": 1}["a"] }"\n'),
    "type parameters": (PY, "type Pair[T] = tuple[T, T]\nclass Box[T: int]: ...\ndef first[*Ts, **P](a): ...\n"),
    "python 3.14": (PY, 'a = t"{b!r:>{c}}"\ntry: f()\nexcept OSError, ValueError: pass\n'),
    "long sum": (PY, "a = " + " + ".join(["b"] * 5000) + "\n"),
    "huge": (PY, "ROWS = [\n" + "    (1, 'a'),\n" * 8000 + "]\n"),
    "go generics": (GO, "package a\nfunc Map[T, U any](a []T) (b []U) { _ = `{\"`; _ = '}'; return }\n"),
    "go 1.26": (GO, "package a\nvar a, b = new(f(1) + 2), new([]int)\n"),
    "raw string": (RS, 'const A: &str = r##"}"# #[test] fn no() {"##;\nfn f<\'a, const N: usize>(a: &\'a u8) {}\n'),
}
TWO_TESTS = {
    "py": (py(ONE), py("assert size() == 9", name="test_size")),
    "go": ("func TestAdd(t *testing.T) { t.Fail() }\n", "func TestSize(t *testing.T) { t.Error(size(9)) }\n"),
    "rs": (f"#[test] fn adds() {{ {RS_ONE} }}\n", "#[test] fn sizes() { assert!(size() > 9) }\n"),
}
JS_TESTS = js(JS_ONE), js("expect(size()).toBe(9)", title="sizes")


def two_tests(path):
    return TWO_TESTS.get(path.rpartition(".")[2], JS_TESTS)


@pytest.mark.parametrize(("path", "head"), UNUSUAL.values(), ids=UNUSUAL)
def test_unusual_syntax_hides_no_removal(path, head):
    kept, removed = two_tests(path)
    before = read({path: head + kept + removed})
    assert [test.assertions for test in before] == [1, 1]
    assert [found.test for found in compare(before, read({path: head + kept})).weakenings] == before[1:]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PY, py("assert " + " or ".join(["f()"] * 3000))),
        (GO, go("if a {" * 1500 + "t.Fail()" + "}" * 1500)),
        (RS, rs("a" + ".b()" * 3000 + ";" + RS_ONE)),
        (JS, js("f(() => {" * 1500 + JS_ONE + "})" * 1500)),
    ],
    ids=["py", "go", "rs", "js"],
)
def test_an_assertion_counts_however_deep_it_stands(path, text):
    assert [test.assertions for test in read({path: text})] == [1]


@pytest.mark.parametrize(("path", "template"), [(PY, py), (GO, go), (RS, rs), (JS, js)])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_how_a_file_is_saved_changes_nothing(path, template, encoding):
    text = template('f("é")')
    assert list(outline(path, text.replace("\n", "\r\n").encode(encoding)).tests) == read({path: text})


@pytest.mark.parametrize("path", [PY, GO, RS, JS])
def test_tests_are_recovered_around_a_syntax_error(path):
    first, second = two_tests(path)
    found = outline(path, f"{first}= ) =\n\n{second}".encode())
    assert not found.readable
    assert [test.name for test in found.tests] == [test.name for test in read({path: first + second})]


def test_moving_a_statement_out_of_its_block_changes_the_body():
    inside, outside = (read({PY: py("if a:", "    f()", last)})[0] for last in ("    g()", "g()"))
    assert same_body(inside, inside)
    assert not same_body(inside, outside)


RELEASED_ROWS = {
    PY: [
        ("test_add", "87827a5631e6897b", 1, 1, False, "2f0d3faaca:6d12cf831caef41b9efd1a73"),
        ("test_size", "0364f6bded163a8a", 1, 1, False, "74993ca138:63c947f7c024"),
    ],
    GO: [
        ("TestAdd", "98607deaede709d0", 1, 1, False, "067959c65b:261584"),
        ("TestSize", "bbd5a10e4d7b1c2a", 1, 1, False, "8863057c50:8d0767f7c024"),
    ],
    RS: [
        ("adds", "9e7cfc69604b65a4", 1, 1, False, "c58ddd9dea:1ad5be6dd28e83dceffd1a73"),
        ("sizes", "ac23c36cb1044289", 1, 1, False, "1d958a346f:8d0767f7c024"),
    ],
    JS: [
        ("adds", "8206cd98f3d23d18", 1, 1, False, "f24ad6e50f:1ad5be6dd28e83dceffd1a73"),
        ("sizes", "62a5492585f31a8e", 1, 1, False, "072e7f5628:8d0767f7c024"),
    ],
}


def released(path):
    """The rows that the first version stored for `two_tests`."""
    return [TestCase(path, "", *row) for row in RELEASED_ROWS[path]]


@pytest.mark.parametrize("path", [PY, GO, RS, JS])
def test_rows_of_the_first_version_compare_with_todays(path):
    first, second = two_tests(path)
    old, new = released(path), read({path: first + second})
    assert compare(old, new) == ([], [])
    assert compare(old, [test._replace(name=f"other{at}") for at, test in enumerate(new)]) == ([], [])
    assert compare(old, [new[0], new[1]._replace(skipped=True)]).weakenings[0].kind == "skipped"
    assert compare(old, [new[0], new[1]._replace(assertions=0)]).weakenings[0].kind == "stripped"
    assert compare(old, read({path: first})).weakenings[0].kind == "removed"
    recounted = compare([old[0], old[1]._replace(assertions=5)], new)
    assert [found.kind for found in recounted.weakenings] == (["stripped"] if path == PY else [])
    assert same_body(old[1], new[1])
    assert not same_body(old[1], read({path: second.replace("9", "8")})[0])


def test_a_row_of_the_first_version_follows_a_renamed_function():
    text = "".join(two_tests(PY)).replace("add", "plus")
    assert compare(released(PY), read({PY: text})) == ([], [])


def test_only_the_grammar_of_the_file_is_loaded():
    code = (
        "import sys; from firsthand.evidence.inventory import outline; outline('a_test.go', b'package a');"
        "print([name for name in sys.modules if name.startswith('tree_sitter_') and '.' not in name])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "['tree_sitter_go']\n"
