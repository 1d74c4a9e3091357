"""Runs as the first process of new namespaces: a real sshd and a real one-node Slurm on loopback, in one folder.

ssh goes through a relay, which drops every connection for as long as the file `cut` exists.
"""

import os
import select
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

RELAY_PORT, SSHD_PORT = 2223, 2222
SSHD = """
ListenAddress 127.0.0.1:2222
HostKey {d}/host_key
AuthorizedKeysFile {d}/user_key.pub
PidFile none
UsePAM no
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
Banner {d}/banner
AcceptEnv FIRSTHAND_HOME
SetEnv HOME={d}/far PATH={d}/bin:/usr/bin:/bin SLURM_CONF={d}/slurm.conf LANG=C.UTF-8
"""
SSH = """
Host box
HostName 127.0.0.1
Port 2223
IdentityFile {d}/user_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {d}/known_hosts
GlobalKnownHostsFile /dev/null
"""
SLURM = """
ClusterName=t
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={d}/munge/sock
StateSaveLocation={d}/state
SlurmdSpoolDir={d}/spool
SlurmctldPidFile={d}/ctld.pid
SlurmdPidFile={d}/d.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
GresTypes=gpu
MailProg=/bin/true
KillWait=5
MessageTimeout=5
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=4096 Gres=gpu:2
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=short Nodes=localhost MaxTime=5 State=UP
"""


def prepare(d):
    for name in ("state", "spool", "munge", "far", "bin"):
        (d / name).mkdir()
    for name, text in {"sshd_config": SSHD, "ssh_config": SSH, "slurm.conf": SLURM}.items():
        (d / name).write_text(text.format(d=d))
    (d / "gres.conf").write_text(f"NodeName=localhost Name=gpu File={d}/gpu[0-1]\n")
    for index, minor in enumerate((3, 5)):
        os.mknod(d / f"gpu{index}", stat.S_IFCHR | 0o666, os.makedev(1, minor))
    (d / "banner").write_text("Authorised use only.\n")
    (d / "far/.bashrc").write_text("""printf 'Welcome!\\n{"result": "no line end"}'\n""")
    # A Python without firsthand or any of its packages.
    (d / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    (d / "bin/nvidia-smi").write_text("#!/bin/sh\nprintf '0, GPU-aaaa-1\\n1, GPU-bbbb-2\\n'\n")
    (d / "bin/nvidia-smi").chmod(0o755)
    script = """
        mount -t tmpfs tmpfs /run; mkdir /run/sshd
        hostname localhost; ip link set lo up
        ip addr add 127.0.0.2/8 dev lo  # Slurm cannot resolve its own name with only one address.
        for key in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -C test -f $key; done
        echo "[127.0.0.1]:2223 $(cat host_key.pub)" >known_hosts
        mungekey -c -k munge/key
    """
    subprocess.run(["sh", "-ec", script], cwd=d, check=True)


def carry(near, cut):
    with suppress(OSError), near, socket.create_connection(("127.0.0.1", SSHD_PORT)) as far:
        other = {near: far, far: near}
        for end in other:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while not cut.exists():
            for end in select.select(list(other), [], [], 0.05)[0]:
                data = end.recv(1 << 16)
                if not data or cut.exists():
                    return
                other[end].sendall(data)


def relay(listener, cut):
    while True:
        threading.Thread(target=carry, args=(listener.accept()[0], cut), daemon=True).start()


def main():
    d = Path(sys.argv[1])
    prepare(d)
    log = (d / "log").open("ab")
    munge = [f"--{option}={d}/munge/{name}" for option, name in (("key-file", "key"), ("socket", "sock"))]
    munge += [f"--{name}-file={d}/munge/{name}" for name in ("pid", "seed")]
    streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
    subprocess.Popen(["munged", "-F", "--force", *munge], **streams)
    while not (d / "munge/sock").exists():
        time.sleep(0.02)
    for argv in (["/usr/sbin/sshd", "-De", "-f", d / "sshd_config"], ["slurmctld", "-Dc"], ["slurmd", "-D"]):
        subprocess.Popen(argv, **streams)
    threading.Thread(
        target=relay, args=(socket.create_server(("127.0.0.1", RELAY_PORT)), d / "cut"), daemon=True
    ).start()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Orphans come to us.
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
