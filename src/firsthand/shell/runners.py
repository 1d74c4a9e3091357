"""Which calls are test runs."""

import re
from typing import NamedTuple

from firsthand.shell.analysis import Call
from firsthand.shell.options import Options
from firsthand.shell.values import base_name


class TestRun(NamedTuple):
    family: str  # the same for every spelling of one runner
    args: tuple[str, ...]  # what follows the runner's own name, and options that came before its verb
    runs_tests: bool  # False for `--version`, `--collect-only` and the like


class Runner(NamedTuple):
    family: str  # `{}` stands for the verb
    programs: str
    example: str
    verb: str = ""  # a pattern for the operand that asks for tests, if the program does other things too
    idle: str = ""  # arguments with which no test runs
    options: str = ""  # those that take a value and may come before the verb
    among_goals: bool = False  # the verb may follow other operands: `mvn clean test`


MAX_BEFORE_VERB = 64
_TARGET = r"(?:[\w./]+[:_-])*tests?(?:[:_-][\w:.-]+)?|check"
_SCRIPT = r"tests?(?:[:_-][\w:.-]+)?"
_NODE_OPTIONS = "-CFw= --prefix= --dir= --cwd= --filter= --workspace="
_ALWAYS_IDLE = ("--help", "-h", "--version")

RUNNERS = (
    Runner(
        "pytest",
        "pytest py.test",
        "python3.12 -m pytest -q",
        idle="-V -VV --collect-only --collectonly --co --fixtures --funcargs --fixtures-per-test --markers "
        "--setup-only --setup-plan --cache-show",
    ),
    Runner("unittest", "unittest", "python -m unittest discover"),
    Runner(
        "tox",
        "tox",
        "tox -e py311",
        idle="-l -a -n --listenvs --listenvs-all --notest --showconfig list l config c devenv d depends de quickstart",
    ),
    Runner("nox", "nox", "nox -s tests", idle="-l --list --list-sessions --install-only"),
    Runner("django test", "manage.py django-admin django", "python manage.py test app", "test", options="--settings="),
    Runner("runtests.py", "runtests.py", "./tests/runtests.py admin_views"),
    Runner("go test", "go", "go test ./...", "test", "-c -n -list --list -count=0 -help", "-C="),
    Runner("gotestsum", "gotestsum", "gotestsum ./..."),
    Runner("cargo test", "cargo", "cargo +nightly test", "test|t", "--no-run --list", "-CZ= --color= --config="),
    Runner("cargo nextest", "cargo", "cargo nextest run", "nextest", "list archive show-config self --no-run"),
    Runner("node --test", "node nodejs tsx", "node --test", "--test", "-v --check -c"),
    Runner("bun test", "bun", "bun test", "test", options=_NODE_OPTIONS),
    Runner("deno test", "deno", "deno test", "test", "--no-run"),
    Runner("deno task {}", "deno", "deno task test", _SCRIPT),
    Runner("jest", "jest", "npx jest", idle="-v --listTests --showConfig --clearCache --init"),
    Runner("vitest", "vitest", "pnpm exec vitest run", idle="-v list init bench --clearCache"),
    Runner("mocha", "mocha _mocha", "mocha", idle="-V --dry-run --list-reporters --list-interfaces init"),
    Runner("playwright test", "playwright", "npx playwright test", "test", "--list"),
    Runner("npm {}", "npm", "npm run test:unit", _SCRIPT + "|t|tst", "-v --if-present", _NODE_OPTIONS),
    Runner("pnpm {}", "pnpm", "pnpm test", _SCRIPT + "|t|tst", "--if-present", _NODE_OPTIONS),
    Runner("yarn {}", "yarn", "yarn test", _SCRIPT, options=_NODE_OPTIONS),
    Runner("bun run {}", "bun", "bun run test", _SCRIPT, "--if-present", _NODE_OPTIONS),
    Runner(
        "make {}",
        "make gmake",
        "make -j4 test",
        _TARGET,
        "-n -q -t -i -v --dry-run --just-print --recon --question --touch --ignore-errors",
        "-CfIoW= -jl? --directory= --file=",
        True,
    ),
    Runner("just {}", "just", "just test", _TARGET, "-n -l -s --dry-run --list --show --summary", "-fd= --justfile="),
    Runner("mise {}", "mise", "mise run test:ci", _TARGET, "-n --dry-run", "-CEj= --cd="),
    Runner("task {}", "task", "task test", _TARGET, "-n -l -a --dry --list --list-all --status --summary", "-dt="),
    Runner(
        "mvn {}",
        "mvn mvnw",
        "./mvnw clean test",
        "test|verify",
        "-v -fn --fail-never -DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true",
        "-fsPTD=",
        True,
    ),
    Runner(
        "gradle {}",
        "gradle gradlew",
        "./gradlew test",
        r"(?:[\w:-]*:)?(?:test\w*|\w+Test|check)",
        "-m -v --dry-run --test-dry-run help",
        "-xpbPD= --exclude-task= --tests=",
        True,
    ),
    Runner("dotnet test", "dotnet", "dotnet test", "test", "-t --list-tests"),
    Runner("rspec", "rspec", "bundle exec rspec", idle="-v --dry-run --init"),
    Runner("rake {}", "rake", "rake test", _SCRIPT + "|spec", "-n -T --dry-run --tasks"),
    Runner("rails test", "rails", "bin/rails test", "test|t"),
    Runner("phpunit", "phpunit", "vendor/bin/phpunit", idle="--list-tests --list-suites --list-groups"),
    Runner("ctest", "ctest", "ctest --output-on-failure", idle="-N --show-only --print-labels"),
    Runner("mix test", "mix", "mix test", "test", "--dry-run"),
    Runner("swift test", "swift", "swift test", "test", "-l --list-tests list"),
    Runner("bazel test", "bazel bazelisk", "bazel test //...", "test", "--nobuild"),
)
_BY_PROGRAM: dict[str, list[Runner]] = {}
for _runner in RUNNERS:
    for _name in _runner.programs.split():
        _BY_PROGRAM.setdefault(_name, []).append(_runner)
# A script passes its arguments on to a runner that is not known, so these count for any of them.
_PASSED_ON = ("--collect-only", "--co", "--listTests", "--list", "--no-run", "--dry-run")


def test_run(call: Call) -> TestRun | None:
    """The test run that a call is, if it is one."""
    argv = _program(call.argv)
    for runner in _BY_PROGRAM.get(base_name(argv[0]), ()) if argv else ():
        if found := _match(runner, argv[1:]):
            verb, args = found
            idle = {*_ALWAYS_IDLE, *runner.idle.split(), *(_PASSED_ON if "{}" in runner.family else ())}
            preset = [word for name, value in call.env if name in _PRESETS for word in value.split()]
            return TestRun(runner.family.format(verb), args, idle.isdisjoint(_spellings(runner, (*args, *preset))))
    return None


_PRESETS = ("PYTEST_ADDOPTS", "GOFLAGS", "MAKEFLAGS", "MAVEN_ARGS")
# pytest would take these two for tests wherever they are imported.
test_run.__test__ = TestRun.__test__ = False  # type: ignore[attr-defined]


def _program(argv: tuple[str, ...]) -> tuple[str, ...]:
    """The arguments from the module or script on, for a call of an interpreter."""
    name = base_name(argv[0]) if argv else ""
    if re.fullmatch(r"(?:python|pypy)[\d.]*t?|py", name):
        for index, word in enumerate(argv[1:], 1):
            if found := re.fullmatch(r"-[BbdEIOPqsSuv]*m(.*)", word):
                return (found[1], *argv[index + 1 :]) if found[1] else argv[index + 1 :]
            if re.match(r"-[BbdEIOPqsSuv]*[chV]|--(?:help|version)", word):
                return ()
            if not word.startswith("-") and argv[index - 1] not in ("-W", "-X"):
                return argv[index:]
        return ()
    return argv[1:] if name == "php" else argv


def _match(runner: Runner, args: tuple[str, ...]) -> tuple[str, tuple[str, ...]] | None:
    if not runner.verb:
        return "", args
    if runner.verb.startswith("-"):
        options = Options(args, "-r= --import= --require= --loader= --test-reporter= --env-file=", in_order=True)
        return ("", tuple(word for word in args if word != runner.verb)) if options.has(runner.verb) else None
    kept: list[str] = []
    rest: list[str] = list(args)
    ran = False
    while len(kept) < MAX_BEFORE_VERB and (operands := Options(rest, runner.options, in_order=True).operands):
        kept += rest[: len(rest) - len(operands)]
        word, rest = operands[0], operands[1:]
        if re.fullmatch(runner.verb, word):
            return "test" if word in ("t", "tst") else word, (*kept, *rest)
        if word in ("run", "run-script", "r", "task") and "{}" in runner.family and not (ran or runner.among_goals):
            ran = True
        elif runner.among_goals or word.startswith("+"):
            kept.append(word)
        else:
            break
    return None


def _spellings(runner: Runner, args: tuple[str, ...]) -> set[str]:
    names = {*args, *(word.partition("=")[0] for word in args if not word.startswith("-D"))}
    if runner.family.startswith("make"):
        names.update(name for name, _ in Options(args, runner.options).given)
    if runner.family == "pytest":
        names.update(name for name, _ in Options(args, "-kmpcoWrn=").given)
    return names
