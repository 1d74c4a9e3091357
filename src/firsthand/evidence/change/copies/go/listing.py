"""What `go list` says that a run of the tests builds. This is the proof of whose files ran."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from firsthand.evidence.change.copies.go.commands import Command
from firsthand.evidence.change.copies.go.modules import import_path
from firsthand.evidence.change.copies.model import Environment, Unproven, Watch
from firsthand.files import is_within, relative
from firsthand.text import decode, one_line

_FILES = ("GoFiles", "CgoFiles", "CFiles", "CXXFiles", "HFiles", "SFiles", "EmbedFiles")
_FIELDS = ",".join(("ImportPath", "Dir", "Standard", "Module", "Imports", "Deps", *_FILES))
LONGEST_LISTING = 60  # seconds


class Listing(NamedTuple):
    linked: list[str]  # the project's files that are built into a test binary
    elsewhere: dict[str, str]  # changed files of which another checkout's version is
    starts_programs: bool  # so a test may build and run code that is not linked into it

    def save(self, notes: str) -> None:
        Path(notes, "listing.json").write_text(json.dumps(self), encoding="utf-8")

    @classmethod
    def load(cls, notes: str) -> "Listing | None":
        file = Path(notes, "listing.json")
        return cls(*json.loads(file.read_bytes())) if file.exists() else None


def list_packages(watch: Watch, program: str, command: Command, folder: str, env: Environment) -> Listing:
    words = [program, "list", "-e", "-deps", "-test", f"-json={_FIELDS}", *command.for_listing()]
    try:
        done = subprocess.run(
            words, cwd=folder, env=env | {"PWD": folder}, input=b"", capture_output=True, timeout=LONGEST_LISTING
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unproven(f"`go list` could not be run: {error}") from error
    if done.returncode:
        raise Unproven(f"`go list` failed: {one_line(decode(done.stderr), 200)}")
    packages = json.loads("[" + decode(done.stdout).replace("\n}\n{", "\n},{") + "]")
    in_tests = {name for each in packages if each["ImportPath"].endswith(".test") for name in each.get("Deps", ())}
    packages = [each for each in packages if each["ImportPath"] in in_tests and each.get("Dir")]
    packages = [each | {"Dir": os.path.realpath(each["Dir"])} for each in packages if not each.get("Standard")]
    files = {os.path.join(each["Dir"], name) for each in packages for kind in _FILES for name in each.get(kind, ())}
    return Listing(
        sorted(relative(file, watch.tree) for file in files if is_within(file, watch.tree)),
        _elsewhere(watch, packages),
        any("os/exec" in each.get("Imports", ()) for each in packages),
    )


def _elsewhere(watch: Watch, packages: list[dict[str, Any]]) -> dict[str, str]:
    """To depend on a released version of another module of the project is no mistake."""
    folders = {}
    for each in packages:
        module = each.get("Module", {})
        if not module.get("Replace", module).get("Version") and not is_within(each["Dir"], watch.tree):
            folders[each["ImportPath"].partition(" ")[0]] = each["Dir"]
    found = {}
    for path in watch.probes if folders else ():
        folder, name = os.path.split(os.path.join(watch.root, path))
        if path.endswith(".go") and (place := folders.get(import_path(folder))):
            found[path] = os.path.join(place, name)
    return found
