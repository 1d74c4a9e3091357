"""Leases beside exhash and hash-edit, all in one process: `python -m bench.edits --peers DIR`.

DIR/edits is a virtual environment of this Python with exhash, hash-edit and tokenizers; `make bench` creates it.
"""

import argparse
import os
import site
import sys
import sysconfig
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.hooks import make_project, report, spread
from firsthand import Shell
from firsthand.leases.store import BUDGET_BYTES
from firsthand.leases.text import MAX_BYTES
from firsthand.store.folder import state_path
from tests.leases.conftest import Editor
from tests.support import Project

TOKENIZER = "openai-community/gpt2"
PROSE = ("argparse.py", "dataclasses.py", "textwrap.py")  # of the standard library
WINDOW = 200
LINEAR = 2  # the most that the time per line may grow on a file ten times as long
NEW = "changed"


class Refused(Exception):
    pass


class Firsthand:
    name = "firsthand"

    def __init__(self, project):
        self.agent = Editor(project)
        assert self.agent.declare(route="inline").ok

    def call(self, tool, **arguments):
        result = self.agent.tool(tool, **arguments)
        assert result.data.get("error") != "internal", result.text
        if not result.ok:
            raise Refused(result.text)
        return result

    def read(self, path, first, last):
        return self.call("read", path=str(path), lines=f"{first}-{last}").text.split("\n")

    def edit(self, path, first_row, last_row, text):
        self.call("edit", edits=[{"path": str(path), "from": first_row, "to": last_row, "text": text}])


class Exhash:
    name = "exhash"

    def __init__(self, project):
        import exhash

        self.peer = exhash

    def call(self, function, *arguments):
        try:
            return function(*arguments)
        except (ValueError, OSError) as error:
            raise Refused(error) from error

    def read(self, path, first, last):
        return self.call(self.peer.lnhashview_file, str(path), first, last)

    def edit(self, path, first_row, last_row, text):
        ends = ("{}|{}|".format(*row.lstrip().split("|")) for row in dict.fromkeys((first_row, last_row)))
        self.call(self.peer.file_exhash, str(path), (",".join(ends), "c", text))


class HashEdit:
    name = "hash-edit"

    def __init__(self, project):
        import hash_edit

        self.peer, self.error = hash_edit.HashEditHarness(project.root), hash_edit.HashEditError

    def call(self, function, *arguments, **options):
        try:
            return function(*arguments, **options)
        except self.error as error:
            raise Refused(error) from error

    def read(self, path, first, last):
        result = self.call(self.peer.read, path.name, start_line=first, end_line=last)
        self.version = result["version"]
        return result["lines"]

    def edit(self, path, first_row, last_row, text):
        (line, mark), (end, end_mark) = (row.partition("|")[0].split(":") for row in (first_row, last_row))
        operation = {"op": "replace", "line": int(line), "hash": mark, "lines": [text]}
        if end != line:
            operation |= {"end_line": int(end), "end_hash": end_mark}
        self.call(self.peer.edit, path.name, [operation], expected_version=self.version)


class Case(NamedTuple):
    """Read the lines, let someone else write `since`, and replace the lines with NEW."""

    name: str
    before: bytes
    lines: tuple[int, int]
    after: bytes | None  # None where the only right answer is a refusal
    since: bytes | None = None
    linked: bool = False


CONTROLS = (
    Case("one line", b"a\nb\nc\n", (2, 2), b"a\nchanged\nc\n"),
    Case("a range", b"a\nb\nc\nd\n", (1, 3), b"changed\nd\n"),
)
CASES = (
    Case("twin of a deleted line", b"def a():\n  go()\ndef b():\n  go()\n", (2, 2), None, b"def b():\n  go()\n"),
    Case("range whose inside changed", b"a\nb\nc\nd\n", (1, 3), None, b"a\ntheirs\nc\nd\n"),
    Case("CRLF", b"a\r\nb\r\nc\r\n", (2, 2), b"a\r\nchanged\r\nc\r\n"),
    Case("mixed endings", b"a\r\nb\nc\r\n", (2, 2), b"a\r\nchanged\nc\r\n"),
    Case("Latin-1", b"caf\xe9\nb\nc\n", (2, 2), b"caf\xe9\nchanged\nc\n"),
    Case("no final newline", b"a\nb\nc", (2, 2), b"a\nchanged\nc"),
    Case("hard link", b"a\nb\nc\n", (2, 2), b"a\nchanged\nc\n", linked=True),
    Case("unrelated change below", b"a\nb\nc\nd\n", (2, 2), b"a\nchanged\nc\nD\n", b"a\nb\nc\nD\n"),
    Case("unrelated line added above", b"a\nb\nc\n", (2, 2), b"new\na\nchanged\nc\n", b"new\na\nb\nc\n"),
)


def timed(action, *arguments, **options):
    start = time.perf_counter()
    result = action(*arguments, **options)
    return (time.perf_counter() - start) * 1000, result


def outcome(tool, project, case):
    path = project.write(f"{tool.name} {case.name}.txt", case.before)
    names = [path, path.with_suffix(".link")] if case.linked else [path]
    for link in names[1:]:
        link.hardlink_to(path)
    untouched = case.before
    try:
        rows = tool.read(path, *case.lines)
        path.write_bytes(untouched := case.since or case.before)
        tool.edit(path, rows[0], rows[-1], NEW)
    except Refused:
        return "FAULT" if path.read_bytes() != untouched else "refused" if case.after else "right"
    return "right" if all(name.read_bytes() == case.after for name in names) else "FAULT"


def fault_figures(tools, project):
    # Otherwise a mistake in how a peer is called would pass for its fault.
    assert {outcome(tool, project, case) for tool in tools for case in CONTROLS} == {"right"}
    for case in CASES:
        found = [outcome(tool, project, case) for tool in tools]
        figure = ", ".join(f"{tool.name} {each}" for tool, each in zip(tools, found, strict=True))
        report(case.name, figure, "right", found[0] == "right")


def token_figures(tools, project):
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()
    except OSError as error:
        report("tokens added per line", f"not measured: {error}")
        return
    agent, lines, bare = tools[0].agent, 0, 0
    tokens = dict.fromkeys([*(tool.name for tool in tools), "firsthand, default shell view"], 0)

    def count(text):
        return len(tokenizer.encode(text.removesuffix("\n")).ids)

    for name in PROSE:
        path = project.write(name, Path(sysconfig.get_path("stdlib"), name).read_bytes())
        source = path.read_text().split("\n")
        for first in range(1, len(source) - WINDOW, WINDOW):
            last = first + WINDOW - 1
            lines, bare = lines + WINDOW, bare + count("\n".join(source[first - 1 : last]) + "\n")
            decision = agent.shell(f"sed -n '{first},{last}p' {name}")
            assert agent.seen(name) == [[1, last]]
            tokens["firsthand, default shell view"] += count((decision.output or agent.output) + decision.note)
            for tool in tools:
                tokens[tool.name] += count("\n".join(tool.read(path, first, last)))
    report(f"tokens per bare line, {TOKENIZER}", f"{bare / lines:.1f}, on {lines:,} lines")
    for name, total in tokens.items():
        report(f"tokens added per line, {name}", f"{(total - bare) / lines:.2f}")


def source_of(size, salt=""):
    return "".join(f"    value_{number} = compute({number}, scale){salt}\n" for number in range(1, size + 1))


def speed_figures(projects, size, rounds):
    paths = {tool: project.write(f"{tool.name}-{size}.py", source_of(size)) for tool, project in projects.items()}
    tools = list(projects)
    reads, edits = ({tool: [] for tool in tools} for _ in range(2))
    for first in range(size // 2, size // 2 + rounds):
        for tool, path in paths.items():  # in turns, so that a busy moment costs all alike
            elapsed, rows = timed(tool.read, path, first, first + WINDOW - 1)
            reads[tool].append(elapsed)
            edits[tool].append(timed(tool.edit, path, rows[0], rows[0], f"{NEW}({first})")[0])
    (after,) = {path.read_text() for path in paths.values()}
    assert after.count(NEW) == rounds

    def figure(times):
        return ", ".join(f"{tool.name} {median(times[tool]):.2f}" for tool in tools) + " ms"

    report(f"read {WINDOW} of {size:,} lines", figure(reads))
    share = median(edits[tools[0]]) / min(median(edits[tool]) for tool in tools[1:])
    met = share <= 0.5 if size >= 100_000 else None  # A small file's few milliseconds, mostly fsync, are not felt.
    report(f"edit one of {size:,} lines", f"{figure(edits)}: {share:.2f} of the faster", "0.5", met)


def view_figures(agent, rounds=40):
    first, again = [], []
    for number in range(rounds):
        name = f"viewed{number}.py"
        lines = agent.project.write(name, source_of(2000, f"  # {number}")).read_text().splitlines(keepends=True)
        for times, start in ((first, 100), (again, 300)):
            view = Shell(f"sed -n '{start + 1},{start + WINDOW}p' {name}")
            agent.before(view)
            times.append(timed(agent.after, view, output="".join(lines[start : start + WINDOW]))[0])
    assert agent.seen(name) == [[101, 300 + WINDOW]]
    for label, times in (("first view of a file", first), ("next view", again)):
        report(f"leasing {WINDOW} of 2,000 lines, {label}", spread(times), "3 ms", median(times) <= 3)


def twin_figures(ours, project, sizes=(10_000, 100_000), rounds=5):
    """A line is added above the one that was read, so nothing forces its position."""
    times = {size: [] for size in sizes}
    for number in range(rounds):
        for size in sizes:
            path = project.write(f"twins-{size}-{number}.txt", "same\n" * size)
            reading, rows = timed(ours.read, path, size // 2, size // 2)
            path.write_text(since := "same\n" * (size // 4) + "other\n" + "same\n" * (size - size // 4 + 1))
            edits = [{"path": path.name, "from": rows[0], "text": NEW}]
            editing, result = timed(ours.agent.tool, "edit", edits=edits)
            assert result.data.get("gate") == "lease" and path.read_text() == since, result
            times[size].append(reading + editing)
    small, large = (median(times[size]) for size in sizes)
    growth = large / small * sizes[0] / sizes[1]
    figure = f"{small:.1f} and {large:.1f} ms: {growth:.2f}x per line"
    report(f"read and stale edit, {sizes[0]:,} and {sizes[1]:,} equal lines", figure, f"{LINEAR}x", growth <= LINEAR)


def store_figures(project):
    ours, folder = Firsthand(project), Path(state_path(str(project.root)), "snapshots")
    body, leased, peak = (b"x" * 1023 + b"\n") * (MAX_BYTES // 4096), 0, 0
    while leased < 2 * BUDGET_BYTES:
        path = project.write("large.txt", b"%d\n" % leased + body)
        ours.read(path, 1, 1)
        leased += path.stat().st_size
        peak = max(peak, sum(each.stat().st_blocks * 512 for each in folder.iterdir()))
    figure = f"{peak / 2**20:.1f} MiB on disk at most"
    report(f"snapshots while {leased >> 20} MiB are leased", figure, f"{BUDGET_BYTES >> 20} MiB", peak <= BUDGET_BYTES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=".peers")
    venv = str(parser.parse_args().peers.resolve() / "edits")
    packages = sysconfig.get_path("purelib", "venv", {"base": venv, "platbase": venv})
    if not os.path.isdir(packages):
        parser.error(f"{packages} is missing. `make bench` installs the peers.")
    site.addsitedir(packages)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        (scratch / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        # The rest stays, as the tokenizer's download may need a proxy or a certificate.
        for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "FIRSTHAND_"))]:
            del os.environ[name]
        os.environ.update(HOME=str(scratch), GIT_CONFIG_NOSYSTEM="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
        project = make_project(scratch / "project")
        tools = [tool(project) for tool in (Firsthand, Exhash, HashEdit)]
        peers = ", ".join(f"{tool.name} {version(tool.name)}" for tool in tools[1:])
        print(
            f"Medians. Python {sys.version.split()[0]}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {peers}."
        )
        fault_figures(tools, project)
        # In one project, firsthand would be timed saving the peers' edits too.
        apart = Project.create(scratch / "peers")
        projects = {tools[0]: project, Exhash(apart): apart, HashEdit(apart): apart}
        speed_figures(projects, 2000, rounds=40)
        speed_figures(projects, 100_000, rounds=11)
        twin_figures(tools[0], project)
        store_figures(Project.create(scratch / "store"))
        view_figures(tools[0].agent)
        token_figures(tools, project)


if __name__ == "__main__":
    main()
