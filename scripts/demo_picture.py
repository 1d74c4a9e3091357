"""Draw the README's picture from a real run of `firsthand demo --short`."""

import os
import subprocess
import sys
from html import escape
from pathlib import Path

from rich.console import Console
from rich.text import Text

PICTURE = Path(__file__).parent.parent / "docs/demo.svg"
COLUMNS = 100
MARGIN, ROW, COLUMN = 16, 20, 8.5  # pixels


def rows():
    env = os.environ | {"COLUMNS": str(COLUMNS), "FORCE_COLOR": "1", "TERM": "xterm"}
    env.pop("NO_COLOR", None)
    command = [sys.executable, "-m", "firsthand", "demo", "--short"]
    printed = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=True).stdout
    return [Text.from_ansi(row) for row in printed.strip("\n").split("\n")]


def attributes(row):
    style = row.get_style_at_offset(Console(), len(row) - 1)
    if style.color:
        return 'fill="#e5c07b"'
    if style.bold:
        return 'font-weight="bold"'
    return 'opacity="0.6"' if style.dim else ""


def picture():
    printed = rows()
    width, height = round(2 * MARGIN + COLUMNS * COLUMN), 2 * MARGIN + ROW * len(printed)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" fill="#dcdfe4"',
        '     font-family="ui-monospace, Menlo, Consolas, monospace" font-size="14">',
        f'<rect width="{width}" height="{height}" rx="8" fill="#21252b"/>',
    ]
    for number, row in enumerate(printed):
        if row:
            place = f'x="{MARGIN}" y="{MARGIN + 15 + ROW * number}" xml:space="preserve"'
            lines.append(f"<text {place} {attributes(row)}>{escape(row.plain)}</text>")
    return "\n".join([*lines, "</svg>\n"])


if __name__ == "__main__":
    PICTURE.write_text(picture(), encoding="utf-8")
