"""Whether a process is about to start a Python that will not be traced."""

from __future__ import annotations

import os
from _io import FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SHELLS = ("sh", "bash", "dash", "zsh", "env", "cmd.exe")


def escapes(event: str, args: tuple[Any, ...], plan: dict[str, Any]) -> str | None:
    """The program, if so. `event` and `args` are those of an audit hook."""
    if event == "os.system":
        given, env = ["sh", args[0]], None
    else:
        given, env = args[1], args[-1]
    words = os.fsdecode(given).split() if isinstance(given, (str, bytes)) else [os.fsdecode(word) for word in given]
    env = {os.fsdecode(name): os.fsdecode(value) for name, value in (os.environ if env is None else env).items()}
    inherits = plan["notes"] in env.get("PYTHONPATH", "")
    starts = [0]
    if os.path.basename(words[0]) in _SHELLS:
        words = [word.strip("'\"") for word in " ".join(words).split()]
        starts = list(range(1, len(words)))
        inherits = inherits and not any(word == "-i" or word.startswith("PYTHONPATH=") for word in words)
    for start in starts:
        program = _found(words[start], env)
        if not program or not _is_python(program):
            continue
        flags = _flags(words[start + 1 :]) if _is_interpreter(program) else ""
        carries_hook = bool(plan["venv"]) and program.startswith(plan["venv"])
        if "S" in flags or not (carries_hook or (inherits and "I" not in flags and "E" not in flags)):
            return program
    return None


def _found(word: str, env: dict[str, str]) -> str | None:
    folders = [""] if os.sep in word else env.get("PATH", os.defpath).split(os.pathsep)
    places = (os.path.join(folder, word) for folder in folders)
    return next((place for place in places if os.access(place, os.X_OK) and os.path.isfile(place)), None)


def _is_interpreter(program: str) -> bool:
    return os.path.basename(program).startswith(("python", "pypy"))


def _is_python(program: str) -> bool:
    if _is_interpreter(program):
        return True
    with FileIO(program) as file:
        head = file.read(300)
    return head.startswith(b"#!") and b"python" in head


def _flags(words: list[str]) -> str:
    """The letters of the interpreter's own options."""
    letters = ""
    for before, word in zip(["", *words], words):  # noqa: B905  # `strict` needs Python 3.10
        if before in ("-W", "-X") or word.startswith(("-W", "-X")):
            continue
        if not word.startswith("-"):
            break
        for letter in word:
            if letter in "cm":
                return letters
            letters += letter
    return letters
