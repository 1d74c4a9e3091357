"""A job's status in words."""

import time

from firsthand.jobs.folder import Record
from firsthand.text import one_line, some

WOKE = {"pattern": "the pattern appeared", "port": "the port is open", "timeout": "the wait timed out"}


def summary(status: Record) -> str:
    name = f" ({one_line(status['name'], 40)})" if status["name"] else ""
    parts = [f"job {status['id']}{name} {outcome(status)}"]
    if seconds := duration(status):
        parts[0] += f" {'for' if status['state'] == 'running' else 'after'} {seconds}"
    if status["stopped_by"]:
        parts.append(f"stopped by {one_line(status['stopped_by'], 60)}: {one_line(status['reason'], 200)}")
    elif status["reason"]:
        parts.append(one_line(status["reason"], 300))
    if status["state"] == "succeeded" and status.get("hidden"):
        parts.append(f"but {one_line(status['hidden'], 200)}, so read the log")
    if status.get("node") and status["state"] == "running":
        parts.append(f"Slurm job {status['slurm_id']} on {one_line(status['node'], 60)}")
    if status["gpus"] and status["state"] == "running":
        parts.append(f"on GPU {', '.join(map(str, status['gpus']))}")
    if status["leftovers"]:
        names = some([f"{each['name']} (pid {each['pid']})" for each in status["leftovers"]])
        parts.append(f"it left {names} running, which a cancel stops")
    return "; ".join(parts)


def outcome(status: Record) -> str:
    if status["state"] == "signalled":
        return f"signalled ({status['signal_name']})"
    failed = status["state"] == "failed" and status["exit_code"] is not None
    return f"failed (exit {status['exit_code']})" if failed else str(status["state"])


def duration(status: Record) -> str:
    """Empty when it never started, or nobody saw it end."""
    end = time.time() if status["state"] == "running" else status["ended_at"]
    if not status["started_at"] or not end:
        return ""
    seconds = max(0, end - status["started_at"])
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def after_waiting(status: Record, awaited: bool) -> tuple[str, bool]:
    """What to say, and whether it is a success. `awaited`: the wait was for a pattern or a port."""
    woke, well = status["woke"], status["state"] in ("running", "succeeded")
    why = WOKE.get(woke, "it ended first" if awaited and woke == "ended" else "")
    if status.get("port_taken"):
        why += ", and the port is held by a process outside the job"
    line = f": {one_line(status['line'], 200)}" if woke == "pattern" else ""
    text = f"{summary(status)}; {why}{line}" if why else summary(status)
    return text, well and (woke in ("pattern", "port") if awaited else woke == "ended")
