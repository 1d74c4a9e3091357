"""What each pipeline of a command line prints."""

from collections.abc import Sequence

from firsthand.argv.values import base_name, is_glob, known
from firsthand.shell.summary import interpret
from firsthand.shell.trace import Pipeline, Stage
from firsthand.shell.views import glue
from firsthand.shell.views.model import JOIN, Output, Search, Step, View
from firsthand.shell.views.programs import steps_of


def outputs_of(command: str) -> tuple[Output, ...]:
    shell, _ = interpret(command)
    last_writes = {base_name(write.path): index for index, write in enumerate(shell.writes) if write.path}
    outputs = []
    for pipeline in shell.pipelines:
        what = _printed(pipeline)
        # A file that is written after it was shown no longer has the lines where they were.
        if isinstance(what, View) and any(last_writes.get(base_name(p), -1) >= pipeline.writes for p in what.paths):
            what = None
        if what is None:
            outputs.append(Output(None))
        elif what != "":
            outputs.append(Output(what, pipeline.certain))
    return tuple(outputs)


def _printed(pipeline: Pipeline) -> View | str | None:
    what: View | str | None = _view(pipeline.stages)
    only, *others = pipeline.stages
    if what is None and only.argv and not others:
        what = glue.printed(only.argv)
        if only.output == "hidden" and (what is not None or steps_of(only.argv)):
            return ""
    if pipeline.repeated_for is None:
        return what
    # Each file of a glob goes through the loop's body alone.
    if isinstance(what, View) and is_glob(pipeline.repeated_for) and what.paths == (pipeline.repeated_for,):
        return what._replace(each=True)
    return None


def _view(stages: Sequence[Stage]) -> View | None:
    steps: list[Step] = []
    paths: list[str] | None = None
    cwd = None
    for index, stage in enumerate(stages):
        handed = glue.handed_files(stage.argv)
        found = steps_of(stage.argv if handed is None else handed)
        if not found or stage.output != "shown":
            paths = None
            continue
        more, files = found
        search = more[0] if isinstance(more[0], Search) else None
        if handed is not None:
            paths = None
            if search and not files:
                steps, paths = [search._replace(recursive=True)], []
        elif files and files != ["-"]:
            steps, paths = more, files
        elif stage.input is not None:
            steps, paths = [JOIN, *more], [stage.input]
        elif search and search.recursive and (index == 0 or search.program != "rg"):
            steps, paths = more, []
        else:
            steps += more
            continue
        cwd = stage.cwd
    if paths is None or "-" in paths or not all(map(known, paths)):
        return None
    return View(cwd, tuple(paths), (steps[0], *(step for step in steps[1:] if step != JOIN)))
