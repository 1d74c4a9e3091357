"""Failures that are expected. Each message names the cause and the next step, and is shown without a traceback."""


class FirsthandError(Exception):
    """The request was refused or could not be carried out."""

    exit_status = 1
    token = "failed"  # for programs


class UsageError(FirsthandError):
    """A bad argument or a bad setting."""

    exit_status = 2
    token = "invalid_request"


class StateError(FirsthandError):
    """firsthand's own files cannot be used: locked, damaged, too new or on a full disk."""


class OutOfTime(StateError):
    """A hook has used the time that its host gives it."""

    def __init__(self, work: str) -> None:
        super().__init__(f"Time ran out, so {work} was skipped. Progress is kept; `firsthand doctor` says more.")
