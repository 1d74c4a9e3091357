"""Which GPUs a request may be given."""

import os
import re
import sys

from firsthand.files import which
from firsthand.jobs.request import JobError, Request

QUERY = ("nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader")
QUERY_SECONDS = 20


def pool(request: Request) -> tuple[int, list[int]]:
    """How many cards it needs, and from which. Indexes are nvidia-smi's."""
    if not request.gpus and not request.gpu_indexes:
        return 0, []
    visible = _visible(_inventory(), os.environ.get("CUDA_VISIBLE_DEVICES"))
    wanted = list(dict.fromkeys(request.gpu_indexes))
    if request.gpus > len(visible) or not set(wanted) <= set(visible):
        there = f"GPU {', '.join(map(str, visible))}" if visible else "none"
        raise JobError(
            "invalid_request",
            f"it can never be granted: nvidia-smi and CUDA_VISIBLE_DEVICES leave {there}. Ask for what is there.",
        )
    return len(wanted) or request.gpus, wanted or visible


def _inventory() -> dict[int, str]:
    import subprocess

    query = list(QUERY)
    try:
        if sys.platform == "win32":  # It would look in the working folder first.
            query[0] = which(query[0]) or os.path.join(os.environ["SYSTEMROOT"], "System32", query[0])
        done = subprocess.run(query, stdin=subprocess.DEVNULL, capture_output=True, timeout=QUERY_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        why = "is not on PATH" if isinstance(error, FileNotFoundError) else "failed or hung"
        raise JobError("invalid_request", f"nvidia-smi {why}, so no GPU can be granted. Check the driver.") from error
    rows = re.findall(r"^ *(\d+)(?:, *(\S+))?", done.stdout.decode(errors="replace"), re.MULTILINE)
    return {int(index): uuid for index, uuid in rows}


def _visible(inventory: dict[int, str], setting: str | None) -> list[int]:
    """As CUDA reads the variable: indexes or UUID prefixes, up to the first item that names no card."""
    if setting is None:
        return sorted(inventory)
    visible = []
    for item in map(str.strip, setting.split(",")):
        found = [
            index
            for index, uuid in inventory.items()
            if item == str(index) or (item[:4] == "GPU-" and uuid.startswith(item))
        ]
        if len(found) != 1:
            break
        visible += found
    return list(dict.fromkeys(visible))
