"""A scratch project and its home folder as one text file, which can be unpacked on any machine and any day."""

import base64
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing
from pathlib import Path

from tests.support import Project

# The rest of .git comes back from `git fast-export`.
GIT_FILES = re.compile(r"project/\.git/(HEAD|info/exclude|logs/.*)")
LEFT_OUT = re.compile(r"project/\.git/.*|.*/__pycache__/.*|.*\.sqlite-(wal|shm)|home/\.gitconfig")
PROGRAMS = Path(sys.executable).parent
TIMESTAMP = re.compile(r"\b(\d{10})\b")


def placeholders(root, home, programs=PROGRAMS):
    """Each path also as the hexadecimal of an SQL blob, and the project's as the checksum in Gemini CLI's files."""
    paths = {"PROJECT": root, "HOME": home, "BIN": programs}
    names = {f"@{name}@": str(path) for name, path in paths.items()}
    names |= {f"@HEX_{name}@": os.fsencode(path).hex().upper() for name, path in paths.items()}
    names["@CHECKSUM@"] = f"{zlib.crc32(os.fsencode(root)):08x}"
    return names | {'"@MACHINE@"': json.dumps(socket.gethostname())}


def pack(project, home, programs=PROGRAMS):
    files, names = {}, placeholders(project.root, home, programs)
    for label, folder in (("project", project.root), ("home", home)):
        for path in sorted(folder.rglob("*")):
            name = f"{label}/{path.relative_to(folder)}"
            if path.is_file() and (GIT_FILES.fullmatch(name) or not LEFT_OUT.fullmatch(name)):
                files[_hide(name, names)] = _pack_file(path, names)
    history = project.git("fast-export", "--all") + "\n"
    return {"saved_at": int(time.time()), "git": history.splitlines(keepends=True), "files": files}


def _pack_file(path, names):
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as db:
            pragmas = [
                f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
                for name in ("auto_vacuum", "journal_mode", "user_version")
            ]
            kind, text = "sql", "\n".join([*pragmas, *db.iterdump()])
    else:
        try:
            kind, text = "text", path.read_bytes().decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(path.read_bytes()).decode()}
    return {kind: _hide(text, names).splitlines(keepends=True)}


def _hide(text, names):
    for name, value in names.items():
        text = text.replace(value, name)
    return text


def _fill(text, names):
    for name, value in names.items():
        text = text.replace(name, value)
    return text


def unpack(file, root, home):
    """The project as it was a minute after it was saved, so that nothing has aged out or lies in the future."""
    saved = json.loads(file.read_text())
    project = Project.create(root, {}, git=False)
    project.git("init", "-q")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input="".join(saved["git"]).encode(), check=True)
    project.git("read-tree", "HEAD")
    names = placeholders(project.root, home)
    delay = int(time.time()) - saved["saved_at"] - 60

    def later(match):
        if abs(int(match[1]) - saved["saved_at"]) > 3600:
            return match[1]
        return str(int(match[1]) + delay)

    for name, entry in saved["files"].items():
        label, _, rest = _fill(name, names).partition("/")
        path = {"project": project.root, "home": home}[label] / rest
        path.parent.mkdir(parents=True, exist_ok=True)
        if "base64" in entry:
            path.write_bytes(base64.b64decode(entry["base64"]))
            continue
        text = _fill(TIMESTAMP.sub(later, "".join(entry.get("sql") or entry["text"])), names)
        if "sql" in entry:
            with closing(sqlite3.connect(path)) as db:
                db.executescript("PRAGMA synchronous = OFF;" + text)
        else:
            path.write_bytes(text.encode())

    state = project.root / ".firsthand/.state"
    if state.exists():
        # The folder names its own inode, which an upgrade keeps and unpacking cannot.
        state.chmod(0o700)
        (state / "origin").write_text(f"{state.stat().st_ino}\n")
    return project
