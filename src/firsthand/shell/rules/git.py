"""git: what only looks, what keeps house in the repository, and what changes working files."""

from collections.abc import Callable, Sequence

from firsthand.argv.options import Options
from firsthand.argv.values import base_name, join, known, path_of, place
from firsthand.shell.analysis import Write
from firsthand.shell.rules.files import patched, strip_level, transfer
from firsthand.shell.rules.verdict import (
    READS,
    UNKNOWN,
    Rule,
    Verdict,
    changes,
    names,
    not_listed,
    reads_unless,
    unknown,
    writing,
)

GLOBAL = "-Pp -Cc= --no-pager --paginate --git-dir= --work-tree= --no-optional-locks --literal-pathspecs --bare"
_HARMLESS_SETTINGS = ("color.", "core.quotepath=", "safe.directory=", "advice.", "user.", "diff.renames=", "log.date=")
# The options of log, diff and their relatives.
_HISTORY = "-NUM -0123456789abcdeEfFghikmNpPqrRstuvwWz -BCDMUl? -nGILS= " + " ".join(
    "--" + name
    for name in names(
        "abbrev abbrev-commit after= all all-match ancestry-path author= author-date-order before= binary boundary "
        "branches cached cc check cherry cherry-mark cherry-pick children color color-moved color-words combined "
        "committer= compact-summary count date= date-order decorate diff-algorithm= diff-filter= diff-merges= "
        "dirstat dst-prefix= email exclude= exit-code extended-regexp find-copies find-copies-harder find-object= "
        "find-renames first-parent fixed-strings follow format full-diff full-history full-index function-context "
        "glob= graph grep= histogram ignore-all-space ignore-blank-lines ignore-cr-at-eol ignore-space-at-eol "
        "ignore-space-change ignore-submodules inter-hunk-context= invert-grep left-only left-right line-porcelain "
        "max-count= max-parents merge-base merges min-parents minimal name-only name-status no-abbrev no-color "
        "no-commit-id no-decorate no-ext-diff no-index no-merges no-notes no-patch no-prefix no-renames no-textconv "
        "no-walk not notes numbered numstat objects oneline parents patch patch-with-stat patience perl-regexp "
        "pickaxe-all pickaxe-regex porcelain pretty quiet raw reflog regexp-ignore-case relative relative-date "
        "remotes reverse right-only root shortstat show-email simplify-by-decoration since= skip= source "
        "src-prefix= staged stat stat-width= submodule summary tags text topo-order unified until= walk-reflogs "
        "word-diff word-diff-regex= include-untracked"
    )
)
_GREP = (
    "-NUM -acEFGhHiIlLnopPqrvwWz -ABCefm= --cached --untracked --no-index --line-number --ignore-case --name-only "
    "--files-with-matches --files-without-match --count --word-regexp --extended-regexp --fixed-strings --perl-regexp "
    "--and --or --not --all-match --heading --break --color --no-color --full-name --context= --max-depth= "
    "--show-function --function-context --invert-match --recurse-submodules --max-count= --only-matching "
    "--text --exclude-standard"
)
_LISTING = (
    "--list --contains --no-contains --merged --no-merged --points-at --sort= --format= --color --no-color --column "
    "--no-column --ignore-case"
)
_SELECTS = ("-l", "--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
LOOKS = {
    **dict.fromkeys(
        names("log show diff shortlog blame annotate whatchanged rev-list diff-tree diff-index diff-files range-diff"),
        _HISTORY,
    ),
    "grep": _GREP,
    "cat-file": "-epst --batch --batch-check --batch-all-objects",
    "ls-remote": "-hqt --heads --tags --refs --symref --branches --exit-code --get-url --sort=",
    "hash-object": "-t= --stdin --no-filters",
    "fsck": "--full --no-reflogs --unreachable --dangling --no-dangling --no-progress --connectivity-only",
}
# No option makes these change anything.
ALWAYS_LOOKS = names(
    "status rev-parse ls-files ls-tree merge-base describe name-rev show-ref show-branch for-each-ref cherry var "
    "check-ignore check-attr check-ref-format count-objects version patch-id"
)
KEEPS_HOUSE = names(
    "add stage commit fetch push init gc prune repack pack-refs update-ref update-index write-tree commit-tree mktree "
    "mktag replace maintenance"
)
REWRITES_TREE = names("merge pull rebase cherry-pick revert am checkout-index filter-branch filter-repo")
# Subcommands with verbs of their own: those that look (with "" for none), and whether the rest change working files.
VERBS = {
    "remote": (("", "get-url", "show"), False),
    "notes": (("", "list", "show"), False),
    "submodule": (("", "status", "summary"), True),
    "sparse-checkout": (("list",), True),
    "bisect": (("log",), True),
}
HOUSEKEEPING = Verdict("writes", writes=(Write("housekeeping", None),))
TREE = Verdict("writes", writes=(Write("file", None),))


def _git(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, GLOBAL, in_order=True)
    if not options.operands:
        return UNKNOWN
    name, rest = options.operands[0], options.operands[1:]
    verdict = _subcommand(name, rest, stdin)
    if verdict.effect == "reads":
        settings = [
            setting
            for setting in options.values("-c")
            if not (setting.lower().startswith(_HARMLESS_SETTINGS) or setting in ("core.pager=cat", "core.pager="))
        ]
        verdict = reads_unless(options.stray or next(iter(settings), ""))
    cwd: str | None = "."
    for folder in options.values("-C", "--work-tree"):
        cwd = join(cwd, path_of(folder))
    writes = tuple(write._replace(cwd=cwd, program=f"git {name}") for write in verdict.writes)
    return Verdict(verdict.effect, verdict.reason, writes, cwd=cwd)


def _subcommand(name: str, args: list[str], stdin: str | None) -> Verdict:
    if args[:1] in (["--help"], ["-h"]):
        return unknown("may open a manual")
    if name in ALWAYS_LOOKS:
        return READS
    if name in LOOKS:
        return _look(args, LOOKS[name])
    if name in KEEPS_HOUSE:
        return UNKNOWN if "--dry-run" in args else HOUSEKEEPING
    if name in REWRITES_TREE:
        return TREE
    if name in VERBS:
        looks, touches_files = VERBS[name]
        options = Options(args, "-vnq --verbose --all --push --recursive --cached")
        verb = options.operands[0] if options.operands else ""
        if verb in looks:
            return reads_unless(options.stray)
        return UNKNOWN if verb in ("foreach", "run") else TREE if touches_files else HOUSEKEEPING
    if name == "apply":
        return _apply(args, stdin)
    return SUBCOMMANDS[name](args) if name in SUBCOMMANDS else not_listed(name)


def _look(args: list[str], specification: str = _HISTORY) -> Verdict:
    # These subcommands differ in which options take a value, so no value may look like a writing option.
    options = Options(args, specification + " --output=")
    hidden = next((value for _, value in options.given if value.startswith(("--ou", "--ext", "--op", "-O"))), "")
    return writing(changes("file", options.values("--output")), reads_unless(options.stray or hidden))


def _pathspecs(words: Sequence[str]) -> list[str | None]:
    """git matches patterns itself, and `:` starts its own path syntax."""
    return [
        None if word.startswith(":") else place(word, glob=True) if type(word) is str and "*" in word else word
        for word in words
    ]


def _lister(specification: str) -> Callable[[list[str]], Verdict]:
    def judge(args: list[str]) -> Verdict:
        options = Options(args, f"{specification} {_LISTING}")
        if options.has(*_SELECTS) or not options.operands or not all(map(known, options.operands)):
            return reads_unless(options.stray or ("" if options.has(*_SELECTS) else "".join(options.operands)))
        return HOUSEKEEPING

    return judge


def _config(args: list[str]) -> Verdict:
    options = Options(
        args,
        "-lz -f= --file= --list --get --get-all --get-regexp --get-urlmatch --global --local --system --worktree "
        "--show-origin --show-scope --name-only --bool --int --type= --default= --null --all --includes",
    )
    operands = options.operands
    if options.has("-l", "--list", "--get", "--get-all", "--get-regexp") or operands[:1] in (["get"], ["list"]):
        return reads_unless(options.stray)
    if len(operands) == 1 and "." in operands[0] and type(operands[0]) is str and not options.stray:
        return READS
    return writing(changes("file", options.values("-f", "--file")), HOUSEKEEPING)


def _symbolic_ref(args: list[str]) -> Verdict:
    options = Options(args, "-q --short --quiet")
    return READS if len(options.operands) == 1 and not options.stray else HOUSEKEEPING


def _reflog(args: list[str]) -> Verdict:
    return HOUSEKEEPING if {"expire", "delete", "drop", "write"} & set(args) else _look(args)


def _stash(args: list[str]) -> Verdict:
    verb = args[0] if args else "push"
    if verb in ("list", "show"):
        return _look(args[1:])
    if verb in ("drop", "clear", "create", "store"):
        return HOUSEKEEPING
    options = Options(args, "-m= --message=")
    paths = options.operands[1:] if verb == "push" else options.operands if verb.startswith("-") else []
    return writing(changes("file", _pathspecs(paths)), TREE)


def _worktree(args: list[str]) -> Verdict:
    options = Options(args, "-vz -bB= --porcelain --verbose --reason=")
    verb, paths = "".join(options.operands[:1]), options.operands[1:]
    if verb == "list":
        return reads_unless(options.stray)
    if verb == "remove" and options.has("-f", "--force"):
        return writing(changes("remove", paths, "tree"))
    return HOUSEKEEPING


def _checkout(args: list[str]) -> Verdict:
    options = Options(args, "-bBcC= --orphan= --create= --force-create= --conflict=")
    if options.has("-b", "-B", "-c", "-C", "--orphan", "--create", "--force-create"):
        return TREE if options.has("-f", "--force", "--discard-changes") else HOUSEKEEPING
    operands = options.operands
    if options.separator is not None:
        return writing(changes("file", _pathspecs(operands[options.separator :])), TREE)
    # A lone operand may be a branch or a file, and so may the first of several.
    if operands == ["."] or operands[:1] == ["HEAD"]:
        return writing(changes("file", _pathspecs([word for word in operands if word != "HEAD"])), TREE)
    return writing(changes("file", [None, *_pathspecs(operands[1:])]))


def _restore(args: list[str]) -> Verdict:
    options = Options(args, "-s= --source=")
    if options.has("-S", "--staged") and not options.has("-W", "--worktree"):
        return HOUSEKEEPING
    return writing(changes("file", _pathspecs(options.operands)), TREE)


def _reset(args: list[str]) -> Verdict:
    return TREE if {"--hard", "--merge", "--keep"} & set(args) else HOUSEKEEPING


def _clean(args: list[str]) -> Verdict:
    options = Options(args, "-dfnqxX -e= --dry-run --force --exclude=")
    if options.has("-n", "--dry-run"):
        return reads_unless(options.stray)
    return writing(changes("remove", _pathspecs(options.operands) or [None]))


def _rm(args: list[str]) -> Verdict:
    options = Options(args, "")
    if options.has("-n", "--dry-run"):
        return UNKNOWN
    return HOUSEKEEPING if options.has("--cached") else writing(changes("remove", _pathspecs(options.operands)), TREE)


def _apply(args: list[str], stdin: str | None) -> Verdict:
    options = Options(args, "-vR -p= --check --stat --numstat --summary --reverse --verbose --cached")
    if options.has("--check", "--stat", "--numstat", "--summary") and not options.has("--apply"):
        return reads_unless(options.stray)
    if options.has("--cached"):
        return HOUSEKEEPING
    inline = options.operands in ([], ["-"]) and not options.has("--directory")
    return writing(changes("file", patched(stdin if inline else None, strip_level(options, 1))))


def _clone(args: list[str]) -> Verdict:
    options = Options(args, "-bocju= --branch= --depth= --origin= --config= --filter= --reference= --shallow-since=")
    if len(options.operands) == 1 and known(url := options.operands[0]):
        return writing(changes("file", [base_name(url).rpartition(":")[2].removesuffix(".git")]))
    return writing(changes("file", options.operands[1:2] or [None]))


def _exporter(args: list[str]) -> Verdict:
    return writing(changes("file", Options(args, "-o= --output=").values("-o", "--output")))


def _format_patch(args: list[str]) -> Verdict:
    options = Options(args, "-o= --output= --output-directory=")
    paths = options.values("-o", "--output", "--output-directory")
    return UNKNOWN if options.has("--stdout") else writing(changes("file", paths or [None]))


SUBCOMMANDS: dict[str, Callable[[list[str]], Verdict]] = {
    "branch": _lister("-alrvi --all --remotes --verbose --show-current --abbrev --no-abbrev"),
    "tag": _lister("-li -n?"),
    "config": _config,
    "symbolic-ref": _symbolic_ref,
    "reflog": _reflog,
    "stash": _stash,
    "worktree": _worktree,
    "checkout": _checkout,
    "switch": _checkout,
    "restore": _restore,
    "reset": _reset,
    "read-tree": lambda args: TREE if "-u" in args else HOUSEKEEPING,
    "clean": _clean,
    "rm": _rm,
    "mv": lambda args: writing(transfer(Options(args, ""), True)),
    "clone": _clone,
    "archive": _exporter,
    "format-patch": _format_patch,
}

RULES = (
    Rule(
        "git",
        _git,
        ("git status", "git -C sub log --oneline -3", "git branch --show-current", "git stash list"),
        ("git commit -m wip", "git switch -c topic", "git restore app.py", "git diff --output=copy"),
        ("git -c core.pager=./tool log", "git grep -O./tool x", "git some-alias"),
    ),
)
