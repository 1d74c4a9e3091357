"""The builtins that change the shell's own state."""

import re
from collections.abc import Callable

from firsthand.argv.options import Options
from firsthand.argv.values import Value, after, base_name, is_glob, join, known, literal, path_of, place
from firsthand.shell.expand import CWD, ERREXIT, PIPEFAIL, is_number, is_powerful
from firsthand.shell.flow import NEVER, Flow, Outcome
from firsthand.shell.lexer import parse
from firsthand.shell.tree import Unsupported

_STACK = "(pushed)"
EXPORTED = "(exported)"
_SET_OPTIONS = {"e": "errexit", "u": "nounset", "x": "xtrace", "v": "verbose", "E": "errtrace", "C": "noclobber"}
_QUIET_OPTIONS = {*_SET_OPTIONS.values(), "pipefail", "histexpand", "monitor"}
_QUIET_ZSH_OPTIONS = ("nullglob", "match", "nomatch", "globdots", "clobber", "unset", "xtrace", "verbose")
# Files that by convention only set variables. Any other sourced file may exit, or define a function.
_ENVIRONMENT_FILES = r"activate(?:\.\w+)?|\.?env(?:rc|\.\w+)?|(?:conda|mamba|nvm|asdf)\.sh|\.(?:bashrc|zshrc|profile)"
_HARMLESS_EXPORTS = (
    r"LC_\w+|LANG|LANGUAGE|TZ|TERM|COLUMNS|LINES|CI|NO_COLOR|(?:FORCE_|CLI)COLOR\w*|GREP_COLORS?|GH_REPO|"
    r"GIT_(?:OPTIONAL_LOCKS|TERMINAL_PROMPT|DIR|WORK_TREE)|PYTHON(?:WARNINGS|UNBUFFERED|DONTWRITEBYTECODE)|[a-z_][a-z0-9_]*"
)


def harmless_export(name: str, value: str) -> bool:
    if name in ("PAGER", "GIT_PAGER", "GH_PAGER"):
        return value in ("", "cat")
    return re.fullmatch(_HARMLESS_EXPORTS, name) is not None and not is_powerful(name.lower())


class Builtins(Flow):
    """Each method takes the arguments and the facts so far. One that returns None just succeeds or fails."""

    def assign(self, name: str, value: str | None) -> None:
        if not re.fullmatch(r"[A-Za-z_]\w*\+?", name):
            self.doubt(f"`{name[:40]}` is not a plain variable name")
            self.forget(key for key in self.state if key[0] != "(")
            return
        if name.endswith("+"):
            name, value = name[:-1], None
        if value is None or not harmless_export(name, value):
            self.doubt_assignment(name)
        self.store(name, None if "(frozen)" in self.state or name in ("_", "PWD") else value)

    def lose_track(self, facts: int, cause: str) -> None:
        """After code that was not seen, the shell may be in any state or gone."""
        self.doubt(f"{cause} can do anything")
        self.may_exit(facts, f"{cause} before it")
        self.forget(key for key in self.state if key != CWD)

    def _move(self, target: str | None) -> None:
        self.store("OLDPWD", self._here())
        folder = None if target is None or is_glob(target) else join(self.cwd, path_of(target))
        self.store(CWD, folder and place(folder, rooted=folder[0] in "~$"))

    def _cd(self, args: list[str], facts: int) -> None:
        operands = Options(args, "-LPe").operands or [self._variable("HOME")]
        self._move(self.state.get("OLDPWD") if operands == ["-"] else operands[0] if len(operands) == 1 else None)

    def _pushd(self, args: list[str], facts: int) -> None:
        depth = self.state.get(_STACK, "0")
        plain = len(args) == 1 and not args[0].startswith(("+", "-"))
        if plain and depth.isdigit():
            self.store(_STACK + depth, self.state[CWD])
        self.store(_STACK, str(int(depth) + 1) if plain and depth.isdigit() else None)
        self._move(args[0] if plain else None)

    def _popd(self, args: list[str], facts: int) -> None:
        depth = self.state.get(_STACK, "")
        below = str(int(depth) - 1) if depth.isdigit() and not args else None
        self.store(_STACK, below)
        self.store(CWD, below and self.state.get(_STACK + below))

    def _set(self, args: list[str], facts: int) -> None:
        words = iter(args)
        for word in words:
            if not known(word):
                self.lose_track(facts, "`set` with an expansion")
            if word == "--" or not word.startswith(("-", "+")):
                return
            for letter in word[1:]:
                name = next(words, "xtrace") if letter == "o" else _SET_OPTIONS.get(letter, letter)
                if name in ("errexit", "pipefail"):
                    self.store(ERREXIT if name == "errexit" else PIPEFAIL, "on" if word[0] == "-" else "off")
                elif name in ("a", "allexport", "f", "noglob"):
                    self.doubt(f"`set {word}` changes how later commands are read")
                elif name not in _QUIET_OPTIONS and name not in ("H", "m"):
                    self.lose_track(facts, f"`set {word}`")

    def set_zsh_options(self, args: list[str], facts: int, on: bool) -> None:
        """zsh ignores case and underscores in an option's name, and a `no` in front turns it round."""
        for word in args:
            name = word.lower().replace("_", "")
            plain = name.removeprefix("no")
            if plain in ("errexit", "pipefail"):
                self.store(ERREXIT if plain == "errexit" else PIPEFAIL, "on" if on == (name == plain) else "off")
            elif plain not in _QUIET_ZSH_OPTIONS:
                self.lose_track(facts, f"the option `{word[:40]}`")

    def _shopt(self, args: list[str], facts: int) -> None:
        if not set(args) <= {"-s", "-u", "-q", "globstar", "nullglob", "dotglob", "nocaseglob", "failglob", "extglob"}:
            self.lose_track(facts, "`shopt`")

    def _export(self, args: list[str], facts: int) -> None:
        for word in self._declare(args, facts, "-p"):
            name = word.partition("=")[0]
            self.store(EXPORTED + name, "on")
            if not harmless_export(name, self.state.get(name, "?")):
                self.doubt(f"exporting `{name}` can change what programs do")

    def _declare(self, args: list[str], facts: int, flags: str = "-pa") -> list[str]:
        options = Options(args, flags, in_order=True)
        for word in options.operands:
            name, equals, _ = word.partition("=")
            if equals or not known(word):
                self.assign(name, after(word, len(name) + 1))
        if options.stray or options.has("-a"):
            self._readonly([], facts)
        return options.operands

    def _local(self, args: list[str], facts: int) -> None:
        self.forget(word.partition("=")[0] for word in self._declare(args, facts))

    def _typeset(self, args: list[str], facts: int) -> None:
        self._declare(args, facts)

    def _readonly(self, args: list[str], facts: int) -> None:
        """Attributes make later assignments fail, convert or land elsewhere."""
        self.doubt("a variable is given attributes")
        self.forget(key for key in self.state if key[0] != "(")
        self.store("(frozen)", "on")

    def _unset(self, args: list[str], facts: int) -> None:
        for name in Options(args, "-vf").operands:
            self.assign(name, None)
            self.store(EXPORTED + name, "off")

    def _read(self, args: list[str], facts: int) -> None:
        options = Options(args, "-ers -adinNptu=")
        for name in [*options.operands, *options.values("-a"), "REPLY"]:
            self.assign(name, None)

    def _mapfile(self, args: list[str], facts: int) -> None:
        options = Options(args, "-t -dnOsu=")
        if options.stray:
            self.lose_track(facts, "`mapfile` with a callback")
        self.forget(["MAPFILE"])
        for name in options.operands:
            self.assign(name, None)

    def _printf(self, args: list[str], facts: int) -> None:
        if args and (args[0].startswith("-v") or re.search(r"%[^a-zA-Z%]*n", args[0])):
            self.doubt("`printf` assigns a variable")
            self.forget(key for key in self.state if key[0] != "(")
        elif args and isinstance(args[0], Value) and not args[0].operand:
            self.doubt("`printf` has a format that is not known")

    def _check(self, args: list[str], facts: int) -> None:
        if "-v" in args and any("[" in word or not known(word) for word in args):
            self.doubt("`-v` evaluates array subscripts")

    def _double_brackets(self, args: list[str], facts: int) -> None:
        self._check(args, facts)
        for left, word, right in zip(args, args[1:], args[2:], strict=False):
            if word in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge") and not (is_number(left) and is_number(right)):
                self.doubt("arithmetic on a value that is not known can run commands")

    def _exit(self, args: list[str], facts: int) -> Outcome:
        status = args[0] if len(args) == 1 else None
        if not args:
            self.may_exit(facts | self.last_success, "an `exit`")
        elif isinstance(status, Value):
            self.may_exit(facts | status.facts, "an `exit`")
        elif status is None or not re.fullmatch(r"[0-9]{1,9}", status) or int(status) % 256 == 0:
            self.may_exit(facts, "an `exit`")
        return (NEVER, NEVER) if len(args) < 2 and "--help" not in args else (facts, facts)

    def _source(self, args: list[str], facts: int) -> None:
        if args and re.fullmatch(_ENVIRONMENT_FILES, base_name(args[0])):
            self.doubt("a sourced file can do anything")
        else:
            self.lose_track(facts, "a sourced file")

    def _trap(self, args: list[str], facts: int) -> None:
        self.doubt("a `trap` runs later")
        first = len(self.calls)
        try:
            if len(args) > 1 and args[0] != "-":
                self.apart(parse(args[0]), 0, "a `trap`")
            tidies = all(call.argv[0] in ("rm", "rmdir", "kill", "echo") for call in self.calls[first:])
        except Unsupported as error:
            self.pass_over(error, "a `trap`")
            tidies = False
        if not tidies or not all(map(literal, args[1:])) or "DEBUG" in args or (args and not known(args[0])):
            self.may_exit(facts, "a `trap`")


Builtin = Callable[[Builtins, list[str], int], Outcome | None]


def _unseen(name: str) -> Builtin:
    return lambda shell, args, facts: shell.lose_track(facts, f"`{name}`")


BUILTINS: dict[str, Builtin] = {
    "cd": Builtins._cd,
    "pushd": Builtins._pushd,
    "popd": Builtins._popd,
    "set": Builtins._set,
    "shopt": Builtins._shopt,
    "setopt": lambda shell, args, facts: shell.set_zsh_options(args, facts, on=True),
    "unsetopt": lambda shell, args, facts: shell.set_zsh_options(args, facts, on=False),
    "export": Builtins._export,
    "declare": Builtins._typeset,
    "typeset": Builtins._typeset,
    "local": Builtins._local,
    "readonly": Builtins._readonly,
    "unset": Builtins._unset,
    "read": Builtins._read,
    "mapfile": Builtins._mapfile,
    "readarray": Builtins._mapfile,
    "printf": Builtins._printf,
    "test": Builtins._check,
    "[": Builtins._check,
    "[[": Builtins._double_brackets,
    "exit": Builtins._exit,
    "source": Builtins._source,
    ".": Builtins._source,
    "trap": Builtins._trap,
    "true": lambda shell, args, facts: (facts, NEVER),
    ":": lambda shell, args, facts: (facts, NEVER),
    "false": lambda shell, args, facts: (NEVER, facts),
    **dict.fromkeys(["((", "break", "continue", "shift"], lambda shell, args, facts: None),
    **{
        name: _unseen(name)
        for name in ("eval", "alias", "enable", "hash", "return", "logout", "let", "getopts", "coproc", "fc")
    },
}
