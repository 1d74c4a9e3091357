"""What the user approved in each project, kept as hashes in their state folder, where a clone cannot put them."""

import json
import os
from collections.abc import Iterable
from typing import Any

from firsthand.config.model import Check
from firsthand.config.places import user_folder
from firsthand.errors import StateError
from firsthand.files import locked, write_atomic
from firsthand.git.finding import main_checkout

FORMAT_VERSION = 1

# A check, or a gate's name with its lowered mode.
Subject = Check | tuple[str, str]


def approvals_path() -> str:
    return os.path.join(user_folder(), "approvals.json")


def is_approved(root: str, subject: Subject) -> bool:
    return _digest(subject) in _read().get(main_checkout(root), [])


def approve(root: str, subjects: Iterable[Subject], withdraw: Iterable[Subject] = ()) -> None:
    """Approvals hold for all work trees of a repository."""
    os.makedirs(user_folder(), mode=0o700, exist_ok=True)
    with locked(approvals_path() + ".lock"):
        projects, key = _read(), main_checkout(root)
        kept = set(projects.get(key, [])) - set(map(_digest, withdraw))
        projects[key] = sorted(kept.union(map(_digest, subjects)))
        data = json.dumps({"version": FORMAT_VERSION, "projects": projects}, indent=1)
        write_atomic(approvals_path(), data.encode(), mode=0o600)


def _digest(subject: Subject) -> str:
    from hashlib import sha256

    parts = ("check", subject.run, subject.cwd) if isinstance(subject, Check) else ("gate", *subject)
    return sha256(json.dumps(parts).encode()).hexdigest()


def _read() -> dict[str, Any]:
    path = approvals_path()
    try:
        with open(path, "rb") as file:
            data = json.load(file)
        if data["version"] > FORMAT_VERSION:
            raise StateError(f"{path} was written by a newer firsthand. Upgrade this one.")
        return dict(data["projects"])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StateError(f"Cannot read {path} ({error}). Move it aside, then run `firsthand trust`.") from error
