"""From the files to a Config: what each may hold, and which one wins."""

import os
import re
from functools import lru_cache
from typing import Any

from firsthand.config.approvals import approvals_path, approve, is_approved
from firsthand.config.document import Document, Rule
from firsthand.config.model import FORMAT_VERSION, GATE_DEFAULTS, GUARDED_GATES, MODES, Check, Config, GateSetting
from firsthand.config.patterns import compile_pattern
from firsthand.config.places import CONFIG_NAME, user_config_path
from firsthand.files import status_of


def is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


def _is_patterns(value: Any) -> bool:
    try:
        return is_texts(value) and all(compile_pattern(each) for each in value if "[" in each)
    except re.error:
        return False


def _is_inside(value: Any) -> bool:
    return is_text(value) and not os.path.isabs(value) and os.path.normpath(value).split(os.sep)[0] != ".."


def one_of(*choices: str) -> Rule:
    return Rule(lambda value: value in choices, " or ".join(f'"{choice}"' for choice in choices))


TABLE = Rule(lambda value: isinstance(value, dict), "a table")
SWITCH = Rule(lambda value: isinstance(value, bool), "true or false")
PATTERNS = Rule(_is_patterns, 'a list of patterns, such as ["docs/**"]')
INSIDE = Rule(_is_inside, "a relative path inside the project")

AMOUNT = Rule(lambda value: type(value) in (int, float) and 0 < value < 1e8, "a number above 0")
COUNT = Rule(lambda value: type(value) is int and value > 0, "a whole number above 0")

COMMON_RULES = {"version": Rule(lambda value: value == FORMAT_VERSION, str(FORMAT_VERSION)), "gates": TABLE}
USER_RULES = {**COMMON_RULES, "jobs": TABLE, "models": TABLE, "targets": TABLE}
PROJECT_RULES = {**COMMON_RULES, "checks": TABLE, "stop": TABLE, "views": TABLE, "delegate": TABLE}
JOB_RULES = {
    "agent_start": SWITCH,
    "shell": Rule(is_text, "a program in quotes"),
    **dict.fromkeys(("max_running", "max_queued"), COUNT),
    **dict.fromkeys(("log_mib", "keep_days", "keep_mib"), AMOUNT),
}
MUCH = {"read_characters": 300_000, "written_files": 15}
GATE_RULES = dict.fromkeys(GATE_DEFAULTS, one_of(*MODES))
CHECK_RULES = {
    "run": Rule(is_text, "a command in quotes"),
    "also": Rule(is_texts, 'a list of commands, such as ["make test"]'),
    "cwd": INSIDE,
    "paths": PATTERNS,
    "ignore": PATTERNS,
    "timeout": AMOUNT._replace(expected="a number of seconds above 0"),
    "report": INSIDE,
    "kind": one_of("test", "exit-only"),
    "slow": SWITCH,
}


def load(root: str) -> Config:
    """The settings in force. The files are read again only when one has changed."""
    paths = (os.path.join(root, CONFIG_NAME), user_config_path(), approvals_path())
    return _load(root, tuple(map(_signature, paths)))


def job_settings() -> dict[str, Any]:
    """The `[jobs]` table. It is the user's alone: no project has a say."""
    return open_settings(user_config_path(), USER_RULES).table(("jobs",), JOB_RULES)


def approve_checks(root: str) -> None:
    approve(root, load(root).checks)


def lowered_gates(project: Document) -> list[tuple[str, str]]:
    """The settings of a firsthand.toml that need the user's approval."""
    modes = project.table(("gates",), GATE_RULES)
    return [(gate, mode) for gate, mode in modes.items() if gate in GUARDED_GATES and mode != "on"]


def _signature(path: str) -> tuple[object, ...]:
    try:
        status = status_of(path)
    except OSError:
        return (path,)
    return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=32)
def _load(root: str, _signatures: object) -> Config:
    user = open_settings(user_config_path(), USER_RULES)
    project = open_settings(os.path.join(root, CONFIG_NAME), PROJECT_RULES)
    gates = {gate: GateSetting(mode, "default") for gate, mode in GATE_DEFAULTS.items()}
    for gate, mode in user.table(("gates",), GATE_RULES).items():
        gates[gate] = GateSetting(mode, f"{user.path}:{user.line_of(('gates', gate))}")
    unapproved = [setting for setting in lowered_gates(project) if not is_approved(root, setting)]
    warnings = []
    for gate, mode in project.table(("gates",), GATE_RULES).items():
        source = f"{CONFIG_NAME}:{project.line_of(('gates', gate))}"
        if (gate, mode) in unapproved and MODES.index(mode) > MODES.index(gates[gate].mode):
            warnings.append(f"{source} lowers `{gate}` to {mode}. That is ignored until you run `firsthand trust`.")
        else:
            gates[gate] = GateSetting(mode, source)
    checks = tuple(_check(project, name) for name in project.data.get("checks", {}))
    inline = project.table(("stop",), {"inline": SWITCH}).get("inline", False)
    much = MUCH | project.table(("delegate",), dict.fromkeys(MUCH, COUNT))
    views = project.table(("views",), {"anchors": SWITCH, "strict": SWITCH})
    return Config(
        checks,
        gates,
        tuple(warnings),
        inline,
        views.get("anchors", False),
        views.get("strict", False),
        (much["read_characters"], much["written_files"]),
    )


def open_settings(path: str, rules: dict[str, Rule]) -> Document:
    document = Document(path)
    version = document.data.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        document.fail(("version",), f"format {version} is from a newer firsthand. Upgrade this one.")
    document.table((), rules)
    return document


def _check(project: Document, name: str) -> Check:
    keys = ("checks", name)
    if not isinstance(project.data["checks"][name], dict):
        project.fail(keys, 'each check is a table with a name, as in [checks.test] with run = "pytest" below it.')
    if not re.fullmatch(r"\w[\w.:-]{0,39}", name):
        project.fail(keys, "a check's name is up to 40 letters, digits and `_ . : -`. Rename it.")
    values = project.table(keys, CHECK_RULES)
    if "run" not in values:
        project.fail(keys, f'[checks.{name}] has no command. Add one, as in run = "pytest".')
    fields: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
    return Check(name, **fields)
