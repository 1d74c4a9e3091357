"""The entry point. `hook` and `serve` sit on the agent's path, so they start without click and rich."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    wants_help = "--help" in arguments or "-h" in arguments
    if arguments[:1] == ["hook"] and not wants_help:
        from firsthand.cli.hook import run_hook

        run_hook(arguments[1:])
    elif arguments == ["serve"]:
        from firsthand.mcp import serve

        serve()
    else:
        from firsthand.cli.app import run

        sys.exit(run(arguments))
