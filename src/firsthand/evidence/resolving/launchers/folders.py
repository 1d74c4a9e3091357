"""Build tools that take the project's folder as a flag. The call is the same as one made in that folder."""

import os

from firsthand.evidence.resolving.files import inside
from firsthand.evidence.resolving.model import Launch, Script, with_arguments


def go(launch: Launch) -> list[Script] | None:
    return _moved(launch, ("-C",))


def cargo(launch: Launch) -> list[Script] | None:
    return _moved(launch, ("--manifest-path",), "Cargo.toml")


def maven(launch: Launch) -> list[Script] | None:
    return _moved(launch, ("-f", "--file"), "pom.xml")


def gradle(launch: Launch) -> list[Script] | None:
    return _moved(launch, ("-p", "--project-dir"))


def ctest(launch: Launch) -> list[Script] | None:
    return _moved(launch, ("--test-dir",))


def _moved(launch: Launch, flags: tuple[str, ...], manifest: str = "") -> list[Script] | None:
    for position, word in enumerate(launch.args):
        if word in ("--", "-args"):
            break
        flag, equals, path = word.partition("=")
        if flag not in flags:
            continue
        rest = list(launch.args[position + 1 :])
        if not equals:
            path = rest.pop(0)
        if os.path.basename(path) == manifest:
            path = os.path.dirname(path)
        folder = inside(launch.folder, path)
        if os.path.isfile(folder):
            return None  # a build file of another name
        return [Script(with_arguments(launch.program, [*launch.args[:position], *rest]), folder)]
    return None
