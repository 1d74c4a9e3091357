"""From a command line to its `Analysis`."""

from functools import lru_cache
from typing import TYPE_CHECKING

from firsthand.argv.values import join
from firsthand.runners import test_run
from firsthand.shell.analysis import Analysis, Call, Write
from firsthand.shell.tree import MAX_BYTES, TOO_DEEP, Unsupported

if TYPE_CHECKING:
    from firsthand.shell.commands import Shell


def explain(command: str) -> Analysis:
    """What a bash command line does. Never raises: what cannot be analysed is `unknown`, with the reason."""
    try:
        return analyse(command)
    except Unsupported as error:
        return Analysis("unknown", f"not analysed: {error}")
    except RecursionError:
        return Analysis("unknown", f"not analysed: {TOO_DEEP}, or nearly")
    except Exception as error:
        return Analysis("unknown", f"not analysed: internal error {error!r}")


@lru_cache(maxsize=1)  # A hook asks for the effects and the views of one line.
def interpret(command: str) -> tuple["Shell", int]:
    """The shell after the line, and the bits of the calls that succeeded if the line exits 0."""
    # Imported here, since most hook events carry no command line.
    from firsthand.shell.commands import Shell
    from firsthand.shell.lexer import parse

    if len(command) > MAX_BYTES or len(command.encode(errors="replace")) > MAX_BYTES:
        raise Unsupported(f"it is over {MAX_BYTES // 1024} KiB")
    if "\0" in command:
        raise Unsupported("it holds a NUL")
    shell = Shell()
    return shell, shell.apart(parse(command), 0, "")


def analyse(command: str) -> Analysis:
    from firsthand.shell.flow import NEVER

    shell, shown = interpret(command)
    fallback = shell.early_exit or "a path on which it does not run"
    if shown == NEVER:
        shown, fallback = 0, "a line that cannot exit 0"
    calls = tuple(
        Call(*call[:5], True, "", call.stdin)
        if shown >> index & 1
        else Call(*call[:5], False, call.hidden_by or fallback, call.stdin)
        for index, call in enumerate(shell.calls)
    )
    writes = tuple(dict.fromkeys(shell.writes))
    analysis = Analysis("reads", "every program and option in it only reads", writes, calls, _exit_hidden(calls))
    if writes:
        analysis = analysis._replace(effect="writes", reason=_describe(writes))
    elif shell.reason:
        analysis = analysis._replace(effect="unknown", reason=shell.reason)
    if shell.unread:
        return analysis._replace(reason=f"not analysed: {shell.unread}")
    return analysis


def _exit_hidden(calls: tuple[Call, ...]) -> bool:
    unknown = [call for call in calls if call.effect != "reads"]
    if all(call.status_shown for call in unknown):
        return False
    tests = [call for call in unknown if (run := test_run(call)) and run.runs_tests]
    return any(not call.status_shown for call in tests or [call for call in unknown if call.effect == "unknown"])


def _describe(writes: tuple[Write, ...]) -> str:
    first = writes[0]
    path = (join(first.cwd, first.path) or first.path or "files")[:120]
    what = {
        "file": f"writes {path}",
        "remove": f"removes {path}",
        "housekeeping": "changes the repository",
        "packages": "changes installed packages",
    }[first.kind]
    if len(writes) > 1:
        what += f" (and {len(writes) - 1} more)"
    return f"`{first.program[:60]}` {what}"
