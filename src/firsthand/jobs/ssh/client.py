"""The jobs of a target that is reached by SSH. They live there; nothing here remembers their state."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import nullcontext
from hashlib import sha256
from typing import Any

from firsthand.config.targets import Target
from firsthand.jobs.folder import Record
from firsthand.jobs.reading import Excerpt
from firsthand.jobs.records import unreachable
from firsthand.jobs.request import MAX_GRACE, JobError, Limits, Request, key_warning, validate
from firsthand.jobs.ssh import link, runner
from firsthand.jobs.ssh.link import Unreachable
from firsthand.jobs.ssh.unanswered import key_for

START_TRIES = 3
# A far process whose link broke notices only when it answers, so no call blocks for longer.
LONGEST_CALL = 300
LONGEST_PAUSE = 15


class SshJobs:
    def __init__(self, target: Target, state: str, limits: Limits, release: str) -> None:
        """`state` is a folder of ours on this machine, and `release` is firsthand's version."""
        self._runner = runner.version(release)
        self._target, self._state, self._limits = target, state, limits

    def setup(self) -> Record:
        return {**self._call("setup", {}, files=runner.files()), "runner": self._runner}

    def start(self, request: Request, wait: float = 0) -> Record:
        """Every start has a key, so that it can be sent again when its reply is lost."""
        validate(request, scheduled=bool(self._target.scheduler))
        fields = {**request._asdict(), "env": dict(request.env), "announce": False}
        del fields["after_any"]
        # It is the same start from a new session, or from the shell instead of the tool.
        same = {**fields, "by": "", "grace": float(request.grace), "timeout": float(request.timeout or 0)}
        digest = sha256(json.dumps([self._target.name, same], sort_keys=True).encode()).hexdigest()
        # No error says what an earlier try did, and a key that started nothing does no harm.
        folder = os.path.join(self._state, "unanswered")
        try:
            with nullcontext((request.key, False)) if request.key else key_for(folder, digest) as (key, earlier):
                status, retried = self._send_start({**fields, "key": key})
        except Unreachable as error:
            if error.lasting:
                raise
            advice = "If it did start, the same start again returns that job and runs nothing twice."
            raise Unreachable(f"{error.problem} {advice}", lasting=False) from None
        warnings = [text for text in status["warnings"] if text != key_warning(status["id"])]
        if len(warnings) < len(status["warnings"]) and (earlier or not retried):
            cause = "The same start was sent before and its reply was lost" if earlier else "Its key names this job"
            warnings.append(f"{cause}, so nothing new was started.")
        try:
            status = self._wait(status["id"], wait, reached=True) if wait else status
        except JobError as error:  # It has started, so an error would invite a second run.
            status = unreachable(status["id"], error.problem)
        return {**status, "warnings": warnings}

    def status(self, job_id: str) -> Record:
        try:
            return dict(self._call("status", {"job_id": job_id}))
        except Unreachable as error:
            return unreachable(job_id, error.problem)

    def wait(
        self, job_id: str, timeout: float | None = None, pattern: re.Pattern[str] | None = None, port: int | None = None
    ) -> Record:
        return self._wait(job_id, timeout, timeout is not None, pattern and [pattern.pattern, pattern.flags], port)

    def logs(self, job_id: str, budget: int, tail: int | None = None, cursor: int | None = None) -> Excerpt:
        return Excerpt(*self._call("logs", {"job_id": job_id, "budget": budget, "tail": tail, "cursor": cursor}))

    def follow(self, job_id: str, cursor: int, budget: int) -> Iterator[Excerpt]:
        pauses = _pauses()
        while True:
            arguments = {"job_id": job_id, "cursor": cursor, "budget": budget, "seconds": LONGEST_CALL}
            try:
                answer = self._call("more", arguments, LONGEST_CALL)
            except Unreachable as error:
                if error.lasting:
                    raise
                time.sleep(next(pauses))
                continue
            excerpt = Excerpt(*answer["excerpt"])
            yield excerpt
            if answer["ended"]:
                return
            cursor, pauses = excerpt.cursor, _pauses()
            time.sleep(0 if excerpt.more else 0.2)  # Each call starts a Python there.

    def cancel(self, job_id: str, by: str, why: str = "", grace: float | None = None) -> Record:
        arguments = {"job_id": job_id, "by": by, "why": why, "grace": grace}
        return dict(self._call("cancel", arguments, MAX_GRACE))

    def list(self, project: str | None = None, name: str | None = None, limit: int = 20) -> list[Record]:
        return [*self._call("list", {"project": project, "name": name, "limit": limit})]

    def collect(self) -> Record:
        return dict(self._call("collect", {}))

    def _send_start(self, fields: Record) -> tuple[Record, bool]:
        """The status, and whether it took more than one try."""
        pauses = _pauses()
        for tried in range(START_TRIES - 1):
            try:
                return self._call("start", fields), tried > 0
            except Unreachable as error:
                if error.lasting:
                    raise
                time.sleep(next(pauses))
        return self._call("start", fields), True

    def _wait(
        self, job_id: str, timeout: float | None, reached: bool, pattern: object = None, port: int | None = None
    ) -> Record:
        """An outage is waited out, unless the wait has no end and the target never answered at all."""
        deadline, pauses = time.monotonic() + (float("inf") if timeout is None else timeout), _pauses()
        if not reached and (status := self.status(job_id))["state"] == "unreachable":
            return {**status, "woke": "unreachable"}
        while True:
            seconds = max(0, min(deadline - time.monotonic(), LONGEST_CALL))
            arguments = {"job_id": job_id, "timeout": seconds, "pattern": pattern, "port": port}
            try:
                status, pauses = self._call("wait", arguments, seconds), _pauses()
            except Unreachable as error:
                status = {**unreachable(job_id, error.problem), "woke": "unreachable" if error.lasting else "timeout"}
                time.sleep(0 if error.lasting else max(0, min(next(pauses), deadline - time.monotonic())))
            if status["woke"] != "timeout" or time.monotonic() >= deadline:
                return status

    def _call(self, verb: str, arguments: Record, seconds: float = 0, **more: object) -> Any:
        target = self._target
        request = {"verb": verb, "arguments": arguments, "runner": self._runner, "needs": runner.NEEDS_PYTHON}
        request |= {"scheduler": target.scheduler, "sbatch_options": target.sbatch_options}
        reply = link.exchange(target, self._state, {**request, "limits": self._limits._asdict(), **more}, seconds)
        if "result" in reply:
            return reply["result"]
        if "error" in reply:
            raise JobError(reply["error"], f"on {target.name}, {reply['problem']}")
        if "old_python" in reply:
            problem = f"{target.name} has Python {reply['old_python']}, and the runner needs 3.11 or later."
            raise JobError("version_mismatch", f"{problem} Set `python` for this target to the path of one.")
        advice = f"Run `firsthand job setup {target.name}`."
        if not reply["runners"]:
            raise JobError("runner_missing", f"{target.name} has no runner yet. {advice}")
        problem = f"the runner on {target.name} is {reply['runners'][-1]}, and this firsthand is {self._runner}."
        raise JobError("version_mismatch", f"{problem} {advice} Its jobs are kept.")


def _pauses() -> Iterator[float]:
    pause = 0.25
    while True:
        yield pause
        pause = min(pause * 2, LONGEST_PAUSE)
