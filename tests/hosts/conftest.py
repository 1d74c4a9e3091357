import os

import pytest

OTHER_READERS = {"copilot", "cursor", "cursor-agent"}


@pytest.fixture
def on_path(home, tmp_path_factory, monkeypatch):
    """Puts a program first on the PATH that only says one line, such as its version.

    The developer's own agents leave the PATH, since they would decide which type of hook is installed.
    """
    folders = os.environ["PATH"].split(os.pathsep)
    for index, folder in enumerate(folders):
        if any(os.path.exists(f"{folder}/{agent}") for agent in OTHER_READERS):
            folders[index] = str(tmp_path_factory.mktemp("bin"))
            for name in set(os.listdir(folder)) - OTHER_READERS:
                os.symlink(f"{folder}/{name}", f"{folders[index]}/{name}")
    monkeypatch.setenv("PATH", os.pathsep.join(folders))

    def put(name, says, status=0):
        program = tmp_path_factory.mktemp("bin") / name
        program.write_text(f"#!/bin/sh\necho '{says}'\nexit {status}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)

    return put
