"""Which files a team would commit, and keeping the others out of git."""

import os
import re

from firsthand.git import finding, launcher
from firsthand.hosts.setup.parts import Lines
from firsthand.names import real_path


def is_shared(path: str) -> bool:
    """Whether git tracks the file or the one it links to, or a `!` rule in a .gitignore asks for it."""
    top = finding.top(os.path.dirname(path))
    if top is None:
        return False
    names = [name for name in {_inside(path, top), _inside(real_path(path), top)} if name]
    if launcher.try_ask(top, "ls-files", "--", *names):
        return True
    # `check-ignore` refuses literal pathspecs.
    question = os.fsencode("\0".join(names))
    answer = launcher.try_ask(top, "--no-literal-pathspecs", "check-ignore", "-vz", "--stdin", stdin=question)
    rules = os.fsdecode(answer).split("\0")
    return any(
        file.endswith(".gitignore") and rule[:1] == "!" for file, rule in zip(rules[::4], rules[2::4], strict=False)
    )


def exclusion(path: str) -> list[Lines]:
    """The lines of .git/info/exclude that hide `path`; none outside a repository."""
    top = finding.top(os.path.dirname(path))
    if top is None:
        return []
    private, common = finding.git_folders(top)
    if not os.path.isfile(os.path.join(private, "HEAD")):
        return []
    # Worktrees share this file, and each must be able to take out its own lines.
    owner = "" if private == common else f" in the worktree {os.path.basename(private)}"
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", _inside(real_path(path), top) or _inside(path, top))
    lines = f"# Added by `firsthand install`{owner}\n/{pattern}\n"
    return [Lines(os.path.join(common, "info", "exclude"), "keeps local paths out of git", lines)]


def _inside(path: str, top: str) -> str:
    return path[len(top) + 1 :] if path.startswith(top + os.sep) else ""
