"""The JUnit files that Maven and Gradle write unasked, read together with what the build printed.

Gradle prints no passes, nor does `mvn -q`, so the files give the counts. Only the output tells whether the build
ended, and whether Gradle kept a task's earlier results because nothing that they depend on had changed.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from firsthand.runners.reports.files import read_files
from firsthand.runners.reports.lines import lines
from firsthand.runners.reports.model import Failure, Report
from firsthand.runners.reports.output import read_output
from firsthand.runners.reports.reader import total

_TASK = re.compile(r"> Task ((?::[^: ]+)+)(?: ([A-Z-]+))?$")
_ENDED = re.compile(r"BUILD (?:SUCCESSFUL|FAILED) in |\[\w+\] BUILD (?:SUCCESS|FAILURE)$|\d+ actionable tasks?: ")
_BROKE = re.compile(r"BUILD FAILED in |\[\w+\] BUILD FAILURE$|\[ERROR\] Failed to execute goal ")


def read_build(
    output: Iterable[str], folder: str, paths: Iterable[str], fresh: Collection[str], exit_code: int | None
) -> Report | None:
    """`paths` are the files that match the runner's `report_files`; `fresh` are those that this run wrote."""
    log = _Log()
    printed = read_output(log.watch(output))
    filed = []
    for path in sorted(paths):
        # MODULE/build/test-results/TASK/FILE, or MODULE/target/surefire-reports/FILE
        file = Path(os.path.relpath(path, folder))
        by_gradle = file.parent.parent.name == "test-results"
        module = file.parents[3] if by_gradle else file.parents[2]
        if path in fresh or (by_gradle and log.kept(module, file.parent.name)):
            report = read_files([path])
            filed.append(report._replace(failures=tuple(_placed(each, folder, module) for each in report.failures)))
    if not filed:
        return printed or (Report(complete=True) if log.outcomes and log.ended else None)
    report = total(filed)
    if printed and printed.failed + printed.errors > report.failed + report.errors:
        return printed
    # A build that broke without a failing test, or whose end nobody saw, may have left modules out.
    whole = exit_code == 0 or (log.ended and not log.broke) or bool(report.failed or report.errors)
    if printed and not printed.complete:
        whole = False
    return report._replace(complete=whole, stopped_early=bool(printed and printed.stopped_early))


class _Log:
    def __init__(self) -> None:
        self.outcomes: dict[str, str] = {}
        self.ended = self.broke = False

    def watch(self, output: Iterable[str]) -> Iterator[str]:
        for line in lines(output):
            if task := _TASK.match(line):
                self.outcomes[task[1]] = task[2] or ""
            self.ended |= bool(_ENDED.match(line))
            self.broke |= bool(_BROKE.match(line))
            yield line + "\n"

    def kept(self, module: Path, task: str) -> bool:
        """A project is named after its folder, with or without the folders above it."""
        names = (":".join(("", *module.parts, task)), f":{module.name}:{task}", f":{'-'.join(module.parts)}:{task}")
        outcome = next((self.outcomes[name] for name in names if name in self.outcomes), "")
        return outcome in ("UP-TO-DATE", "FROM-CACHE")


def _placed(failure: Failure, folder: str, module: Path) -> Failure:
    """With its module in its id, and its class's source file."""
    owner = re.split(r"[$(\[ ]", failure.id)[0]
    if "$" not in failure.id:
        owner = owner.rpartition(".")[0]
    if re.fullmatch(r"\w+(?:\.\w+)*", owner):
        for source in Path(folder, module).glob(f"src/*/*/{owner.replace('.', '/')}.*"):
            failure = failure._replace(path=str(source))
    if module.parts:
        failure = failure._replace(id=f"{module.as_posix()}: {failure.id}")
    return failure
