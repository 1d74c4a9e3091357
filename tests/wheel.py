"""Installing this checkout as users do."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from firsthand.files import locked
from tests.conftest import OUTER_ENVIRONMENT

CHECKOUT = Path(__file__).resolve().parents[1]
UNREACHABLE = r"NewConnectionError|ConnectTimeoutError|ProxyError|NameResolutionError|connection broken by"


def pip(*arguments):
    """The developer's pip, with their package settings."""
    environment = {name: value for name, value in OUTER_ENVIRONMENT.items() if name != "PYTHONPATH"}
    command = [sys.executable, "-m", "pip", "--retries=1", "--disable-pip-version-check", *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    if done.returncode and re.search(UNREACHABLE, done.stdout + done.stderr):
        pytest.skip("The package index cannot be reached.")
    assert done.returncode == 0, done.stdout + done.stderr


def install(source, venv):
    subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", venv], check=True)
    pip("--python", venv / "bin/python", "install", "-c", CHECKOUT / "constraints.txt", source)


def shared_folder(tmp_path_factory):
    """One for the whole run. Each of xdist's workers has its own folder in it."""
    folder = tmp_path_factory.getbasetemp().resolve()
    if "PYTEST_XDIST_WORKER" in os.environ:
        return folder.parent
    return folder


def wheel(tmp_path_factory):
    """Built once in a run."""
    folder = shared_folder(tmp_path_factory)
    with locked(str(folder / "wheel.lock"), timeout=900):
        if not any(folder.glob("firsthand-*.whl")):
            pip("wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    return next(folder.glob("firsthand-*.whl"))


def installed_programs(tmp_path_factory):
    """The `bin` of an environment that has only the wheel and what it depends on. Tests must not change it."""
    venv = shared_folder(tmp_path_factory) / "wheel-venv"
    with locked(f"{venv}.lock", timeout=900):
        if not (venv / "bin/firsthand").exists():
            install(wheel(tmp_path_factory), venv)
    return venv / "bin"
