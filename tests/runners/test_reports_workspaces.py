"""One command that runs the tests of several packages or environments."""

import json
import os
import shlex
import sys

import pytest

from firsthand.runners.counting import counting_tests
from firsthand.runners.reports import read_output
from tests.real_runners import FOLDER, run

pytestmark = pytest.mark.slow

ROOT = {"name": "root", "private": True, "workspaces": ["packages/*"]}
JAVASCRIPT = {
    "package.json": json.dumps(ROOT),
    "pnpm-workspace.yaml": "packages:\n - packages/*\nverifyDepsBeforeRun: false\n",
    "nx.json": "{}",
    "turbo.json": '{"tasks": {"test": {}}}',
    "packages/a/package.json": '{"name": "@s/a", "version": "1.0.0", "scripts": {"test": "mocha t.js"}}',
    "packages/b/package.json": '{"name": "@s/b", "version": "1.0.0", "scripts": {"test": "mocha t.js"}}',
    "packages/a/t.js": "it('passes', () => {})",
    "packages/b/t.js": "it('fails', () => { throw new Error('wanted 2') })",
}


def counting(command, folder):
    added = counting_tests(command, str(folder), os.environ)
    return " ".join([*(f"{name}={shlex.quote(value)}" for name, value in added.items()), command])


@pytest.mark.parametrize(
    ("command", "package"),
    [
        ("pnpm -r --no-bail test", "packages/b"),
        ("npm test --workspaces", "@s/b"),
        ("yarn workspaces run test", "@s/b"),
        ("turbo run test --continue --log-order=stream --log-prefix=task", "@s/b"),
        ("nx run-many -t test --output-style=static", "@s/b"),
        ("nx run-many -t test --output-style=stream", "@s/b"),
    ],
)
def test_a_failure_names_its_package(tmp_path, command, package):
    files = dict(JAVASCRIPT)
    if command.startswith("turbo"):
        files |= {"package.json": json.dumps(ROOT | {"packageManager": "yarn@1.22.22"}), "yarn.lock": ""}
    if command.startswith("nx"):
        (tmp_path / "node_modules").mkdir()
        (tmp_path / "node_modules/nx").symlink_to(FOLDER / "runners/node_modules/nx")
    quiet = "NX_DAEMON=false NX_ISOLATE_PLUGINS=false NX_NO_CLOUD=true TURBO_NO_UPDATE_NOTIFIER=1"
    output = run(tmp_path, f"{quiet} {command}", files, needs=[command.split()[0], "mocha"])
    report = read_output([output])
    assert (report.passed, report.failed, report.complete) == (1, 1, True), output
    assert [failure.id for failure in report.failures] == [f"{package}: fails"], output


def test_a_cargo_failure_names_its_package(tmp_path):
    files = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n'}
    for name in "ab":
        files[f"{name}/Cargo.toml"] = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'
        files[f"{name}/src/lib.rs"] = "#[test] fn fails() { panic!() }"
    report = read_output([run(tmp_path, "cargo test -q --lib --no-fail-fast", files, needs=["cargo"])])
    assert [(each.id, each.path) for each in report.failures] == [(f"{n}: fails", f"{n}/src/lib.rs") for n in "ab"]


def test_a_go_workspace_is_counted_by_the_test_and_keeps_its_saved_flags(tmp_path):
    files = {"go.work": "go 1.20\nuse ./a\nuse ./b\n"}
    for name, body in {"a": "", "b": "t.Fail()"}.items():
        files[f"{name}/go.mod"] = f"module {name}\ngo 1.20\n"
        files[f"{name}/a_test.go"] = (
            f'//go:build saved\n\npackage {name}\nimport "testing"\n'
            f"func TestA(t *testing.T) {{}}\nfunc TestB(t *testing.T) {{ {body} }}\n"
        )
    command = "go test -vet=off ./a/... ./b/..."
    plain = read_output([run(tmp_path, f"go env -w GOFLAGS=-tags=saved; {command}", files, needs=["go"])])
    counted = read_output([run(tmp_path, counting(command, tmp_path))])
    assert (plain.passed, plain.by_package, counted.passed, counted.by_package) == (1, True, 3, False)
    assert [each.id for each in plain.failures] == [each.id for each in counted.failures] == ["b.TestB"]


def test_tox_in_parallel(tmp_path):
    pytest_run = f"{sys.executable} -m pytest -q"
    settings = "[tox]\nskipsdist=true\n[testenv]\npassenv=PYTEST_*\nallowlist_externals=*\ncommands=\n"
    settings += f" a,b: {pytest_run} -k passes\n c: {pytest_run} -k fails\n lint: false\n"
    tests = "def test_passes(): pass\ndef test_passes_too(): pass\ndef test_fails(): assert 0\n"

    def read(command):
        files = {"tox.ini": settings, "test_a.py": tests}
        # Under CI, tox lists each environment's packages with pip, which these lack.
        report = read_output([run(tmp_path, f"unset CI; VIRTUALENV_NO_SEED=1 {command}", files, needs=["tox"])])
        assert report.complete
        return report.passed, report.by_package, [failure.id for failure in report.failures]

    assert read("tox -p -e a,b") == (2, True, [])
    assert read("tox -p -e a,c")[2] == ["test_a.py::test_fails"]
    assert read(counting("tox -p -e a,b,lint", tmp_path)) == (4, False, ["lint"])
