"""Package managers: the verbs that look, install, edit a manifest, or run another program."""

from collections.abc import Sequence
from typing import NamedTuple

from firsthand.argv.options import Options
from firsthand.argv.values import path_of
from firsthand.shell.analysis import Write
from firsthand.shell.rules.verdict import UNKNOWN, Inner, Rule, Verdict, changes, reads_unless, within, writing
from firsthand.shell.rules.wrappers import RUN_OPTIONS


class Manager(NamedTuple):
    """Verbs are separated by commas, and may have several words."""

    installs: str = ""
    edits: str = ""  # these also edit the manifest; so do `installs` given a package, if `saves`
    manifest: str = ""
    looks: str = ""
    runs: str = ""
    saves: bool = False
    tools: str = ""  # programs that it runs when they are given as the verb

    def judge(self, args: Sequence[str], stdin: str | None) -> Verdict:
        leading = Options(args, _LEADING, in_order=True)
        words = leading.operands
        if self.manifest == "Cargo.toml" and words and words[0].startswith("+"):
            words = words[1:]  # a toolchain, as in `cargo +nightly add`
        if self.manifest == "package.json" and words[:1] == ["workspace"]:
            member = self.judge(words[2:], stdin) if words[2:] and words[2] != "workspace" else UNKNOWN
            return writing(tuple(write._replace(cwd=None) for write in member.writes))
        if not words and not leading.given and self.installs.startswith(","):
            return Verdict("writes", writes=(Write("packages", None),))
        if (rest := _after(self.runs, words)) is not None:
            return _run(rest, leading)
        if words and words[0] in self.tools.split():
            return _run(words, leading)
        if (rest := _after(self.looks, words)) is not None:
            return reads_unless(leading.stray or Options(rest, _LOOKING).stray)
        edited = _after(self.edits, words)
        rest = _after(self.installs, words) if edited is None else edited
        options = Options(args, _LEADING + _INSTALLING)
        if rest is None or options.has("--dry-run", "--help", "-h", "--simulate", "--check") or "-diff" in args:
            return UNKNOWN
        writes: tuple[Write, ...] = (Write("packages", None),)
        named = self.saves and Options(rest, _LEADING + _INSTALLING).operands
        if (edited is not None or named) and not options.has("-g", "--global", "--no-save"):
            writes += changes("file", [self.manifest or None])
        return within(options.value(*_FOLDERS), writing(writes))


_FOLDERS = ("-C", "--prefix", "--dir", "--cwd", "--directory", "--project")
_LEADING = "-q -CF= --quiet --silent --prefix= --dir= --cwd= --directory= --project= --filter= --workspace= --python="
_INSTALLING = " -w= --registry= --tag= --omit= --include= --loglevel= --cache= --reporter= --linker="
_LOOKING = "-afglv --all --depth= --json --files --format= --global --long --verbose --outdated --installed --versions"
_NODE_TOOLS = "jest vitest mocha playwright"
_NODE_EDITS = "add,remove,rm,uninstall,un,update,up,upgrade"


def _after(verbs: str, words: list[str]) -> list[str] | None:
    for verb in verbs.split(","):
        spelled = verb.split()
        if spelled and words[: len(spelled)] == spelled:
            return words[len(spelled) :]
    return None


def _run(args: list[str], leading: Options) -> Verdict:
    options = Options(args, RUN_OPTIONS, in_order=True)
    if not options.operands or options.has("-h", "--help", "--version"):
        return UNKNOWN
    folders = ("-C", "--dir", "--cwd", "--directory")
    folder = options.value(*folders) or leading.value(*folders) or "."
    argv = ["python", "-m", *options.operands] if options.has("-m", "--module") else options.operands
    selects = leading.has("-F", "--filter", "--workspace", "-r", "--recursive")
    # After an option that is not known, what looks like the program may be that option's value.
    hides = f"the option `{options.stray}`" if options.stray else ""
    return Verdict("unknown", inner=(Inner(argv, cwd=None if selects else path_of(folder), hides=hides),))


PIP = Manager("install,uninstall", looks="list,show,freeze,check")


def _rule(programs: str, manager: Manager, *examples: str) -> Rule:
    """The examples read, write and are unknown, in that order; any may be empty."""
    reads, writes, unknown = ((example,) if example else () for example in (*examples, "", "")[:3])
    return Rule(programs, manager.judge, reads, writes, unknown)


RULES = (
    _rule("pip", PIP, "pip show click", "pip install click"),
    _rule(
        "uv",
        Manager(
            "sync,pip install,pip uninstall,pip sync,tool install,tool uninstall,python install,venv",
            "add,remove",
            "pyproject.toml",
            "pip list,pip show,pip freeze",
            "run,tool run",
        ),
        "uv pip list",
        "uv add click",
        "uv run pytest",
    ),
    _rule(
        "poetry pdm rye hatch",
        Manager("install,sync,update", "add,remove", "pyproject.toml", runs="run"),
        "",
        "poetry add click",
        "poetry run pytest",
    ),
    _rule("pipenv", Manager("install,sync", "uninstall", "Pipfile", runs="run", saves=True), "", "pipenv install"),
    _rule("pipx", Manager("install,uninstall,upgrade,inject", runs="run"), "", "pipx install ruff", "pipx run ruff"),
    _rule(
        "conda mamba micromamba",
        Manager("install,remove,uninstall,update,create,env create,env update,env remove", runs="run"),
        "",
        "conda install numpy",
    ),
    _rule(
        "npm",
        Manager(
            "install,i,ci,update,prune,link,dedupe,audit fix",
            f"{_NODE_EDITS},pkg set,pkg delete,version patch,version minor,version major",
            "package.json",
            "ls,list,root",
            "exec,x",
            True,
        ),
        "npm ls",
        "npm install left-pad",
        "npm test",
    ),
    _rule(
        "pnpm",
        Manager("install,i,prune,link", _NODE_EDITS, "package.json", "", "exec,dlx", True, _NODE_TOOLS),
        "",
        "pnpm add -D typescript",
    ),
    _rule(
        "yarn",
        Manager(",install,global add", _NODE_EDITS, "package.json", "", "exec,dlx", False, _NODE_TOOLS),
        "",
        "yarn",
    ),
    _rule(
        "cargo",
        Manager("install,uninstall,update", "add,remove,rm", "Cargo.toml"),
        "",
        "cargo add anyhow",
        "cargo build",
    ),
    _rule(
        "rustup",
        Manager("install,update,toolchain install,toolchain uninstall,component add,component remove,target add"),
        "",
        "rustup component add clippy",
    ),
    _rule(
        "go",
        Manager("install,mod download,mod vendor", "get,mod tidy,mod init", "go.mod", "version,env"),
        "go env GOPATH",
        "go mod tidy",
        "go env -w GOFLAGS=-v",
    ),
    _rule("bundle", Manager("install,update", "add,remove", "Gemfile", runs="exec"), "", "bundle add rake"),
    _rule("composer", Manager("install,update", "require,remove", "composer.json"), "", "composer require a/b"),
    _rule("mise", Manager("install,uninstall", runs="exec --,x --"), "", "mise install", "mise run lint"),
    _rule(
        "apt apt-get dnf yum apk zypper brew port gem snap",
        Manager("install,reinstall,remove,uninstall,purge,autoremove,update,upgrade,dist-upgrade,add,del"),
        "",
        "apt-get install -y jq",
    ),
)
BUN = Manager("install,i,link", _NODE_EDITS, "package.json", "", "x", True, _NODE_TOOLS)
