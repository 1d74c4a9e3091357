"""Where hosts look for their settings."""

import os

from firsthand.git import finding


def folder_from(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def project_folders(root: str | None) -> list[str]:
    """The project, the top of its work tree, and that of the main one."""
    if not root:
        return []
    return list(dict.fromkeys((root, finding.top(root) or root, finding.main_top(root))))
