"""The observed runs of a check."""

import json
import os
import re
from collections.abc import Iterator

from firsthand.config import Check
from firsthand.store.ledger import Ledger
from firsthand.store.records import runs
from firsthand.store.records.runs import Receipt

HISTORY = 300

NOT_ZSH = "its exit status was hidden, since only zsh has `setopt` and `$pipestatus`"
OTHER_CHECKOUT = "it tested another checkout's code"  # how such a run's flaw begins

# These spell stored keys, so they stay as they are when `mask` learns another form.
_SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key|(?-i:_KEY|_PWD))"
)
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'&;|]+)"""
_SECRETS = (
    rf"(?i)({_SECRET_NAME}=){_VALUE}",
    rf"""(?i)({_SECRET_NAME}['"\]]{{0,2}}(?:: *\w+)? *(?::?=|=>|:) *['"`])[^\s'"`]{{8,}}""",
    rf"(?i)(--[\w-]{{0,40}}{_SECRET_NAME} +)(?!-){_VALUE}",
    rf"""(?i)((?:authorization|{_SECRET_NAME})["']?: *["']?(?:(?:bearer|basic|token) +)?|\bbearer +)"""
    r"(?=[\w.~+/=-]{0,60}(?-i:[\d=]|[a-z][A-Z]))[\w.~+/=-]{8,}",
    r"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)",
    r"()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|npm_|hf_|pypi-|AIza)(?=[\w-]{0,60}\d)[\w-]{16,}",
    r"()\b(?:A[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
)


def runner_key(check: Check) -> str:
    """Receipts belong to a command and how it is read, so that editing a check discards them."""
    command = check.run
    for pattern in _SECRETS:
        command = re.sub(pattern, r"\1***", command)
    return json.dumps([command, os.path.normpath(check.cwd), check.kind])


def history(ledger: Ledger, check: Check) -> Iterator[Receipt]:
    """Newest first."""
    return runs.newest_first(ledger, runner_key(check), HISTORY)
