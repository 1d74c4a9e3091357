"""From a command line to its `Analysis`."""

from firsthand.shell.analysis import Analysis, Call, Write
from firsthand.shell.runners import test_run
from firsthand.shell.tree import MAX_BYTES, TOO_DEEP, Unsupported
from firsthand.shell.values import join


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


def analyse(command: str) -> Analysis:
    # Imported here, since most hook events carry no command line.
    from firsthand.shell.commands import Shell
    from firsthand.shell.flow import NEVER
    from firsthand.shell.lexer import parse

    if len(command) > MAX_BYTES or len(command.encode(errors="replace")) > MAX_BYTES:
        raise Unsupported(f"it is over {MAX_BYTES // 1024} KiB")
    if "\0" in command:
        raise Unsupported("it holds a NUL")
    shell = Shell()
    shown = shell.apart(parse(command), 0, "")
    fallback = shell.early_exit or "a path on which it does not run"
    if shown == NEVER:
        shown, fallback = 0, "a line that cannot exit 0"
    calls = tuple(
        Call(*call[:5], True, "", call.stdin)
        if shown >> index & 1
        else Call(*call[:5], False, call.hidden_by or fallback, call.stdin)
        for index, call in enumerate(shell.calls)
    )
    hidden = _exit_hidden(calls)
    if writes := tuple(dict.fromkeys(shell.writes)):
        return Analysis("writes", _describe(writes), writes, calls, hidden)
    if shell.reason:
        return Analysis("unknown", shell.reason, (), calls, hidden)
    return Analysis("reads", "every program and option in it only reads", (), calls, hidden)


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
    return f"`{first.program[:60]}` {what}" + (f" (and {len(writes) - 1} more)" if len(writes) > 1 else "")
