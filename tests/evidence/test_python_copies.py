"""`check` on Python projects, installed in each of the ways in which people install them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from firsthand.config import approve_checks
from firsthand.evidence.change.copies.python.narrowing import narrowed
from firsthand.evidence.resolving import resolve
from tests import real_runners
from tests.support import Agent, Project

pytestmark = pytest.mark.slow
LIBRARIES = Path(pytest.__file__).parent.parent
OLDEST, NEWEST = sys.executable, real_runners.FOLDER / "python/bin/python"
PYTEST = "python -m pytest -q"
BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
WITH_BRANCH = "def add(a, b):\n    if (\n        a < 0\n    ):\n        raise ValueError(a)\n    return a + b\n"
PRINTS = "import sys; from shop.calc import add; print(add(*map(int, sys.argv[1:])))"
IMPORTED = "from shop.calc import add\n"
FINDER = """\
import importlib.util, sys
MAPPING = {{'shop': {folder!r}}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
"""


def through_child(words, options=""):
    run = f"subprocess.check_output([{words}, str(a), str(b)]{options})"
    return f"import subprocess, sys\n\n\ndef add(a, b):\n    return int({run})\n"


def suite(head, **sums):
    return head + "".join(
        f"\n\ndef test_{name}():\n    assert add({a}, {b}) == {a + b}\n" for name, (a, b) in sums.items()
    )


class Shop:
    """A project whose `add` is wrong, with a virtual environment that borrows pytest."""

    def __init__(self, folder, package="src/shop", head=IMPORTED, run=PYTEST, python=OLDEST, files=()):
        if not os.path.exists(python):
            pytest.skip("the newest Python is not installed: run `make runners`")
        self.package, self.head, self.source = package, head, f"{package}/calc.py"
        base = {
            "firsthand.toml": f"[checks.test]\nrun = '{run}'\n[review]\nbudget = 30\n",
            ".gitignore": ".venv\n__pycache__\n.pytest_cache\n.coverage*\nbuild/\n_version.py\nlocal/\n",
            "pyproject.toml": '[project]\nname = "shop"\n',
            f"{package}/__init__.py": "",
            self.source: BUGGY,
            "tests/test_calc.py": suite(head, zero=(1, 0)),
        }
        self.project = Project.create(folder / "my projéct", base | dict(files))
        self.venv = self.project.root / ".venv"
        subprocess.run([python, "-m", "venv", "--without-pip", self.venv], check=True)
        self.site = next(self.venv.glob("lib/python3.*/site-packages"))
        (self.site / "libraries.pth").write_text(f"{LIBRARIES}\n")
        self.folder = self.project.root / package

    def editable(self):
        (self.site / "__editable__.shop.pth").write_text(f"{self.folder.parent}\n")
        return self

    def finder(self):
        (self.site / "__editable___shop_finder.py").write_text(FINDER.format(folder=str(self.folder)))
        (self.site / "__editable__.shop.pth").write_text("import __editable___shop_finder\n")
        return self

    def strict(self):
        links = self.project.root / "build/__editable__.shop-1/shop"
        links.mkdir(parents=True)
        for file in self.folder.iterdir():
            (links / file.name).symlink_to(file)
        (self.site / "__editable__.shop.pth").write_text(f"{links.parent}\n")
        return self

    def installed(self, distribution="shop"):
        subprocess.run(["cp", "-r", self.folder, self.site], check=True)
        (self.site / f"{distribution}-1.dist-info").mkdir(exist_ok=True)
        (self.site / f"{distribution}-1.dist-info/RECORD").write_text("shop/__init__.py,,\nshop/calc.py,,\n")
        return self

    def script(self):
        (self.venv / "bin/shop").write_text(
            f"#!/bin/sh\n'''exec' \"{self.venv}/bin/python\" \"$0\" \"$@\"\n' '''\n{PRINTS}\n"
        )
        (self.venv / "bin/shop").chmod(0o755)
        return self.editable()

    def generated(self):
        (self.folder / "_version.py").write_text("VERSION = 1\n")
        return self.editable()

    def in_work_tree(self):
        second = self.project.root.parent / "second"
        self.project.git("worktree", "add", "-q", str(second))
        self.project = Project(second)
        return self

    def begin(self):
        approve_checks(str(self.project.root))
        self.agent = Agent(self.project)
        assert self.agent.declare().ok
        assert self.agent.tool("task", action="add", title="Fix addition").ok
        return self

    def work(self, source, **sums):
        self.project.write(self.source, source)
        self.project.write("tests/test_calc.py", suite(self.head, zero=(1, 0), **sums))
        return self

    def check(self):
        done = self.project.cli("check", "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def listing(self):
        own = "-name .git -o -name .firsthand -o -name .pytest_cache -o -name '.coverage*'"
        command = f"find . \\( {own} \\) -prune -o -printf '%p %l\\n' -type f -exec cksum {{}} + | sort"
        return subprocess.check_output(command, shell=True, cwd=self.venv.parent)


def found(answer):
    return [(each["kind"], each["path"], each["line"]) for each in answer["findings"]]


def assert_fix_with_unrun_branch(shop, answer):
    assert (answer["verdict"], answer["unchecked"]) == ("green", []), answer["message"]
    assert found(answer) == [("unrun", shop.source, 5)]
    assert [name.rpartition("::")[2] for name in answer["fails_on_old"]] == ["test_sum"]


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


LAYOUTS = {
    "flat": ({"package": "shop"}, Shop.begin),
    "editable": ({}, Shop.editable),
    "monorepo": ({"package": "packages/shop/src/shop"}, Shop.editable),
    "finder": ({"package": "lib/shop"}, Shop.finder),
    "strict": ({}, Shop.strict),
    "not editable": ({}, Shop.installed),
    "console script": ({"head": through_child("'shop'")}, Shop.script),
    "empty environment": ({"head": through_child(f"sys.executable, '-Bc', {PRINTS!r}", ", env={}")}, Shop.editable),
    "isolated": ({"head": through_child(f"sys.executable, '-BI', '-c', {PRINTS!r}")}, Shop.editable),
    "generated": ({"files": {"src/shop/__init__.py": "from shop._version import VERSION\n"}}, Shop.generated),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_runs_the_old_code_and_names_the_unrun_line(tmp_path, layout):
    options, install = LAYOUTS[layout]
    shop = install(Shop(tmp_path, **options))
    if install is not Shop.begin:
        shop.begin()
    shop.work(WITH_BRANCH, sum=(1, 2))
    if install is Shop.installed:
        shop.installed()
    before = shop.listing()
    assert_fix_with_unrun_branch(shop, shop.check())
    assert shop.listing() == before


@pytest.mark.parametrize("python", [OLDEST, NEWEST], ids=["oldest", "newest"])
def test_the_own_run_is_traced_under_coverage_and_xdist_with_the_users_sitecustomize(tmp_path, python):
    run = f"{PYTEST} -p xdist.plugin -p pytest_cov.plugin -n 1 --cov=shop --cov-branch --cov-fail-under=60"
    shop = Shop(tmp_path, head=f"{IMPORTED}import sitecustomize\nassert sitecustomize.MINE\n", run=run, python=python)
    (shop.site / "sitecustomize.py").write_text("MINE = True\n")
    shop.project.write("firsthand.toml", f"[checks.test]\nrun = '{run}'\n[review]\nextra_runs = false\n")
    shop.project.commit()
    answer = shop.editable().begin().work(WITH_BRANCH, sum=(1, 2)).check()
    assert (answer["verdict"], found(answer)) == ("green", [("unrun", shop.source, 5)]), answer["message"]


@pytest.mark.parametrize("python", [OLDEST, NEWEST], ids=["oldest", "newest"])
def test_a_script_and_a_fork_that_ends_abruptly_are_traced_under_unittest(tmp_path, python):
    tests = (
        "import os, subprocess, sys, unittest\nfrom shop import calc\n\n\nclass Shop(unittest.TestCase):\n"
        "    def test_ways(self):\n        if not os.fork():\n            calc.leave()\n        os.wait()\n"
        "        self.assertEqual(subprocess.check_output([sys.executable, 'tool.py']), b'1\\n')\n"
    )
    files = {"tests/test_calc.py": tests}
    shop = Shop(tmp_path, run="python -m unittest discover -s tests", python=python, files=files).editable().begin()
    shop.project.write(shop.source, f"import os\n{BUGGY}def leave():\n    os._exit(0)\n")
    shop.project.write("tool.py", "def main():\n    print(1)\n\n\ndef other():\n    print(2)\n\n\nmain()\n")
    answer = shop.check()
    assert (answer["verdict"], found(answer)) == ("green", [("unrun", "tool.py", 6)]), answer["message"]


def test_a_command_that_sets_its_own_search_path_is_traced_in_the_copy(tmp_path):
    shop = Shop(tmp_path, run=f"PYTHONPATH=src {PYTEST}").begin().work(WITH_BRANCH, sum=(1, 2))
    assert_fix_with_unrun_branch(shop, shop.check())


def test_a_child_that_cannot_be_led_to_the_copy_leaves_the_question_open(tmp_path):
    python = tmp_path.resolve() / "my projéct/.venv/bin/python"
    head = through_child(f"{str(python)!r}, '-BI', '-c', {PRINTS!r}")
    answer = Shop(tmp_path, head=head).editable().begin().work(FIXED, sum=(1, 2)).check()
    assert (answer["verdict"], found(answer), answer["fails_on_old"]) == ("green", [], [])
    assert {each["signal"] for each in answer["unchecked"]} == {"fails_on_old", "vacuous", "unrun"}


def test_a_stale_install_is_not_green(tmp_path):
    shop = Shop(tmp_path).installed().begin().work("def add(a, b):\n    return None\n")
    answer = shop.check()
    assert (answer["verdict"], found(answer)) == ("error", [("wrong_tree", shop.source, 0)])


def test_a_strangers_package_of_the_same_name_is_no_other_copy(tmp_path):
    shop = Shop(tmp_path).installed("stranger").begin().work(FIXED, one=(2, 0))
    answer = shop.check()
    assert (answer["verdict"], found(answer)) == ("green", [("unrun", shop.source, 2)])
    assert "fails_on_old" in [each["signal"] for each in answer["unchecked"]]


def activate(monkeypatch, shop):
    monkeypatch.setenv("PATH", f"{shop.venv}/bin{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(shop.venv))


@pytest.mark.parametrize("layout", ["finder", "isolated", "generated"])
def test_in_a_work_tree_with_a_shared_install_check_runs_the_right_code_and_the_agents_run_does_not_count(
    tmp_path, monkeypatch, layout
):
    options, install = LAYOUTS[layout]
    shop = install(Shop(tmp_path, **options)).in_work_tree()
    activate(monkeypatch, shop)
    shop.begin().work("def add(a, b):\n    return 7\n")
    assert "another checkout" in shop.agent.shell(PYTEST).note
    assert shop.agent.exit_code == 0
    assert not shop.agent.tick(reason="trust me").ok
    before = shop.listing()
    assert_fix_with_unrun_branch(shop, shop.work(WITH_BRANCH, sum=(1, 2)).check())
    assert shop.listing() == before
    shop.agent.shell(PYTEST)
    assert shop.agent.exit_code == 1
    assert shop.agent.tick().ok


def test_the_agents_run_does_not_count_on_a_file_that_only_the_other_checkout_still_has(tmp_path, monkeypatch):
    shop = Shop(tmp_path).editable().in_work_tree()
    activate(monkeypatch, shop)
    shop.begin()
    (shop.project.root / shop.source).unlink()
    assert "another checkout" in shop.agent.shell(PYTEST).note
    assert shop.agent.exit_code == 0 and not shop.agent.tick(reason="trust me").ok


def test_a_work_tree_keeps_the_libraries_that_lie_in_the_other_checkout(tmp_path, monkeypatch):
    shop = Shop(tmp_path, head=f"import ignored, nested\n{IMPORTED}", run=f"{PYTEST} && {PYTEST} tests").editable()
    Project.create(shop.project.root / "vendor", {"nested.py": ""})
    shop.project.write(".venv/src/ignored.py", "")
    (shop.site / "more.pth").write_text(f"{shop.project.root}/vendor\n{shop.venv}/src\n")
    activate(monkeypatch, shop.in_work_tree())
    answer = shop.begin().work(WITH_BRANCH).check()
    assert (answer["verdict"], found(answer)) == ("green", [("unrun", shop.source, 5)]), answer["message"]


@pytest.mark.parametrize(
    "options",
    [
        {"package": "shop"},
        {"run": f"PYTHONPATH=src {PYTEST}"},
        {"files": {"pytest.ini": "[pytest]\npythonpath = src\n"}},
    ],
)
def test_the_agents_run_counts_where_its_own_tree_comes_first(tmp_path, monkeypatch, options):
    shop = Shop(tmp_path, **options).editable().in_work_tree()
    activate(monkeypatch, shop)
    shop.begin().work(FIXED, sum=(1, 2)).agent.shell(options.get("run", PYTEST))
    assert shop.agent.tick().ok


def test_ignored_source_is_named_only_if_the_work_wrote_it_by_hand(tmp_path):
    writes = "import pathlib\npathlib.Path('local/made.py').write_text('')\n"
    shop = Shop(tmp_path, head=f"{writes}from local import earlier, helper, made, parser\n{IMPORTED}").editable()
    shop.project.write("local/earlier.py", "")
    shop.begin().work(FIXED, sum=(1, 2))
    for name, text in {"helper": "X = 1\n", "unused": "X = 1\n", "parser": "# Generated by a tool\n"}.items():
        shop.project.write(f"local/{name}.py", text)
    answer = shop.check()
    assert (answer["verdict"], found(answer)) == ("green", [("left_out", "local/helper.py", 0)])


@pytest.mark.parametrize(
    ("command", "files", "words"),
    [
        ("pytest tests -k slow --cov", "tests/test_a.py", "pytest tests/test_a.py {on} -k slow --cov"),
        ("pytest tests --env prod", "tests/test_a.py other/test_b.py", "pytest tests/test_a.py {on} --env prod"),
        ("pytest tests", "other/test_b.py", "pytest tests"),
        ("python -m unittest", "tests/test_a.py", "python -m unittest discover -p test_a.py"),
        (
            "python -m unittest discover -s tests",
            "test_ab.py test_ac.py",
            "python -m unittest discover -s tests -p test_a*.py",
        ),
        ("python -m unittest tests.test_b", "tests/test_a.py", "python -m unittest tests.test_b"),
    ],
)
def test_narrowing_keeps_the_options_and_runs_nothing_that_the_check_does_not(tmp_path, command, files, words):
    (tmp_path / "tests").mkdir()
    (step,) = resolve(command, str(tmp_path), str(tmp_path))
    assert " ".join(narrowed(step, files.split())) == words.format(on="--continue-on-collection-errors")
