"""The checks that `install` proposes for the layouts that projects have."""

import json
import os

import pytest

from firsthand import config
from firsthand.cli.first_checks import choose_checks
from firsthand.detect import example_command, find_checks, folders, linters, packages
from tests.support import Project

TEST = "def test_a(): pass\n"
PYTHON = {"pyproject.toml": "[project]\n", "tests/test_a.py": TEST}
PYTEST = "python -m pytest -q"
DJANGO = {"manage.py": "import django\n", "shop/__init__.py": "", "shop/tests/test_a.py": "import django.test\n"}
GO = {"go.mod": "module a\n", "a.go": "", "a_test.go": ""}
CRATE = {"Cargo.toml": "[package]\n", "src/lib.rs": "#[test]\n"}
CSPROJ = '<PackageReference Include="Microsoft.NET.Test.Sdk" /><ProjectReference Include="..\\..\\src\\A\\A.csproj" />'
CTEST = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"
PNPM = {"pnpm-workspace.yaml": "packages:\r\n  - 'packages/*' # ours\r\n  - examples/*\r\n", "package.json": "{}"}


def package(test=None, needs="", scripts=(), **fields):
    scripts = dict(scripts) | ({"test": test} if test else {})
    fields |= {"scripts": scripts, "devDependencies": dict.fromkeys(needs.split(), "*")}
    return {"package.json": json.dumps(fields)}


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def two_packages(a="jest", b="vitest run", **more):
    return inside("packages/a", package(a, **more)) | inside("packages/b", package(b))


def create(tmp_path, files, git=False):
    return str(Project.create(tmp_path / "p", files, git=git).root)


def written(root):
    """The checks as they load from the file that `install` writes."""
    text = choose_checks(root, ask=False, say=lambda line: None).text
    with open(os.path.join(root, "firsthand.toml"), "w", encoding="utf-8") as file:
        file.write(text)
    return config.load(root).checks


def shown(checks):
    return [check.run if check.cwd == "." else f"{check.cwd}: {check.run}" for check in checks]


@pytest.fixture(autouse=True)
def every_tool_is_installed(monkeypatch):
    monkeypatch.setattr(linters, "which", lambda program: program)


LAYOUTS = {
    "pytest": (PYTHON, [PYTEST]),
    "uv": ({"pyproject.toml": "[tool.pytest.ini_options]\n", "uv.lock": ""}, ["uv run pytest -q"]),
    "unittest": ({"tests/test_a.py": "import unittest\n"}, ["python -m unittest discover -s tests"]),
    "tests in a package": ({"src/a/__init__.py": "", "src/a/tests/test_a.py": TEST}, [PYTEST]),
    "no tests": ({"pyproject.toml": "[project]\n"}, []),
    "django": (DJANGO, ["python manage.py test"]),
    "pytest-django": (DJANGO | {"requirements.txt": "pytest-django\n"}, [PYTEST]),
    "pytest-django above manage.py": (
        inside("src", DJANGO) | {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = shop.settings\n"},
        [PYTEST],
    ),
    "pipenv": (PYTHON | {"Pipfile.lock": "{}"}, ["pipenv run pytest -q"]),
    "bun without a script": (package() | {"bun.lock": "", "a.test.ts": "import 'bun:test'"}, ["bun test"]),
    "mocha set to watch": (package("mocha", "mocha") | {".mocharc.yml": "watch: true\n"}, []),
    "a target that needs a terminal": (PYTHON | {"Makefile": "test:\n\tdocker run -it app pytest\n"}, [PYTEST]),
    "two languages": (PYTHON | package("node --test"), ["npm test", PYTEST]),
    "rust and python": (PYTHON | CRATE, [PYTEST, "cargo test"]),
    "backend and frontend": (
        inside("backend", DJANGO) | inside("frontend", package("vitest") | {"yarn.lock": ""}),
        ["backend: python manage.py test", "frontend: yarn test --run"],
    ),
    "python above a frontend": (PYTHON | inside("my wéb", package("jest")), [PYTEST, "my wéb: npm test"]),
    "services": (
        inside("services/a", PYTHON) | inside("services/b", GO),
        [f"services/a: {PYTEST}", "services/b: go test ./..."],
    ),
    "pytest collects a nested project": (PYTHON | inside("plugin", PYTHON), [PYTEST]),
    "testpaths leave it out": (
        PYTHON | {"pytest.ini": "[pytest]\ntestpaths = tests\n"} | inside("plugin", PYTHON),
        [PYTEST, f"plugin: {PYTEST}"],
    ),
    "uv workspace": (
        {"pyproject.toml": "[tool.uv.workspace]\n", "uv.lock": ""} | inside("libs/a", PYTHON),
        ["libs/a: uv run pytest -q"],
    ),
    "make": ({"Makefile": "all:\n\ntest: all\n\tgo test\n"} | GO, ["make test"]),
    "a variable named test": ({"Makefile": "test := 1\n"} | GO, ["go test ./..."]),
    "make runs one of two": ({"Makefile": "test:\n\tpytest\n"} | PYTHON | package("jest"), ["make test", "npm test"]),
    "make runs both": (
        {"Makefile": "test: api\n\tnpm --prefix web test\napi:\n\tcd api && pytest\n"}
        | inside("api", PYTHON)
        | inside("web", package("jest")),
        ["make test"],
    ),
    "make starts a script": ({"Makefile": "test:\n\t./scripts/ci\n"} | PYTHON, ["make test"]),
    "make runs a matrix": ({"Makefile": "test:\n\ttox\n"} | PYTHON, [PYTEST]),
    "make formats first": ({"Makefile": "test:\n\tblack .\n\tpytest\n"} | PYTHON, [PYTEST]),
    "a package's own Makefile": (GO | {"store/Makefile": "test:\n\tgo test .\n"}, ["go test ./..."]),
    "a module's own Makefile": (
        GO | inside("v2", GO | {"Makefile": "test:\n\tgo test .\n"}),
        ["go test ./...", "v2: make test"],
    ),
    "odd workspaces": (package("jest", workspaces=["", "/", ".", "../*", "a**b", "[", "\0"]), ["npm test"]),
    "just": ({"justfile": "test:\n    cargo test\n"} | CRATE, ["just test"]),
    "npm starts pytest": (PYTHON | package("pytest"), ["npm test"]),
    "cargo workspace": (
        {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nexclude = ["tool"]\n'}
        | inside("crates/a", CRATE)
        | inside("tool", CRATE),
        ["cargo test --workspace", "tool: cargo test"],
    ),
    "a crate without tests": (
        package("jest") | inside("src-tauri", {"Cargo.toml": "", "src/main.rs": "fn main() {}"}),
        ["npm test"],
    ),
    "go.work": (
        {"go.work": "go 1.22\nuse (\n\t./a // first\n\t./b\n)\n"} | inside("a", GO) | inside("b", GO) | inside("c", GO),
        ["go test ./a/... ./b/...", "c: GOWORK=off go test ./..."],
    ),
    "go modules": (GO | inside("v2", GO), ["go test ./...", "v2: go test ./..."]),
    "pnpm workspace": (PNPM | two_packages(), ["pnpm -r test"]),
    "pnpm workspace with a script": (PNPM | package("pnpm -r test") | two_packages(), ["pnpm test"]),
    "a filter leaves one out": (
        PNPM | package("pnpm --filter a test") | two_packages(name="a"),
        ["pnpm test", "packages/b: pnpm test"],
    ),
    "a workspace with an example": (
        PNPM | two_packages() | inside("examples/x", package("jest")),
        ["packages/a: pnpm test", "packages/b: pnpm test"],
    ),
    "a member watches": (
        PNPM | two_packages(b="vitest"),
        ["packages/a: pnpm test", "packages/b: pnpm test --run"],
    ),
    "vitest at the top": (PNPM | package("vitest run") | two_packages(a="vitest run"), ["pnpm test"]),
    "npm workspaces": (package(workspaces=["packages/*"]) | two_packages(), ["npm test --workspaces"]),
    "yarn workspaces": (
        package(workspaces={"packages": ["packages/**"]}) | {"yarn.lock": ""} | two_packages(),
        ["packages/a: yarn test", "packages/b: yarn test"],
    ),
    "turbo": (PNPM | {"turbo.json": '{"tasks": {"test": {}}}'} | two_packages(), ["pnpm exec turbo run test"]),
    "turbo behind a script": (package("turbo run test", workspaces=["packages/*"]) | two_packages(), ["npm test"]),
    "nx": (package() | {"nx.json": "{}"} | two_packages(), ["npx nx run-many -t test"]),
    "bun": (package("bun test") | {"bun.lock": ""}, ["bun run test"]),
    "a BOM": ({"package.json": "\ufeff" + package("mocha")["package.json"]}, ["npm test"]),
    "npm's placeholder": (package('echo "Error: no test specified" && exit 1'), []),
    "broken json": ({"package.json": "{"} | CRATE, ["cargo test"]),
    "odd json": ({"package.json": '{"scripts": [], "workspaces": 3, "devDependencies": null}'}, []),
    "a runner without a script": (package(needs="vitest") | {"vitest.config.ts": ""}, ["npx vitest run"]),
    "rails": ({"Gemfile": "", "bin/rails": "", "test/models/a_test.rb": ""}, ["bin/rails test"]),
    "rails with rspec": ({"Gemfile": "", "bin/rails": "", "spec/rails_helper.rb": ""}, ["bundle exec rspec"]),
    "rspec without bundler": ({".rspec": ""}, ["rspec"]),
    "a gem": ({"Gemfile": "", "Rakefile": "Rake::TestTask.new\n"}, ["bundle exec rake test"]),
    "cmake": ({"CMakeLists.txt": "include(CTest)\n", "lib/CMakeLists.txt": "enable_testing()\n"}, [CTEST]),
    "cmake without tests": ({"CMakeLists.txt": "project(a)\n"}, []),
    "a solution": ({"A.sln": '"tests\\A.Tests\\T.csproj"', "tests/A.Tests/T.csproj": CSPROJ}, ["dotnet test"]),
    "csproj": ({"src/A/A.csproj": "", "tests/A.Tests/T.csproj": CSPROJ}, ["tests/A.Tests: dotnet test"]),
    "maven modules": ({"pom.xml": "<module>core</module>", "mvnw": "", "core/pom.xml": ""}, ["./mvnw test"]),
    "gradle modules": (
        {"gradlew": "", "settings.gradle": "include ':app'", "app/build.gradle": ""},
        ["./gradlew test"],
    ),
    "react native": (package("jest") | {"android/gradlew": ""}, ["npm test"]),
    "phpunit": ({"composer.json": '"phpunit/phpunit"', "phpunit.xml.dist": ""}, ["vendor/bin/phpunit"]),
    "mix umbrella": ({"mix.exs": 'apps_path: "apps"', "apps/a/mix.exs": ""}, ["mix test"]),
    "what is not ours": (
        GO
        | inside("vendor/a", GO)
        | inside("examples/a", PYTHON)
        | inside("tests/app", package("jest"))
        | inside("x/testdata/a", CRATE)
        | inside("node_modules/a", package("jest"))
        | inside("submodule", CRATE | {".git": "gitdir: x"}),
        ["go test ./..."],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_suite_gets_one_check(tmp_path, layout):
    files, commands = LAYOUTS[layout]
    assert shown(written(create(tmp_path, files))) == commands


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (package("vitest"), "npm test -- --run"),
        (package("vitest --coverage && tsc"), "CI=true npm test"),
        (package("cross-env CI=true react-scripts test"), "npm test"),
        (package("react-scripts test"), "npm test -- --watchAll=false"),
        (package("ng test"), "npm test -- --watch=false"),
        (package("TZ=UTC jest --watch --coverage"), "TZ=UTC npx jest --coverage"),
        (package("vitest --watch"), "npx vitest --run"),
        (package("mocha -w"), "npx mocha"),
        (package("jest -w 2"), "npm test"),
        (package("node --test --watch"), "node --test"),
        (package("jest --watchAll", scripts={"test:ci": "jest"}), "npm run test:ci"),
        (package("npm run inner", scripts={"inner": "vitest"}), "CI=true npm test"),
        (package("npm run inner -- --run", scripts={"inner": "vitest"}), "npm test"),
        (package("run-s t:*", "jest", {"t:a": "jest --watch"}), "npx jest"),
        (package("jest", "jest", {"pretest": "eslint --fix ."}), "npx jest"),
        (package("nodemon --exec mocha", "mocha"), "npx mocha"),
        (package("npm test"), "npm test"),
    ],
)
def test_a_check_runs_once_and_changes_no_file(tmp_path, files, command):
    assert shown(written(create(tmp_path, files))) == [command]


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ("[project.optional-dependencies]\nall = ['pytest']\ntest = ['pytest>=8']", "--extra test "),
        ("[dependency-groups]\ndev = ['ruff']\ntests = ['pytest-cov']", "--group tests "),
        ("[dependency-groups]\ndev = [{include-group = 'tests'}]\ntests = ['pytest']", ""),
        ("[dependency-groups]\ntests = ['pytest']\n[tool.uv]\ndefault-groups = ['tests']", ""),
        ("[dependency-groups]\ndev = [{include-group = 'dev'}]", ""),
        ("dependency-groups = 3", ""),
        ("[broken", ""),
    ],
)
def test_uv_is_asked_for_the_group_or_extra_that_has_the_runner(tmp_path, settings, flags):
    files = PYTHON | {"uv.lock": "", "pyproject.toml": "\ufeff" + settings}
    assert shown(written(create(tmp_path, files))) == [f"uv run {flags}pytest -q"]


def test_the_virtual_environment_stands_in_for_a_manager_that_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "which", lambda program: None)
    assert shown(written(create(tmp_path, PYTHON | {"uv.lock": "", ".venv/pyvenv.cfg": ""}))) == [PYTEST]


def test_a_script_that_can_only_watch_is_named(tmp_path):
    found = find_checks(create(tmp_path, inside("web", package("nodemon t.js"))))
    assert found.proposals == [] and "web/package.json watches" in found.notes[0]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (PYTHON | {"ruff.toml": "", "mypy.ini": "[mypy]\n"}, ["ruff check", "mypy ."]),
        (
            PYTHON | {"uv.lock": "", "pyproject.toml": '[tool.ruff]\nfix = true\n[tool.mypy]\nfiles = ["a"]\n'},
            ["uv run ruff check --no-fix", "uv run mypy"],
        ),
        (PYTHON | {"pyrightconfig.json": ""}, ["pyright"]),
        (PYTHON | {"ruff.toml": "", "Makefile": "lint:\n\truff check src\n"}, ["make lint"]),
        (PYTHON | {"ruff.toml": "", "Makefile": "lint:\n\truff format\n"}, ["ruff check"]),
        (package("jest") | {"eslint.config.js": "", "tsconfig.json": ""}, ["npx eslint .", "npx tsc --noEmit"]),
        (package("jest") | {"biome.json": ""}, ["npx biome check"]),
        (package("jest", scripts={"lint": "eslint src"}) | {".eslintrc": ""}, ["npm run lint"]),
        (package("jest", scripts={"lint": "eslint --fix"}) | {".eslintrc": ""}, ["npx eslint ."]),
        (package("npm run lint && jest", scripts={"lint": "eslint ."}) | {".eslintrc": ""}, []),
        (package("jest", scripts={"typecheck": "tsc --noEmit"}) | {"tsconfig.json": ""}, ["npm run typecheck"]),
        (package("jest", scripts={"typecheck": "tsc"}) | {"tsconfig.json": ""}, ["npx tsc --noEmit"]),
        (PNPM | package(scripts={"lint": "turbo lint"}) | two_packages(scripts={"lint": "xo"}), ["pnpm run lint"]),
        (PNPM | package(scripts={"lint": "turbo lint"}) | two_packages(scripts={"lint": "xo --fix"}), []),
        (CRATE | {"clippy.toml": ""}, ["cargo clippy --workspace"]),
        (GO | {".golangci.yml": "", ".github/workflows/a.yml": "go vet"}, ["golangci-lint run ./...", "go vet ./..."]),
        ({".rspec": "", "Gemfile": "gem 'rubocop'", ".rubocop.yml": ""}, ["bundle exec rubocop"]),
        ({".rspec": "", "Gemfile": "", ".rubocop.yml": ""}, []),
        (
            {"phpunit.xml": "", "phpstan.neon": "", "composer.json": '{"require-dev": {"phpstan/phpstan": "*"}}'},
            ["vendor/bin/phpstan analyse --no-progress"],
        ),
        ({"phpunit.xml": "", "phpstan.neon": ""}, []),
        (package("jest", scripts={"type:check": "vue-tsc --noEmit"}), ["npm run type:check"]),
        (inside("api", PYTHON | {"ruff.toml": ""}), ["api: ruff check"]),
    ],
)
def test_the_linters_that_are_set_up_become_exit_only_checks(tmp_path, files, commands):
    suite, *lints = written(create(tmp_path, files))
    assert suite.kind == "test" and shown(lints) == commands
    assert all(check.kind == "exit-only" for check in lints)


def test_a_linter_that_is_not_installed_or_stands_alone_is_only_a_comment(tmp_path, monkeypatch):
    assert written(create(tmp_path / "alone", {"ruff.toml": ""})) == ()
    monkeypatch.setattr(linters, "which", lambda program: None)
    assert shown(written(create(tmp_path, PYTHON | {"ruff.toml": ""}))) == [PYTEST]
    assert '# run = "ruff check"' in (tmp_path / "p/firsthand.toml").read_text()


@pytest.mark.parametrize(
    ("environment", "is_used"),
    [({}, True), ({".venv/pyvenv.cfg": ""}, False), ({".venv/pyvenv.cfg": "", ".venv/bin/ruff": ""}, True)],
)
def test_a_required_linter_is_used_unless_the_environment_lacks_it(tmp_path, monkeypatch, environment, is_used):
    monkeypatch.setattr(linters, "which", lambda program: None)
    files = PYTHON | {"ruff.toml": "", "requirements-lint.txt": "ruff==0.9\n"} | environment
    assert ("ruff check" in shown(written(create(tmp_path, files)))) == is_used


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        (package("mocha"), "test"),
        (package("c8 node --test"), "test"),
        (package("our-scripts test", "vitest"), "test"),
        (package("node test.js"), "exit-only"),
        (package("ng test"), "exit-only"),
        ({"Makefile": "test:\n\t./a.out\n"}, "exit-only"),
        ({"Makefile": "test:\n\t./scripts/ci\n"} | PYTHON, "test"),
        ({"Package.swift": ""}, "exit-only"),
        ({"Rakefile": "Rake::TestTask.new", "Gemfile": 'gem "minitest"'}, "test"),
        ({"Rakefile": "Rake::TestTask.new", "Gemfile": 'gem "test-unit"'}, "test"),
    ],
)
def test_a_suite_is_exit_only_where_its_output_cannot_be_read(tmp_path, files, kind):
    assert [check.kind for check in written(create(tmp_path, files))] == [kind]


def test_a_check_covers_its_folder_and_what_that_refers_to(tmp_path):
    files = inside("api", GO | {"go.mod": "replace b => ../libs/b\n"}) | {"libs/b/b.go": "", "base.json": ""}
    files |= inside("[web]", package("jest") | {"tsconfig.json": '{"extends": "../base.json"}'})
    web, api, _ = written(create(tmp_path, files))
    paths = ["api/a.go", "libs/b/b.go", "[web]/a.js", "base.json", "docs/api/a.go"]
    assert [path for path in paths if api.covers(path)] == ["api/a.go", "libs/b/b.go"]
    assert [path for path in paths if web.covers(path)] == ["[web]/a.js", "base.json"]


def test_a_member_of_a_workspace_covers_its_siblings(tmp_path):
    first, _ = written(create(tmp_path, PNPM | two_packages(b="vitest")))
    assert first.cwd == "packages/a" and first.covers("packages/b/index.js")


def test_what_git_ignores_is_not_searched(tmp_path):
    files = GO | inside("scratch", CRATE) | {".gitignore": "scratch/\n"}
    assert shown(written(create(tmp_path, files, git=True))) == ["go test ./..."]


def test_a_workspace_too_large_to_follow_still_gets_one_check(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "MAX_MEMBERS", 1)
    files = package("turbo run test", workspaces=["./packages/*/"]) | two_packages()
    assert shown(written(create(tmp_path, files))) == ["npm test"]


def test_the_search_ends_and_says_where(tmp_path, monkeypatch):
    root = create(tmp_path, {f"s{number:02}/go.mod": "" for number in range(30)})
    os.symlink(root, f"{root}/loop")
    found = find_checks(root)
    assert len(found.proposals) == 20 and "first 20 suites" in found.notes[0]
    monkeypatch.setattr(folders, "MAX_FOLDERS", 4)
    found = find_checks(root)
    assert len(found.proposals) == 3 and "folders were searched" in found.notes[0]


@pytest.mark.parametrize(
    ("files", "command"),
    [({"web/package.json": "{}"}, "npm test"), ({"a.py": ""}, PYTEST), (GO, "go test ./..."), ({"a": ""}, "make test")],
)
def test_an_example_is_in_the_projects_language(tmp_path, files, command):
    assert example_command(create(tmp_path, files)) == command


def test_a_lint_script_that_needs_a_missing_manager_is_only_a_comment(tmp_path, monkeypatch):
    monkeypatch.setattr(linters, "which", lambda program: None)
    assert shown(written(create(tmp_path, PYTHON | {"Makefile": "lint:\n\tuv run ruff check\n"}))) == [PYTEST]
    assert "as uv is not installed" in (tmp_path / "p/firsthand.toml").read_text()
