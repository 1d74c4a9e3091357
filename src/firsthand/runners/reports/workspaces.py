"""Which task printed a line, where one command runs several."""

import posixpath
import re
from typing import NamedTuple

from firsthand.runners.reports.model import Report

_PREFIX = re.compile(
    r"(?:(?:➤ YN0000: )?\[(?P<yarn>[\w@/.-]{1,80})\]:"
    r"|\[(?!gw\d)[\w:@/.#-]{1,80}\]"  # mise, concurrently
    r"|(?P<turbo>[\w@/.-]{1,80}):[a-z][\w:-]{0,40}:"
    r"|(?P<pnpm>[\w@/.-]{1,80}) (?:test|check)[\w:-]{0,40}:"
    r"|[\w.-]{1,80}-\d+ +\|"  # Docker Compose
    r"|(?P<nx>[\w@/.-]{1,80}):)(?: |$)"
)
# A line before all of a package's output: nx's, turbo's in CI, npm's and pnpm's.
_HEADING = re.compile(
    r"(?:::group::\S* )?> nx run ([\w@/.-]+):|::group::([\w@/.-]+):[a-z][\w:-]*$"
    r"|> (@?[\w/.-]+)@\S* [\w:-]+(?: /.*)?$"
)
_YARN_HEADING = re.compile(r"> (@?[\w/.-]+)$")  # elsewhere, this is npm's echo of a script
_WORKSPACE = re.compile(
    r"Scope: .* workspace projects|yarn workspaces v|npm (?:error|ERR!) +(?:in )?workspace"
    r"| +NX  |.{0,9}Packages in scope"
)
_NX_PROJECT = re.compile(r"- ([\w@/.-]{1,80})$|([\w@/.-]{1,80}): > nx run ")


class Task(NamedTuple):
    label: str = ""
    package: str = ""
    folder: str = ""


class Tasks:
    """Follows the lines that no reader claims."""

    def __init__(self) -> None:
        self.current = Task()  # whose the lines without a prefix are
        self.in_workspace = self.under_yarn = False
        self.nx_projects: set[str] = set()  # their prefix is too plain to be taken for one unannounced

    def split(self, line: str) -> tuple[Task, str] | None:
        """The task and the rest of a line that has a prefix."""
        if self.in_workspace and (project := _NX_PROJECT.match(line)):
            self.nx_projects.add(project[1] or project[2])
        prefix = _PREFIX.match(line)
        if prefix and (not prefix["nx"] or prefix["nx"] in self.nx_projects):
            package = prefix["yarn"] or prefix["turbo"] or prefix["pnpm"] or prefix["nx"] or ""
            return Task(prefix[0].rstrip(), package, prefix["pnpm"] or ""), line[prefix.end() :]
        if _WORKSPACE.match(line):
            self.in_workspace = True
            self.under_yarn |= line.startswith("yarn")
        elif heading := _HEADING.match(line):
            self.current = Task("heading", heading[heading.lastindex or 0])
        elif self.under_yarn and (heading := _YARN_HEADING.match(line)):
            self.current = Task("heading", heading[1])
        return None

    def named(self, task: Task, report: Report) -> Report:
        """The report, with the package in each of its failures."""
        if not task.package or (task.label == "heading" and not self.in_workspace):
            return report
        failures = []
        for failure in report.failures:
            path = failure.path and posixpath.join(task.folder, failure.path)
            failures.append(failure._replace(id=f"{task.package}: {failure.id}", path=path))
        return report._replace(failures=tuple(failures))
