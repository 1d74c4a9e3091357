"""The scripts of a package.json, as npm, pnpm, yarn and bun run them."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from firsthand.argv.options import Options
from firsthand.evidence.resolving.files import Unreadable, inside
from firsthand.evidence.resolving.launchers.workspaces import workspace
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_NPM = (
    "-sq -wC= --silent --quiet --loglevel= --prefix= --workspace= --workspaces --ws --if-present --ignore-scripts "
    "--include-workspace-root --no-color --color --foreground-scripts"
)
_PNPM = (
    "-rsw -FC= --recursive --silent --workspace-root --filter= --dir= --if-present --parallel --stream --no-bail "
    "--sequential --aggregate-output --workspace-concurrency= --reporter= --include-workspace-root --no-color"
)
_FOREACH = "-Apvti -j= --all --parallel --verbose --topological --topological-dev --interlaced --include= --exclude="
_RUN = ("run", "run-script")
_TEST = ("test", "t", "tst")
# Without `run`, these are the manager's own commands, whatever scripts there are.
_BUILT_IN = r"add|audit|bin|cache|config|create|dlx|info|init|install|link|list|ls|outdated|pack|publish|store|why|x"


def npm(launch: Launch) -> list[Script] | None:
    options = Options(["--ws" if word == "-ws" else word for word in launch.args], _NPM)
    words = options.operands
    if words[:1] in (["exec"], ["x"]):
        return npx(launch._replace(args=tuple(word for word in launch.args if word != words[0])))
    if not words or words[0] not in (*_RUN, *_TEST):
        return None
    if options.stray or any(name.lower().startswith("npm_config_") for name in launch.env):
        raise Unreadable
    name, *args = words[1:] if words[0] in _RUN else ["test", *words[1:]]
    folder = inside(launch.folder, options.value("-C", "--prefix"))
    if options.has("-w", "--workspace", "--workspaces", "--ws"):
        members = workspace(launch.files, folder)
        folders = members.select(options.values("-w", "--workspace"), folder)
        if options.has("--include-workspace-root"):
            folders.append(members.top)
        return _in_each(launch, folders, name, args)
    return _script(launch, folder, name, args, hooks=not options.has("--ignore-scripts"))


def npx(launch: Launch) -> list[Script] | None:
    """Without a workspace it is a plain wrapper."""
    options = Options(launch.args, f"{_NPM} -y --yes --no --no-install", in_order=True)
    if not options.has("-w", "--workspace", "--workspaces", "--ws"):
        return None
    if options.stray:
        raise Unreadable
    folders = workspace(launch.files, launch.folder).select(options.values("-w", "--workspace"), launch.folder)
    return [Script(with_arguments("npx", options.operands), folder) for folder in folders]


def pnpm(launch: Launch) -> list[Script] | None:
    options, words, explicit = _leading(launch.args, _PNPM)
    if not words or (not explicit and re.fullmatch(_BUILT_IN, words[0])):
        return None
    filters = options.values("-F", "--filter")
    several = bool(filters) or options.has("-r", "--recursive", "--parallel")
    if words[0] == "exec" and not several:
        return None
    if options.stray:
        raise Unreadable
    name = "test" if words[0] in _TEST and not explicit else words[0]
    folder = inside(launch.folder, options.value("-C", "--dir"))
    if not several:
        if options.has("-w", "--workspace-root"):
            folder = launch.files.nearest(folder, "pnpm-workspace.yaml")[0]
        return _script(launch, folder, name, words[1:])
    members = workspace(launch.files, folder)
    folders = members.select(filters, folder)
    if options.has("--include-workspace-root", "-w", "--workspace-root"):
        folders.append(members.top)
    if name == "exec" or not any(name in _scripts(launch, each) for each in folders):
        command = words[1:] if name == "exec" else words
        return [Script(with_arguments("npx", [word for word in command if word != "--"]), each) for each in folders]
    return _in_each(launch, folders, name, words[1:])


def yarn(launch: Launch) -> list[Script] | None:
    options, words, explicit = _leading(launch.args, "-s --silent --cwd=")
    if not words or (not explicit and re.fullmatch(f"{_BUILT_IN}|exec|check", words[0])):
        return None
    if options.stray:
        raise Unreadable
    folder = inside(launch.folder, options.value("--cwd"))
    if words[0] == "workspace":
        (member,) = workspace(launch.files, folder).select(words[1:2], folder)
        return [Script(with_arguments("yarn", words[2:]), member)]
    if words[0] != "workspaces":
        return _script(launch, folder, words[0], words[1:])
    members = workspace(launch.files, folder)
    each, rest, _ = _leading(words[2:], _FOREACH)
    if words[1] not in ("run", "foreach") or each.stray:
        raise Unreadable
    folders = members.select(each.values("--include"), folder)
    names = {member: members.packages[member].get("name", "") for member in folders}
    # `foreach` takes in the top, but does not start again the script that called it.
    if words[1] == "foreach" and not each.has("--include"):
        top = launch.files.data(members.top, "package.json")
        if "foreach" not in top.get("scripts", {}).get(rest[0], ""):
            names[members.top] = top.get("name", "")
    excluded = each.values("--exclude")
    folders = [member for member, name in names.items() if not any(fnmatchcase(name, x) for x in excluded)]
    return _in_each(launch, folders, rest[0], rest[1:])


def bun(launch: Launch) -> list[Script] | None:
    options, words, explicit = _leading(launch.args, "-b -F= --bun --silent --cwd= --filter= --workspaces")
    filters = options.values("-F", "--filter")
    if not words or (not explicit and not filters and re.fullmatch(f"{_BUILT_IN}|test|build", words[0])):
        return None
    if "." in words[0]:  # a file
        return None
    if options.stray:
        raise Unreadable
    folder = inside(launch.folder, options.value("--cwd"))
    if filters or options.has("--workspaces"):
        return _in_each(launch, workspace(launch.files, folder).select(filters, folder), words[0], words[1:])
    return _script(launch, folder, words[0], words[1:])


def node(launch: Launch) -> list[Script] | None:
    """`node --run` leaves out a script's `pre` and `post`."""
    if launch.args[:1] != ("--run",):
        return None
    name, *args = launch.args[1:]
    if args and args[0] != "--":
        raise Unreadable
    return _script(launch, launch.folder, name, args, hooks=False)


def run_all(launch: Launch) -> list[Script]:
    """npm-run-all, in whose patterns `*` stops at a colon."""
    options = Options(launch.args, "-spcln --serial --sequential --parallel --silent --print-label --continue-on-error")
    if options.stray or any(" " in word for word in options.operands):
        raise Unreadable
    scripts = _scripts(launch, launch.files.nearest(launch.folder, "package.json")[0])
    patterns = [re.escape(word).replace(r"\*\*", ".*").replace(r"\*", "[^:]*") for word in options.operands]
    names = [name for pattern in patterns for name in scripts if re.fullmatch(pattern, name)]
    return [Script(with_arguments("npm run", [name]), launch.folder) for name in names]


def _leading(args: Sequence[str], specification: str) -> tuple[Options, list[str], bool]:
    """The manager's options, the words from the script's name on, and whether `run` came between."""
    options = Options(args, specification, in_order=True)
    if not options.operands or options.operands[0] not in _RUN:
        return options, options.operands, False
    verb = len(args) - len(options.operands)
    options = Options([*args[:verb], *args[verb + 1 :]], specification, in_order=True)
    return options, options.operands, True


def _scripts(launch: Launch, folder: str) -> dict[str, str]:
    return dict(launch.files.data(folder, "package.json", "scripts"))


def _in_each(launch: Launch, folders: list[str], name: str, args: Sequence[str]) -> list[Script]:
    words = [name, "--", *args] if args and launch.program == "npm" else [name, *args]
    command = with_arguments(f"{launch.program} run", words)
    return [Script(command, folder) for folder in folders if name in _scripts(launch, folder)]


def _script(launch: Launch, folder: str, name: str, args: Sequence[str], hooks: bool = True) -> list[Script]:
    folder = launch.files.nearest(folder, "package.json")[0]
    scripts = _scripts(launch, folder)
    if launch.program != "npm" and args and args[0] == "--":
        args = args[1:]
    if name not in scripts:
        if launch.program == "npm" or name == "test":
            raise Unreadable
        return [Script(with_arguments("npx", [name, *args]), folder)]  # the program of an installed package
    commands = [with_arguments(scripts[name], args)]
    if hooks and _runs_hooks(launch, folder):
        commands = [scripts.get(f"pre{name}", ""), *commands, scripts.get(f"post{name}", "")]
    return [Script(command, folder) for command in commands if command]


def _runs_hooks(launch: Launch, folder: str) -> bool:
    for each in launch.files.upwards(folder):
        if launch.program == "yarn" and launch.files.text(each, ".yarnrc.yml"):  # Yarn 2 and later
            return False
        off = {"npm": "ignore-scripts *= *true", "pnpm": "enable-pre-post-scripts *= *false"}.get(launch.program)
        if off and re.search(f"(?m)^{off}", launch.files.text(each, ".npmrc")):
            return False
    return True
