"""What a rule is, and what it can answer."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from firsthand.argv.options import Options
from firsthand.argv.values import is_glob, known, path_of
from firsthand.shell.analysis import Effect, Loses, Write


class Inner(NamedTuple):
    """A command that a program runs."""

    argv: Sequence[str] = ()  # with a script: `$0`, `$1` and so on
    script: str | None = None
    cwd: str | None = "."
    env: tuple[tuple[str, str], ...] = ()
    hides: str = ""  # why its exit status is not the program's
    appends: bool = False  # it gets arguments that are not on the command line
    in_shell: bool = False  # it may be a builtin
    options: tuple[str, ...] = ()  # a script's `set -o` options


class Verdict(NamedTuple):
    effect: Effect
    reason: str = ""
    writes: tuple[Write, ...] = ()
    inner: tuple[Inner, ...] = ()
    transparent: bool = False  # only a wrapper, which is not listed among the calls
    cwd: str | None = "."


# Takes the arguments and the text on standard input, if that is known.
Judge: TypeAlias = Callable[[Sequence[str], str | None], Verdict]


class Rule(NamedTuple):
    """Some programs, how to judge them, and examples of each answer, which the tests run and the docs show."""

    programs: str
    judge: Judge
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()


READS = Verdict("reads")
UNKNOWN = Verdict("unknown")


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def unknown(reason: str) -> Verdict:
    """`reason` follows the program's name."""
    return Verdict("unknown", reason)


def not_listed(word: str) -> Verdict:
    if not known(word):
        return unknown(f"gets `{word[:40]}`, which may hold any option")
    return unknown(f"with `{word[:40]}` is not known to only read")


def reads_unless(stray: str) -> Verdict:
    return not_listed(stray) if stray else READS


def is_device(path: str) -> bool:
    """Whether writing there changes no file."""
    return path in ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2") or (
        not known(path) and path.startswith(">(")
    )


def changes(kind: Literal["file", "remove"], paths: Iterable[str | None], loses: Loses = "") -> tuple[Write, ...]:
    return tuple(
        Write(kind, path_of(path), glob=is_glob(path or ""), loses=loses, query=getattr(path, "query", ()))
        for path in paths
        if path != "" and not (kind == "file" and path and is_device(path))
    )


def writing(writes: tuple[Write, ...], otherwise: Verdict = UNKNOWN) -> Verdict:
    return Verdict("writes", writes=writes) if writes else otherwise


def within(folder: str | None, verdict: Verdict) -> Verdict:
    """The verdict of a program that was told to work in `folder`."""
    if folder is None:
        return verdict
    cwd = path_of(folder)
    return verdict._replace(writes=tuple(write._replace(cwd=cwd) for write in verdict.writes))


def always_reads(args: Sequence[str], stdin: str | None) -> Verdict:
    return READS


def reader(specification: str, outputs: str = "", most_operands: int | None = None) -> Judge:
    """Reads with the listed options. `outputs` name a file to write, and so does one operand too many."""
    output_options = outputs.split()
    specification += "".join(f" {name}=" for name in output_options)

    def judge(args: Sequence[str], stdin: str | None) -> Verdict:
        options = Options(args, specification)
        verdict = reads_unless(options.stray)
        written = options.values(*output_options)
        if most_operands is not None and not options.stray:
            written += options.operands[most_operands:]
            if any(is_glob(word) or not known(word) for word in options.operands):
                verdict = unknown("writes to its second operand, and an expansion may give it one")
        return writing(changes("file", [path for path in written if path != "-"], "file"), verdict)

    return judge


def options_only(specification: str) -> Judge:
    """Reads with the listed options and no operand."""

    def judge(args: Sequence[str], stdin: str | None) -> Verdict:
        options = Options(args, specification)
        return reads_unless(options.stray or next((word for word in options.operands if word[:1] != "+"), ""))

    return judge
