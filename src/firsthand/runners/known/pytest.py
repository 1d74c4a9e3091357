import re
from typing import TYPE_CHECKING

from firsthand.runners.model import Runner

if TYPE_CHECKING:
    from firsthand.runners.project import Project


def detect(project: "Project") -> str | None:
    tests = project.python_tests()
    settings = project.text("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt")
    is_named = project.has("pytest.ini", "conftest.py", "tests/conftest.py") or "pytest" in tests + settings
    is_needed = tests and ("unittest" not in tests or re.search(r"^def test", tests, re.MULTILINE))
    if not (is_named or is_needed):
        return None
    if manager := project.python_manager("pytest"):
        return f"{manager} pytest -q"
    return f"{project.python()} -m pytest -q"


PYTEST = Runner(
    "pytest",
    "python3.12 -m pytest -q",
    filters="-k= -m= --deselect= --ignore= --ignore-glob= --lf|--last-failed --sw|--stepwise --sw-skip|--stepwise-skip",
    idle="-V --collect-only|--collectonly|--co --fixtures|--funcargs --fixtures-per-test --markers --setup-only "
    "--setup-plan --cache-show? --benchmark-only",
    neutral=". -q -v -x|--exitfirst -s -l|--showlocals -r|--report-chars= -n|--numprocesses= --dist= --no-header "
    "--disable-warnings|--disable-pytest-warnings --full-trace --ff|--failed-first --nf|--new-first --tb= "
    "--color= --maxfail= --durations= --durations-min= --capture= --show-capture= --verbosity= "
    "--junitxml|--junit-xml= --timeout= --cov? --cov-report= -p=no:cacheprovider --force-sugar -p=no:sugar",
    other="-c|--config-file= -p= -o|--override-ini= -W|--pythonwarnings= --rootdir= --confcutdir= --basetemp= "
    "--import-mode= --assert= --doctest-glob= --junit-prefix= --lfnf|--last-failed-no-failures= --debug? "
    "--log-level= --log-cli-level= --log-file= --log-disable= --max-warnings= --cov-config= --cov-fail-under= "
    "--ds=",
    narrowing="-k -m --deselect --ignore --ignore-glob",
    overriding=r"-[op] .*|-c (?!(?:\./)?(?:pytest\.ini|pyproject\.toml|tox\.ini|setup\.cfg)$).*|--noconftest",
    fail_fast="-x",
    preset="PYTEST_ADDOPTS",
    steering="PYTEST_PLUGINS",
    readers="pytest:Pytest",
    summary=r"\d passed.* in \d",
    detect=detect,
)
