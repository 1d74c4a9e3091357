"""From the files to a Config: what each may hold, and which one wins."""

import os
import re
from functools import lru_cache
from typing import Any

from firsthand.config.approvals import approvals_path, approve, is_approved
from firsthand.config.document import Document, Rule
from firsthand.config.gates import GATE_DEFAULTS, GUARDED_GATES, MODES
from firsthand.config.model import FORMAT_VERSION, Check, Config, GateSetting, ReviewSettings
from firsthand.config.patterns import is_valid
from firsthand.config.places import CONFIG_NAME, config_path, user_config_path
from firsthand.files import status_of


def is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


def _is_patterns(value: Any) -> bool:
    return is_texts(value) and all(is_valid(pattern) for pattern in value if "[" in pattern)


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
USER_RULES = {**COMMON_RULES, "jobs": TABLE, "models": TABLE, "targets": TABLE, "stop": TABLE}
PROJECT_RULES = {**COMMON_RULES, "checks": TABLE, "stop": TABLE, "views": TABLE, "delegate": TABLE, "review": TABLE}
JOB_RULES = {
    "agent_start": SWITCH,
    "shell": Rule(is_text, "a program in quotes"),
    **dict.fromkeys(("max_running", "max_queued"), COUNT),
    **dict.fromkeys(("log_mib", "keep_days", "keep_mib"), AMOUNT),
}
MUCH = {"read_characters": 300_000, "written_files": 15}
REVIEW_RULES = {"budget": AMOUNT._replace(expected="a number of plain runs above 0"), "extra_runs": SWITCH}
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
    path = config_path(root)
    return _load(root, path, tuple(map(_signature, (path, user_config_path(), approvals_path()))))


def load_personal() -> Config:
    """What holds while a project's own settings cannot be read."""
    user = open_settings(user_config_path(), USER_RULES)
    gates = default_gates()
    for gate, mode in user.table(("gates",), GATE_RULES).items():
        gates[gate] = GateSetting(mode, f"{user.path}:{user.line_of(('gates', gate))}")
    return Config((), gates, stop_run=user.table(("stop",), {"run": SWITCH}).get("run", False))


def default_gates() -> dict[str, GateSetting]:
    return {gate: GateSetting(mode, "default") for gate, mode in GATE_DEFAULTS.items()}


def checks_in(data: bytes, name: str) -> tuple[Check, ...]:
    """The checks of a firsthand.toml that is not on disk, such as another commit's. Errors call it `name`."""
    return _checks(open_settings(name, PROJECT_RULES, data))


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
def _load(root: str, path: str, _signatures: object) -> Config:
    personal = load_personal()
    gates = dict(personal.gates)
    project = open_settings(path, PROJECT_RULES)
    name = CONFIG_NAME if path == os.path.join(root, CONFIG_NAME) else path
    unapproved = [setting for setting in lowered_gates(project) if not is_approved(root, setting)]
    warnings = []
    for gate, mode in project.table(("gates",), GATE_RULES).items():
        source = f"{name}:{project.line_of(('gates', gate))}"
        if (gate, mode) in unapproved and MODES.index(mode) > MODES.index(gates[gate].mode):
            warnings.append(f"{source} lowers `{gate}` to {mode}. That is ignored until you run `firsthand trust`.")
        else:
            gates[gate] = GateSetting(mode, source)
    checks = _checks(project)
    stop = project.table(("stop",), {"inline": SWITCH, "run": SWITCH})
    if "run" in stop:
        source = f"{name}:{project.line_of(('stop', 'run'))}"
        warnings.append(f"{source} sets `[stop] run`, which is ignored. Only you can, in {user_config_path()}.")
    much = MUCH | project.table(("delegate",), dict.fromkeys(MUCH, COUNT))
    views = project.table(("views",), {"anchors": SWITCH, "strict": SWITCH})
    return Config(
        checks,
        gates,
        tuple(warnings),
        stop.get("inline", False),
        views.get("anchors", False),
        views.get("strict", False),
        (much["read_characters"], much["written_files"]),
        ReviewSettings(**project.table(("review",), REVIEW_RULES)),
        personal.stop_run,
    )


def open_settings(path: str, rules: dict[str, Rule], data: bytes | None = None) -> Document:
    document = Document(path, data)
    version = document.data.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        document.fail(("version",), f"format {version} is from a newer firsthand. Upgrade this one.")
    document.table((), rules)
    return document


def _checks(project: Document) -> tuple[Check, ...]:
    return tuple(_check(project, name) for name in project.data.get("checks", {}))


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
