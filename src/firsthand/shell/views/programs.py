"""From one program's arguments to its steps and the files that it reads."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from firsthand.argv.options import Options
from firsthand.argv.values import base_name, known
from firsthand.shell import sed
from firsthand.shell.views import scripts
from firsthand.shell.views.model import JOIN, Cut, Dump, Number, Plain, Reveal, Slice, Sort, Step
from firsthand.shell.views.searches import search

Reading: TypeAlias = tuple[list[Step], list[str]]


def steps_of(argv: Sequence[str]) -> Reading | None:
    """None if the program may print anything other than its input's lines."""
    reader = _PROGRAMS.get(base_name(argv[0])) if argv else None
    return reader(argv[1:]) if reader else None


def _cat(args: Sequence[str]) -> Reading | None:
    options = Options(args, "-nbAvetETu --number --number-nonblank --show-all --show-ends --show-tabs")
    steps: list[Step] = [JOIN]
    reveal = Reveal(
        options.has("-A", "--show-all", "-v", "-e", "-t"),
        options.has("-A", "--show-all", "-e", "-E", "--show-ends"),
        options.has("-A", "--show-all", "-t", "-T", "--show-tabs"),
    )
    if any(reveal):
        steps.append(reveal)
    if options.has("-b", "--number-nonblank"):
        steps.append(Number(blank=""))
    elif options.has("-n", "--number"):
        steps.append(Number())
    return None if options.stray else (steps, options.operands)


def _nl(args: Sequence[str]) -> Reading | None:
    options = Options(args, "-bwsvn= --body-numbering= --number-width= --number-separator=")
    style = options.value("-b", "--body-numbering") or "t"
    width, first = options.value("-w", "--number-width") or "6", options.value("-v") or "1"
    separator = options.value("-s", "--number-separator")
    separator = "\t" if separator is None else separator
    align = {"rn": "", "ln": "-", "rz": "0"}.get(options.value("-n") or "rn")
    if options.stray or style not in ("a", "t") or align is None or len(width) > 2 or not (width + first).isdecimal():
        return None
    blank = " " * (int(width) + len(separator)) if style == "t" else None
    return [Number(f"%{align}{width}d{separator.replace('%', '%%')}", int(first), blank, True)], options.operands


def _end(head: bool, args: Sequence[str]) -> Reading | None:
    if not head and args and re.fullmatch(r"\+\d+", args[0]):
        args = ["-n", *args]
    options = Options(args, "-NUM -nc= -qv --lines= --bytes= --quiet --silent --verbose")
    count = options.value("-NUM", "-n", "--lines", "-c", "--bytes") or "10"
    if options.stray or not (found := re.fullmatch(r"([+-]?)([0-9]{1,12})", count)):
        return None
    sign, number = found[1], int(found[2])
    if head:
        start, stop = 0, (-number or None) if sign == "-" else number
    else:
        start, stop = (max(number - 1, 0), None) if sign == "+" else (-number, None if number else 0)
    titles = True if options.has("-v", "--verbose") else False if options.has("-q", "--quiet", "--silent") else None
    return [Slice(start, stop, "bytes" if options.has("-c", "--bytes") else "lines", titles)], options.operands


def _sed(args: Sequence[str]) -> Reading | None:
    options, texts, files = sed.split_arguments(args)
    if options.stray or options.has(*sed.IN_PLACE, "-f", "--file", "-z", "--null-data", "--posix"):
        return None
    if not texts or not all(map(known, texts)):
        return None
    dialect = "extended" if options.has("-E", "-r", "--regexp-extended") else "basic"
    quiet, separate = options.has("-n", "--quiet", "--silent"), options.has("-s", "--separate")
    script = scripts.sed(sed.parse(texts), dialect, quiet, separate)
    return ([script], files) if script else None


def _awk(args: Sequence[str]) -> Reading | None:
    options = Options(args, "-F=", in_order=True)
    if options.stray or not options.operands or not known(options.operands[0]):
        return None
    program, *files = options.operands
    script = scripts.awk(program)
    return ([script], files) if script and not any(re.match(r"\w+=", file) for file in files) else None


def _search(program: str, given: list[str], args: Sequence[str]) -> Reading | None:
    found = search(program, [*given, *args])
    return ([found[0]], found[1]) if found else None


def _git(args: Sequence[str]) -> Reading | None:
    args = args[1:] if args and args[0] == "--no-pager" else args
    return _search("git", [], args[1:]) if args and args[0] == "grep" else None


def _sort(args: Sequence[str]) -> Reading | None:
    options = Options(args, "-urnfVsbh -kt= --unique --reverse")
    keyed = options.has("-n", "-f", "-V", "-b", "-h", "-k")
    step = Sort(options.has("-u", "--unique"), options.has("-r", "--reverse"), keyed)
    return None if options.stray else ([step], options.operands)


def _cut(args: Sequence[str]) -> Reading | None:
    options = Options(args, "-cb=")
    found = re.fullmatch(r"1?-([0-9]{1,9})", options.value("-c", "-b") or "")
    return ([Cut(int(found[1]))], options.operands) if found and not options.stray else None


def _bat(args: Sequence[str]) -> Reading | None:
    options = Options(args, "-pP --plain --no-pager --paging= --style= --color= -r= --line-range=")
    found = re.fullmatch(r"([0-9]*):([0-9]*)", options.value("-r", "--line-range") or ":")
    if options.stray or not found or len(options.values("-r", "--line-range")) > 1:
        return None
    return [Slice(max(int(found[1] or 1) - 1, 0), int(found[2]) if found[2] else None, titles=False)], options.operands


def _fixed(step: Step, flags: list[str], most_files: int, args: Sequence[str]) -> Reading | None:
    """A program that is understood with exactly these flags. A second operand of uniq or xxd is its output."""
    files = [word for word in args if word not in flags]
    if len(args) - len(files) != len(flags) or len(files) > most_files or any(word[:1] == "-" for word in files):
        return None
    return [step], files


_NAMES: dict[str, Callable[[Sequence[str]], Reading | None]] = {
    "cat gcat": _cat,
    "nl": _nl,
    "head ghead": partial(_end, True),
    "tail gtail": partial(_end, False),
    "sed gsed": _sed,
    "awk gawk mawk nawk": _awk,
    "grep ggrep": partial(_search, "grep", []),
    "egrep": partial(_search, "grep", ["-E"]),
    "fgrep": partial(_search, "grep", ["-F"]),
    "rg": partial(_search, "rg", []),
    "git": _git,
    "sort": _sort,
    "cut": _cut,
    "bat batcat": _bat,
    "less more": partial(_fixed, JOIN, [], 1),
    "uniq": partial(_fixed, Plain("uniq"), [], 1),
    "tac": partial(_fixed, Plain("reverse"), [], 1),
    "tr": partial(_fixed, Plain("drop-cr"), ["-d", "\\r"], 0),
    "od": partial(_fixed, Dump("od"), ["-c"], 1),
    "xxd": partial(_fixed, Dump("xxd"), [], 1),
    "hexdump": partial(_fixed, Dump("hexdump"), ["-C"], 1),
}
_PROGRAMS = {name: reader for names, reader in _NAMES.items() for name in names.split()}
