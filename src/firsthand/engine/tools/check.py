"""The `check` tool."""

from typing import Any

from firsthand.config import is_approved
from firsthand.engine import advice, proving
from firsthand.engine.project import open_project
from firsthand.engine.tools.arguments import project_root
from firsthand.errors import FirsthandError, UsageError
from firsthand.events import Caller, SettingsGuard, ToolResult
from firsthand.evidence.checks import check_jobs
from firsthand.text import mask, one_line

WAIT_SECONDS, LONGEST_WAIT = 120, 600


def run(arguments: dict[str, Any], caller: Caller, guard: SettingsGuard | None) -> ToolResult:
    """The command line is a shell command, which the host's own permissions have seen. The tool is not."""
    typed = caller.host == "cli"
    seconds = arguments.get("wait", None if typed else WAIT_SECONDS)
    if not typed and not 0 <= (seconds or 0) <= LONGEST_WAIT:
        raise UsageError(f"`wait` is from 0 to {LONGEST_WAIT} seconds. Call again with the id to wait longer.")
    with open_project(project_root(arguments, caller)) as project:
        if "id" in arguments:
            try:
                name = check_jobs(project.state).status(arguments["id"], seen=False)["name"]
            except FirsthandError as error:
                # The jobs' own advice, `job list`, does not show checks.
                unknown = one_line(arguments["id"], 40)
                raise FirsthandError(f"No run of a check has the id `{unknown}`. Call again without an id.") from error
            wanted = proving.chosen(project, caller, name)
            proving.wait(project, [arguments["id"]], seconds)
            return proving.answer(project, wanted, caller)
        wanted = proving.chosen(project, caller, arguments.get("name"))
        for check in wanted:
            if not typed and not (check.name and is_approved(project.root, check)):
                command = one_line(mask(check.run), 200) + f"` in `{check.cwd}" * (check.cwd != ".")
                trust = ", or ask the user to run `firsthand trust`" * bool(check.name)
                text = (
                    f"The user has not approved `{command}`, so this tool will not run it. Run it in your shell{trust}."
                )
                return ToolResult(text, False, {"error": "not_approved"})
        proving.run(project, wanted, caller, seconds)
        result = proving.answer(project, wanted, caller)
        notes = [advice.after_run(project, caller, check) for check in wanted]
        return result._replace(text="\n".join(filter(None, (result.text, *notes))))
