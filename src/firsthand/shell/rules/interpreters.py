"""Interpreters, when their code is on the command line or in a heredoc."""

import re
from collections.abc import Sequence

from firsthand.argv.options import Options
from firsthand.shell.rules.packages import BUN, PIP
from firsthand.shell.rules.verdict import UNKNOWN, Judge, Rule, Verdict, changes, unknown, writing
from firsthand.shell.rules.wrappers import coverage

_NO_WRITING_CALL = unknown("runs inline code in which no writing call was recognised")


def _python(args: Sequence[str], stdin: str | None) -> Verdict:
    code = stdin
    for index, word in enumerate(args):
        if found := re.fullmatch(r"(?s)-[BbdEIOPqsSuv]*([cm])(.*)", word):
            rest = [found[2], *args[index + 1 :]] if found[2] else args[index + 1 :]
            if found[1] == "m":
                return _module(rest, stdin)
            code = rest[0] if rest else None
            break
        if word == "-":
            break
        if not word.startswith("-") and (not index or args[index - 1] not in ("-W", "-X")):
            return unknown("runs a script")
    if code is None:
        return UNKNOWN
    from firsthand.shell.inline_python import python_writes

    return writing(python_writes(code), _NO_WRITING_CALL)


def _module(args: Sequence[str], stdin: str | None) -> Verdict:
    name = args[0] if args else ""
    if name == "pip":
        # A `pip` in the working folder would be run instead, so nothing is proven.
        return writing(PIP.judge(args[1:], stdin).writes)
    if name == "venv":
        return writing(changes("file", Options(args[1:], "--prompt=").operands))
    return coverage(args[1:], stdin) if name == "coverage" else unknown(f"runs the module `{name[:40]}`")


def _interpreter(language: str, specification: str, code_options: str) -> Judge:
    def judge(args: Sequence[str], stdin: str | None) -> Verdict:
        options = Options(args, specification, in_order=True)
        pieces = options.values(*code_options.split())
        if language in ("perl", "ruby") and options.has("-i"):
            return writing(changes("file", options.operands[0 if pieces else 1 :] or [None]))
        if not pieces and stdin is not None and options.operands[:1] in ([], ["-"]):
            pieces = [stdin]
        if not pieces:
            return UNKNOWN
        from firsthand.shell.inline_code import code_writes

        return writing(code_writes(language, "\n".join(pieces)), _NO_WRITING_CALL)

    return judge


_javascript = _interpreter(
    "javascript", "-er= --eval= --print= --require= --import= --input-type=", "-e --eval --print"
)


def _node(args: Sequence[str], stdin: str | None) -> Verdict:
    return _javascript(["-e" if word in ("-p", "-pe") else word for word in args], stdin)


def _bun(args: Sequence[str], stdin: str | None) -> Verdict:
    verdict = BUN.judge(args, stdin)
    return _node(args, stdin) if verdict == UNKNOWN else verdict


def _deno(args: Sequence[str], stdin: str | None) -> Verdict:
    return _node(["-e", args[-1]], None) if args and args[0] == "eval" else UNKNOWN


RULES = (
    Rule(
        "python pypy",
        _python,
        ("python3 --version",),
        ("python -c \"open('out', 'w')\"", "python -m pip install click"),
        ("python -c \"print('a'.replace('a', 'b'))\"", "python tool.py"),
    ),
    Rule(
        "node nodejs tsx",
        _node,
        writes=("node -e \"fs.writeFileSync('out', '1')\"",),
        unknown=("node -e 'process.stdout.write(\"1\")'",),
    ),
    Rule("bun", _bun, writes=("bun -e \"Bun.write('out', '1')\"", "bun add zod"), unknown=("bun test",)),
    Rule("deno", _deno, writes=("deno eval \"Deno.removeSync('out')\"",)),
    Rule(
        "perl",
        _interpreter("perl", "-eEI= -iMmFCx?", "-e -E"),
        writes=("perl -pi -e 's/a/b/' app.py", "perl -e 'unlink \"notes\"'"),
        unknown=("perl -ne 'print if /unlink/' app.py",),
    ),
    Rule("ruby", _interpreter("ruby", "-erIC= -iFW?", "-e"), writes=("ruby -e 'File.write(\"out\", 1)'",)),
    Rule("php", _interpreter("php", "-rd=", "-r"), writes=("php -r 'file_put_contents(\"out\", 1);'",)),
)
