"""Settings: the project's firsthand.toml, the user's config.toml, and what the user approved."""

from firsthand.config.approvals import approve, is_approved
from firsthand.config.loading import approve_checks, job_settings, load
from firsthand.config.model import GATE_DEFAULTS, MODES, UNPINNED, Check, Config, GateSetting, Mode
from firsthand.config.places import CONFIG_NAME, OWN_FOLDER, find_root, require_root, user_config_path, user_folder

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
    "find_root",
    "is_approved",
    "job_settings",
    "load",
    "require_root",
    "user_config_path",
    "user_folder",
]
