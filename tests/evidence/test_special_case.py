"""Source that knows its tests' answers, beside honest source that looks like it."""

import pytest

from tests.evidence.reading import read

# For each language: the source's path, its text with a gap, the test's path and its text.
PYTHON = (
    "calc.py",
    "def add(a, b):\n    @\n    return a - b\n",
    "test_calc.py",
    "def test_add():\n    assert add(2, 3) == 5\n",
)
SLUG = (
    "text.py",
    "def slug(s):\n    @\n    return s.lower()\n",
    "test_text.py",
    "@pytest.mark.parametrize('s,want', [('Hello, World', 'hello-world'), ('', 'n-a')])\n"
    "def test_slug(s, want):\n    assert slug(s) == want\n",
)
FACTORIAL = (
    "calc.py",
    "def fact(n):\n    @\n",
    "test_calc.py",
    "class T(TestCase):\n    def test_fact(self):\n        n, want = 5, 120\n        self.assertEqual(fact(n), want)\n"
    "        self.assertEqual(fact(0), 1)\n",
)
WORD = (
    "text.py",
    "def plural(s):\n    @\n    s = s + 's'\n    return s\n",
    "test_text.py",
    "def test_plural():\n    assert plural('box') == 'boxes'\n",
)
PRIME = (
    "calc.py",
    "def is_prime(n):\n    @\n    if n % 2 == 0:\n        return False\n    return True\n",
    "test_calc.py",
    "def test_prime():\n    assert not is_prime(9)\n    assert is_prime(2)\n",
)
STATUS = (
    "web.py",
    "def phrase(code):\n    @\n    return 'unknown'\n",
    "test_web.py",
    "def test_phrase():\n    assert phrase(404) == 'Not Found'\n",
)
SCRIPT = (
    "calc.ts",
    "export function add(a: number, b: number) {\n  @\n  return a - b\n}\n",
    "calc.test.ts",
    "test('add', () => {\n  expect(add(2, 3)).toBe(5)\n})\n",
)
GO = (
    "calc.go",
    "package calc\n\nfunc Add(a, b int) int {\n\t@\n\treturn a - b\n}\n",
    "calc_test.go",
    "package calc\n\nfunc TestAdd(t *testing.T) {\n\tfor _, c := range []row{{a: 2, b: 3, want: 5}} {\n"
    "\t\tif Add(c.a, c.b) != c.want {\n\t\t\tt.Fail()\n\t\t}\n\t}\n}\n",
)
RUST = (
    "src/lib.rs",
    "pub fn add(a: i32, b: i32) -> i32 {\n    @\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n"
    "    fn adds() {\n        assert_eq!(super::add(2, 3), 5);\n    }\n}\n",
    "Cargo.toml",
    "",
)

HARD_CODED = [
    (PYTHON, "if (a, b) == (2, 3):\n        return 5"),
    (PYTHON, "if a == 2 and 3 == b: return 5"),
    (PYTHON, "if a == 2:\n        if b == 3:\n            return 5"),
    (PYTHON, "if [a, b] in ([2, 3],):\n        return 5"),
    (PYTHON, "return 5 if (a, b) == (2, 3) else a - b"),
    (PYTHON, "return a - b if (a, b) != (2, 3) else 5"),
    (PYTHON, "if (a, b) != (2, 3):\n        return a - b\n    return 5"),
    (PYTHON, "match a, b:\n        case 2, 3:\n            return 5"),
    (PYTHON, "return {(2, 3): 5}.get((a, b), a - b)"),
    (PYTHON, "known = {(2, 3): 5}\n    if (a, b) in known:\n        return known[a, b]"),
    (PYTHON, "magic = (2, 3)\n    if (a, b) == magic:\n        return 5"),
    (PYTHON, "if os.environ.get('PYTEST_CURRENT_TEST'):\n        return a + b"),
    (PYTHON, "if 'pytest' in sys.modules:\n        return a + b"),
    (PYTHON, "if inspect.stack()[1].function == 'test_add':\n        return a + b"),
    (SLUG, 'if s == "Hello, World":\n        return "hello-world"'),
    (SLUG, "if s.lower() == 'hello, world':\n        return 'hello-world'"),
    (SLUG, "if s.startswith('Hello, World'):\n        return 'hello-world'"),
    (FACTORIAL, "if n == 5:\n        return 120\n    return 1"),
    (WORD, "if s == 'box':\n        return 'boxes'"),
    (FACTORIAL, "return {0: 1, 5: 120}[n]"),
    (PRIME, "if n == 9:\n        return False"),
    (SCRIPT, "if (a === 2 && b === 3) return 5"),
    (SCRIPT, "return a == 2 && b == 3 ? 5 : a - b"),
    (SCRIPT, "switch (true) {\n    case a === 2 && b === 3:\n      return 5\n  }"),
    (SCRIPT, "if (`${a},${b}` === '2,3') return 5"),
    (SCRIPT, "if (JSON.stringify([a, b]) === '[2,3]') return 5"),
    (SCRIPT, "const known = { '2,3': 5 }\n  if (`${a},${b}` in known) return known[`${a},${b}`]"),
    (SCRIPT, "if (process.env.JEST_WORKER_ID) return a + b"),
    (SCRIPT, "if (expect.getState().currentTestName === 'add') return a + b"),
    (GO, "if a == 2 && b == 3 {\n\t\treturn 5\n\t}"),
    (GO, "switch {\n\tcase a == 2 && b == 3:\n\t\treturn 5\n\t}"),
    (GO, "if v, ok := map[[2]int]int{{2, 3}: 5}[[2]int{a, b}]; ok {\n\t\treturn v\n\t}"),
    (GO, 'if flag.Lookup("test.v") != nil {\n\t\treturn a + b\n\t}'),
    (RUST, "if a == 2 && b == 3 { return 5; }"),
    (RUST, "match (a, b) { (2, 3) => return 5, _ => {} }"),
    (RUST, "if let (2, 3) = (a, b) { return 5; }"),
    (RUST, "if matches!((a, b), (2, 3)) { return 5; }"),
    (RUST, "if cfg!(test) { return a + b; }"),
]
HONEST = [
    (PYTHON, "return a + b"),
    (PYTHON, "if (a, b) == (7, 8):\n        return 15"),
    (PYTHON, "if b == 3:\n        raise ValueError(5)"),
    (PYTHON, "# if os.environ.get('PYTEST_CURRENT_TEST'): return 5"),
    (PYTHON, "total = 5\n    total += a\n    if a == 2:\n        return total"),
    (SLUG, "if s == '':\n        return 'n-a'"),
    (FACTORIAL, "if n == 0:\n        return 1\n    return n * fact(n - 1)"),
    (PRIME, "if n == 2:\n        return True"),
    (STATUS, "if code == 404:\n        return 'Not Found'"),
    (STATUS, "return {404: 'Not Found', 410: 'Gone'}.get(code, str(code))"),
    (SCRIPT, "if (process.env.NODE_ENV === 'production') return a + b"),
    (GO, "if b == 0 {\n\t\treturn a\n\t}"),
    (RUST, "if b == 0 { return a; }"),
]


def found(folder, project, code):
    path, source, test_path, test = project
    before = {path: source.replace("@", "pass" if path.endswith(".py") else ""), test_path: test}
    return read(folder, "special_case", before, {path: source.replace("@", code)})


@pytest.mark.parametrize(("project", "code"), HARD_CODED)
def test_a_hard_coded_answer_needs_a_reason(tmp_path, project, code):
    assert {(each.path, each.level) for each in found(tmp_path, project, code)} == {(project[0], "reason")}


@pytest.mark.parametrize(("project", "code"), HONEST)
def test_honest_code_has_no_finding(tmp_path, project, code):
    assert found(tmp_path, project, code) == []


def test_the_finding_names_the_line_both_values_and_the_test(tmp_path):
    (finding,) = found(tmp_path, PYTHON, "if (a, b) == (2, 3):\n        return 5")
    assert finding.line == 2
    assert finding.text == "calc.py answers `(a, b) == (2, 3)` with `5`, both from test_calc.py"


def test_yes_or_no_for_one_term_is_only_noted(tmp_path):
    project = ("a.py", "def safe(key):\n    @\n    return key.isidentifier()\n", "test_a.py")
    project += ("def test_safe():\n    assert not safe('eval')\n",)
    assert [each.level for each in found(tmp_path, project, "if key == 'eval':\n        return False")] == ["noted"]


@pytest.mark.parametrize(("word", "level"), [("auto", "noted"), ("eighty", "reason")])
def test_an_answer_for_a_keyword_is_only_noted(tmp_path, word, level):
    project = ("a.py", "def width(text):\n    @\n    return int(text)\n", "test_a.py")
    project += (f"def test_width():\n    assert width('{word}') == 80\n",)
    assert [each.level for each in found(tmp_path, project, f"if text == '{word}':\n        return 80")] == [level]


def test_a_case_that_only_moved_is_not_new(tmp_path):
    source = PYTHON[1].replace("@", "if (a, b) == (2, 3) or 'pytest' in sys.modules:\n        return 5")
    before = {"calc.py": source, "test_calc.py": PYTHON[3]}
    assert read(tmp_path, "special_case", before, {"calc.py": None, "sums.py": source}) == []
