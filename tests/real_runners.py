"""The real test runners, for tests that read their output. `make runners` installs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# Read on import, before a test's scratch home hides where rustup keeps its toolchains.
FOLDER = Path(os.environ.get("FIRSTHAND_TEST_HOSTS") or Path(__file__).parent.parent / ".hosts").absolute()
RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
BINS = [Path(sys.executable).parent, *(FOLDER / part for part in ("node/bin", "go/bin", "rust/bin"))]
BINS += [FOLDER / part for part in ("runners/node_modules/.bin", "tools/bin", "dotnet/lib/dotnet")]


def environment(*programs):
    """The variables under which these programs run in a scratch home. Skips the test if one is missing."""
    # Gradle comes last: its folder holds a Java that is too new for Debian's Maven.
    path = os.pathsep.join([*map(str, BINS), os.environ["PATH"], str(FOLDER / "gradle/bin")])
    for program in programs:
        if not shutil.which(program, path=path):
            pytest.skip(f"{program} is not installed: run `make runners`")
    variables = {"PATH": path, "RUSTUP_HOME": RUSTUP_HOME, "CARGO_NET_OFFLINE": "true"}
    variables |= {"GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0", "DO_NOT_TRACK": "1"}
    variables["npm_config_update_notifier"] = "false"
    variables |= {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    variables |= {"DOTNET_NOLOGO": "1", "MSBUILDDISABLENODEREUSE": "1"}
    if (FOLDER / "go-cache").is_dir():
        variables["GOCACHE"] = str(FOLDER / "go-cache")
    return variables


def use(monkeypatch, *programs):
    """Make the programs available to everything that this test starts."""
    for name, value in environment(*programs).items():
        monkeypatch.setenv(name, value)


def run(folder, command, files=None, needs=()):
    """Write the files, run the shell command among them, and return its merged output."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    variables |= environment(*needs) | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    variables["PYTEST_DEBUG_TEMPROOT"] = os.environ["HOME"]  # Or it sweeps the folders of our own earlier runs.
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    done = subprocess.run(
        ["sh", "-c", command],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=180,
    )
    return done.stdout.decode(errors="replace")
