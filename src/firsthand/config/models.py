"""Which model and thinking level each subagent gets: named profiles in the user's config.toml."""

import re
from typing import Any, NamedTuple

from firsthand.config.document import Document, Rule
from firsthand.config.loading import TABLE, USER_RULES, one_of, open_settings
from firsthand.config.places import user_config_path

ROLES = ("default", "explore", "resolve-uncertainty", "implement")
LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
MODEL_NAME = r"\w[\w.:/@\[\]-]{0,199}"
PROFILE_NAME = r"\w[\w-]{0,39}"
CHOICE_RULES = {
    "model": Rule(lambda value: isinstance(value, str) and bool(re.fullmatch(MODEL_NAME, value)), "a model's name"),
    "thinking": one_of(*LEVELS),
}


class Choice(NamedTuple):
    """What is empty is left to the host."""

    model: str = ""
    thinking: str = ""


class Models:
    """`[models.profiles.NAME.ROLE]` holds a choice, and its subtable `hosts.HOST` one for a single host."""

    def __init__(self, switching: bool = False) -> None:
        """When `switching` to another profile, it is no mistake that the one in use is gone."""
        self._document: Document = open_settings(user_config_path(), USER_RULES)
        table = self._document.table(
            ("models",), {"profile": Rule(lambda value: isinstance(value, str), "a name"), "profiles": TABLE}
        )
        self.active: str = table.get("profile", "default")
        self.profiles = sorted({"default", *table.get("profiles", ())})
        if self.active not in self.profiles and not switching:
            self._document.fail(
                ("models", "profile"), f"there is no such profile. Use one of: {', '.join(self.profiles)}."
            )

    def choice(self, role: str, host: str = "", profile: str = "") -> Choice:
        """The nearest setting wins: this role on this host, this role, the default on this host, the default."""
        keys = ("models", "profiles", profile or self.active)
        self._document.table(keys, dict.fromkeys(ROLES, TABLE))
        found: dict[str, Any] = {}
        for each in ("default", role):
            found |= self._document.table((*keys, each), {**CHOICE_RULES, "hosts": TABLE})
            found |= self._document.table((*keys, each, "hosts", host), CHOICE_RULES)
        return Choice(found.get("model", ""), found.get("thinking", ""))
