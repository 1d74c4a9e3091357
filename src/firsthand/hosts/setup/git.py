"""Which files a team would commit, and keeping the others out of git."""

import os
import re
import subprocess

from firsthand.hosts.guard import git_top
from firsthand.hosts.setup.parts import Lines


def is_shared(path: str) -> bool:
    """Whether git tracks the file or the one it links to, or a `!` rule in a .gitignore asks for it."""
    top = git_top(os.path.dirname(path))
    if top is None:
        return False
    names = [name for name in {_inside(path, top), _inside(os.path.realpath(path), top)} if name]
    if _git(top, "--literal-pathspecs", "ls-files", "--", *names):
        return True
    rules = _git(top, "check-ignore", "-vz", "--stdin", stdin="\0".join(names)).split("\0")
    return any(
        file.endswith(".gitignore") and rule[:1] == "!" for file, rule in zip(rules[::4], rules[2::4], strict=False)
    )


def exclusion(path: str) -> list[Lines]:
    """The lines of .git/info/exclude that hide `path`; none outside a repository."""
    top = git_top(os.path.dirname(path))
    folders = _git(top, "rev-parse", "--git-dir", "--git-common-dir").splitlines() if top else []
    if top is None or len(folders) != 2:
        return []
    private, common = (os.path.normpath(os.path.join(top, folder)) for folder in folders)
    # Worktrees share this file, and each must be able to take out its own lines.
    owner = "" if private == common else f" in the worktree {os.path.basename(private)}"
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", _inside(os.path.realpath(path), top) or _inside(path, top))
    lines = f"# Added by `firsthand install`{owner}\n/{pattern}\n"
    return [Lines(os.path.join(common, "info", "exclude"), "keeps local paths out of git", lines)]


def _inside(path: str, top: str) -> str:
    return path[len(top) + 1 :] if path.startswith(top + os.sep) else ""


def _git(top: str, *arguments: str, stdin: str = "") -> str:
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(command, cwd=top, env=environment, input=os.fsencode(stdin), capture_output=True)
    except FileNotFoundError:
        return ""
    return os.fsdecode(done.stdout)
