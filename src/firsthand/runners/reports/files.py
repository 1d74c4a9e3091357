"""Report files: JUnit XML and TAP."""

import io
import os
import stat
from collections.abc import Iterable

from firsthand.errors import FirsthandError
from firsthand.runners.reports.lines import lines
from firsthand.runners.reports.model import Report
from firsthand.runners.reports.reader import total
from firsthand.runners.reports.tap import Tap
from firsthand.text import decode, encoding_of

LARGEST = 256 << 20
_CHUNK = 1 << 20


def read_files(paths: Iterable[str | os.PathLike[str]]) -> Report:
    """The sum of the reports. With no path, it is incomplete."""
    return total([_read(os.fspath(path)) for path in paths])


def _read(path: str) -> Report:
    from firsthand.runners.reports.junit import read_junit

    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise FirsthandError(f"The report {path} is not a regular file. Point `report` at a JUnit XML or TAP file.")
        if status.st_size > LARGEST:
            raise FirsthandError(
                f"The report {path} is larger than {LARGEST >> 20} MiB. Leave captured output out of it, or split it."
            )
        with open(path, "rb") as file:
            start = file.read(1024)
            file.seek(0)
            if decode(start).lstrip("\0 \t\r\n").startswith("<"):
                return read_junit(path, iter(lambda: file.read(_CHUNK), b""))
            report = _read_tap(io.TextIOWrapper(file, encoding=encoding_of(start), errors="replace"))
            if report:
                return report
    except OSError as error:
        raise FirsthandError(f"Cannot read the report {path}: {error.strerror}. Check the `report` setting.") from error
    raise FirsthandError(f"The report {path} is neither JUnit XML nor TAP. Make the runner write one of them.")


def _read_tap(file: io.TextIOBase) -> Report | None:
    reader = Tap()
    for line in lines(iter(lambda: file.read(_CHUNK), "")):
        reader.feed(line)
    return reader.report()
