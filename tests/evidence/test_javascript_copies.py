"""`check` on JavaScript projects, through the real runners."""

import json
import os
import subprocess

import pytest

from firsthand.config import approve_checks
from firsthand.evidence.change.copies.javascript.checkouts import found_elsewhere
from firsthand.evidence.resolving import resolve
from tests import real_runners
from tests.support import Agent, Project

pytestmark = pytest.mark.slow
INSTALLED = real_runners.FOLDER / "runners/node_modules"
COMMANDS = {"node": "node --test", "mocha": "mocha", "jest": "jest", "vitest": "vitest run"}
BUGGY = "function add(a, b) {\n  return a - b\n}\n"
FIXED = "function add(a, b) {\n  return a + b\n}\n"
WITH_BRANCH = (
    "function add(a, b) {\n  if (a < 0) throw new Error('negative')\n  if (b < 0)\n    return 0\n  return a + b\n}\n"
)


def module(source, esm):
    return f"export {source}" if esm else f"{source}module.exports = {{ add }}\n"


def suite(runner, esm, target, **sums):
    imports = {"assert": "node:assert", "{ add }": target}
    if runner in ("node", "vitest"):
        imports["{ it }"] = "node:test" if runner == "node" else "vitest"
    form = "import {} from '{}'\n" if esm else "const {} = require('{}')\n"
    head = "".join(form.format(*each) for each in imports.items())
    return head + "".join(
        f"it('{name}', () => assert.equal(add({a}, {b}), {a + b}))\n" for name, (a, b) in sums.items()
    )


def manifest(esm=False, **fields):
    return json.dumps({"name": "top", "type": "module" if esm else "commonjs", **fields})


def install(root):
    (root / "node_modules/.bin").mkdir(parents=True, exist_ok=True)
    for name in ("jest", "vitest", "mocha"):
        (root / "node_modules" / name).symlink_to(INSTALLED / name)
        (root / "node_modules/.bin" / name).symlink_to(os.readlink(INSTALLED / ".bin" / name))


def begin(project):
    approve_checks(str(project.root))
    agent = Agent(project)
    assert agent.declare().ok
    assert agent.tool("task", action="add", title="Fix addition").ok
    return agent


def check(project):
    done = project.cli("check", "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def found(answer):
    return [(each["kind"], each["path"], each["line"]) for each in answer["findings"]]


def listing(project):
    """Without what vitest and pnpm keep of the check's own run."""
    skipped = " ".join(f"-name {name} -prune -o" for name in (".git", ".firsthand", "'.vite*'", "'.pnpm-*'"))
    command = f"find . {skipped} -printf '%p %l\\n'"
    return subprocess.check_output(f"{command} -type f -exec cksum {{}} + | sort", shell=True, cwd=project.root)


@pytest.fixture
def create(tmp_path, monkeypatch):
    real_runners.use(monkeypatch, "node", "npm", "pnpm", "jest", "vitest", "mocha")

    def create(files, run="npm test"):
        base = {"firsthand.toml": f"[checks.test]\nrun = '{run}'\n", ".gitignore": "node_modules\ndist\n"}
        project = Project.create(tmp_path / "my projéct", base | files)
        install(project.root)
        return project

    return create


def single(create, runner, esm, suffix="js", script=None):
    """A project in which `add` is wrong, and a function that gives it another source and more tests."""
    source, tests, target = f"src/calc.{suffix}", f"test/calc.test.{suffix}", f"../src/calc.{suffix}"
    files = {source: module(BUGGY, esm), tests: suite(runner, esm, target, zero=(1, 0))}
    project = create(files | {"package.json": manifest(esm, scripts={"test": script or COMMANDS[runner]})})
    begin(project)

    def work(code, **sums):
        if suffix == "ts":
            code = code.replace("(a, b)", "(a: number, b: number): number")
        project.write(source, module(code, esm))
        project.write(tests, suite(runner, esm, target, zero=(1, 0), **sums))
        return project

    return work


@pytest.mark.parametrize(
    ("runner", "esm", "suffix"),
    [("node", False, "js"), ("node", True, "ts"), ("mocha", True, "js"), ("jest", False, "js"), ("vitest", True, "ts")],
)
def test_a_fix_fails_on_the_old_code_and_its_unrun_lines_are_named(create, runner, esm, suffix):
    project = single(create, runner, esm, suffix)(WITH_BRANCH, sums=(1, 2))
    before = listing(project)
    answer = check(project)
    assert answer["unchecked"] == []
    assert found(answer) == [("unrun", f"src/calc.{suffix}", 2), ("unrun", f"src/calc.{suffix}", 4)]
    assert len(answer["fails_on_old"]) == 1
    assert "sums" in answer["fails_on_old"][0]
    assert listing(project) == before


def test_a_vacuous_test(create):
    answer = check(single(create, "mocha", False)(FIXED, nothing=(5, 0)))
    assert [kind for kind, *_ in found(answer)] == ["vacuous"]


def test_source_that_git_ignores_is_named(create):
    project = single(create, "jest", False)(BUGGY)
    project.write(".git/info/exclude", "local.js\n")
    project.write("src/local.js", module(FIXED, False))
    project.write("src/calc.js", "module.exports = require('./local')\n")
    assert found(check(project)) == [("left_out", "src/local.js", 0)]


def workspace(runner, esm, script):
    files = {"package.json": manifest(workspaces=["packages/*"], scripts={"test": script})}
    files["packages/calc/package.json"] = manifest(esm, name="@shop/calc", version="1.0.0", main="index.js")
    files["packages/calc/index.js"] = module(BUGGY, esm)
    files["packages/app/package.json"] = manifest(esm, name="app", scripts={"test": COMMANDS[runner]})
    files["packages/app/test/app.test.js"] = suite(runner, esm, "@shop/calc", zero=(1, 0))
    return files


def fix_in_workspace(project, runner, esm):
    project.write("packages/calc/index.js", module(FIXED, esm))
    project.write("packages/app/test/app.test.js", suite(runner, esm, "@shop/calc", zero=(1, 0), sums=(1, 2)))


def link_as_npm_does(project):
    project.run("mkdir node_modules/@shop; ln -s ../../packages/calc node_modules/@shop/calc")


@pytest.mark.parametrize(("runner", "esm"), [("node", True), ("mocha", False)])
def test_an_npm_workspace_loads_its_packages_from_the_copy(create, runner, esm):
    project = create(workspace(runner, esm, "npm test -w app"))
    link_as_npm_does(project)
    begin(project)
    fix_in_workspace(project, runner, esm)
    answer = check(project)
    assert (answer["findings"], answer["unchecked"]) == ([], [])
    assert "sums" in answer["fails_on_old"][0]


def test_a_pnpm_workspace_loads_its_packages_from_the_copy(create):
    files = workspace("vitest", True, "pnpm -r test") | {"pnpm-workspace.yaml": "packages:\n  - packages/*\n"}
    needs = {"@shop/calc": "workspace:*"}
    files["packages/app/package.json"] = manifest(True, name="app", scripts={"test": "vitest run"}, dependencies=needs)
    project = create(files, "pnpm test")
    project.run("rm -r node_modules; pnpm install --offline")
    install(project.root)
    project.commit()
    begin(project)
    fix_in_workspace(project, "vitest", True)
    before = listing(project)
    answer = check(project)
    assert (answer["findings"], answer["unchecked"]) == ([], [])
    assert "sums" in answer["fails_on_old"][0]
    assert listing(project) == before


def test_old_code_that_lacks_an_export_is_still_the_copys(create):
    project = single(create, "node", True)(BUGGY + "export function twice(n) {\n  return 2 * n\n}\n")
    more = "import { twice } from '../src/calc.js'\nit('doubles', () => assert.equal(twice(2), 4))\n"
    project.write("test/calc.test.js", project.read("test/calc.test.js") + more)
    answer = check(project)
    assert (answer["findings"], answer["unchecked"]) == ([], [])
    assert "doubles" in answer["fails_on_old"][0]


def built(create, scripts):
    """The tests load `dist`, which a compiler makes of `src`. A new file is added to that."""
    files = {"package.json": manifest(True, scripts=scripts), "src/calc.js": module(BUGGY, True)}
    files["test/calc.test.js"] = suite("node", True, "../dist/calc.js", zero=(1, 0))
    project = create(files)
    project.write("node_modules/.bin/babel", "#!/bin/sh\nmkdir -p dist && cp src/* dist\n").chmod(0o755)
    begin(project)
    project.write("src/sums.js", module(WITH_BRANCH, True))
    project.write("test/sums.test.js", suite("node", True, "../dist/sums.js", sums=(1, 2)))
    project.run("node_modules/.bin/babel")
    return project


def test_a_check_that_builds_does_so_in_the_copy(create):
    project = built(create, {"pretest": "babel src -d dist", "test": "node --test"})
    before = listing(project)
    answer = check(project)
    assert answer["unchecked"] == []
    assert found(answer) == [("unrun", "src/sums.js", 2), ("unrun", "src/sums.js", 4)]
    assert "sums" in answer["fails_on_old"][0]
    assert listing(project) == before


def test_a_build_from_before_the_check_shows_nothing(create):
    answer = check(built(create, {"test": "node --test"}))
    assert (answer["findings"], answer["fails_on_old"]) == ([], [])
    reasons = {each["signal"]: each["why"] for each in answer["unchecked"]}
    assert "dist/" in reasons["fails_on_old"]
    assert "dist/" in reasons["unrun"]


def work_tree(create, runner, more=None):
    """One that borrows the first checkout's `node_modules`, in which `add` is then broken."""
    main = create(workspace(runner, True, "npm test -w app") | (more or {}))
    link_as_npm_does(main)
    main.git("worktree", "add", "-q", "../second")
    project = Project(main.root.parent / "second")
    (project.root / "node_modules").symlink_to(main.root / "node_modules")
    agent = begin(project)
    project.write("packages/calc/index.js", module(FIXED.replace("a + b", "0"), True))
    return agent


def test_in_a_work_tree_check_runs_the_right_code_and_the_agents_run_does_not_count(create):
    agent = work_tree(create, "node")
    assert "another checkout" in agent.shell("npm test").note
    assert agent.exit_code == 0
    assert not agent.tick(reason="trust me").ok
    assert check(agent.project)["checks"][0]["verdict"] == "red"


def test_a_runner_that_cannot_be_redirected_is_not_green(create):
    agent = work_tree(create, "vitest")
    assert found(check(agent.project)) == [("wrong_tree", "packages/calc/index.js", 0)]
    assert not agent.tick(reason="trust me").ok


BY_PATH = suite("vitest", True, "../../calc/index.js", zero=(1, 0))
BY_NAME = "import { add } from '@shop/calc'\n"
IMPORTS = {
    "by name": ({}, True),
    "through the code under test": ({"test/app.test.js": "import '../cart'\n", "cart.ts": BY_NAME}, True),
    "by path": ({"test/app.test.js": BY_PATH}, False),
    "only in an example": ({"test/app.test.js": BY_PATH, "example.js": BY_NAME}, False),
    "only its types": ({"test/app.test.js": "import type { Sum } from '@shop/calc'\n"}, False),
    "with an alias": (
        {"vitest.config.js": "export default { resolve: { alias: { '@shop/calc': '../calc' } } }"},
        False,
    ),
    "with paths that vitest ignores": ({"tsconfig.json": '{"compilerOptions": {"paths": {"@shop/*": []}}}'}, True),
}


@pytest.mark.parametrize(("files", "is_wrong"), IMPORTS.values(), ids=IMPORTS)
def test_which_imports_lead_to_the_other_checkout(create, files, is_wrong):
    project = work_tree(create, "vitest", {f"packages/app/{name}": text for name, text in files.items()}).project
    (step,) = resolve("npm test", str(project.root), str(project.root))
    assert bool(found_elsewhere(str(project.root), step, ["packages/calc/index.js"])) == is_wrong
