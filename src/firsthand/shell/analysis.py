"""What is known about a command line, as plain values."""

from typing import Literal, NamedTuple

Effect = Literal["reads", "writes", "unknown"]
# What is gone after a write. An edit, an appended line and the source of a move lose nothing.
# file: the contents of `path`, unless it is a folder.  tree: also all below it.
# copy: the files that `sources` land on.  mirror: also those that `sources` lack.
Loses = Literal["", "file", "tree", "copy", "mirror"]


class Write(NamedTuple):
    """One recognised change.

    `path` and `cwd` are as written, with quotes removed. They may start with `~`, `$TMPDIR`, `$PWD` (where the command
    line starts) or `$ROOT` (the top of the git work tree that it starts in), and hold no other expansion. A relative
    `path` is relative to `cwd`, and a relative `cwd` to where the command line starts.
    """

    # file: makes or changes `path`.  remove: takes `path` away, with all below it (also the source of a move).
    # housekeeping: changes a git repository but not its working files.  packages: changes installed packages.
    kind: Literal["file", "remove", "housekeeping", "packages"]
    path: str | None  # None when it is not known
    cwd: str | None = "."  # None after a `cd` to somewhere unknown
    glob: bool = False  # `path` is a pattern
    program: str = ""
    into: tuple[str, ...] = ()  # if `path` is a folder, the names (or patterns) that appear in it instead
    loses: Loses = ""
    sources: tuple[str | None, ...] = ()  # of a copy or a move, written as `path` is
    spared: tuple[str, ...] = ()  # patterns that a copy leaves out
    query: tuple[str, ...] = ()  # if `find` picks among what `path` covers: its expression, printing what it picks


class Call(NamedTuple):
    """One program that the command line may start, with wrappers such as `env`, `timeout` and `bash -c` taken off."""

    argv: tuple[str, ...]  # quotes removed; a word with an expansion keeps its source text
    effect: Effect = "unknown"
    cwd: str | None = "."
    env: tuple[tuple[str, str], ...] = ()  # variables that this command line sets or exports for it
    literal: bool = True  # no word holds a variable or a substitution, and nothing appends arguments
    status_shown: bool = False  # if the whole line exits 0, this call ran to its end and exited 0
    hidden_by: str = ""  # otherwise why not, as a phrase: "a pipe into `tail`", "`|| true`"
    stdin: str = ""  # a heredoc or here-string that it reads


class Analysis(NamedTuple):
    effect: Effect
    reason: str  # starts with "not analysed" if the line, or a script in it, was too long or too deep
    writes: tuple[Write, ...] = ()
    calls: tuple[Call, ...] = ()
    exit_hidden: bool = False
