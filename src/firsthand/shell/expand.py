"""Turning words into arguments, as far as the command line alone decides them."""

import re
from collections.abc import Iterable

from firsthand.argv.options import Options
from firsthand.argv.values import Value, is_glob, join, known, may_be_option, opaque, path_of, place
from firsthand.shell.tree import Node, Part, Simple, Unsupported, Word, spelling

MAX_BRACE_WORDS = 256
MAX_VARIABLES = 256
MAX_ARGUMENTS = 200_000  # in the whole line, with loops unrolled
MAX_VALUE_LENGTH = 16 * 1024
_FOLDERS = {"HOME": "~", "TMPDIR": "$TMPDIR"}
# Commands whose output is a number, a hash or an absolute path, and so never an option.
_PRINTS_OPERAND = (["git", "merge-base"], ["git", "rev-parse", "HEAD"], ["nproc"], ["go", "env", "GOMODCACHE"])
# Variables that the shell obeys, or that are often exported already and choose what a program loads or runs.
_POWERFUL = (
    r"(?i:(?:cd|f)?path)|HOME|ENV|SHELL\w*|PS4|PROMPT\w*|GLOBIGNORE|EXECIGNORE|POSIXLY_CORRECT|TMPDIR|OPTIND|RANDOM|"
    r"(?:LD|DYLD|GIT|GH|XDG|RIPGREP|GCONV|SSH)_\w+|BASH\w*|LESS\w*|\w*(?:PAGER|EDITOR|BROWSER|NULLCMD|_OPTIONS)|AWK\w*PATH"
)
# The state of a shell is one mapping, so that one merge handles branches. These keys cannot be variable names.
CWD, ERREXIT, PIPEFAIL = "(cwd)", "(errexit)", "(pipefail)"


class Expander:
    def __init__(self) -> None:
        self.state: dict[str, str] = {CWD: "."}  # a name that is absent or `opaque` has an unknown value
        self.assigned: list[str] = []
        self.expanded = 0
        self.reason = ""  # why the line is not proven to only read
        self.last_success = 0  # the calls that succeeded if `$?` is 0
        self.last_stages: list[int] = []  # the same for each status in zsh's `$pipestatus`

    def substitute(self, body: Node) -> None:
        raise NotImplementedError

    def doubt(self, reason: str) -> None:
        self.reason = self.reason or reason

    @property
    def cwd(self) -> str | None:
        return path_of(self.state.get(CWD))

    def store(self, name: str, value: str | None) -> None:
        if len(self.state) > MAX_VARIABLES:
            raise Unsupported(f"it sets over {MAX_VARIABLES} variables")
        self.assigned.append(name)
        self.state[name] = opaque("$" + name) if value is None else value

    def arguments(self, words: Iterable[Word]) -> list[str]:
        found: list[str] = []
        for word in words:
            if self.expanded + len(found) > MAX_ARGUMENTS:
                raise Unsupported(f"it expands to over {MAX_ARGUMENTS} arguments")
            if isinstance(word, str):
                found.append(word)
                continue
            variants = _braces(word)
            if variants is None:
                self.value(word)
                found.append(opaque(spelling(word)))
            for parts in variants or ():
                found += self._fields(parts, split=True)
        self.expanded += len(found)
        return found

    def value(self, word: Word) -> str:
        """A word where nothing is split or matched: an assignment's value, a heredoc."""
        return word if isinstance(word, str) else self._fields(word, split=False)[0]

    def _fields(self, parts: tuple[Part, ...], split: bool) -> list[str]:
        if self.last_stages and (found := re.fullmatch(r"\$\{?pipestatus\[([1-9])\]\}?", spelling(parts))):
            status = _number(found[0])
            if parts[0].kind != "text" and int(found[1]) <= len(self.last_stages):
                status.facts = self.last_stages[int(found[1]) - 1]
            return [status]
        values = [part.text if part.kind == "text" else self._resolve(part) for part in parts]
        loose = [split and not part.quoted for part in parts]
        if len(parts) == 1 and isinstance(only := values[0], Value) and (only.numeric or not loose[0]):
            return [only]
        if not all(map(known, values)) or sum(map(len, values)) > MAX_VALUE_LENGTH:
            return [_unresolved(parts, values, loose)]
        glob = any(is_glob(v) or (free and _is_pattern(v, parts)) for v, free in zip(values, loose, strict=True))
        text = "".join(values)
        roots = [index for index, value in enumerate(values) if isinstance(value, Value) and value.rooted]
        if any(index and not "".join(values[:index]).endswith("=") for index in roots if any(values[:index])):
            return [_unresolved(parts, values, loose)]
        rooted = bool(roots) or (text.startswith("~") and parts[0].kind == "text" and not parts[0].quoted)
        if rooted and text.startswith(("~-", "~+")):
            return [opaque(text, single=True, operand=True)]
        for part, value, free in zip(parts, values, loose, strict=True):
            if free and part.kind != "text" and ("IFS" in self.state or re.search(r"[ \t\n]", value)):
                if len(parts) > 1 or "IFS" in self.state or rooted:
                    return [opaque(spelling(parts))]
                return [place(field, _is_pattern(field, ())) for field in re.findall(r"[^ \t\n]+", value)]
        return [place(text, glob, rooted)] if text or not split or not all(loose) else []

    def _resolve(self, part: Part) -> str:
        if part.kind == "variable":
            return self._variable(part.text.lstrip("$").strip("{}") or "$")
        if part.body is not None:
            self.substitute(part.body)
            if part.kind == "process":
                return opaque(part.text, single=True, operand=True)
            return self._output(part.body) or opaque(part.text)
        inner = [self._resolve(piece) for piece in part.inner if piece.kind != "text"]
        if part.kind == "arithmetic":
            return self._arithmetic(part, inner)
        if part.kind == "unsafe":
            self.doubt(f"`{part.text[:40]}` can assign or evaluate")
            if found := re.match(r"\$\{(\w+)", part.text):
                self.store(found[1], None)
        if part.text in ("${TMPDIR:-/tmp}", "${TMPDIR-/tmp}"):
            return self._variable("TMPDIR")
        return opaque(part.text)

    def _variable(self, name: str) -> str:
        if name in self.state:
            return self.state[name]
        if name in _FOLDERS:
            return place(_FOLDERS[name], rooted=True)
        if name == "PWD":
            return self._here()
        if name in ("?", "$", "#", "!", "RANDOM"):
            number = _number("$" + name)
            number.facts = self.last_success if name == "?" else 0
            return number
        return opaque("$" + name)

    def _here(self) -> str:
        here = join("$PWD", self.cwd)
        return opaque("$PWD", single=True, operand=True) if here is None else place(here, rooted=here[0] != "/")

    def _arithmetic(self, part: Part, inner: list[str]) -> str:
        # bash evaluates a variable's text as an expression, and `a[$(c)]` in that text runs `c`.
        names = set(re.findall(r"(?<![\w#])[A-Za-z_]\w*", part.text))
        targets = re.findall(r"(?<!\w)([A-Za-z_]\w*+) *=(?!=)", part.text)
        read = [self._variable(name) for name in names if name not in targets[:1] or name in self.state]
        if not all(map(is_number, read + inner)):
            self.doubt("arithmetic on a value that is not known can run commands")
        if re.search(r"(?<![=!<>])=(?!=)|\+\+|--|<<=|>>=", part.text):
            for name in names:
                self.doubt_assignment(name)
                self.store(name, _number("$" + name) if is_number(self.state.get(name, "0")) else None)
        return _number(part.text)

    def doubt_assignment(self, name: str) -> None:
        if is_powerful(name):
            self.doubt(f"setting `{name}` can change what programs do")

    def _output(self, body: Node) -> str | None:
        """What a substitution prints, for the few commands where that is known."""
        if not isinstance(body, Simple) or body.assignments:
            return None
        if any(not isinstance(word, str) and any(part.body or part.inner for part in word) for word in body.words):
            return None
        argv = self.arguments(body.words)
        if argv == ["pwd"]:
            return self._here()
        if argv == ["git", "rev-parse", "--show-toplevel"] and self.cwd in (".", "$ROOT"):
            return place("$ROOT", rooted=True)
        if argv == ["cat"] and [redirect.operator for redirect in body.redirects] == ["<<"]:
            text = body.redirects[0].target
            return text.rstrip("\n") if isinstance(text, str) else None
        if argv[:1] == ["mktemp"]:
            return temporary_path(argv[1:])
        if any(argv[: len(start)] == start for start in _PRINTS_OPERAND):
            return opaque("$(" + " ".join(argv) + ")", single=True, operand=True)
        return None


def temporary_path(args: list[str]) -> str | None:
    """What `mktemp` makes, with its template's Xs left in."""
    options = Options(args, "-dqut -p= --directory --quiet --dry-run --tmpdir? --suffix=")
    template = options.operands[0] if options.operands else "tmp.XXXXXXXXXX"
    folder = options.value("-p", "--tmpdir")
    if options.stray or not known(template):
        return None
    if folder:
        path = join(path_of(folder), path_of(template))
    elif folder is not None or options.has("-t") or not options.operands:
        path = "$TMPDIR/" + template
    else:
        path = path_of(template)
    return None if path is None else place(path, rooted=path[0] in "~$")


def is_powerful(name: str) -> bool:
    return re.fullmatch(_POWERFUL, name) is not None


def is_number(value: str) -> bool:
    return value.numeric if isinstance(value, Value) else value.isdigit()


def _number(text: str) -> Value:
    value = opaque(text, single=True, operand=True)
    value.numeric = True
    return value


def _is_pattern(text: str, parts: tuple[Part, ...]) -> bool:
    return "*" in text or "?" in text or ("[" in text and "]" in text + spelling(parts))


def _unresolved(parts: tuple[Part, ...], values: list[str], loose: list[bool]) -> Value:
    one = True
    for part, value, free in zip(parts, values, loose, strict=True):
        if part.kind != "text":
            plain = (value.operand if isinstance(value, Value) else re.search(r"\s", value) is None) or not free
            one = one and plain and not (part.text.startswith(("$@", "${@")) or "[@]" in part.text)
    first = next((value for value in values if value), "-")
    return opaque(spelling(parts), one, one and not first.startswith("-") and not may_be_option(first))


def _braces(parts: tuple[Part, ...]) -> list[tuple[Part, ...]] | None:
    """The words that `{a,b}` and `{1..3}` make; None when there are too many or the braces are not simple."""
    if not any(part.kind == "text" and not part.quoted and "{" in part.text for part in parts):
        return [parts]
    done: list[tuple[Part, ...]] = []
    pending = [parts]
    for _ in range(2 * MAX_BRACE_WORDS if len(spelling(parts)) < 1024 else 0):
        if not pending:
            return done
        word = pending.pop()
        bare = [(index, part) for index, part in enumerate(word) if part.kind == "text" and not part.quoted]
        for index, part in bare:
            if found := re.search(r"\{(?:(\d{1,4})\.\.(\d{1,4})|([^{},]*,[^{}]*))\}", part.text):
                head, tail = part.text[: found.start()], part.text[found.end() :]
                choices = found[3].split(",") if found[3] else _range(found[1], found[2])
                if len(choices) + len(pending) > MAX_BRACE_WORDS:
                    return None
                for choice in reversed(choices):
                    pending.append((*word[:index], Part("text", head + choice + tail, False), *word[index + 1 :]))
                break
        else:
            if re.search(r"\{.*(?:,|\.\.).*\}", re.sub(r"@\{\w*\}", "", "".join(part.text for _, part in bare))):
                return None
            done.append(word)
    return None


def _range(first: str, last: str) -> list[str]:
    padded = any(len(end) > 1 and end[0] == "0" for end in (first, last))
    step = 1 if int(first) <= int(last) else -1
    width = max(len(first), len(last)) if padded else 0
    return [str(number).zfill(width) for number in range(int(first), int(last) + step, step)]
