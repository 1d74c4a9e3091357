"""The facts for the `protect` gate: whether a call would weaken firsthand itself."""

import os
import re

from firsthand.config import CONFIG_NAME, OWN_FOLDER, user_folder
from firsthand.engine.commands import calls_of
from firsthand.engine.project import Project
from firsthand.engine.targets import Change, action_on
from firsthand.events import BeforeTool, FileWrite, SettingsGuard, Shell
from firsthand.files import is_within, relative
from firsthand.shell import Call
from firsthand.shell.options import Options
from firsthand.text import one_line
from firsthand.workflow.gates import Finding

# `install` approves checks, and `hook` and `serve` accept events as observed.
USER_VERBS = ("gates", "allow", "pause", "resume", "accept", "trust", "install", "uninstall", "hook", "serve")
ASK = "Ask the user to do it."
# Programs that take a folder away whole. Others, such as `find` and `git`, pick files from it.
REMOVERS = ("rm", "mv", "trash")


def tampering(
    project: Project, event: BeforeTool, changes: list[Change], guard: SettingsGuard | None
) -> Finding | None:
    calls = calls_of(event.action)
    for call in calls:
        if finding := _forbidden_call(call):
            return finding
    files = [change for change in changes if change.exact and change.kind in ("file", "remove")]
    if not files:
        return None
    personal = os.path.realpath(user_folder())
    settings = {os.path.realpath(path): path for path in guard.files(project.root)} if guard else {}
    for change in files:
        if finding := _own_file(project, change, personal):
            return finding
        for real, path in settings.items():
            if guard and (_reaches(change, real) or change.path == path):
                finding = _settings_edit(guard, path, change, event)
            if finding:
                return finding
    return None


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
    if program in ("claude", "codex", "gemini") and (server_off or operands[-3:] == ["features", "disable", "hooks"]):
        return Finding(f"this would turn firsthand off in {program.title()}", ASK)
    if program == "git" and "clean" in operands[:2]:
        options = Options(words[words.index("clean") + 1 :], "-e= --exclude=")
        if options.has("-x", "-X") and not options.has("-n") and options.operands in ([], ["."]):
            return Finding("`git clean -x` would remove firsthand's records", "Name the folders to clean.")
    return None


def _reaches(change: Change, path: str) -> bool:
    whole = change.kind == "remove" and change.program in REMOVERS
    return change.path == path or (whole and is_within(path, change.path))


def _own_file(project: Project, change: Change, personal: str) -> Finding | None:
    if is_within(change.path, personal) or (_reaches(change, personal) and os.path.exists(personal)):
        return Finding(f"{one_line(change.path, 150)} holds the user's firsthand settings and approvals", ASK)
    config = os.path.join(project.root, CONFIG_NAME)
    parts = relative(change.path, project.root).split("/")
    inside = is_within(change.path, project.root)
    # A firsthand.toml in a subfolder would make that folder a project of its own. Names may ignore case.
    if (
        _reaches(change, config)
        or change.path == os.path.realpath(config)
        or (inside and parts[-1].lower() == CONFIG_NAME)
    ):
        return Finding(f"{CONFIG_NAME} holds the user's checks and gates", "Tell the user what you would change in it.")
    if parts[0].lower() != OWN_FOLDER:
        return None
    if len(parts) == 3 and parts[2] == "feature.md" and project.features.is_damaged(parts[1]):
        return None
    return Finding(
        f"only firsthand writes {one_line('/'.join(parts), 150)}",
        "Use its `declare` and `task` tools, or ask the user.",
    )


def _settings_edit(guard: SettingsGuard, path: str, change: Change, event: BeforeTool) -> Finding | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            before = file.read()
    except OSError:
        before = ""
    action = action_on(event, change.path)
    after = "" if change.kind == "remove" else _after_edit(before, action) if isinstance(action, FileWrite) else None
    harm = guard.harm(path, before, after, action.command if isinstance(action, Shell) else "")
    if harm is None:
        return None
    remedy = "Keep firsthand's entries as they are, or ask the user."
    if after is None:
        remedy = "Make other changes there with your edit tool, so that firsthand can see them, or ask the user."
    return Finding(f"this change to {one_line(path, 150)} {harm}", remedy)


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
