"""The part of firsthand that runs on the far machine. It needs only the standard library."""

import os
from functools import cache
from hashlib import sha256
from pathlib import Path

NEEDS_PYTHON = (3, 11)


@cache
def files() -> dict[str, str]:
    package = Path(os.path.abspath(__file__)).parents[2]
    paths = [
        *(package / name for name in ("errors.py", "files.py", "owners.py", "text.py", "win32.py")),
        *(package / "jobs").rglob("*.py"),
    ]
    found = {path.relative_to(package.parent).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    return dict(sorted({"firsthand/__init__.py": "", **found}.items()))


@cache
def version(release: str) -> str:
    """With a digest, since two checkouts of one release can differ."""
    return f"{release}+{sha256(repr(files()).encode()).hexdigest()[:8]}"
