"""Starting the command as the supervisor's own child."""

import os
import signal
import sys
import time
from contextlib import suppress

from firsthand.jobs import processes
from firsthand.jobs.family import SPARE_DESCRIPTOR
from firsthand.jobs.folder import Device, Folder, Record
from firsthand.jobs.handover import TOKEN_VARIABLE

if sys.platform != "win32":
    import fcntl


def our_variables(job: Folder, order: Record, gpus: list[Device]) -> dict[str, str]:
    ours = {"FIRSTHAND_JOB_ID": job.id, TOKEN_VARIABLE: os.urandom(12).hex(), "PWD": order["cwd"]}
    if gpus:
        # The indexes are nvidia-smi's, which counts in bus order.
        ours |= {"CUDA_VISIBLE_DEVICES": ",".join(map(str, gpus)), "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    return ours


def launch(job: Folder, order: Record, gpus: list[Device]) -> tuple[int, str]:
    """Return the child's pid, and why it could not become the command, if it could not."""
    ours = our_variables(job, order, gpus)
    table = processes.table()
    supervisor = processes.identity(table)
    started = {"at": time.time(), "gpus": gpus, "token": ours[TOKEN_VARIABLE], "supervisor": supervisor}
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.write(writer, _become(job, order, order["env"] | ours, started, table).encode(errors="replace"))
        finally:
            os._exit(127)
    os.close(writer)
    with open(reader, "rb") as failure:  # It closes unwritten when exec succeeds.
        return pid, failure.read().decode()


def _become(job: Folder, order: Record, env: dict[str, str], started: Record, table: processes.Table) -> str:
    step = "prepare the job"
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        for number in signal.valid_signals():
            with suppress(OSError, ValueError):
                signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        log = os.open(job.path("log"), os.O_WRONLY | os.O_APPEND)
        if job.lockable:
            fcntl.flock(log, fcntl.LOCK_EX)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(log, 1)
        os.dup2(log, 2)
        with suppress(OSError):
            fcntl.fcntl(log, fcntl.F_DUPFD, SPARE_DESCRIPTOR)
        pid, born = processes.identity(table)
        # The child writes this itself, so that no command ever runs unrecorded, whenever the supervisor dies.
        job.write("started", {**started, "pid": pid, "born": born})
        step = f"enter the working folder {order['cwd']}"
        os.chdir(order["cwd"])
        step = "start the program"
        os.execvpe(order["argv"][0], order["argv"], env)
    except Exception as error:
        return f"cannot {step}: {getattr(error, 'strerror', None) or type(error).__name__}"
