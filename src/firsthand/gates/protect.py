"""`protect`: the agent does not weaken firsthand itself."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

from firsthand.argv.options import Options
from firsthand.config import CONFIG_NAME, OWN_FOLDER
from firsthand.events import BeforeTool, FileWrite, SettingsGuard, Shell
from firsthand.files import is_within, relative
from firsthand.gates.commands import calls_of
from firsthand.gates.model import Finding, UserCommand
from firsthand.gates.targets import Target, action_on
from firsthand.gates.world import World
from firsthand.shell import Call
from firsthand.text import one_line

# `install` approves checks, and `hook` and `serve` accept events as observed.
USER_VERBS = ("gates", "allow", "pause", "resume", "accept", "trust", "install", "uninstall", "hook", "serve")
ASK = "Ask the user to do it."
# Programs that take a folder away whole. Others, such as `find` and `git`, pick files from it.
REMOVERS = ("rm", "mv", "trash")


def judge(event: BeforeTool | UserCommand, world: World) -> Finding | None:
    if isinstance(event, UserCommand):
        return _hidden_verb(event, world)
    for call in calls_of(event.action):
        if finding := _forbidden_call(call) or _git_takes_records(call, event.caller.cwd, world):
            return finding
    files = [target for target in world.targets if target.exact and target.kind in ("file", "remove")]
    for target in files:
        if finding := _own_file(target, world):
            return finding
    if files and world.guard:
        return _host_settings(files, event, world, world.guard)
    return None


def _hidden_verb(event: UserCommand, world: World) -> Finding | None:
    """A verb inside a script is on no command line, but it runs while a shell call of its session is under way."""
    if not world.is_in_protected_call():
        return None
    seen = f"`firsthand {event.verb}` is the user's own command"
    return Finding(seen, "Ask the user to run it in a terminal of their own.")


def _forbidden_call(call: Call) -> Finding | None:
    program, words = os.path.basename(call.argv[0]) if call.argv else "", list(call.argv[1:])
    program = program.removesuffix(".exe")
    if program.startswith(("python", "pypy")) and "-m" in words[:-1]:
        program, *words = words[words.index("-m") + 1 :]
    operands = [word for word in words if not word.startswith("-")]
    if {"-h", "--help", "--dry-run"}.intersection(words[:1] + words[-1:]):
        return None
    if program == "firsthand" and operands and operands[0] in USER_VERBS and operands != ["gates"]:
        return Finding(f"`firsthand {operands[0]}` is the user's own command", ASK)
    if program == "firsthand" and operands[:1] == ["models"] and {"set", "use"}.intersection(operands):
        return Finding("the models are the user's own choice", ASK)
    if re.fullmatch(r"pip[\d.x]*|uv", program) and {"uninstall", "firsthand"} <= set(operands):
        return Finding("this would uninstall firsthand", ASK)
    server_off = "mcp" in operands[:3] and "firsthand" in operands and {"remove", "disable"}.intersection(operands)
    hooks_off = operands[-3:] == ["features", "disable", "hooks"]
    if program in ("claude", "codex", "gemini", "copilot") and (server_off or hooks_off):
        return Finding(f"this would turn firsthand off in {program.title()}", ASK)
    return None


def _git_takes_records(call: Call, cwd: str, world: World) -> Finding | None:
    if not call.argv or os.path.basename(call.argv[0]).removesuffix(".exe") != "git":
        return None
    words = list(call.argv[1:])
    verbs = [word for word in words if not word.startswith("-")][:2]
    moves = [value for flag, value in pairwise(words) if flag == "-C"]
    folder = world.disk.locate(os.path.join(call.cwd, *moves), cwd) if call.cwd else None
    if "clean" in verbs:
        options = Options(words[words.index("clean") + 1 :], "-e= --exclude=")
        is_real = options.has("-x", "-X") and not options.has("-n", "--dry-run", "-h", "--help")
        if is_real and _names_project(options.operands or ["."], folder, world):
            return Finding("`git clean -x` would remove firsthand's records", "Name the folders to clean.")
    if "stash" in verbs:
        options = Options(words[words.index("stash") + 1 :], "-m= --message=")
        pathspecs = [] if "save" in options.operands[:1] else [each for each in options.operands if each != "push"]
        if options.has("-a", "--all") and _names_project(pathspecs or [":/"], folder, world):
            return Finding("`git stash --all` would take firsthand's records away", "Use `git stash -u`.")
    return None


def _names_project(pathspecs: Sequence[str], folder: str | None, world: World) -> bool:
    """A folder that is not known is taken for the project's."""
    folder = folder or world.root
    for spec in pathspecs:
        if spec == ":/" and is_within(folder, world.root):
            return True
        path = world.disk.locate("." if spec in ("*", ":/") else spec, folder)
        if path and is_within(world.root, path):
            return True
    return False


def _reaches(target: Target, path: str) -> bool:
    takes_folder = target.kind == "remove" and target.program in REMOVERS
    return target.path == path or (takes_folder and is_within(path, target.path))


def _own_file(target: Target, world: World) -> Finding | None:
    personal = world.disk.personal_folder
    if is_within(target.path, personal) or (_reaches(target, personal) and world.disk.exists(personal)):
        return Finding(f"{one_line(target.path, 150)} holds the user's firsthand settings and approvals", ASK)
    if _changes_config(target, world):
        return Finding(f"{CONFIG_NAME} holds the user's checks and gates", "Tell the user what you would change in it.")
    parts = relative(target.path, world.root).split("/")
    if parts[0].lower() != OWN_FOLDER:
        return None
    if len(parts) == 3 and parts[2] == "feature.md" and world.is_document_damaged(parts[1]):
        return None
    return Finding(
        f"only firsthand writes {one_line('/'.join(parts), 150)}",
        "Use its `declare` and `task` tools, or ask the user.",
    )


def _changes_config(target: Target, world: World) -> bool:
    config = os.path.join(world.root, CONFIG_NAME)
    if target.path in (config, world.disk.real(config)):
        # Somebody has to be able to resolve a conflict in it.
        return not (world.settings_damaged and target.kind == "file")
    # A firsthand.toml in a subfolder would make that folder a project of its own. Names may ignore case.
    is_another = is_within(target.path, world.root) and os.path.basename(target.path).lower() == CONFIG_NAME
    return is_another or _reaches(target, config)


def _host_settings(targets: list[Target], event: BeforeTool, world: World, guard: SettingsGuard) -> Finding | None:
    for path in guard.files(world.root):
        real = world.disk.real(path)
        for target in targets:
            if not (target.path == path or world.disk.is_same(target.path, real) or _reaches(target, real)):
                continue
            if finding := _settings_edit(path, target, event, world, guard):
                return finding
    return None


def _settings_edit(path: str, target: Target, event: BeforeTool, world: World, guard: SettingsGuard) -> Finding | None:
    action = action_on(event, target.path, world.disk)
    before, after = world.disk.text(path), None
    if target.kind == "remove":
        after = ""
    elif isinstance(action, FileWrite):
        after = _after_edit(before, action)
    damage = guard.harm(path, before, after, action.command if isinstance(action, Shell) else "")
    if damage is None:
        return None
    remedy = "Keep firsthand's entries as they are, or ask the user."
    if after is None:
        remedy = "Make other changes there with your edit tool, so that firsthand can see them, or ask the user."
    return Finding(f"this change to {one_line(path, 150)} {damage}", remedy)


def _after_edit(text: str, write: FileWrite) -> str | None:
    """None when the result cannot be told: hosts also accept quoted text that matches only roughly."""
    if write.content is not None or not write.replacements:
        return write.content
    for old, new, everywhere in write.replacements:
        old = old.replace("\r\n", "\n")
        # A patch's hunk that quotes nothing is appended, and one that quotes a repeated line may mean any of them.
        if old and (old not in text or (text.count(old) > 1 and not everywhere)):
            return None
        text = text.replace(old, new, -1 if everywhere else 1) if old else text + new
    return text
