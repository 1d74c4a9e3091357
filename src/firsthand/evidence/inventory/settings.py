"""Test selection in the runners' own settings."""

import json
import re
import tomllib
from collections.abc import Mapping
from configparser import ConfigParser
from typing import Any

from firsthand.evidence.inventory.commands import selects
from firsthand.evidence.inventory.script_settings import read_script
from firsthand.evidence.inventory.selection import Selection
from firsthand.runners.calls import split


def _table(data: Any, *keys: str) -> Mapping[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data if isinstance(data, Mapping) else {}


def _strings(value: Any) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _words(value: Any) -> list[str]:
    return split(value) if isinstance(value, str) else _strings(value)


def _pytest(options: Mapping[str, Any], found: Selection) -> None:
    run = selects("pytest", _words(options.get("addopts")))
    found.excludes.update(run.filters)
    found.include("addopts", run.targets)
    found.exclude("norecursedirs", (word for word in _words(options.get("norecursedirs")) if word[:1] != "."))
    found.include("testpaths", _words(options.get("testpaths")))
    found.include("python_files", _words(options.get("python_files")))
    for key, usual in (("python_functions", "test_"), ("python_classes", "Test")):
        patterns = _words(options.get(key))
        if patterns and not any(usual.startswith(pattern.rstrip("*")) for pattern in patterns):
            found.exclude(key, [" ".join(patterns)])


def read_ini(text: str) -> Selection:
    found, parser = Selection(), ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.read_string(text)
    for name in parser.sections():
        if name in ("pytest", "tool:pytest"):
            _pytest(parser[name], found)
        elif name.startswith("testenv"):
            lines = (parser[name].get("commands") or "").replace("\\\n", " ").splitlines()
            lines = [re.sub(r"\{posargs:?([^{}]*)\}", r"\1", line).replace("{envpython}", "python") for line in lines]
            found.commands[name] = [f"{line[1:]} || true" if line[0] == "-" else line for line in lines if line]
    return found


def read_toml(name: str, text: str) -> Selection:
    found, data = Selection(), tomllib.loads(text)
    for keys in (("tool", "pytest", "ini_options"), ("tool", "pytest"), ("pytest",)):
        _pytest(_table(data, *keys), found)
    for keys in (("tasks",), ("tool", "poe", "tasks"), ("tool", "pdm", "scripts"), ("tool", "taskipy", "tasks")):
        for task, value in _table(data, *keys).items():
            fields = _table(value)
            found.commands[task] = _strings(fields.get("run") or fields.get("cmd") or fields.get("shell") or value)
            found.needs[task] = _strings(fields.get("depends"))
    if name == "bunfig.toml":
        found.include("root", _strings(_table(data, "test").get("root")))
        found.exclude("pathIgnorePatterns", _strings(_table(data, "test").get("pathIgnorePatterns")))
    elif name == "Cargo.toml":
        _cargo(data, found)
    for profile in _table(data, "profile").values():
        found.exclude("default-filter", _strings(_table(profile).get("default-filter")))
    for target in _table(data, "target").values():
        if _words(_table(target).get("runner"))[:1] in (["true"], ["echo"], ["/bin/true"], ["/usr/bin/true"]):
            found.rigs.add("sets a runner that starts no test")
    return found


def _cargo(data: Mapping[str, Any], found: Selection) -> None:
    if _table(data, "package").get("autotests") is False:
        found.excludes.add("autotests = false")
    for target in (_table(data, "lib"), *data.get("test", ())):
        for key in ("test", "doctest", "harness"):
            if _table(target).get(key) is False:
                found.excludes.add(f"{key} = false\0{target.get('name')}")
    found.include("default-members", _strings(_table(data, "workspace").get("default-members")))


def read_package(text: str) -> Selection:
    data = json.loads(text)
    found = read_script(json.dumps([data.get("jest"), data.get("mocha")]), within="")
    found.commands = {name: _strings(command) for name, command in _table(data, "scripts").items()}
    return found
