"""The first code on the far side. It travels with each request, and must parse on any Python 3.

It installs the runner or finds it, lets it answer, and prints the reply on a marked line, apart from any banner.
"""

import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def state_folder() -> str:
    """Where a firsthand on this machine would keep its state, so that both share one queue and its GPU locks."""
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    parent = os.environ.get("XDG_STATE_HOME") or usual
    return os.path.abspath(os.path.expanduser(os.environ.get("FIRSTHAND_HOME") or os.path.join(parent, "firsthand")))


def install(folder: str, files: "dict[str, str]") -> None:
    """Whole or not at all. Other versions stay, as running supervisors still load from them."""
    import shutil

    draft = os.path.join(os.path.dirname(folder), ".draft-" + os.urandom(4).hex())
    umask = os.umask(0o077)
    try:
        for name, text in files.items():
            os.makedirs(os.path.dirname(os.path.join(draft, name)), exist_ok=True)
            with open(os.path.join(draft, name), "wb") as file:
                file.write(text.encode())
        if os.path.isdir(folder):
            os.rename(folder, draft + ".old")
        os.rename(draft, folder)
    finally:
        os.umask(umask)
        for leftover in (draft, draft + ".old"):
            shutil.rmtree(leftover, ignore_errors=True)


def answer(request: "dict[str, Any]") -> "dict[str, Any]":
    python = ".".join(map(str, sys.version_info[:3]))
    if list(sys.version_info[:2]) < request["needs"]:
        return {"old_python": python}
    runners = os.path.join(state_folder(), "runners")
    folder = os.path.join(runners, request["runner"])
    if "files" in request:
        install(folder, request["files"])
    if not os.path.isdir(folder):
        names = [name for name in os.listdir(runners) if name[0] != "."] if os.path.isdir(runners) else []
        return {"runners": sorted(names, key=lambda name: os.path.getmtime(os.path.join(runners, name)))}
    sys.path.insert(0, folder)
    from firsthand.jobs.ssh.far import serve

    return serve(request, state_folder())


def main(request: "dict[str, Any]") -> None:
    try:
        reply = answer(request)
    except OSError as error:
        reply = {"error": "io_error", "problem": str(error) + ". Fix that first."}
    sys.stdout.write("\n" + request["mark"] + json.dumps(reply) + "\n")
