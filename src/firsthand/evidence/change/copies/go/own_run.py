"""Watching the check's own run: a `go` in front on the PATH gives `go test`, and nothing else, an overlay.

GOFLAGS would reach linters and the builds that tests start too. The steps of one check share one folder.
"""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from firsthand.evidence.change.copies.go.commands import Command
from firsthand.evidence.change.copies.go.probes import probed
from firsthand.evidence.change.copies.manifests import read
from firsthand.evidence.change.copies.model import Environment, Probes, Watch
from firsthand.files import which

# With coverage on, go builds from the files on disk whatever the overlay says.
_SHIM = """\
#!/bin/sh
PATH=${{PATH#{folder}/bin:}}
[ "$1" = test ] || exec {go} "$@"
case " $* $GOFLAGS ${{GOOS:+-exec}}" in
*" -cover"* | *" --cover"* | *-overlay* | *-toolexec* | *" -exec"* | *" -c "* | *" -o"[\\ =]* | *" -C"[\\ =]*) ;;
*)
    if /bin/sh -e {folder}/conditions </dev/null >/dev/null 2>&1; then
        shift
        echo >>{folder}/watched
        exec {go} test -overlay={folder}/overlay.json "$@"
    fi
esac
: >{folder}/missed
exec {go} "$@"
"""
# cgo's files do not build well from an overlay, and one more store in a function may tip what is allocated.
_TOUCHY_SOURCE = re.compile(r'(?m)^\s*(?:import\s+)?"C"\s*$|^//go:(?:nosplit|systemstack)')
_TOUCHY_TEST = re.compile(r"AllocsPer(?:Run|Op)")


def shared_folder(watch: Watch) -> Path:
    return Path(watch.notes).parent / "go"


def with_probes(watch: Watch, command: Command, start: str, env: Environment) -> Environment:
    """Called for each step. Where the probes could change the outcome, they are left to a run in the copy."""
    folder, go = shared_folder(watch), which("go", env)
    probes = {path: statements for path, statements in watch.probes.items() if statements and path.endswith(".go")}
    if sys.platform == "win32" or not go or not probes or any(_is_touchy(Path(watch.root, path)) for path in probes):
        return env
    shim = folder / "bin" / "go"
    is_first = not shim.exists()
    if is_first:
        shim.parent.mkdir(parents=True)
        _write_overlay(watch.root, probes, folder)
    # Code that does not compile is run as it is. `go test` finds in the cache whatever this compiles.
    build = [go, "list", "-export", "-test", f"-overlay={folder / 'overlay.json'}", *command.for_listing()]
    _append(folder / "conditions", f"cd {shlex.quote(start)}; {shlex.join(build)}")
    _append(folder / "steps", "")
    if not is_first:
        return env
    shim.write_text(_SHIM.format(folder=shlex.quote(str(folder)), go=shlex.quote(go)), encoding="utf-8")
    shim.chmod(0o700)
    if not os.access(shim, os.X_OK):
        return env  # The folder is mounted `noexec`.
    return env | {"PATH": f"{shim.parent}:{env['PATH']}"}


def was_watched(watch: Watch) -> bool:
    """Whether every `go test` of the check had the probes."""
    folder = shared_folder(watch)
    steps, watched = (len(read(str(folder / name))) for name in ("steps", "watched"))
    return 0 < steps <= watched and not (folder / "missed").exists()


def _write_overlay(root: str, probes: Probes, folder: Path) -> None:
    """It holds only while no earlier command of the check, such as a formatter, has rewritten these files."""
    overlay = {}
    for number, (path, statements) in enumerate(probes.items()):
        own, file, kept = os.path.join(root, path), folder / f"{number}.go", folder / f"{number}.own"
        shutil.copyfile(own, kept)
        _append(folder / "conditions", shlex.join(["cmp", own, str(kept)]))
        file.write_bytes(os.fsencode(f"//line {own}:1:1\n") + probed(root, path, statements, str(folder)))
        overlay[own] = str(file)
    (folder / "overlay.json").write_text(json.dumps({"Replace": overlay}), encoding="utf-8")


def _append(file: Path, line: str) -> None:
    with open(file, "ab") as opened:
        opened.write(os.fsencode(line + "\n"))


def _is_touchy(source: Path) -> bool:
    if _TOUCHY_SOURCE.search(read(str(source))):
        return True
    return any(_TOUCHY_TEST.search(read(str(test))) for test in source.parent.glob("*_test.go"))
