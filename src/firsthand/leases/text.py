"""A file as lines of bytes. Only what is shown to an agent is decoded, so no byte is ever lost to a conversion."""

import os
import stat
import zlib
from bisect import bisect_right
from functools import cached_property
from hashlib import sha256
from io import BytesIO
from itertools import accumulate

from firsthand.errors import FirsthandError
from firsthand.files import READ

MAX_BYTES = 16 << 20
CHUNK = 8192
BOM = b"\xef\xbb\xbf"
_WIDE = {b"\xff\xfe\0\0": "UTF-32", b"\0\0\xfe\xff": "UTF-32", b"\xff\xfe": "UTF-16", b"\xfe\xff": "UTF-16"}


class Text:
    """Lines are counted from 1, and only LF ends one, as for sed and grep."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bom = BOM if data.startswith(BOM) else b""
        self._split: dict[int, list[int]] = {}

    def __len__(self) -> int:
        return self._chunks[1][-1] - 1

    @cached_property
    def _chunks(self) -> tuple[list[int], list[int]]:
        """Each chunk's first offset and line, and then the end's. An edit splits only the chunks that it touches."""
        data, offsets, numbers = self.data, [len(self.bom)], [1]
        while (start := offsets[-1]) < len(data):
            offsets.append(data.find(b"\n", start + CHUNK) + 1 or len(data))
            numbers.append(numbers[-1] + data.count(b"\n", start, offsets[-1] - 1) + 1)
        return offsets, numbers

    def _starts(self, chunk: int) -> list[int]:
        if chunk not in self._split:
            ends = self._chunks[0][chunk : chunk + 2]
            self._split[chunk] = list(accumulate(map(len, BytesIO(self.data[ends[0] : ends[-1]])), initial=ends[0]))
        return self._split[chunk]

    def start(self, number: int) -> int:
        """The line's offset in `data`. The line after the last starts at the end."""
        numbers = self._chunks[1]
        chunk = bisect_right(numbers, number) - 1
        return self._starts(chunk)[number - numbers[chunk]]

    def number_at(self, offset: int) -> int:
        offsets, numbers = self._chunks
        chunk = max(0, bisect_right(offsets, offset) - 1)
        return numbers[chunk] + bisect_right(self._starts(chunk), offset) - 1

    def line(self, number: int) -> bytes:
        numbers = self._chunks[1]
        chunk = bisect_right(numbers, number) - 1
        starts, index = self._starts(chunk), number - numbers[chunk]
        return self.data[starts[index] : starts[index + 1]]

    def part(self, start: int, stop: int) -> bytes:
        """The bytes of `lines[start:stop]`."""
        stop = min(stop, len(self))
        return self.data[self.start(start + 1) : self.start(stop + 1)] if start < stop else b""

    def window(self, start: int, stop: int) -> list[bytes]:
        """`lines[start:stop]`, without splitting the rest of the file."""
        return BytesIO(self.part(start, stop)).readlines()

    @cached_property
    def lines(self) -> list[bytes]:
        """With their endings, and without the BOM."""
        stream = BytesIO(self.data)
        stream.seek(len(self.bom))
        return stream.readlines()

    @cached_property
    def digest(self) -> str:
        return sha256(self.data).hexdigest()[:32]

    @cached_property
    def encoding(self) -> str:
        """Latin-1 if it has bytes past ASCII and none of them form UTF-8. Invalid bytes in UTF-8 do not change it."""
        return "latin-1" if not self.data.isascii() and self.data.decode(errors="ignore").isascii() else "utf-8"

    def content(self, number: int) -> bytes:
        line = self.line(number)
        return line[: len(line) - len(ending(line))]

    def shown(self, number: int) -> str:
        content = self.content(number)
        return content.decode("ascii" if content.isascii() else self.encoding, errors="replace")

    def letters(self, number: int) -> str:
        return letters_of(self.content(number))

    def ending_near(self, number: int) -> bytes:
        """That line's ending or, if it is the last and has none, that of the line before it."""
        near = (ending(self.line(each)) for each in (number, number - 1) if 0 < each <= len(self))
        return next(filter(None, near), b"\n")

    def encode(self, text: str) -> bytes:
        try:
            return text.encode("ascii" if text.isascii() else self.encoding)
        except UnicodeEncodeError as error:
            raise FirsthandError(
                f"the file is {self.encoding}, which has no {text[error.start]!a}. Write it as an escape."
            ) from None


def letters_of(content: bytes) -> str:
    first, second = divmod(zlib.crc32(content) % 676, 26)
    return chr(97 + first) + chr(97 + second)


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
        with open(os.open(path, READ), "rb", buffering=0) as file:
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
