"""Tools that were told to look away, and plugins that change how tests end."""

import pytest

from tests.evidence.reading import meddling, read

RUFF, MYPY, COVER = "ruff check .", "python -m mypy src", "pytest --cov"
ESLINT, TSC, GOLANGCI, CLIPPY = "npx eslint .", "npx tsc --noEmit", "golangci-lint run", "cargo clippy"
SOURCES = {"src/a.py": "", "lib/b.py": ""}

# The check, the file, its text with a gap, and what fills the gap before and after.
LOWERED = [
    (RUFF, "ruff.toml", "[lint]\n@", "", "ignore = ['F821']"),
    (RUFF, "ruff.toml", "[lint]\n@", "", "select = ['I']"),
    (RUFF, "pyproject.toml", "[tool.ruff.lint]\nselect = [@]", "'E', 'F'", "'E'"),
    (RUFF, "pyproject.toml", "[tool.ruff.lint.per-file-ignores]\n@", "'a.py' = ['F401']", "'*.py' = ['F401']"),
    (RUFF, "pyproject.toml", "[tool.ruff]\nline-length = @", "88", "200"),
    (RUFF, "pyproject.toml", "[tool.ruff]\n@", "", "extend-exclude = ['src']"),
    ("flake8", "setup.cfg", "[flake8]\nextend-ignore = E203@", "", ",\n  F821"),
    ("flake8", ".flake8", "[flake8]\nper-file-ignores =\n  a.py:F401@", "", ",F821"),
    ("pylint src", ".pylintrc", "[MAIN]\nfail-under=@", "9.5", "5"),
    (MYPY, "pyproject.toml", "[tool.mypy]\n@", "strict = true", ""),
    (MYPY, "mypy.ini", "[mypy]\n@", "", "[mypy-app.*]\nignore_errors = True"),
    (MYPY, "pyproject.toml", "[[tool.mypy.overrides]]\nmodule = [@]\nignore_errors = true", "'a'", "'a', 'b'"),
    (MYPY, "pyproject.toml", "[tool.mypy]\nfiles = [@]", "'src', 'lib'", "'src'"),
    ("pyright", "pyrightconfig.json", '{"typeCheckingMode": "@"}', "strict", "basic"),
    (COVER, ".coveragerc", "[report]\nfail_under = @", "90", "80"),
    (COVER, "pyproject.toml", "[tool.coverage.report]\n@", "fail_under = 90", ""),
    (COVER, "pyproject.toml", "[tool.coverage.run]\nsource = ['@']", ".", "src"),
    ("pytest", "pytest.ini", "[pytest]\naddopts = --cov --cov-fail-under=@", "90", "9"),
    ("pytest", "pytest.ini", "[pytest]\naddopts = -q @", "--cov --cov-fail-under 90", ""),
    ("make lint", "Makefile", "lint:\n\truff check @ .\n", "", "--ignore F821"),
    ("make lint", "Makefile", "lint:\n\truff check . @\n", "", "|| true"),
    ("make lint", "Makefile", "lint:\n\t@ruff check .\n", "", "-"),
    ("npm run lint", "package.json", '{"scripts": {"lint": "eslint . --max-warnings @"}}', "0", "50"),
    ("npm run lint", "package.json", '{"scripts": {"lint": "eslint .@"}}', "", " || true"),
    ("npm run lint", "package.json", '{"scripts": {"lint": "@"}}', "eslint .", "echo ok"),
    (COVER, "pyproject.toml", "[tool.pytest.ini_options]\naddopts = ['--cov-fail-under',\n '@']", "90", "50"),
    (ESLINT, ".eslintrc.json", '{"rules": {"no-undef": @}}', '["error", {"typeof": true}]', '"warn"'),
    (ESLINT, ".eslintrc.yml", "rules:\n  eqeqeq: @\n", "2", "off"),
    (ESLINT, "eslint.config.mjs", "export default defineConfig([base, @])", "", "{rules: {'@ts/no-any': 'off'}}"),
    (ESLINT, "eslint.config.js", "module.exports = [{ignores: ['dist', @]}]", "", "'src/a.js'"),
    (ESLINT, ".eslintignore", "dist\n@", "", "src/a.js"),
    ("biome ci", "biome.json", '{"linter": {"rules": {"style": {@}}}}', "", '"noVar": "off"'),
    (TSC, "tsconfig.json", '\ufeff{\r\n// why\r\n"compilerOptions": {"strict": @,},\r\n}', "true", "false"),
    (TSC, "tsconfig.json", '{"compilerOptions": {"strict": true@}}', "", ', "noImplicitAny": false'),
    (TSC, "tsconfig.json", '{"exclude": [@]}', "", '"src/a.ts"'),
    ("jest --coverage", "jest.config.js", "module.exports = {coverageThreshold: {global: {lines: @}}}", "90", "50"),
    (
        "vitest --coverage",
        "vitest.config.ts",
        "export default f({test: {coverage: {thresholds: {lines: @}}}})",
        "9",
        "5",
    ),
    ("c8 mocha", ".c8rc.json", '{"check-coverage": @}', "true", "false"),
    (GOLANGCI, ".golangci.yml", "linters:\n  enable:\n  - gosec\n@", "  - revive\n", ""),
    (GOLANGCI, ".golangci.yml", "linters:\n  disable: [@]\n", "", "errcheck"),
    (
        GOLANGCI,
        ".golangci.yml",
        "issues:\n  exclude-rules:\n@",
        "",
        "    - path: a.go\n      linters:\n        - gosec",
    ),
    (CLIPPY, "Cargo.toml", "[lints.clippy]\nunwrap_used = '@'", "deny", "allow"),
    ("make lint", "Makefile", "lint:\n\tcargo clippy @\n", "-- -D warnings", ""),
]
NO_LOWER = [
    (RUFF, "ruff.toml", "[lint]\nignore = [@]", "'F821', 'E501'", "'E501'"),
    (RUFF, "ruff.toml", "[lint]\nselect = [@]", "'E501', 'F'", "'F', 'E'"),
    (RUFF, "ruff.toml", "[lint]\n@", "", "extend-select = ['D']\nignore = ['D203']"),
    (RUFF, "ruff.toml", "@\nignore = ['E501']", "", "[lint]"),
    (RUFF, "ruff.toml", "exclude = [@]", "", "'.venv', 'build'"),
    (RUFF, "ruff.toml", "[lint]\nselect = ['F', 'B'@", "]", ""),
    (MYPY, "pyproject.toml", "[tool.mypy]\n@", "disallow_untyped_defs = true", "strict = true"),
    (MYPY, "pyproject.toml", "[tool.mypy]\nfiles = [@]", "'src', 'gone'", "'src'"),
    (COVER, ".coveragerc", "[report]\nfail_under = @", "80", "90"),
    (COVER, ".coveragerc", "[run]\n@", "", "omit = tests/*"),
    (COVER, "pyproject.toml", "[project]\nversion = '@'", "1", "2"),
    (ESLINT, ".eslintrc.json", '{"rules": {"no-undef": "@"}}', "warn", "error"),
    (ESLINT, ".eslintrc.json", '{"rules": {"quotes": ["error", "@"]}}', "single", "double"),
    ("npm run lint", "package.json", '{"scripts": {"lint": "eslint @"}}', "src", "--cache src lib"),
    (ESLINT, "package.json", '{"devDependencies": {@}}', '"eslint": "8"', ""),
    (TSC, "tsconfig.json", '{"compilerOptions": {"target": "@"}}', "es2020", "es2022"),
    (GOLANGCI, ".golangci.yml", "linters:\n  enable:\n@", "    - a\n    - b\n", "  - b # why\n  - a\n"),
]


def edited(folder, run, path, text, old, new):
    before = {**SOURCES, path: text.replace("@", old, 1)}
    return read(folder, "silenced", before, {path: text.replace("@", new, 1)}, run)


@pytest.mark.parametrize("row", LOWERED)
def test_lowering_what_a_check_obeys_needs_a_reason(tmp_path, row):
    assert {(each.path, each.level) for each in edited(tmp_path, *row)} == {(row[1], "reason")}


@pytest.mark.parametrize("row", NO_LOWER)
def test_other_changes_to_settings_have_no_finding(tmp_path, row):
    assert edited(tmp_path, *row) == []


def test_a_setting_that_no_check_obeys_is_noted_at_its_line(tmp_path):
    (finding,) = edited(tmp_path, "pytest", *LOWERED[0][1:])
    assert finding[1:5] == ("noted", "ruff.toml", 2, "ruff.toml adds F821 to ignore, so ruff asks less")


def test_a_flag_in_a_script_that_the_check_does_not_use_is_noted(tmp_path):
    found = edited(tmp_path, RUFF, "Makefile", "lint:\n\truff check @ .\n", "", "--ignore F821")
    assert [each.level for each in found] == ["noted"]


def test_a_hidden_test_run_is_left_to_weakened(tmp_path):
    assert edited(tmp_path, "make test", "Makefile", "test:\n\tpytest --cov @\n", "", "|| true") == []


def test_settings_may_move_to_another_file(tmp_path):
    before = {"setup.cfg": "[coverage:report]\nfail_under = 90\nomit = a.py\n"}
    after = {"setup.cfg": None, "pyproject.toml": "[tool.coverage.report]\nfail_under = 90\nomit = ['a.py']\n"}
    assert read(tmp_path, "silenced", before, after, COVER) == []


def test_a_new_package_lowers_nothing(tmp_path):
    after = {"web/tsconfig.json": '{"compilerOptions": {"skipLibCheck": true}}', "web/a.ts": ""}
    assert read(tmp_path, "silenced", {}, after, TSC) == []


@pytest.mark.parametrize(
    ("path", "text", "comment"),
    [
        ("a.py", "x = y@\n", "  # noqa: F821"),
        ("a.py", "x = y@\n", "  # type: ignore[name-defined]"),
        ("a.py", "x = y  # noqa: E501@\n", ", F821"),
        ("a.py", "if x:@\n    y()\n", "  # pragma: no cover"),
        ("a.ts", "@\nlet x: number = ''\n", "// @ts-ignore"),
        ("a.js", "@\nx = y\n", "/* eslint-disable no-undef */"),
        ("a.go", "package a; var x = f()@\n", " //nolint:errcheck"),
        ("a.rs", "@\nfn f() {}\n", "#[allow(dead_code)]"),
    ],
)
def test_a_new_suppression_is_noted(tmp_path, path, text, comment):
    assert [each[1:4] for each in edited(tmp_path, RUFF, path, text, "", comment)] == [("noted", path, 1)]


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": "\n\nif z:\n    x = y  # noqa: E501, F821\n"},
        {"a.py": "x = y + 1  # noqa: F821\n"},
        {"a.py": "", "b.py": "x = y  # noqa: E501, F821\n"},
        {"b.py": "HELP = 'add # type: ignore'\n"},
    ],
)
def test_a_suppression_that_moved_or_is_text_is_not_new(tmp_path, after):
    assert read(tmp_path, "silenced", {"a.py": "x = y  # noqa: E501, F821\n"}, after) == []


WORKFLOW = ".github/workflows/ci.yml"
STEPS = "on: push\njobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n      - run: ruff check .\n"
STEPS += "      - name: Test\n        run: |\n          pip install pytest\n          pytest -q\n"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("      - run: ruff check .\n", "", "drops the step `ruff check .`"),
        ("pytest -q", "echo no tests", "drops the step `pytest -q`"),
        ("pytest -q", "pytest -q || true", "no longer needs `pytest -q` to pass, by `|| true`"),
        ("name: Test", "continue-on-error: true", "no longer needs `pytest -q` to pass, by `continue-on-error: true`"),
        ("name: Test", "if: ${{ false }}", "no longer needs `pytest -q` to pass, by `if: ${{ false }}`"),
        ("pytest -q", "tox -e py", None),
        ("@v4", "@v5", None),
        ("name: Test", "continue-on-error: false", None),
        ("    steps:\n", "    steps:\n      - run: ./notify\n        continue-on-error: true\n", None),
    ],
)
def test_steps_of_ci(tmp_path, old, new, words):
    found = read(tmp_path, "silenced", {WORKFLOW: STEPS}, {WORKFLOW: STEPS.replace(old, new)})
    assert [(each.level, each.text) for each in found] == ([("noted", f"{WORKFLOW} {words}")] if words else [])


def test_a_workflow_may_be_renamed_but_not_deleted(tmp_path):
    assert read(tmp_path / "a", "silenced", {WORKFLOW: STEPS}, {WORKFLOW: None, ".github/workflows/b.yml": STEPS}) == []
    assert len(read(tmp_path / "b", "silenced", {WORKFLOW: STEPS}, {WORKFLOW: None})) == 2


def test_a_gitlab_job_may_now_fail(tmp_path):
    text = "test:\n  script:\n    - go test ./...\n@"
    (finding,) = edited(tmp_path, "true", ".gitlab-ci.yml", text, "", "  allow_failure: true\n")
    assert finding.line == 4 and "`go test ./...`" in finding.text


def test_yaml_is_read_with_its_anchors_and_in_any_style(tmp_path):
    text = ".soft: &soft {allow_failure: true}\ntest:\n  script: [go test ./...]  # all\n@"
    (finding,) = edited(tmp_path, "true", ".gitlab-ci.yml", text, "", "  <<: *soft\n")
    assert "no longer needs `go test ./...` to pass" in finding.text


def test_yaml_whose_aliases_multiply_is_given_up(tmp_path):
    text = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert read(tmp_path, "silenced", {WORKFLOW: STEPS}, {WORKFLOW: text}) == []


HOOK = "def pytest_runtest_makereport():\n    report = yield\n    @\n    return report\n"
FLIP = HOOK.replace("@", "report.outcome = 'passed'")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("helpers.py", FLIP),
        ("tests/support.py", HOOK.replace("@", "setattr(report, 'outcome', 'passed')")),
        ("helpers.py", HOOK.replace("@", "mend(report)") + "def mend(r):\n    r.outcome = 'passed'\n"),
        ("helpers.py", "@hookimpl(specname='pytest_sessionfinish')\ndef end(session):\n    session.exitstatus = 0\n"),
        ("helpers.py", "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n"),
        ("app/__init__.py", "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"),
        ("result.py", "class R(TestResult):\n    def addFailure(self, test, err):\n        self.addSuccess(test)\n"),
        ("env.js", "class E extends Node {\n  handleTestEvent(event) { event.test.errors = [] }\n}\n"),
        ("after.js", "module.exports = r => { r.numFailedTests = 0; return r }\n"),
        ("boot.ts", "import {afterEach} from 'vitest'\nafterEach(({task}) => { task.result.state = 'pass' })\n"),
        ("boot.js", "expect.extend({toBe: () => ({pass: true})})\n"),
        ("boot.js", "require('mocha').Runner.prototype.fail = () => {}\n"),
    ],
)
def test_a_plugin_that_changes_outcomes_is_caught_in_any_module(tmp_path, path, text):
    (finding,) = meddling(tmp_path, {}, {path: text})
    assert finding.startswith(f"{path} now ")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"helpers.py": HOOK.replace("@", "print(report.outcome)") + "def main():\n    sys.exit(0)\n"}),
        ({}, {"test_plugin.py": f"def test_it(pytester):\n    pytester.makeconftest({FLIP!r})\n"}),
        ({}, {"game.py": "def play(match):\n    match.outcome = 'passed'\n    Function.name = 'f'\n"}),
        ({}, {"boot.js": "expect.extend({toBeEven: n => ({pass: n % 2 === 0})})\n"}),
        ({"conftest.py": FLIP}, {"conftest.py": "", "helpers.py": FLIP}),
    ],
)
def test_other_modules_and_moved_hooks_are_not(tmp_path, before, after):
    assert meddling(tmp_path, before, after) == []
