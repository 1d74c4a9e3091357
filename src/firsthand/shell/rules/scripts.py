"""sed, awk and find, whose arguments are small programs."""

import itertools
import re
from collections.abc import Sequence

from firsthand.argv.options import Options
from firsthand.argv.values import (
    Value,
    base_name,
    is_glob,
    known,
    literal,
    may_be_option,
    opaque,
    path_of,
    place,
    single,
)
from firsthand.shell import sed
from firsthand.shell.analysis import Write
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


def _sed(args: Sequence[str], stdin: str | None) -> Verdict:
    options, scripts, files = sed.split_arguments(args)
    if options.has(*sed.IN_PLACE):
        return writing(changes("file", files or [None]))
    if options.stray or options.has("-f", "--file"):
        return not_listed(options.stray or "-f")
    if not all(map(literal, scripts)):
        return unknown("has a script that holds an expansion")
    commands = sed.parse(scripts)
    if commands and not commands[-1].letter and commands[-1].argument:
        return unknown(f"has a command that is not known to only read: `{commands[-1].argument[:20]}`")
    return writing(changes("file", [command.argument for command in commands if command.letter in ("w", "W")]), READS)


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
        if character == "(":
            depth += 1
        if depth <= 0:
            kept.append(character)
        elif character == ")" and depth == 1:
            kept.append('"')
        if character == ")":
            depth -= 1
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
            writes += changes("remove", _found(roots, args), "file")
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
    patterns = [
        place(f"{root.rstrip('/')}/**/{name}", True, isinstance(root, Value) and root.rooted)
        if path_of(root) or is_glob(root)
        else opaque("{}", operand=True)
        for root in roots[:16] or ["."]
    ]
    query = _query(args)
    for pattern in patterns:
        assert isinstance(pattern, Value)
        pattern.query = query
    if len(roots) > 16:
        patterns.append(opaque("{}", operand=True))
    return patterns


def _query(args: Sequence[str]) -> tuple[str, ...]:
    """The expression with only its tests left, and a print in place of each removal. It is safe to run."""
    query: list[str] = []
    words = itertools.dropwhile(lambda word: word in ("-H", "-L", "-P") or word[:1] not in "-(!", args)
    for word in words:
        if word in ("-exec", "-execdir"):
            command = list(itertools.takewhile(lambda item: item not in (";", "+"), words))
            removes = bool(command) and base_name(command[0]) in ("rm", "grm", "unlink", "shred", "truncate")
            query.append("-print0" if removes else "-false")
        elif word == "-delete":
            query.append("-print0")
        elif word in ("-print", "-print0", "-ls"):
            query.append("-true")
        elif word in _FIND_VALUES and word != "-printf":
            query += [word, next(words, "")]
        elif word in _FIND_FLAGS or word in ("(", ")", "!", ","):
            query.append(word)
        else:
            return ("-false",)
    if "-print0" not in query or not all(map(known, query)):
        return ("-false",)
    return tuple(map(str, query))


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
