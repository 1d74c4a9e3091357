"""What a test run reported, in no runner's words."""

from typing import Literal, NamedTuple


class Failure(NamedTuple):
    id: str  # the runner's full name for it, the same in every run and in every reporter of that runner
    name: str = ""  # the test's own name or title, without class, suite or parameters; empty if a whole file failed
    path: str = ""  # the test's file as printed, when the output tells
    # import: a test file could not be loaded or compiled because a module or a name that it uses does not exist.
    kind: Literal["failure", "error", "import"] = "failure"
    message: str = ""


class Report(NamedTuple):
    """The sum of all runs in one output."""

    runners: tuple[str, ...] = ()
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0  # also todo, ignored and expected failures
    deselected: int = 0
    failures: tuple[Failure, ...] = ()  # one for each failure and error that the output names
    complete: bool = False  # every run that began also printed its closing summary
    stopped_early: bool = False  # it left tests out after a failure: `-x`, `--bail`, a later cargo target
    usage_error: str = ""  # the runner refused its options, or was not there
    by_package: bool = False  # some passes are whole Go packages or tox environments, so they are no count of tests
