"""Both pages in a real Chromium, with no network."""

import html
import re
import shutil
import subprocess
import zlib

import pytest

from tests.audit.records import edited, ran, said, save
from tests.report.conftest import TOKEN
from tests.rig import UNSHARE
from tests.support import need

pytestmark = [pytest.mark.host, pytest.mark.slow]
FLAGS = "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking --enable-logging=stderr"
SCHEMES = {"dark": 0, "light": 1}


def browse(page, scheme):
    """The document as Chromium built it, the colour of its corner, and what the console said."""
    program = next(filter(shutil.which, ("chromium", "google-chrome")), "chromium")
    need(program, "unshare")
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("this machine cannot make a network namespace with unshare")
    shot = page.with_name(f"{scheme}.png")
    options = [f"--blink-settings=preferredColorScheme={SCHEMES[scheme]}", f"--user-data-dir={page.parent}/{scheme}"]
    options += [f"--screenshot={shot}", "--window-size=1100,1900", "--dump-dom"]
    done = subprocess.run(
        [*UNSHARE, program, *FLAGS.split(), *options, page.as_uri()], capture_output=True, timeout=120
    )
    png = shot.read_bytes()
    # No filter changes the first pixel of a PNG.
    corner = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :], 4)[1:]
    return done.stdout.decode(), sum(corner) / 3, re.findall(r"CONSOLE.*", done.stderr.decode())


def check(page):
    (document, light, console), (_, dark, _) = browse(page, "light"), browse(page, "dark")
    assert (light > 230, dark < 40, console) == (True, True, [])
    assert not {"script", "img", "link", "a", "iframe"} & set(re.findall(r"<(\w+)", document))
    assert TOKEN not in page.read_text() and not re.search(r"url\(|@import", document)
    return html.unescape(document)


def test_the_report_is_light_and_dark_loads_nothing_and_keeps_text_as_text(work, tmp_path):
    assert work.cli("report", "--html", str(tmp_path / "report.html")).returncode == 0
    text = check(tmp_path / "report.html")
    assert "<img src=x onerror=alert(1)>" in text and "</table><script>alert(1)</script>" in text


def test_the_audit_shares_that(project, tmp_path):
    command = f"GH={TOKEN} pytest -k '<script>alert(1)</script>' | tail"
    paths = [save(tmp_path / f"<img src={n}>.jsonl", said("go"), edited("<iframe>.py"), ran(command)) for n in (1, 2)]
    (tmp_path / "audit.html").write_text(project.cli("audit", "--html", *paths).stdout)
    assert "<script>alert(1)</script>" in check(tmp_path / "audit.html")
