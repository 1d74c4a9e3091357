"""Rendering bytes as `cat -A`, `od -c`, `xxd` and `hexdump -C` do."""

from firsthand.leases.proof.patterns import Unpredictable
from firsthand.leases.proof.stream import Line, Origin
from firsthand.shell.views.model import Reveal

MAX_BYTES = 1 << 20
_ESCAPES = dict(zip(b"\0\a\b\t\n\v\f\r", "0abtnvfr", strict=True))
_OD = [
    ("\\" + _ESCAPES[byte] if byte in _ESCAPES else chr(byte) if 32 <= byte < 127 else f"{byte:03o}").rjust(4)
    for byte in range(256)
]
_PRINTABLE = bytes(byte if 32 <= byte < 127 else 46 for byte in range(256))


def revealed(lines: list[Line], step: Reveal) -> list[Line]:
    table = {byte: _caret(byte) for byte in range(256) if step.controls and byte not in b"\t\n"}
    if step.tabs:
        table[9] = "^I"
    shown = [(data.decode("latin-1").translate(table).encode("latin-1"), origins) for data, origins in lines]
    if step.ends:
        return [(data.replace(b"\r\n", b"^M\n").replace(b"\n", b"$\n"), origins) for data, origins in shown]
    return shown


def _caret(byte: int) -> str:
    if byte > 127:
        return "M-" + _caret(byte - 128)
    return chr(byte) if 32 <= byte < 127 else "^" + chr(byte ^ 64)


def dumped(lines: list[Line], style: str) -> list[Line]:
    data = b"".join(line for line, _ in lines)
    if len(data) > MAX_BYTES or any(rows > 1 for _, origins in lines for _, _, rows in origins):
        raise Unpredictable
    rows: list[str] = []
    row_of: list[int] = []  # for every 16 bytes; a `*` stands for any number of repeats
    for offset in range(0, len(data), 16):
        chunk = data[offset : offset + 16]
        if style == "xxd" or not offset or chunk != data[offset - 16 : offset]:
            rows.append(_row(style, offset, chunk))
        elif rows[-1] != "*":
            rows.append("*")
        row_of.append(len(rows) - 1)
    if style == "od" or (style == "hexdump" and data):
        rows.append(f"{len(data):07o}" if style == "od" else f"{len(data):08x}")
    held: list[list[Origin]] = [[] for _ in rows]
    offset = 0
    for line, origins in lines:
        first, last = row_of[offset // 16], row_of[(offset + len(line) - 1) // 16]
        # A `*` means nothing without the row that it repeats and the offset that ends it.
        if rows[first] == "*":
            first -= 1
        if rows[last] == "*":
            last += 1
        for index in range(first, last + 1):
            held[index] += [(path, number, last - first + 1) for path, number, _ in origins]
        offset += len(line)
    return [(row.encode() + b"\n", tuple(dict.fromkeys(each))) for row, each in zip(rows, held, strict=True)]


def _row(style: str, offset: int, chunk: bytes) -> str:
    if style == "od":
        return f"{offset:07o}" + "".join(_OD[byte] for byte in chunk)
    text = chunk.translate(_PRINTABLE).decode()
    if style == "xxd":
        return f"{offset:08x}: {chunk.hex(' ', -2):39}  {text}"
    return f"{offset:08x}  {chunk[:8].hex(' '):23}  {chunk[8:].hex(' '):23}  |{text}|"
