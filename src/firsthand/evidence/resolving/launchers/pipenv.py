"""The scripts of a Pipfile."""

from firsthand.evidence.resolving.model import Launch, Script, with_arguments


def pipenv(launch: Launch) -> list[Script] | None:
    if len(launch.args) < 2 or launch.args[0] != "run":
        return None
    for folder in launch.files.upwards(launch.folder):
        if command := launch.files.data(folder, "Pipfile", "scripts").get(launch.args[1]):
            return [Script(with_arguments(command, launch.args[2:]), launch.folder)]
    return None
