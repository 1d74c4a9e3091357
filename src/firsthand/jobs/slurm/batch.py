"""The supervisor inside a batch job. Its exit status is what Slurm's `afterok` sees."""

import json
import os
import signal
import sys

from firsthand.jobs.folder import Folder, Record
from firsthand.jobs.parent import Parent, adopt_orphans
from firsthand.jobs.records import outcome
from firsthand.jobs.slurm import VARIABLE_PREFIX, SharedFolder, endings, owner
from firsthand.text import count

RECORDING_TRIES = 30


def main() -> None:
    order = json.loads(sys.stdin.buffer.read())
    job = SharedFolder(order["root"], order["id"])
    if owner.propose(job, os.environ["SLURM_JOB_ID"]) != os.environ["SLURM_JOB_ID"]:
        sys.exit(1)  # Silently, as slurm.log speaks for the owner.
    try:
        os.mkdir(job.path("claim"))
    except FileExistsError:
        sys.exit("firsthand: this job has run before, so it is not run again.")
    for name in ("FIRSTHAND_PYTHON", "FIRSTHAND_PACKAGES"):
        del os.environ[name]
    carriers = [name for name in os.environ if name.startswith(VARIABLE_PREFIX)]
    given = dict(os.environ.pop(name).split("=", 1) for name in carriers)
    Batch(job, {**order, "env": {**os.environ, **order["env"], **given}}).run()
    sys.exit((job.read("result") or {}).get("state") != "succeeded")


class Batch(Parent):
    rest_seconds = 0.5  # Each look goes to the file server.

    def __init__(self, job: Folder, order: Record) -> None:
        control = os.pipe()
        os.set_blocking(control[1], False)
        super().__init__(job, order, adopt_orphans(), control)
        self._terminated, self._tries = False, 0
        signal.signal(signal.SIGTERM, self._on_term)

    def run(self) -> None:
        cards = os.environ.get("SLURM_JOB_GPUS", "").split(",")
        place = {"node": os.environ.get("SLURMD_NODENAME")}
        self._job.write("node", {**place, "gpus": [int(card) for card in cards if card.isdecimal()]})
        if stop := self._reason_to_stop():
            self._record(outcome(stop["state"], stop=stop))
        elif members := self._launch([]):
            result = self._supervise(members)
            # Slurm signals the command too, which may end before we hear of it.
            if not result["stopped_by"] and (stop := endings.notice(self._job)):
                result |= {"state": stop["state"], "stopped_by": stop["by"], "reason": stop["why"]}
            left = len(result["leftovers"])
            if left and not result["reason"]:
                result["reason"] = f"it left {count(left, 'program')} running, stopped as its allocation ended"
            self._record({**result, "leftovers": []})
            if left:
                members.stop(self._order["grace"], self._while_stopping)

    def _record_early(self, result: Record) -> None:
        """Not here: Slurm's notice may yet change the outcome, and a reader on another node could not look again."""

    def _keep_trying(self) -> bool:
        """Not for long, as it holds the allocation. Then the job is `lost`, which at least ends a wait."""
        self._tries += 1
        return self._tries < RECORDING_TRIES

    def _on_term(self, *_: object) -> None:
        self._terminated = True

    def _reason_to_stop(self) -> Record | None:
        stop = super()._reason_to_stop()
        if stop is None and self._terminated:
            unexplained = {"state": "cancelled", "by": "Slurm", "why": "the batch job was sent SIGTERM"}
            return {**(endings.notice(self._job) or unexplained), "grace": self._order["grace"]}
        return stop
