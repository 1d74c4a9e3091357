"""What the interpreter notes of the commands that print, for `views` to read.

These are plain classes, which cost a hook less to define and to change than named tuples.
"""


class Stage:
    """One program in a pipeline, with its wrappers taken off. No `argv` stands for anything at all."""

    def __init__(self, argv: list[str], cwd: str | None) -> None:
        self.argv, self.cwd = argv, cwd
        self.input: str | None = None  # the file of a `<`; `opaque` for a heredoc
        self.output = "shown"  # or "errors" after `>&2`, or "hidden"


class Pipeline:
    def __init__(self, stages: list[Stage], writes: int) -> None:
        self.stages = stages
        self.writes = writes  # how many of the line's writes come before it
        self.certain = True  # False if an earlier failure or a condition can skip it
        self.repeated_for: str | None = None  # in a loop that is not unrolled, the value of its variable
