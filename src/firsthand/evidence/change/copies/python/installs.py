"""Where else than in its own tree an environment may find the project's code. Files are read, and never run."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from firsthand.evidence.change.copies.model import Environment
from firsthand.evidence.resolving import Step
from firsthand.files import is_within, which
from firsthand.git import finding

_NAME = r"""(?m)(?:^name\s*=\s*|\bsetup\([^)]*?\bname\s*=\s*)["']?([\w.-]+)"""
_QUOTED_PATH = r"""["']((?:/|[A-Za-z]:\\)[^"'\n]+)["']"""


def text_of(path: str) -> str:
    return finding.text_of(path).decode("utf-8-sig", "replace")


def import_path(root: str, path: str) -> str:
    """The file's path from the folder that holds its outermost package."""
    folders = path.split("/")[:-1]
    if "src" in folders:
        return os.path.join(*path.split("/")[folders.index("src") + 1 :])
    while folders and os.path.isfile(os.path.join(root, *folders, "__init__.py")):
        folders.pop()
    return os.path.join(*path.split("/")[len(folders) :])


def program_of(step: Step, env: Environment) -> str | None:
    word = step.call.argv[0]
    if "/" in word:
        return os.path.normpath(os.path.join(step.folder or "", word))
    return which(word, env)


def site_folders(program: str | None) -> list[str]:
    """Of the environment that holds a program."""
    if program is None:
        return []
    prefix = glob.escape(os.path.dirname(os.path.dirname(program)))
    return glob.glob(f"{prefix}/lib/py*/site-packages") + glob.glob(f"{prefix}/Lib/site-packages")


def editable_places(sites: Iterable[str]) -> list[str]:
    """The files and folders that editable installs lead to."""
    places = []
    for site in sites:
        for file in sorted(glob.glob(os.path.join(glob.escape(site), "*.pth"))):
            lines = [line.strip() for line in text_of(file).splitlines()]
            places += [os.path.join(site, line) for line in lines if line and not line.startswith(("#", "import "))]
        for file in glob.glob(os.path.join(glob.escape(site), "_*editable*.py")):
            found = [place.replace("\\\\", "\\") for place in re.findall(_QUOTED_PATH, text_of(file))]
            places += [place + suffix for place in found for suffix in ("", ".py")]
    places += [target for place in places if "__editable__" in place for target in _link_targets(place)]
    return [os.path.realpath(place) for place in places if os.path.exists(place)]


def _link_targets(folder: str) -> Iterator[str]:
    """In its strict mode, setuptools makes a tree of links."""
    for parent, _, names in os.walk(folder):
        yield from (os.path.join(parent, name) for name in names if name.endswith(".py"))


def other_checkout(root: str, place: str) -> str | None:
    """The counterpart of `root` in another work tree or clone of the project, if `place` is in one."""
    own, other = finding.top(root), finding.top(place if os.path.isdir(place) else os.path.dirname(place))
    if not own or not other or own == other:
        return None
    counterpart = os.path.normpath(os.path.join(other, os.path.relpath(root, own)))
    if not is_within(place, counterpart):
        return None
    if finding.git_folders(own)[1] == finding.git_folders(other)[1]:
        return counterpart
    name = _distribution(root)
    return counterpart if name and name == _distribution(counterpart) else None


def installed_copy(root: str, path: str, site: str) -> tuple[str, str] | None:
    """If the project is installed there for good: the file's outermost package or module there, and in the project."""
    inner = import_path(root, path)
    top = inner.split(os.sep)[0]
    if not os.path.exists(os.path.join(site, top)):
        return None
    own = os.path.normpath(path).removesuffix(inner) + top
    folders = path.split("/")[:-1]
    names = {_distribution(os.path.join(root, *folders[:depth])) for depth in range(len(folders) + 1)}
    for record in glob.glob(os.path.join(glob.escape(site), "*.dist-info", "RECORD")):
        name = _normalised(os.path.basename(os.path.dirname(record)).partition("-")[0])
        if name in names and re.search(rf"(?m)^{re.escape(top)}[/,]", text_of(record)):
            return os.path.realpath(os.path.join(site, top)), own
    return None


def _distribution(folder: str) -> str:
    """The name of the one that is built from a folder."""
    for file in ("pyproject.toml", "setup.cfg", "setup.py"):
        text = text_of(os.path.join(folder, file))
        if file != "setup.py":
            text = "".join(re.findall(r"(?ms)^\[(?:project|tool\.poetry|metadata)\].*?(?=^\[|\Z)", text))
        if found := re.search(_NAME, text):
            return _normalised(found[1])
    return ""


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
