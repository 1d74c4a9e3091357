"""One file, many spellings: macOS and Windows ignore the case of a name, and macOS its Unicode form too.

Any system can mount either kind of disk, so the disk itself is asked. A path is given the spelling that its folder
lists, once, where it comes in. From there on, paths are compared as plain strings.
"""

import os
from functools import lru_cache


def real_path(path: str) -> str:
    """With links resolved, and each name as its folder lists it. What does not exist stays as it is."""
    drive, rest = os.path.splitdrive(os.path.realpath(path))
    whole = drive + os.sep
    for name in filter(None, rest.split(os.sep)):
        whole = in_folder(whole, name)
    return whole


def in_folder(folder: str, name: str) -> str:
    """The path of a folder's entry, with its name as listed. A link is not followed."""
    path = os.path.join(folder, name)
    if not has_other_spellings(path):
        return path
    try:
        status = os.stat(folder)
        listed = _listing(folder, status.st_ino, status.st_mtime_ns).get(folded(name), [])
    except OSError:
        return path
    if name in listed:
        return path
    others = (os.path.join(folder, each) for each in listed)
    return next((other for other in others if is_one_file(path, other)), path)


def has_other_spellings(path: str) -> bool:
    """Whether the disk also finds this file by its last name in another case or Unicode form."""
    folder, name = os.path.split(path)
    others = {name.swapcase()}
    if not name.isascii():
        from unicodedata import normalize

        others |= {name.upper(), name.lower(), normalize("NFC", name), normalize("NFD", name)}
    return any(is_one_file(os.path.join(folder, other), path) for other in others - {name})


def is_same(one: str, other: str) -> bool:
    """Whether two paths name one file, or would once it is made."""
    if one == other:
        return True
    if folded(one) != folded(other):
        return False
    if os.path.lexists(one) or os.path.lexists(other):
        return is_one_file(one, other)
    # The nearest folder that exists, and has a letter in its name, shows how this disk compares.
    folder = os.path.dirname(one)
    while folder != os.path.dirname(folder):
        name = os.path.basename(folder)
        if os.path.lexists(folder) and name != name.swapcase():
            return has_other_spellings(folder)
        folder = os.path.dirname(folder)
    return False


def is_one_file(one: str, other: str) -> bool:
    try:
        return os.path.samestat(os.lstat(one), os.lstat(other))
    except (OSError, ValueError):
        return False


def folded(text: str) -> str:
    """Equal for any two names that a disk might take for one."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFD", normalize("NFD", text).casefold())


@lru_cache(maxsize=64)
def _listing(folder: str, *stamp: int) -> dict[str, list[str]]:
    """A folder that has changed has another stamp, and is listed again."""
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(folded(name), []).append(name)
    return names
