"""A step's words and variables as they are meant in the copy: expanded, and with no path into the user's files."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from firsthand.evidence.change.copies.ignored import holds_packages
from firsthand.evidence.change.copies.model import Environment, Unproven, Watch
from firsthand.evidence.resolving import Step
from firsthand.files import is_within, relative

# A git hook is given these, and they would aim a test's own git at the user's repository.
_OF_THE_REPOSITORY = re.compile(r"GIT_(?:\w*DIR\w*|WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE)")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")


def mention_of(folder: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])")


def folder_of(watch: Watch, step: Step) -> str:
    folder = step.folder or watch.root
    if not is_within(folder, watch.root):
        raise Unproven("the tests are started from a folder outside the project")
    return os.path.normpath(os.path.join(watch.tree, relative(folder, watch.root)))


def variables(watch: Watch, step: Step, inherited: Environment, temporary: str) -> Environment:
    env = {name: value for name, value in inherited.items() if not _OF_THE_REPOSITORY.fullmatch(name)}
    env["PWD"] = step.folder or watch.root
    for name, value in step.call.env:
        env[name] = _expanded(value, env)
    aimed = {name: _aimed(watch, value) for name, value in env.items()}
    aimed["PATH"] = os.pathsep.join(_program(watch, each) for each in os.get_exec_path(env))
    return aimed | {
        "TMPDIR": temporary,
        "GIT_CEILING_DIRECTORIES": os.path.dirname(watch.tree),
        "UV_NO_SYNC": "1",  # or `uv run` would aim the user's editable install at the copy
        "PYTHONDONTWRITEBYTECODE": "1",  # old code may import a package that has none yet
    }


def words(watch: Watch, step: Step, written: Sequence[str], env: Environment) -> list[str]:
    if not step.call.literal:
        written = [word for each in written for word in _as_a_shell_would(step, each, env)]
    program, *arguments = written
    folder = folder_of(watch, step)
    if os.path.dirname(program) and not os.path.exists(os.path.join(folder, program)):
        program = os.path.normpath(os.path.join(step.folder or watch.root, program))  # such as `.venv/bin/pytest`
    found = [_program(watch, program)]
    for word in arguments:
        aimed = _aimed(watch, word)
        if step.run and step.run.runner.operands != "patterns" and word in step.run.paths and "**" not in word:
            found += sorted(glob.glob(aimed, root_dir=folder)) or [aimed]
        else:
            found.append(aimed)
    return found


def _as_a_shell_would(step: Step, word: str, env: Environment) -> list[str]:
    if word not in step.call.argv:
        return [word]
    if _VARIABLE.fullmatch(word):
        return _expanded(word, env).split()
    return [_expanded(word, env)]


def _expanded(text: str, env: Environment) -> str:
    text = text.replace("$(pwd)", "$PWD")
    if re.search(r"\$[({]|`", _VARIABLE.sub("", text)):
        raise Unproven("the command has a substitution in it, which cannot be repeated in a copy")
    return os.path.expanduser(_VARIABLE.sub(lambda found: env.get(found[1] or found[2], ""), text))


def _program(watch: Watch, path: str) -> str:
    """A tool that is kept in the project, but was too large to copy, is used where it is."""
    aimed = _aimed(watch, path)
    return aimed if os.path.exists(aimed) else path


def _without_alias(watch: Watch, path: str) -> str:
    """A link may lead into the project."""
    if os.path.isabs(path) and not is_within(path, watch.root) and is_within(os.path.realpath(path), watch.root):
        return os.path.realpath(path)
    return path


def _aimed(watch: Watch, text: str) -> str:
    """Installed packages stay where they are."""
    text = "".join(_without_alias(watch, piece) for piece in re.split(f"([{os.pathsep}=])", text))

    def moved(found: re.Match[str]) -> str:
        path = Path(watch.root + text[found.end() :].partition(os.pathsep)[0])
        inside = [str(each) for each in (path, *path.parents) if is_within(str(each.parent), watch.root)]
        return found[0] if any(map(holds_packages, inside)) else watch.tree

    return mention_of(watch.root).sub(moved, text)
