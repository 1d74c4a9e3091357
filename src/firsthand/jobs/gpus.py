"""Which GPUs a request may be given: whole cards by nvidia-smi's index, and MIG devices by their UUID."""

import os
import re
import sys
from contextlib import suppress
from typing import NamedTuple

from firsthand.files import which
from firsthand.jobs.folder import Device
from firsthand.jobs.request import JobError, Request

QUERY = ("--query-gpu=index,uuid", "--format=csv,noheader")
QUERY_SECONDS = 20


class Card(NamedTuple):
    uuid: str
    devices: list[Device]  # its own index or, once it is split, only its MIG devices


def pool(request: Request) -> tuple[int, list[Device]]:
    """How many devices it needs, and from which."""
    if not request.gpus and not request.gpu_indexes:
        return 0, []
    cards = _cards()
    visible = _visible(cards, os.environ.get("CUDA_VISIBLE_DEVICES"))
    wanted = list(dict.fromkeys(request.gpu_indexes))
    count = len(wanted) or request.gpus
    whole: list[Device] = [device for device in visible if isinstance(device, int)]
    if count == 1:
        choices = [device for device in visible if not wanted or _is_on(cards.get(wanted[0]), device)]
    elif wanted:
        choices = [index for index in wanted if index in whole]
    elif count <= len(whole):
        choices = whole
    else:  # CUDA does not mix the two kinds.
        choices = [device for device in visible if device not in whole]
    if len(choices) < count:
        there = f"GPU {', '.join(map(str, visible))}" if visible else "none"
        raise JobError(
            "invalid_request",
            f"it can never be granted: nvidia-smi and CUDA_VISIBLE_DEVICES leave {there}. Ask for what is there.",
        )
    return count, choices


def _is_on(card: Card | None, device: Device) -> bool:
    return card is not None and device in card.devices


def _cards() -> dict[int, Card]:
    rows = re.findall(r"^ *(\d+)(?:, *(\S+))?", _nvidia_smi(*QUERY), re.MULTILINE)
    split = _mig_devices()
    return {int(index): Card(uuid, split.get(int(index)) or [int(index)]) for index, uuid in rows}


def _mig_devices() -> dict[int, list[Device]]:
    """No query names them. The listing has them indented under their card."""
    found: dict[int, list[Device]] = {}
    devices: list[Device] = []
    with suppress(JobError):
        for line in _nvidia_smi("-L").splitlines():
            if card := re.match(r"GPU (\d+):", line):
                devices = found.setdefault(int(card[1]), [])
            elif device := re.search(r"\(UUID: (MIG-[^)\s]+)\)", line):
                devices.append(device[1])
    return found


def _nvidia_smi(*arguments: str) -> str:
    import subprocess

    query = ["nvidia-smi", *arguments]
    try:
        if sys.platform == "win32":  # It would look in the working folder first.
            query[0] = which(query[0]) or os.path.join(os.environ["SYSTEMROOT"], "System32", query[0])
        done = subprocess.run(query, stdin=subprocess.DEVNULL, capture_output=True, timeout=QUERY_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        why = "is not on PATH" if isinstance(error, FileNotFoundError) else "failed or hung"
        raise JobError("invalid_request", f"nvidia-smi {why}, so no GPU can be granted. Check the driver.") from error
    return done.stdout.decode(errors="replace")


def _visible(cards: dict[int, Card], setting: str | None) -> list[Device]:
    """As CUDA reads the variable: indexes or UUID prefixes, up to the first item that names no device."""
    every = [device for index in sorted(cards) for device in cards[index].devices]
    if setting is None:
        return every
    visible: list[Device] = []
    found: list[list[Device]]
    for item in map(str.strip, setting.split(",")):
        if item.startswith("MIG-"):
            exact: list[list[Device]] = [[device] for device in every if device == item]
            found = exact or [[device] for device in every if str(device).startswith(item)]
        else:
            found = [
                card.devices
                for index, card in cards.items()
                if item == str(index) or (item.startswith("GPU-") and card.uuid.startswith(item))
            ]
        if len(found) != 1:
            break
        visible += found[0]
    return list(dict.fromkeys(visible))
