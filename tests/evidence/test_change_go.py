"""The findings about a change in Go, through the real `go`."""

import json

import pytest

from tests import real_runners
from tests.evidence.changes import check, work
from tests.support import Project

pytestmark = pytest.mark.slow

MODULE = "module example.test/calc\n\ngo 1.21\n"
BROKEN = "// Package calc adds.\npackage calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n"
SOUND = BROKEN.replace("a - b", "a + b")
HALF = "\nfunc Half(a int) int {\n\tif a < 0 {\n\t\treturn 0\n\t}\n\treturn a / 2\n}\n"


def go_test(name, condition, package="calc", imports=""):
    body = f"func Test{name}(t *testing.T) {{\n\tif !({condition}) {{\n\t\tt.Fail()\n\t}}\n}}\n"
    return f'package {package}\n\nimport "testing"\n{imports}\n{body}'


FILES = {"go.mod": MODULE, "calc.go": BROKEN, "calc_test.go": go_test("Zero", "Add(1, 0) == 1")}
FIX = {"calc.go": SOUND, "sum_test.go": go_test("Sum", "Add(1, 2) == 3")}
CALC = 'import "example.test/calc"\n'


@pytest.fixture
def changed(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "go")

    def start(files, changes, command="go test ./...", settings=""):
        return work(tmp_path, files, changes, command, settings)

    return start


def test_a_fix_fails_on_the_old_code_and_its_unrun_line_is_named(changed):
    project = changed(FILES, FIX | {"calc.go": SOUND.replace("\treturn", "\tif a > 9 {\n\t\tb++\n\t}\n\treturn")})
    findings, fails = check(project)
    assert (findings, project.unchecked) == ([("unrun", "calc.go", 6)], set())
    assert "TestSum" in fails


def test_another_signature_is_a_missing_name(changed):
    project = changed(FILES, {"calc.go": SOUND.replace("a, b int", "a, b, _ int")})
    project.write("calc_test.go", go_test("Zero", "Add(1, 0, 0) == 1"))
    check(project)
    assert "TestZero" in project.missing


def test_a_vacuous_test(changed):
    findings, _ = check(changed(FILES, FIX | {"sum_test.go": go_test("Sum", "Add(2, 0) == 2")}))
    assert [kind for kind, *_ in findings] == ["vacuous"]


def test_the_own_run_counts_other_packages_tests_and_a_package_without_any(changed):
    files = FILES | {"app/app_test.go": go_test("App", "true", "app")}
    changes = {"calc.go": "\ufeff" + (BROKEN + HALF).replace("\n", "\r\n"), "idle/idle.go": SOUND}
    changes["app/app_test.go"] = go_test("App", "calc.Half(4) == 2", "app", CALC)
    project = changed(files, changes, "go vet ./... && go test ./...", "extra_runs = false\n")
    findings, _ = check(project)
    assert [each for each in findings if each[0] == "unrun"] == [("unrun", "calc.go", 10), ("unrun", "idle/idle.go", 5)]


def test_the_users_own_coverage_is_left_alone(changed, tmp_path):
    profile = tmp_path / "cover.out"
    changes = {"calc.go": BROKEN + HALF, "half_test.go": go_test("Half", "Half(4) == 2")}
    project = changed(FILES, changes, f"go test -coverprofile={profile} ./...")
    findings, _ = check(project)
    assert (findings, project.unchecked) == ([("unrun", "calc.go", 10)], set())
    assert "TestHalf" in project.missing
    assert "calc.go:12.2,12.14 1 1" in profile.read_text()


def test_a_program_that_a_test_builds_is_watched(changed):
    main = 'package main\n\nimport "os"\n\nfunc main() {\n\tos.Exit(%s)\n}\n'
    runs = go_test("Runs", 'exec.Command("go", "run", "./cmd").Run() == nil', imports='import "os/exec"\n')
    project = changed(FILES | {"cmd/main.go": main % 1}, {"cmd/main.go": main % 0, "run_test.go": runs})
    findings, fails = check(project)
    assert (findings, project.unchecked) == ([], set())
    assert "TestRuns" in fails


def test_code_that_runs_before_init(changed):
    early = "package calc\n\nvar Three = any(adder{}).(interface{ Sum() int }).Sum()\n"
    adder = "package calc\n\ntype adder struct{}\n\nfunc (adder) Sum() int { n := new(int); return *n + 3 }\n"
    project = changed(FILES, {"a.go": early, "z.go": adder}, settings="extra_runs = false\n")
    assert check(project)[0] == []
    assert "unrun" not in project.unchecked


@pytest.mark.parametrize(
    ("statement", "said"),
    [("return a + c", "./calc.go:5:13: undefined: c"), ('fmt.Printf("%d", "x"); return a', "./calc.go:5:")],
)
def test_the_compiler_and_vet_name_the_users_file(changed, statement, said):
    source = BROKEN.replace("return a - b", statement).replace("calc\n\n", 'calc\nimport "fmt"; var _ = fmt.Sprint\n')
    done = changed(FILES, {"calc.go": source}, settings="extra_runs = false\n").cli("check")
    assert done.returncode == 1
    assert said in done.stdout


def test_a_file_that_the_check_itself_rewrites_is_tested_as_it_then_is(changed):
    files = FILES | {"wrong.txt": BROKEN.replace("a - b", "b")}
    project = changed(files, FIX, "cp wrong.txt calc.go && go test ./...", "extra_runs = false\n")
    assert json.loads(project.cli("check", "--json").stdout)["failed"] == 2


def test_a_second_check_compiles_only_what_changed(changed, tmp_path):
    spy = tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\necho "$TOOLEXEC_IMPORTPATH ${{1##*/}} $2" >>{tmp_path}/tools\nexec "$@"\n')
    spy.chmod(0o755)
    files = FILES | {"base/base.go": "package base\n", "uses.go": 'package calc\nimport _ "example.test/calc/base"\n'}
    project = changed(files, FIX, f"go test -toolexec={spy} .")
    check(project)
    assert "calc/base compile -o" in (tmp_path / "tools").read_text()
    (tmp_path / "tools").unlink()
    project.write("calc.go", SOUND.replace("a + b", "b + a"))
    assert "TestSum" in check(project)[1]
    assert "calc/base compile -o" not in (tmp_path / "tools").read_text()


def two_modules(app_module):
    files = {f"calc/{name}": text for name, text in FILES.items()} | {".gitignore": "go.work\n"}
    files |= {"app/go.mod": f"module example.test/app\n\ngo 1.21\n{app_module}", "app/app.go": "package app\n"}
    return files, {"calc/calc.go": SOUND, "app/sum_test.go": go_test("Sum", "calc.Add(1, 2) == 3", "app", CALC)}


REPLACED = 'require example.test/calc v0.0.0\nreplace example.test/calc => "%s"\n'


@pytest.mark.parametrize("link", ["replace", "my projéct/go.work", "go.work"])
def test_other_modules_are_taken_from_the_copy(changed, tmp_path, link):
    root = tmp_path.resolve() / "my projéct"
    project = changed(*two_modules(REPLACED % (root / "calc") if link == "replace" else ""), "cd app && go test ./...")
    if link != "replace":
        (tmp_path / link).write_text(f'go 1.21\n\nuse (\n\t"{root}/app"\n\t"{root}/calc" // ./not/a/path\n)\n')
    findings, fails = check(project)
    assert (findings, project.unchecked) == ([], set())
    assert "TestSum" in fails


def test_a_replacement_by_another_checkout_is_the_wrong_tree(changed, tmp_path):
    Project.create(tmp_path / "other", FILES | {"calc.go": SOUND}, git=False)
    project = changed(*two_modules(REPLACED % "../../other"), "cd app && go test ./...")
    done = project.cli("check", "--json")
    assert done.returncode == 1
    assert [(each["kind"], each["path"]) for each in json.loads(done.stdout)["findings"]] == [
        ("wrong_tree", "calc/calc.go")
    ]


def test_a_library_that_the_new_test_needs_is_no_failure_on_the_old_code(changed, tmp_path):
    library = {"go.mod": "module example.test/is\n", "is.go": "package is\n\nconst True = true\n"}
    Project.create(tmp_path / "is", library, git=False)
    changes = {"go.mod": MODULE + "require example.test/is v0.0.0\nreplace example.test/is => ../is\n"}
    changes["sum_test.go"] = go_test("Sum", "Add(2, 0) == 2 && is.True", imports='import "example.test/is"\n')
    findings, fails = check(changed(FILES, FIX | changes))
    assert ([kind for kind, *_ in findings], fails) == (["vacuous"], "[]")
