"""Programs from npm that only start their operands."""

from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_COVERAGE_SWITCHES = ("--100", "--all", "--check-coverage", "--per-file", "--clean", "--skip-full")
_COVERAGE_VALUES = ("-r", "--reporter", "--lines", "--branches", "--functions", "--statements")


def cross_env(launch: Launch) -> list[Script]:
    return [Script(with_arguments("env", launch.args), launch.folder)]


def corepack(launch: Launch) -> list[Script] | None:
    if not launch.args or launch.args[0] not in ("npm", "pnpm", "yarn"):
        return None
    return [Script(with_arguments("", launch.args), launch.folder)]


def coverage(launch: Launch) -> list[Script] | None:
    """c8 and nyc. They may enforce a floor, so they stay a step of their own."""
    args = list(launch.args)
    options = []
    while args and args[0].startswith("-"):
        options.append(args.pop(0))
        if options[-1] in _COVERAGE_VALUES and args:
            options.append(args.pop(0))
        elif "=" not in options[-1] and options[-1] not in _COVERAGE_SWITCHES:
            return None
    if not args or args[0] in ("report", "check-coverage"):
        return None
    own = with_arguments(f"{launch.program} report", options)
    return [Script(with_arguments("", args), launch.folder), Script(own, launch.folder)]
