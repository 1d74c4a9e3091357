"""This system's kind of `Family`."""

import sys

from firsthand.jobs.family import Family
from firsthand.jobs.folder import Folder, Record


def family_of(job: Folder, started: Record) -> Family:
    if sys.platform == "win32":
        from firsthand.jobs.windows.family import WindowsFamily

        return WindowsFamily(job, started)
    return Family(job, started)
