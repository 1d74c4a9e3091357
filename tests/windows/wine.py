"""A Windows CPython under Wine that runs the functions it is sent, in a scratch prefix and a network of its own."""

import json
import os
import platform
import select
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
INSTALL = (CHECKOUT / os.environ.get("FIRSTHAND_TEST_HOSTS", ".hosts") / "wine").resolve()
UNSUITED = "Wine runs Windows' CPython only on Linux on x86-64"
# Runs in the new namespace. Python on Wine cannot start with a file as its stderr.
ENTER = """
import os, sys
sys.path.insert(0, sys.argv[1])
from inside import bring_up_loopback
bring_up_loopback()
os.execvp("wine", ["wine", *sys.argv[2:]])
"""


def obstacle():
    """Why this machine cannot run the tests, or None."""
    from tests.rig import UNSHARE

    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return UNSUITED
    if not shutil.which("wine") or not (INSTALL / "prefix/ready").exists():
        return f"Wine is not set up: install it, and run scripts/install-wine.sh {INSTALL.parent}"
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        return "this machine cannot make a network namespace with unshare"
    return None


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, scratch):
        from tests.rig import UNSHARE

        # Each prefix has a server of its own. Only the registry needs copying.
        prefix = scratch / "prefix"
        (prefix / "dosdevices").mkdir(parents=True)
        for name in ("system.reg", "user.reg", "userdef.reg", ".update-timestamp"):
            shutil.copy(INSTALL / "prefix" / name, prefix)
        (prefix / "drive_c").symlink_to(INSTALL / "prefix/drive_c")
        (prefix / "dosdevices/c:").symlink_to("../drive_c")
        (prefix / "dosdevices/z:").symlink_to("/")
        self._env = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=;winemenubuilder.exe=d",
            "PYTHONPATH": f"{windows_path(CHECKOUT / 'src')};{windows_path(CHECKOUT)}",
        }
        python = [INSTALL / "python/python.exe", "-m", "tests.windows.resident"]
        command = [*UNSHARE, sys.executable, "-c", ENTER, CHECKOUT / "tests/rig", *python]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._process = subprocess.Popen(command, cwd=scratch, env=self._env, bufsize=0, **pipes)

    def call(self, function, folder, **arguments):
        """Run `function(Box(folder), **arguments)` on Windows, and return what it returns."""
        message = [function.__module__, function.__name__, windows_path(folder), arguments]
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        said = b""
        # Wine's own programs keep the pipe open, so its end does not show that Python has gone.
        while (ready := select.select([self._process.stdout], [], [], 1)[0]) or self._process.poll() is None:
            line = self._process.stdout.readline() if ready else b""
            if line.startswith(b'{"failure"'):
                reply = json.loads(line)
                assert not reply["failure"], reply["failure"]
                return reply["value"]
            if ready and not line:
                break
            said += line
        raise AssertionError(f"Windows' Python has ended: {said.decode(errors='replace')}")

    def close(self):
        subprocess.run(["wineserver", "-k"], env=self._env, capture_output=True)
        self._process.kill()
        with self._process:
            pass
