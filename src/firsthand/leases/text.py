"""A file as lines of bytes. Only what is shown to an agent is decoded, so no byte is ever lost to a conversion."""

import os
import stat
import zlib
from functools import cached_property
from hashlib import blake2b
from io import BytesIO
from itertools import accumulate

from firsthand.errors import FirsthandError

MAX_BYTES = 16 << 20
BOM = b"\xef\xbb\xbf"
_WIDE = {b"\xff\xfe\0\0": "UTF-32", b"\0\0\xfe\xff": "UTF-32", b"\xff\xfe": "UTF-16", b"\xfe\xff": "UTF-16"}


class Text:
    """Lines are counted from 1, and only LF ends one, as for sed and grep."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bom = BOM if data.startswith(BOM) else b""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def lines(self) -> list[bytes]:
        """With their endings, and without the BOM."""
        stream = BytesIO(self.data)
        stream.seek(len(self.bom))
        return stream.readlines()

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each line in `data`, and then of the end."""
        return list(accumulate(map(len, self.lines), initial=len(self.bom)))

    @cached_property
    def digest(self) -> str:
        return blake2b(self.data, digest_size=16).hexdigest()

    @cached_property
    def encoding(self) -> str:
        """Latin-1 if it has bytes past ASCII and none of them form UTF-8. Invalid bytes in UTF-8 do not change it."""
        return "latin-1" if not self.data.isascii() and self.data.decode(errors="ignore").isascii() else "utf-8"

    def content(self, number: int) -> bytes:
        line = self.lines[number - 1]
        return line[: len(line) - len(ending(line))]

    def shown(self, number: int) -> str:
        content = self.content(number)
        return content.decode("ascii" if content.isascii() else self.encoding, errors="replace")

    def letters(self, number: int) -> str:
        first, second = divmod(zlib.crc32(self.content(number)) % 676, 26)
        return chr(97 + first) + chr(97 + second)

    def ending_near(self, number: int) -> bytes:
        """That line's ending or, if it is the last and has none, that of the line before it."""
        return next(filter(None, map(ending, reversed(self.lines[max(0, number - 2) : number]))), b"\n")

    def encode(self, text: str) -> bytes:
        try:
            return text.encode("ascii" if text.isascii() else self.encoding)
        except UnicodeEncodeError as error:
            raise FirsthandError(
                f"the file is {self.encoding}, which has no {text[error.start]!a}. Write it as an escape."
            ) from None


def ending(line: bytes) -> bytes:
    return b"\r\n" if line.endswith(b"\r\n") else b"\n" if line.endswith(b"\n") else b""


def load(path: str, name: str) -> Text:
    """Refuses what is not a text file of a workable size, without blocking on it or reading it."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device, pipe or socket"
            raise FirsthandError(f"{name} is {kind}. Name a text file.")
        if status.st_size > MAX_BYTES:
            raise FirsthandError(f"{name} is over the limit of {MAX_BYTES >> 20} MiB. Use the shell for it.")
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            data = file.readall()
    except FileNotFoundError:
        raise FirsthandError(f"{name} does not exist. Check the path; your write tool makes new files.") from None
    except OSError as error:
        raise FirsthandError(f"Cannot read {name}: {error.strerror}. Fix that and try again.") from error
    if wide := next((encoding for mark, encoding in _WIDE.items() if data.startswith(mark)), None):
        raise FirsthandError(f"{name} is {wide}, which firsthand does not read or edit. Convert it to UTF-8 first.")
    if b"\0" in data:
        raise FirsthandError(f"{name} is binary, or UTF-16 without a BOM: it holds NUL bytes. Use the shell for it.")
    return Text(data)
