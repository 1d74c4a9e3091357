"""Go's statements, each marking a byte of a mapped file when it runs.

A mark is one store, so it hardly changes what is inlined and gives the race detector no order that was not there.
It outlives `os.Exit` and reaches us from any child process. A cover profile does neither, and alters the output.
"""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from firsthand.evidence.change.copies.model import Probes
from firsthand.evidence.change.statements import Statement
from firsthand.evidence.inventory.reading import source_text
from firsthand.evidence.inventory.sketches import digest

_IMPORT = '; import firsthandSys "syscall"; import firsthandOS "os"'
# Statements may run before `init` does, so the marks begin in plain memory. The last says that the file was linked.
_MARKS = """
var {marks} = []byte{{{count}: 1}}

func init() {{
	file, err := firsthandOS.OpenFile({path}, firsthandOS.O_RDWR, 0)
	if err != nil {{
		return
	}}
	defer file.Close()
{mapping}
	for index, mark := range {marks} {{
		if mark != 0 {{
			shared[index] = mark
		}}
	}}
	{marks} = shared
}}
"""
_MAPPING = """\
	shared, err := firsthandSys.Mmap(int(file.Fd()), 0, {count}+1, firsthandSys.PROT_READ|firsthandSys.PROT_WRITE, firsthandSys.MAP_SHARED)
	if err != nil {{
		return
	}}"""  # noqa: E501
if sys.platform == "win32":
    _IMPORT += '; import firsthandUnsafe "unsafe"'
    _MAPPING = """\
	mapping, _ := firsthandSys.CreateFileMapping(firsthandSys.Handle(file.Fd()), nil, firsthandSys.PAGE_READWRITE, 0, 0, nil)
	view, err := firsthandSys.MapViewOfFile(mapping, firsthandSys.FILE_MAP_WRITE, 0, 0, 0)
	if err != nil {{
		return
	}}
	shared := (*[{count} + 1]byte)(firsthandUnsafe.Pointer(view))[:]"""  # noqa: E501


def probed(root: str, path: str, statements: Sequence[Statement], notes: str) -> bytes:
    """Today's file, with every line where it was."""
    name = digest([path])
    marks, count = f"firsthandRan{name}", len(statements)
    top = statements[0].node
    while top.parent:
        top = top.parent
    package = next(node for node in top.children if node.type == "package_clause")
    insertions = [(package.end_byte, _IMPORT)]
    insertions += [(each.node.start_byte, f"{marks}[{index}] = 1; ") for index, each in enumerate(statements)]
    source = bytearray(source_text(Path(root, path).read_bytes()).encode())
    for offset, text in sorted(insertions, reverse=True):
        source[offset:offset] = text.encode()
    file = os.path.join(notes, name)
    Path(file).write_bytes(bytes(count + 1))
    mapping = _MAPPING.format(count=count)
    ending = _MARKS.format(marks=marks, count=count, path=json.dumps(file, ensure_ascii=False), mapping=mapping)
    return bytes(source) + ending.encode()


def lines_run(probes: Probes, notes: str, linked: frozenset[str]) -> dict[str, frozenset[int]]:
    """A file that a test binary holds, and that yet left no mark at all, was not watched."""
    ran = {}
    for path, statements in probes.items():
        file = Path(notes, digest([path]))
        if not file.exists():
            continue
        *marks, started = file.read_bytes()
        if started or path not in linked:
            ran[path] = frozenset(each.line for each, mark in zip(statements, marks, strict=True) if mark)
    return ran
