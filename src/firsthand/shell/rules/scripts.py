"""sed, awk and find, whose arguments are small programs."""

import itertools
import re
from collections.abc import Sequence

from firsthand.shell.analysis import Write
from firsthand.shell.options import Options
from firsthand.shell.rules.verdict import (
    READS,
    Inner,
    Rule,
    Verdict,
    changes,
    names,
    not_listed,
    reads_unless,
    unknown,
    writing,
)
from firsthand.shell.values import Value, is_glob, known, literal, may_be_option, opaque, path_of, place, single

SED = (
    "-nErsuz -ef= -iI? --quiet --silent --regexp-extended --separate --unbuffered --null-data --posix --sandbox "
    "--expression= --file= --in-place? --follow-symlinks"
)
_SED_NUMBERS = re.compile(r"(?:[0-9$]+(?:,[0-9$+]+)?[pq];? *)+")
_BRACKET = r"\[\^?\]?(?:\[:\w+:\]|[^\]\n])*+\]"
_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|[+~]\d+|/(?:\\.|{_BRACKET}|[^/\\\n\[])*+/[IM]*|\\[|#%,@](?:[^|#%,@\\\n\[])*+[|#%,@])"
_SED_START = rf"[\s;]*(?:{_ADDRESS}(?: *, *{_ADDRESS})?)?[ !]*"
_SED_PLAIN = r"[{}=dDgGhHnNpPxzF]|[lqQ] *\d*|[:btT] *\w*(?=[;\n}]|$)|#.*|[aic](?:\\[\s\S]|[^\\\n])*+|[rR] .*|$"


IN_PLACE = ("-i", "-I", "--in-place", "--in-plac", "--in-p", "--in", "--i")


def sed_parts(args: Sequence[str]) -> tuple[Options, list[str], list[str]]:
    """Its options, scripts and files."""
    args = list(args)
    for index, word in enumerate(args[:-1]):
        # macOS takes the backup suffix as a word of its own.
        if re.fullmatch(r"-[nEr]*[iI]", word) and re.fullmatch(r"|\.\w+", args[index + 1]):
            args[index : index + 2] = [word + args[index + 1]]
            break
    options = Options(args, SED)
    scripts, files = options.values("-e", "--expression"), options.operands
    if not scripts and not options.has("-f", "--file"):
        scripts, files = files[:1], files[1:]
    return options, scripts, files


def _sed(args: Sequence[str], stdin: str | None) -> Verdict:
    options, scripts, files = sed_parts(args)
    if options.has(*IN_PLACE):
        return writing(changes("file", files or [None]))
    if options.stray or options.has("-f", "--file"):
        return not_listed(options.stray or "-f")
    if not all(map(literal, scripts)):
        return unknown("has a script that holds an expansion")
    return _sed_script("\n".join(scripts))


def _sed_script(script: str) -> Verdict:
    if _SED_NUMBERS.fullmatch(script):
        return READS
    written = []
    at = 0
    while at < len(script):
        start = re.compile(_SED_START).match(script, at)
        at = start.end() if start else at
        if script[at : at + 1] in ("s", "y") and script[at + 1 : at + 2] not in "\\\n[]":
            mark = re.escape(script[at + 1])
            bracket = _BRACKET + "|" if script[at] == "s" else r"\[|"
            pattern = rf"..(?:\\.|{bracket}[^{mark}\\\n\[])*+{mark}(?:\\[\s\S]|[^{mark}\\])*+{mark}[gpiImM\d ]*"
            found = re.compile(pattern).match(script, at)
        elif found := re.compile(r"[wW] *(.+)").match(script, at):
            written.append(found[1])
        else:
            found = re.compile(_SED_PLAIN).match(script, at)
        if not found:
            return unknown(f"has a command that is not known to only read: `{script[at : at + 20]}`")
        at = found.end()
    return writing(changes("file", written), READS)


def _awk(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-Fv= -fi= --field-separator= --assign= --posix", in_order=True)
    if options.value("-i") == "inplace":
        return writing(changes("file", options.operands[1:]))
    if options.stray or options.has("-f", "-i") or not options.operands:
        return not_listed(options.stray or "-f")
    program = options.operands[0]
    if not literal(program):
        return unknown("has a program that holds an expansion")
    if re.search(r"\\\n|/inet", program):
        return unknown("has a program that may run commands")
    code = _awk_code(program)
    if code is None or re.search(r"system|[@|]", code.replace("||", "")):
        return unknown("has a program that may run commands")
    # Outside parentheses, `>` in a print statement is a redirect.
    statements = re.findall(r"print(?:[,&|?:]\s*\n|[^;}\n])*", _without_parentheses(code))
    if any(">" in statement for statement in statements):
        paths = re.findall(r'>\s*"([^"\\]+)"\s*(?:[;}\n]|$)', program)
        certain = len(paths) == sum(">" in statement for statement in statements)
        return writing(changes("file", paths), READS) if certain else writing(changes("file", [None]))
    return READS


_AWK_BEFORE_PATTERN = names("print printf return case else do in + - * % ^ < > [")


def _may_start_pattern(program: str, at: int, previous: str) -> bool:
    """Whether a `/` that looks like a division could open a pattern that changes how the rest is read."""
    marks = '"#;}[' if previous == ")" else '"#;}'
    closed = re.compile(rf"[^/\n{marks}]*+[{marks}][^/\n]*+/").match(program, at + 1)
    return previous in _AWK_BEFORE_PATTERN or bool(closed)


def _awk_code(program: str) -> str | None:
    """The program without its strings, patterns and comments; None if a `/` could be read in two ways."""
    code: list[str] = []
    previous = ""
    at = 0
    while found := re.compile(r'"(?:\\.|[^"\\\n])*+"|#.*|\w+|\+\+|--|[\s\S]').match(program, at):
        token = found[0]
        if token == "/" and previous in ("", *"(,{};!~&|=?:\n"):
            if not (found := re.compile(r"/(?:\\.|\[[^\]/\n]*+\]|[^/\\\n\[])*+/").match(program, at)):
                return None
            token = '"'
        elif token == '"' or (token == "/" and _may_start_pattern(program, at, previous)):
            return None
        at = found.end()
        if token == "\\":
            return None
        if token[0] != "#":
            code.append('"' if token[0] == '"' else token)
            previous = previous if token in (" ", "\t") else token
    return "".join(code)


def _without_parentheses(code: str) -> str:
    kept, depth = [], 0
    for character in code:
        depth += character == "("
        if depth <= 0:
            kept.append(character)
        elif character == ")" and depth == 1:
            kept.append('"')
        depth -= character == ")"
    return "".join(kept)


_FIND_FLAGS = names(
    "-print -print0 -ls -prune -quit -empty -readable -writable -executable -true -false -not -and -or -a -o -depth "
    "-xdev -mount -follow -daystart -noleaf -nouser -nogroup -H -L -P -E -s -x -d -ignore_readdir_race"
)
_FIND_VALUES = names(
    "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -type -xtype -maxdepth -mindepth -size "
    "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -newerct -anewer -cnewer -perm -user -group -uid -gid "
    "-links -inum -lname -ilname -samefile -fstype -printf -newerat -mnewer -Btime -Bmin"
)


def _find(args: Sequence[str], stdin: str | None) -> Verdict:
    roots: list[str] = []
    writes: tuple[Write, ...] = ()
    inner: list[Inner] = []
    stray = ""
    words = iter(args)
    for word in words:
        if len(writes) + len(inner) > 256:
            return writing(writes, unknown("has too many actions"))
        if word in _FIND_VALUES:
            value = next(words, "")
            stray = stray or ("" if single(value) or known(value) else value)
        elif word in ("-fprint", "-fprint0", "-fls", "-fprintf"):
            writes += changes("file", [next(words, None)])
        elif word == "-delete":
            writes += changes("remove", _found(roots, args))
        elif word in ("-exec", "-execdir", "-ok", "-okdir"):
            command: list[str] = []
            for item in words:
                if item == ";" or (item == "+" and command[-1:] == ["{}"]):
                    break
                stray = stray or (item if may_be_option(item) else "")
                command.append(item)
            for found in _found(roots, args) if command else ():
                argv = [found if item == "{}" else _filled(item) for item in command]
                inner.append(Inner(argv, cwd=None if "dir" in word else ".", hides="`find`", appends=True))
        elif may_be_option(word) or (word.startswith("-") and word not in _FIND_FLAGS):
            stray = stray or word
            roots += [word] if not known(word) else []
        elif word not in _FIND_FLAGS and word not in ("(", ")", "!", ","):
            roots.append(word)
    return writing(writes, reads_unless(stray))._replace(inner=tuple(inner))


def _filled(word: str) -> str:
    return opaque(word, single=True, operand=not word.startswith("-")) if "{}" in word else word


def _found(roots: list[str], args: Sequence[str]) -> list[str]:
    """Patterns that cover what `find` can find."""
    given = [name for flag, name in itertools.pairwise(args) if flag == "-name" and known(name)]
    name = given[0] if len(given) == 1 and not {"-o", "-or", "-not", "!", ","} & set(args) else "*"
    return [
        place(f"{root.rstrip('/')}/**/{name}", True, isinstance(root, Value) and root.rooted)
        if path_of(root) or is_glob(root)
        else opaque("{}", operand=True)
        for root in roots[:16] or ["."]
    ] + [opaque("{}", operand=True)] * (len(roots) > 16)


RULES = (
    Rule(
        "sed gsed",
        _sed,
        ("sed -n '10,40p' app.py", "sed -E 's/a+/w/g; /^#/d' app.py"),
        ("sed -i 's/a/b/' app.py", "sed -i '' 3d app.py", "sed -n 'w copy' app.py"),
        ("sed 's/a/b/e' app.py", "sed $flags app.py"),
    ),
    Rule(
        "awk gawk mawk nawk",
        _awk,
        ("awk 'NR>=3 && NR<=9' app.py", "awk '/@Test/' App.java"),
        ("awk '{print > \"copy\"}' app.py", "gawk -i inplace 1 app.py"),
        ("awk 'BEGIN{system(\"date\")}'", "awk -f report.awk data"),
    ),
    Rule(
        "find gfind",
        _find,
        ("find . -name '*.py' -exec wc -l {} +",),
        ("find . -name '*.pyc' -delete", "find . -exec rm {} +"),
        ("find . -exec ./tool {} +",),
    ),
)
