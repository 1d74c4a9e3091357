"""The machines and clusters that jobs can run on. Only the user's own config.toml names them."""

import re
from typing import Any, NamedTuple

from firsthand.config.document import Rule
from firsthand.config.loading import TABLE, USER_RULES, is_text, is_texts, one_of, open_settings
from firsthand.config.places import user_config_path
from firsthand.errors import UsageError
from firsthand.text import nearest, one_line

OPTIONS = Rule(is_texts, 'a list of arguments, such as ["-p", "2222"]')
# With these, squeue would not show the one job that sbatch names, or Slurm's notices would go elsewhere.
UNFOLLOWABLE = r"-[aeMW]|--(array|error|clusters?|wait|test-only|wrap)(=|$)"
TARGET_RULES = {
    "ssh": Rule(lambda value: is_text(value) and bool(re.fullmatch(r"[^-\s]\S*", value)), 'a host, as in "me@box"'),
    "ssh_options": OPTIONS,
    "python": Rule(lambda value: is_text(value) and value.isprintable(), "the path of a Python there"),
    "cwd": Rule(is_text, "a folder there"),
    "scheduler": one_of("slurm"),
    "sbatch_options": OPTIONS._replace(expected='a list of arguments, such as ["--account=lab"]'),
}


class Target(NamedTuple):
    name: str
    ssh: str = ""
    ssh_options: tuple[str, ...] = ()
    python: str = "python3"
    cwd: str = ""
    scheduler: str = ""
    sbatch_options: tuple[str, ...] = ()


def target(name: str) -> Target:
    document = open_settings(user_config_path(), USER_RULES)
    names = document.table(("targets",), dict.fromkeys(document.data.get("targets", ()), TABLE))
    if name not in names:
        advice = (
            nearest(name, names) if names else f'The user can add [targets.NAME] with ssh = "host" to {document.path}.'
        )
        raise UsageError(f"There is no target `{one_line(name, 40)}`. {advice}")
    keys = ("targets", name)
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        document.fail(keys, "a target's name is up to 40 letters, digits and `_ . -`. Rename it.")
    values = document.table(keys, TARGET_RULES)
    if not values.keys() & {"ssh", "scheduler"}:
        document.fail(keys, 'a target needs ssh = "host", scheduler = "slurm", or both.')
    for key, needed in (("ssh_options", "ssh"), ("python", "ssh"), ("cwd", "ssh"), ("sbatch_options", "scheduler")):
        if key in values and needed not in values:
            document.fail((*keys, key), f"`{key}` means nothing without `{needed}`. Add that, or remove this.")
    for option in values.get("sbatch_options", ()):
        if re.match(UNFOLLOWABLE, option):
            problem = f"with `{one_line(option, 40)}` firsthand could not follow the job. Remove it."
            document.fail((*keys, "sbatch_options"), problem)
    fields: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
    return Target(name, **fields)
