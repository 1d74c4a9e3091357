"""The entry point. `hook` and `serve` sit on the agent's path, so they start without click and rich."""

import gc
import sys

GC_THRESHOLD = 100_000  # allocations; by default Python looks for garbage over and over while modules load


def main() -> None:
    if sys.platform == "win32":
        from firsthand.files import speak_utf8

        speak_utf8()
    arguments = sys.argv[1:]
    wants_help = "--help" in arguments or "-h" in arguments
    if arguments[:1] == ["hook"] and not wants_help:
        gc.disable()  # It lives for a moment, and most of what it allocates is code.
        from firsthand.cli.hook import run_hook

        run_hook(arguments[1:])
        gc.freeze()
    elif arguments == ["serve"]:
        from firsthand.mcp import serve

        serve()
    else:
        gc.set_threshold(GC_THRESHOLD)
        starts_a_job = arguments[:2] == ["job", "start"] or arguments[:1] == ["check"]
        if starts_a_job and not wants_help:
            from firsthand.jobs.handover import prepare

            prepare()
        from firsthand.cli.app import run

        status = run(arguments)
        gc.freeze()  # Python would otherwise search all that was loaded for garbage as it exits.
        sys.exit(status)
