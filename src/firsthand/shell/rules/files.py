"""Programs that make, move and remove files."""

import itertools
from collections.abc import Sequence
from typing import Literal

from firsthand.argv.options import Options
from firsthand.argv.values import after, base_name, known, path_of
from firsthand.shell.analysis import Loses, Write
from firsthand.shell.expand import temporary_path
from firsthand.shell.patch import PROGRAMS, sections
from firsthand.shell.rules.verdict import (
    READS,
    UNKNOWN,
    Judge,
    Rule,
    Verdict,
    changes,
    reads_unless,
    within,
    writing,
)


def _each(kind: Literal["file", "remove"], specification: str = "", loses: Loses = "") -> Judge:
    def judge(args: Sequence[str], stdin: str | None) -> Verdict:
        options = Options(args, specification)
        return UNKNOWN if options.has("--help", "--version") else writing(changes(kind, options.operands, loses))

    return judge


def _rm(args: Sequence[str], stdin: str | None) -> Verdict:
    recursive = Options(args, "").has("-r", "-R", "--recursive")
    return _each("remove", loses="tree" if recursive else "file")(args, stdin)


def _tee(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "")
    return writing(changes("file", options.operands, "" if options.has("-a", "--append") else "file"), READS)


def _attributes(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-RfvchHLP --reference=")
    # In `chmod -x tool`, the mode looks like an option.
    mode_is_option = options.has("--reference", "-r", "-w", "-x", "-X", "-s", "-t")
    return writing(changes("file", options.operands[0 if mode_is_option else 1 :]))


def transfer(options: Options, moves: bool, loses: Loses = "") -> tuple[Write, ...]:
    folder = options.value("-t", "--target-directory")
    sources = options.operands if folder else options.operands[:-1]
    if not folder and not sources:
        return changes("file", [None]) if not all(map(known, options.operands)) else ()
    names = tuple(base_name(source) if known(source) else "*" for source in sources)
    into = () if options.has("-T", "--no-target-directory") else names
    if options.has("-b", "--backup", "--no-clobber", "--ignore-existing"):
        loses = ""
    made = tuple(
        write._replace(into=into, sources=tuple(map(path_of, sources)))
        for write in changes("file", [folder or options.operands[-1]], loses)
    )
    return made + (changes("remove", sources) if moves else ())


def _copier(moves: bool) -> Judge:
    def judge(args: Sequence[str], stdin: str | None) -> Verdict:
        options = Options(args, "-tS= --target-directory= --suffix=")
        spares = options.has("-n", "-i") or options.value("--update") == "none"
        return writing(transfer(options, moves, "" if spares else "copy"))

    return judge


def _ln(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-tS= --target-directory= --suffix=")
    if len(options.operands) == 1 and not options.has("-t", "--target-directory"):
        options.operands.append(".")
    return writing(transfer(options, False, "file" if options.has("-f", "--force") else ""))


def _install(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-gmotS= --group= --mode= --owner= --target-directory=")
    if options.has("-d", "--directory"):
        return writing(changes("file", options.operands))
    return writing(transfer(options, False, "copy"))


def _rsync(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-ef= --exclude= --include= --exclude-from= --files-from= --filter= --rsh=")
    if options.has("-n", "--dry-run", "--list-only") or not options.operands or ":" in options.operands[-1]:
        return UNKNOWN
    options.given = [entry for entry in options.given if entry[0] not in ("-t", "-T")]
    if any(source.endswith("/") for source in options.operands[:-1]):
        options.given.append(("-T", ""))
    loses: Loses = "mirror" if any(name.startswith("--del") for name, _ in options.given) else "copy"
    if options.has("-f", "-F", "--filter", "--include", "--exclude-from", "--files-from"):
        loses = ""  # Which files these rules reach is not known.
    spared = () if options.has("--delete-excluded") else tuple(options.values("--exclude"))
    writes = transfer(options, options.has("--remove-source-files"), loses)
    return writing(tuple(write._replace(spared=spared) for write in writes))


def _dd(args: Sequence[str], stdin: str | None) -> Verdict:
    outputs = [after(word, 3) for word in args if word.startswith("of=")]
    keeps = any("notrunc" in word for word in args)
    return writing(changes("file", outputs, "" if keeps else "file"), READS if all(map(known, args)) else UNKNOWN)


def _sd(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-fn= --flags= --max-replacements=")
    return UNKNOWN if options.has("-p", "--preview") else writing(changes("file", options.operands[2:]))


def _mktemp(args: Sequence[str], stdin: str | None) -> Verdict:
    return writing(changes("file", [temporary_path(list(args))]))


def patched(text: str | None, strip: int | None) -> list[str | None]:
    """The files that a diff names, or [None] if it is not at hand."""
    paths: list[str | None] = []
    lines = (text or "").splitlines()
    for old, new in itertools.pairwise(lines):
        if old.startswith("--- ") and new.startswith("+++ "):
            for name in (old[4:].partition("\t")[0], new[4:].partition("\t")[0]):
                if name != "/dev/null":
                    paths.append(base_name(name) if strip is None else name.split("/", strip)[-1])
    return paths if paths and text is not None and not any("$" in path for path in paths if path) else [None]


def strip_level(options: Options, default: int | None) -> int | None:
    level = options.value("-p", "--strip") or ""
    return int(level) if level.isascii() and level.isdigit() and len(level) < 4 else default


def _patch(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-pidorBFVz= --strip= --input= --directory= --output=")
    if options.has("--dry-run", "--check", "-C", "--help", "--version"):
        return UNKNOWN
    named = options.values("-o", "--output") or options.operands[:1]
    writes = changes("file", named or patched(stdin, strip_level(options, None)))
    return within(options.value("-d", "--directory"), writing(writes))


def _apply_patch(args: Sequence[str], stdin: str | None) -> Verdict:
    writes: tuple[Write, ...] = ()
    text = args[0] if args else stdin or ""
    for section in sections(text):
        # In text that is not quoted, the shell expands a name.
        written, removed = (
            None if not known(text) and ("$" in path or "`" in path) else path
            for path in (section.written, section.removed)
        )
        writes += changes("file", [written]) + changes("remove", [removed], "" if written else "file")
    return writing(writes or changes("file", [None]))


def _tar(args: Sequence[str], stdin: str | None) -> Verdict:
    if args and args[0].isalpha():
        flags = sorted(args[0], key=lambda flag: flag == "f")  # `f` goes last, next to its value
        args = ["-" + "".join(flags), *args[1:]]
    options = Options(args, "-tvzjJ -fC= --list --verbose --gzip --file= --directory= --exclude=")
    archive = options.value("-f", "--file") or "-"
    if options.has("-x", "--extract", "--get") and not options.has("-O", "--to-stdout"):
        return writing(changes("file", [options.value("-C", "--directory") or "."]))
    if options.has("-c", "-r", "-u", "--create", "--append", "--update"):
        return writing(changes("file", [] if archive == "-" else [archive]))
    # An archive called `host:file` is fetched with a remote shell.
    return reads_unless(options.stray) if options.has("-t", "--list") and ":" not in archive else UNKNOWN


def _unzip(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-lptvqcZ1 -dP=", in_order=False)
    if options.has("-l", "-p", "-t", "-v", "-c", "-Z"):
        return reads_unless(options.stray)
    return writing(changes("file", [options.value("-d") or "."] if options.operands else []))


def _zip(args: Sequence[str], stdin: str | None) -> Verdict:
    return writing(changes("file", [name for name in Options(args, "").operands[:1] if name != "-"]))


def _compressor(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-cdfklnqtv123456789 --stdout --decompress --list --test")
    if options.has("-c", "--stdout", "-l", "--list", "-t", "--test") or not options.operands:
        return reads_unless(options.stray)
    return writing(changes("file", options.operands))


def _curl(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-AbcCdDeEFHKmoQrTuUwxXyYz= --output= --output-dir= --dump-header= --cookie-jar=")
    paths: list[str | None] = [
        path for path in options.values("-o", "--output", "-D", "--dump-header", "-c", "--cookie-jar") if path != "-"
    ]
    if options.has("-O", "--remote-name"):
        paths += [base_name(url.partition("?")[0]) if known(url) else None for url in options.operands if "/" in url]
    return within(options.value("--output-dir"), writing(changes("file", paths, "file")))


def _wget(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-OPoTtU= --output-document= --directory-prefix= --header=")
    output = options.value("-O", "--output-document")
    if output == "-" or options.has("--spider") or not options.operands:
        return UNKNOWN
    return writing(changes("file", [output or options.value("-P", "--directory-prefix") or "."], "file"))


RULES = (
    Rule("rm grm unlink", _rm, writes=("rm -rf dist",)),
    Rule("rimraf", _each("remove", loses="tree"), writes=("rimraf dist",)),
    Rule("rmdir trash", _each("remove"), writes=("rmdir dist",)),
    Rule("touch", _each("file", "-drtA= --date= --reference="), writes=("touch marker",)),
    Rule("mkdir mkfifo", _each("file", "-m= --mode="), writes=("mkdir -p pkg/{a,b}",)),
    Rule("truncate shred", _each("file", "-nrs= --size= --reference=", "file"), writes=("truncate -s 0 out.log",)),
    Rule("sponge dos2unix unix2dos", _each("file"), writes=("dos2unix notes",)),
    Rule("tee", _tee, ("ls | tee /dev/stderr",), ("ls | tee -a listing",)),
    Rule("chmod chown chgrp", _attributes, writes=("chmod +x tool.sh", "chown app:app data")),
    Rule("cp gcp", _copier(False), writes=("cp base copy",)),
    Rule("mv gmv", _copier(True), writes=("mv draft final",)),
    Rule("ln", _ln, writes=("ln -s target link",)),
    Rule("install", _install, writes=("install -m 644 conf etc/conf",)),
    Rule("rsync", _rsync, writes=("rsync -a src/ copy",), unknown=("rsync -an src/ copy",)),
    Rule("dd", _dd, ("dd if=blob bs=1 count=4",), ("dd if=/dev/zero of=blob count=4",)),
    Rule("sd", _sd, writes=("sd old new app.py",), unknown=("sd -p old new app.py",)),
    Rule("mktemp", _mktemp, writes=("mktemp -d",)),
    Rule("patch", _patch, writes=("patch -p1 < change.diff",), unknown=("patch --dry-run -p1 < change.diff",)),
    Rule(PROGRAMS, _apply_patch, writes=("apply_patch < change.txt",)),
    Rule("tar", _tar, ("tar tzf dist.tgz",), ("tar xzf dist.tgz -C out",)),
    Rule("unzip", _unzip, ("unzip -l dist.zip",), ("unzip dist.zip",)),
    Rule("zip", _zip, writes=("zip -r dist.zip src",)),
    Rule("gzip gunzip bzip2 bunzip2 xz unxz", _compressor, ("gzip -dc log.gz",), ("gzip log",)),
    Rule("curl", _curl, writes=("curl -sLo page.html example.org",), unknown=("curl -s example.org",)),
    Rule("wget", _wget, writes=("wget example.org/data.csv",), unknown=("wget -qO- example.org",)),
)
