"""Failing on the old code with the real Cargo, and with a runner of which nothing is known."""

import pytest

from tests import real_runners
from tests.evidence.changes import check, work
from tests.support import Project

pytestmark = pytest.mark.slow

MANIFEST = '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n'
CRATE = {"Cargo.toml": MANIFEST % "calc", ".gitignore": "target/\nCargo.lock\n"}


def library(sum, *conditions, more=""):
    tests = "".join(f"    #[test]\n    fn t{n}() {{ assert!({each}); }}\n" for n, each in enumerate(conditions))
    module = f"#[cfg(test)]\nmod tests {{\n    use super::*;\n{tests}}}\n"
    return f"pub fn add(a: i32, b: i32) -> i32 {{ {sum} }}\n{more}{module}"


ZERO = "add(1, 0) == 1"
OLD = CRATE | {"src/lib.rs": library("a - b", ZERO)}


@pytest.fixture
def cargo(monkeypatch):
    real_runners.use(monkeypatch, "cargo")


def test_an_inline_test_fails_on_the_old_code_and_the_target_is_left_alone(cargo, tmp_path):
    project = work(tmp_path, OLD, {"src/lib.rs": library("a + b", ZERO, "add(1, 2) == 3")}, "cargo test --lib")
    project.run("cargo test --lib")
    built = {path: path.stat().st_mtime_ns for path in project.root.glob("target/debug/deps/*")}
    findings, fails = check(project)
    assert (findings, project.missing) == ([], "[]")
    assert "t1" in fails
    assert built == {path: path.stat().st_mtime_ns for path in project.root.glob("target/debug/deps/*")}


def test_a_vacuous_inline_test(cargo, tmp_path):
    project = work(tmp_path, OLD, {"src/lib.rs": library("a + b", ZERO, "add(0, 0) < 5")}, "cargo test --lib")
    assert [each[:2] for each in check(project)[0]] == [("vacuous", "src/lib.rs")]


def test_a_new_function_is_a_missing_name(cargo, tmp_path):
    source = library("a - b", ZERO, "one() > 0", more="pub fn one() -> i32 { 1 }\n")
    project = work(tmp_path, OLD, {"src/lib.rs": source}, "cargo test --lib")
    assert check(project)[0] == []
    assert "t1" in project.missing


def test_crates_named_by_a_full_path_or_beside_the_project(cargo, tmp_path):
    Project.create(tmp_path / "three", {"Cargo.toml": MANIFEST % "three", "src/lib.rs": "pub const N: i32 = 3;"}, False)
    needs = f"[dependencies]\ncalc.path = '{tmp_path.resolve()}/my projéct/calc'\nthree.path = '../three'\n"
    files = CRATE | {"Cargo.toml": MANIFEST % "app" + needs, "src/lib.rs": ""}
    files |= {f"calc/{name}": text for name, text in OLD.items()}
    changes = {"calc/src/lib.rs": library("a + b", ZERO)}
    changes["tests/sum.rs"] = "#[test]\nfn sum() { assert_eq!(calc::add(1, 2), three::N); }\n"
    findings, fails = check(work(tmp_path, files, changes, "cargo test --test sum"))
    assert findings == []
    assert "sum" in fails


GEM = {"lib/calc.rb": "def add(a, b)\n  a - b\nend\n"}
FIXED = {"lib/calc.rb": "def add(a, b)\n  a + b\nend\n"}


def spec(b, library="calc"):
    example = f"it('adds') {{ expect(add(1, {b})).to eq({1 + b}) }}"
    return {"spec/calc_spec.rb": f"require '{library}'\nRSpec.describe 'add' do\n  {example}\nend\n"}


@pytest.fixture
def rspec(monkeypatch):
    real_runners.use(monkeypatch, "rspec")


def test_a_spec_fails_on_the_old_code(rspec, tmp_path):
    project = work(tmp_path, GEM, FIXED | spec(2), "rspec")
    findings, fails = check(project)
    assert (findings, project.unchecked) == ([], {"unrun"})
    assert "adds" in fails


def test_a_vacuous_spec(rspec, tmp_path):
    assert [each[0] for each in check(work(tmp_path, GEM, FIXED | spec(0), "rspec"))[0]] == ["vacuous"]


def test_code_that_is_loaded_from_elsewhere_is_unchecked(rspec, tmp_path):
    Project.create(tmp_path / "installed", FIXED, git=False)
    project = work(tmp_path, GEM, FIXED | spec(2, tmp_path / "installed/lib/calc"), "rspec")
    assert check(project) == ([], "[]")
    assert "no difference what lib/calc.rb holds" in project.why


def test_a_file_that_names_the_project_by_its_full_path_loads_the_copy(rspec, tmp_path):
    project = work(tmp_path, GEM, FIXED | spec(2, tmp_path.resolve() / "my projéct/lib/calc"), "rspec")
    findings, fails = check(project)
    assert findings == [] and fails != "[]" and "fails_on_old" not in project.unchecked
