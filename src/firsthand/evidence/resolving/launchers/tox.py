"""tox. Each environment becomes a call of its own, so one that cannot be read spoils no other."""

import configparser
import re
import shlex
from collections.abc import Sequence
from typing import Any

from firsthand.argv.options import Options
from firsthand.evidence.resolving import recipes
from firsthand.evidence.resolving.files import Unreadable, inside
from firsthand.evidence.resolving.model import Launch, Script, with_arguments

_OPTIONS = "-qvrp -e= --quiet --verbose --recreate --parallel? --parallel-no-spinner --colored= --skip-pkg-install"
_VERBS = ("run", "r", "run-parallel", "p", "auto", "all")
_STAGES = ("commands_pre", "commands", "commands_post")


def tox(launch: Launch) -> list[Script]:
    options = Options(launch.args, _OPTIONS)
    split = len(options.operands) if options.separator is None else options.separator
    args = options.operands[split:]
    if options.stray or "TOX_SKIP_ENV" in launch.env or any(word not in _VERBS for word in options.operands[:split]):
        raise Unreadable
    folder, file = launch.files.nearest(launch.folder, "tox.ini", "tox.toml", "pyproject.toml")
    settings = launch.files.data(folder, file) if file != "tox.ini" else {}
    if file == "pyproject.toml":
        settings = settings["tool"]["tox"]
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        ini.read_string(launch.files.text(folder, "tox.ini") or settings.get("legacy_tox_ini", ""))
    except configparser.Error as error:
        raise Unreadable from error
    listed = ini.get("tox", "env_list", fallback="") or ini.get("tox", "envlist", fallback="")
    asked = ",".join(options.values("-e")) or launch.env.get("TOXENV")
    names = _names(asked or listed or ",".join(settings.get("env_list", ["py"])))
    tail = ["--", *args] if args else []
    if list(launch.args) != ["-e", names[0], *tail]:
        return [Script(with_arguments("tox", ["-e", name, *tail]), folder) for name in names]
    if ini.sections():
        return _from_ini(ini, names[0], args, folder)
    return _from_toml(settings, names[0], args, folder)


def _names(text: str) -> list[str]:
    """`py{311,312}, lint` is three environments."""
    names = []
    for name in re.findall(r"(?:\{[^{}]*\}|[^\s,])+", re.sub("#.*", "", text)):
        group = re.search(r"\{([^{}]*)\}", name)
        if name == "ALL" or name.count("{") > 3 or re.search(r"\{[^}]*\d-\d", name):
            raise Unreadable
        if not group:
            names.append(name)
            continue
        for choice in group[1].split(","):
            names += _names(name.replace(group[0], choice.strip(), 1))
    return names


def _from_ini(ini: configparser.ConfigParser, name: str, args: Sequence[str], folder: str) -> list[Script]:
    sections = [each for each in ini.sections() if each.startswith("testenv:") and name in _names(each[8:])]

    def lines(*keys: str) -> list[str]:
        values = [ini.get(each, key) for each in (*sections, "testenv") for key in keys if ini.has_option(each, key)]
        written = values[0].replace("\\\n", " ").splitlines() if values else []
        return [_substitute(line, args, name) for line in _for_environment(written, name)]

    if lines("ignore_outcome", "platform", "base"):
        raise Unreadable
    env = tuple((line.partition("=")[0].strip(), line.partition("=")[2].strip()) for line in lines("set_env", "setenv"))
    where = inside(folder, "".join(lines("change_dir", "changedir")))
    return [Script(recipes.command(line), where, env, name) for stage in _STAGES for line in lines(stage)]


def _for_environment(lines: list[str], name: str) -> list[str]:
    """`py311,!lint: command` is for environments with those factors."""
    kept = []
    for line in filter(None, lines):
        condition = re.match(r"([\w.,!{}-]+): +(.*)", line)
        if not condition:
            kept.append(line)
        elif any(_has_factors(name, choice) for choice in _names(condition[1])):
            kept.append(condition[2])
    return kept


def _has_factors(name: str, wanted: str) -> bool:
    return all((factor.lstrip("!") in name.split("-")) != factor.startswith("!") for factor in wanted.split("-"))


def _substitute(line: str, args: Sequence[str], name: str) -> str:
    line = re.sub(r"\{env_?python\}", "python", line)
    line = re.sub(r"\{env_?name\}", name, line)
    line = re.sub(r"\{(?:toxinidir|tox_root)\}", ".", line).replace("{/}", "/")
    line = re.sub(r"\{(?:env_?tmp_?dir|toxworkdir|work_dir|temp_dir|env_?dir)\}", ".tox", line)
    line = re.sub(r"\{tty:[^{}]*\}", "", line)
    line = re.sub(r"\{posargs(?::([^{}]*))?\}", lambda found: shlex.join(args) or found[1] or "", line)
    if "{" in line:
        raise Unreadable
    return line


def _from_toml(settings: dict[str, Any], name: str, args: Sequence[str], folder: str) -> list[Script]:
    own = settings.get("env_run_base", {}) | settings.get("env", {}).get(name, {})
    if {"ignore_outcome", "platform", "base"} & set(own):
        raise Unreadable
    env = tuple((key, _substitute(value, args, name)) for key, value in own.get("set_env", {}).items())
    where = inside(folder, _substitute(own.get("change_dir", ""), args, name))
    lines = [" ".join(_word(word, args, name) for word in words) for stage in _STAGES for words in own.get(stage, ())]
    return [Script(recipes.command(line), where, env, name) for line in lines]


def _word(word: Any, args: Sequence[str], name: str) -> str:
    if isinstance(word, str):
        return _substitute(word if "{" in word else shlex.quote(word), args, name)
    if word["replace"] != "posargs":
        raise Unreadable
    return shlex.join(args or word.get("default", ()))
