"""Runs inside a new network namespace: starts the scripted model and the host. A plan in, what happened out."""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from model import Model


def bring_up_loopback():
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP; `ip` is not on every machine
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def kill_server(host):
    """Kill the `firsthand serve` that this host started."""
    servers = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((process / "stat").read_text().rpartition(")")[2].split()[1])
            if parent == host and (process / "cmdline").read_bytes().endswith(b"\0serve\0"):
                servers.append(process)
    (server,) = servers
    os.kill(int(server.name), signal.SIGKILL)
    while server.exists():
        time.sleep(0.01)


def main():
    plan = json.load(sys.stdin)
    bring_up_loopback()
    model = Model(plan["port"], plan["scripts"], lambda step: step.get("kill_server") and kill_server(host.pid))
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        host = subprocess.Popen(plan["argv"], cwd=plan["cwd"], env=plan["env"], start_new_session=True, **streams)
        try:
            host.wait(plan["timeout"])
        except subprocess.TimeoutExpired:
            os.killpg(host.pid, signal.SIGKILL)
        status = host.wait()
        log.seek(0)
        json.dump({"status": status, "output": log.read(), "requests": model.requests}, sys.stdout)


if __name__ == "__main__":
    main()
