"""Settings: the project's firsthand.toml, the user's config.toml, and what the user approved."""

from firsthand.config.approvals import approve, is_approved
from firsthand.config.gates import GATE_DEFAULTS, MODES, Mode
from firsthand.config.loading import approve_checks, checks_in, job_settings, load, load_personal
from firsthand.config.model import UNPINNED, Check, Config, GateSetting
from firsthand.config.places import (
    CONFIG_NAME,
    OWN_FOLDER,
    config_path,
    find_root,
    require_root,
    user_config_path,
    user_folder,
)

__all__ = [
    "CONFIG_NAME",
    "GATE_DEFAULTS",
    "MODES",
    "OWN_FOLDER",
    "UNPINNED",
    "Check",
    "Config",
    "GateSetting",
    "Mode",
    "approve",
    "approve_checks",
    "checks_in",
    "config_path",
    "find_root",
    "is_approved",
    "job_settings",
    "load",
    "load_personal",
    "require_root",
    "user_config_path",
    "user_folder",
]
