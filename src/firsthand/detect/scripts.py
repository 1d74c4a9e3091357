"""Following a command through package scripts and make targets, and telling whether it ends and changes no file."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import NamedTuple

from firsthand.detect import packages
from firsthand.detect.folders import Folder
from firsthand.evidence.inventory.recipes import read_makefile
from firsthand.shell import explain

MAX_SCRIPTS = 500
RECIPE_FILES = {"make": ("GNUmakefile", "[Mm]akefile"), "just": ("[Jj]ustfile", ".justfile")}
MANAGERS = {"npm", "pnpm", "yarn", "bun"}
SCRIPT_LISTS = {"run-s", "run-p", "npm-run-all", "npm-run-all2"}
EVERY_MEMBER = {"turbo", "nx", "lerna", "-r", "--recursive", "--workspaces", "--ws", "-ws", "workspaces"}
FOLDER_FLAGS = ("-C", "--prefix", "--cwd", "--dir", "--directory")
MEMBER_FLAGS = ("--filter", "-F", "--workspace", "-w", "workspace", "--scope")

WATCH_FLAG = re.compile(r"--watch(?:All|-all)?(?:=true)?|--looponfail|--continuous")
WATCHERS = {"nodemon", "watchexec", "chokidar", "onchange", "entr", "watch", "ptw", "pytest-watch", "test.watch"}
SHORT_WATCH = {"mocha", "ava", "vitest", "tsc", "vue-tsc"}
WRITE_FLAG = re.compile(r"--(?:fix(?:-only)?|write|apply(?:-unsafe)?|auto-?correct(?:-all)?|updateSnapshot)(?:=true)?")
# Programs that write when given one of these words, and programs that write unless given one.
WRITES_WITH = {
    "prettier": "-w", "gofmt": "-w", "goimports": "-w", "rubocop": "-a -A -x", "jest": "-u", "vitest": "-u --update",
    "pre-commit": "run", "go": "fmt tidy", "dprint": "fmt",
}  # fmt: skip
WRITES_UNLESS = {
    "black": "--check --diff", "isort": "--check --check-only -c --diff", "ruff format": "--check --diff",
    "cargo fmt": "--check", "vue-cli-service lint": "--no-fix", "mix format": "--check-formatted",
}  # fmt: skip


class Watcher(NamedTuple):
    """A runner that watches unless it is told not to."""

    command: str
    once: tuple[str, ...]  # the words that make it run once; the first is the one to add
    heeds_ci: bool


WATCH_BY_DEFAULT = (
    Watcher("vitest", ("--run", "run", "--watch=false", "--no-watch"), heeds_ci=True),
    Watcher("react-scripts test", ("--watchAll=false",), heeds_ci=True),
    Watcher("craco test", ("--watchAll=false",), heeds_ci=True),
    Watcher("react-app-rewired test", ("--watchAll=false",), heeds_ci=True),
    Watcher("ng test", ("--watch=false", "--no-watch"), heeds_ci=False),
    Watcher("karma start", ("--single-run",), heeds_ci=False),
)


class Step(NamedTuple):
    folder: Folder
    words: tuple[str, ...]  # paths are cut to their last part, so that a program is found behind any wrapper
    in_ci: bool

    def says(self, command: str) -> bool:
        return f" {command} " in f" {' '.join(self.words)} "

    def says_any(self, words: str) -> bool:
        return any(word in self.words for word in words.split())

    def runs_every_member(self) -> bool:
        return bool(EVERY_MEMBER.intersection(self.words)) and not any(_values(self.words, MEMBER_FLAGS))

    def default_watcher(self) -> Watcher | None:
        for watcher in WATCH_BY_DEFAULT:
            told = any(word in self.words for word in watcher.once) or (watcher.heeds_ci and self.in_ci)
            if self.says(watcher.command) and not told:
                return watcher
        return None

    def watches(self) -> bool:
        if any(WATCH_FLAG.fullmatch(word) or word in WATCHERS for word in self.words):
            return True
        if "-w" in self.words and SHORT_WATCH.intersection(self.words[: self.words.index("-w")]):
            return True
        if self.says("cypress open") or self.says("vitest dev") or ("--ui" in self.words and self.says("playwright")):
            return True
        if self.says("mocha") and re.search(r"\bwatch\W?: *true", self.folder.text(".mocharc*")):
            return not self.says_any("--no-watch --watch=false")
        return self.default_watcher() is not None

    def needs_terminal(self) -> bool:
        return self.says_any("docker podman") and self.says_any("-it -ti")

    def writes(self) -> bool:
        if any(map(WRITE_FLAG.fullmatch, self.words)):
            return True
        if "install" in self.words:
            return False  # `pip install black` starts no formatter
        if any(self.says(program) and self.says_any(words) for program, words in WRITES_WITH.items()):
            return True
        return any(self.says(program) and not self.says_any(words) for program, words in WRITES_UNLESS.items())


def steps_of(folder: Folder, command: str) -> list[Step]:
    """Every call that the command makes, itself or through scripts and targets."""
    return list(_follow(folder, command, in_ci=False, seen=set()))


def is_safe(steps: list[Step]) -> bool:
    return not any(step.watches() or step.writes() or step.needs_terminal() for step in steps)


def targets(folder: Folder, program: str) -> dict[str, list[str]]:
    """The commands of each target, starting with a call for each target that it needs."""
    recipes = read_makefile(folder.text(*RECIPE_FILES[program]), just=program == "just")
    return {
        name: [*(f"{program} {need}" for need in recipes.needs.get(name, ()) if need in recipes.commands), *commands]
        for name, commands in recipes.commands.items()
    }


def _follow(folder: Folder, command: str, in_ci: bool, seen: set[tuple[str, str]]) -> Iterator[Step]:
    if (folder.path, command) in seen or len(seen) >= MAX_SCRIPTS:
        return
    seen.add((folder.path, command))
    for call in explain(command).calls:
        if call.argv[0] in ("echo", "printf"):
            continue
        place = folder.at(call.cwd or ".") or folder
        for path in _values(call.argv, FOLDER_FLAGS):
            place = place.at(path) or place
        words = tuple(re.sub(r"^[^-].*/|\.[cm]?js$", "", word) for word in call.argv)
        sets_ci = in_ci or "CI" in dict(call.env) or any(word in ("CI=true", "CI=1") for word in words)
        yield Step(place, words, sets_ci)
        for inner_place, inner in _started(place, call.argv):
            yield from _follow(inner_place, inner, sets_ci, seen)


def _started(folder: Folder, argv: tuple[str, ...]) -> Iterator[tuple[Folder, str]]:
    """The commands that a call hands on, each with its folder."""
    if argv[0] in RECIPE_FILES:
        recipes = targets(folder, argv[0])
        yield from ((folder, command) for word in argv[1:] for command in recipes.get(word, ()))
    elif "concurrently" in argv:
        commands = argv[argv.index("concurrently") + 1 :]
        yield from ((folder, re.sub(r"^(?:npm|pnpm|yarn|bun):", "run-s ", each)) for each in commands)
    elif SCRIPT_LISTS.intersection(argv):
        names = [name for name in packages.scripts(folder) if any(fnmatch(name, word) for word in argv[1:])]
        yield from (each for name in names for each in _script(folder, name, ()))
    elif {*MANAGERS, "turbo", "nx", "lerna"}.intersection(argv) and argv[:2] != ("bun", "test"):
        for place in _chosen_packages(folder, argv):
            known = packages.scripts(place)
            for index, word in enumerate(argv):
                if word in known:
                    flags = tuple(each for each in argv[index + 1 :] if each.startswith("--") and each != "--")
                    yield from _script(place, word, flags)


def _script(folder: Folder, name: str, flags: tuple[str, ...]) -> Iterator[tuple[Folder, str]]:
    known = packages.scripts(folder)
    yield from ((folder, known[hook]) for hook in (f"pre{name}", f"post{name}") if hook in known)
    passed_on = [flag for flag in flags if flag not in EVERY_MEMBER and not flag.startswith(MEMBER_FLAGS)]
    yield folder, " ".join([known[name], *passed_on])


def _chosen_packages(folder: Folder, argv: tuple[str, ...]) -> list[Folder]:
    if wanted := [each.removeprefix("./").removesuffix("...") for each in _values(argv, MEMBER_FLAGS)]:
        members = packages.members(folder)
        names = {member: (folder.way_to(member), str(packages.manifest(member).get("name"))) for member in members}
        return [member for member in members if any(fnmatch(name, each) for name in names[member] for each in wanted)]
    if EVERY_MEMBER.intersection(argv):
        return packages.members(folder)
    return [folder]


def _values(argv: tuple[str, ...], flags: tuple[str, ...]) -> Iterator[str]:
    for word, following in zip(argv, (*argv[1:], ""), strict=True):
        flag, _, value = word.partition("=")
        if flag in flags:
            yield value or following
