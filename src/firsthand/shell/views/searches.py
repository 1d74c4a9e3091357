"""The options of grep, rg and git grep. One that is not listed may print something else, and so gives no view."""

import re
from collections.abc import Sequence

from firsthand.argv.options import Options
from firsthand.argv.values import known
from firsthand.shell.views.model import Pattern, Search

_SHARED = (
    "-nHiFPwxva -ABCefm= --line-number --with-filename --no-filename --ignore-case --fixed-strings --word-regexp "
    "--line-regexp --invert-match --text --after-context= --before-context= --context= --regexp= --file= "
    "--max-count= --no-messages --line-buffered "
)
_GREP = (
    "-NUM -EGhrRsIU --extended-regexp --basic-regexp --perl-regexp --recursive --dereference-recursive --include= "
    "--exclude= --exclude-dir= --color? --colour? --binary-files= "
)
_SPECIFICATIONS = {
    "grep": _SHARED + _GREP,
    "git": _SHARED + _GREP + "--untracked --no-index --no-color --heading --break",
    "rg": _SHARED + "-NISsuLU. -gtTMjd= --no-line-number --smart-case --case-sensitive --glob= --iglob= --type= "
    "--type-not= --type-add= --hidden --no-ignore --no-ignore-vcs --no-ignore-parent --unrestricted --follow --pcre2 "
    "--no-heading --heading --color= --sort= --sortr= --sort-files --max-columns= --max-columns-preview --max-depth= "
    "--max-filesize= --threads= --no-config --column --vimgrep --multiline --multiline-dotall --engine= "
    "--glob-case-insensitive --no-require-git --ignore-file= --crlf",
}
_DIALECTS = {
    **dict.fromkeys(("-F", "--fixed-strings"), "fixed"),
    **dict.fromkeys(("-E", "--extended-regexp"), "extended"),
    **dict.fromkeys(("-P", "--perl-regexp"), "perl"),
    **dict.fromkeys(("-G", "--basic-regexp"), "basic"),
}
_CASES = ("-i", "--ignore-case", "-S", "--smart-case", "-s", "--case-sensitive")


def search(program: str, args: Sequence[str]) -> tuple[Search, list[str]] | None:
    options = Options(args, _SPECIFICATIONS[program])
    patterns, paths = options.values("-e", "--regexp"), options.operands
    if not patterns and not options.has("-f", "--file"):
        patterns, paths = paths[:1], paths[1:]
        if not patterns:
            return None
    context = options.value("-C", "--context", "-NUM") or "0"
    before, after = options.value("-B", "--before-context"), options.value("-A", "--after-context")
    most = options.value("-m", "--max-count")
    if options.stray not in ("", *patterns) or not all(n.isdecimal() for n in (context, before, after, most) if n):
        return None
    rg = program == "rg"
    column = options.has("--column", "--vimgrep")
    named = _last(options, "-H", "--with-filename", "--vimgrep", "--no-filename", "-I" if rg else "-h")
    numbered = _last(options, "-n", "--line-number", "--column", "--vimgrep", "-N", "--no-line-number")
    step = Search(
        _pattern(options, patterns, rg),
        program,
        numbered not in ("", "-N", "--no-line-number"),
        named not in ("--no-filename", "-I", "-h") if named else (program == "git" or None),
        program != "grep" or options.has("-r", "-R", "--recursive", "--dereference-recursive"),
        options.has("-v", "--invert-match"),
        int(before or context),
        int(after or context),
        int(most) if most else None,
        column,
        _last(options, "--heading", "--no-heading") == "--heading",
        options.has("--include", "--exclude"),
    )
    return step, paths


def _last(options: Options, *names: str) -> str:
    return next((name for name, _ in reversed(options.given) if name in names), "")


def _pattern(options: Options, patterns: list[str], rg: bool) -> Pattern | None:
    if options.has("-f", "--file", "--multiline", "--crlf") or (rg and options.has("-U")):
        return None
    if not all(map(known, patterns)):
        return None
    text = "\n".join(patterns)
    case = _last(options, *(_CASES if rg else _CASES[:2]))
    ignore_case = case in _CASES[:2] or (case in _CASES[2:4] and not any(map(str.isupper, re.sub(r"\\.", "", text))))
    dialect = _DIALECTS.get(_last(options, *_DIALECTS), "perl" if rg else "basic")
    if rg and options.has("-F", "--fixed-strings"):
        dialect = "fixed"
    whole = "line" if options.has("-x", "--line-regexp") else "word" if options.has("-w", "--word-regexp") else ""
    return Pattern(tuple(text.split("\n")), dialect, ignore_case, whole)
