"""Making other people's text safe and short enough to store or show."""

import re
from collections.abc import Iterable, Sequence

SHORTEST_SECRET = 4
_BYTE_ORDER_MARKS = {b"\xef\xbb": "utf-8-sig", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}
# Patterns stay strings so that a hook compiles only those it uses.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_LINE_START = r"\x1b\[[01]?G"
_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
_SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key(?:_base)?"
    r"|(?-i:_KEY|_PWD|_PASS|_PW))"
)
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s"'&;|]+)"""
_SECRETS = (
    rf"(?i)({_SECRET_NAME}=){_VALUE}",
    rf"""(?i)({_SECRET_NAME}['"\]]{{0,2}}(?:: *\w+)? *(?::?=|=>|:) *['"`])[^\s'"`]{{8,}}""",
    rf"(?i)(--[\w-]{{0,40}}{_SECRET_NAME} +)(?!-){_VALUE}",
    rf"""(?i)((?:authorization|{_SECRET_NAME})["']?: *["']?(?:(?:bearer|basic|token) +)?|\bbearer +)"""
    r"(?=[\w.~+/=-]{0,60}(?-i:[\d=]|[a-z][A-Z]))[\w.~+/=-]{8,}",
    r"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)",
    r"(https?://)[\w.~%-]{12,500}(?=@)",
    r"""(\bcurl\b[^\n;|&]{0,300}? (?:-u *|--user[ =])["']?[^\s:]{0,100}:)[^\s"']+""",
    rf"(\b(?:mysql\w*|mariadb)\b[^\n;|&]{{0,300}}? -p){_VALUE}",
    rf"(\b(?:sshpass|mongo(?:sh|dump|restore)?|(?:docker|podman) login)\b[^\n;|&]{{0,300}}? -p *){_VALUE}",
    rf"(\bredis-cli\b[^\n;|&]{{0,300}}? -a +){_VALUE}",
    rf"(--(?:\w{{1,40}}-)?pass(?:=| +))(?!-){_VALUE}",
    r"()\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|npm_|hf_|pypi-|AIza)(?=[\w-]{0,60}\d)[\w-]{16,}",
    r"()\b(?:A[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
)
# The rows of a key block, and its short last one. A message may have cut, quoted or indented them.
_KEY_ROWS = (
    r"(?:(?<=\\n)|(?<![\w\\]))"
    r"(?:[A-Za-z0-9+/]{20,}={0,2}|[A-Za-z0-9+/]+={0,2}(?=(?:\\r|\r)?(?:\\n|\n)[E +-]{0,20}?-----END))"
)
_ASSIGNED = r"""(?!=)(?:"(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`|\([^()\n]*\)|\\.|[^\s"'&;|])+"""
_ASSIGNMENT = rf"""((?:^|(?<=[\s;&|(="'])|(?<=\s-e)(?=[A-Z])|\$env:)([A-Za-z_]\w*)\+?=)({_ASSIGNED})"""
_WORD = r"""[^\s"'`=;&|()]+"""
# What precedes an assignment to a variable. Elsewhere `name=value` may be a program's own argument.
_BEFORE_VARIABLE = (
    r"""(?:^|[;&|({\n]|\s-l?c +["']|(?<![\w-])"""
    r"(?:do|then|else|time|sudo|env|export|declare|local|readonly|set|-e|--env)"
    r"(?:=|(?: +-\w+)* ))\s*(?:\w+\+?=\*\*\*\s+)*$"
)


def decode(data: bytes, errors: str = "replace") -> str:
    """A text file as people save it: UTF-8 with or without a BOM, or UTF-16 with one."""
    return data.decode(encoding_of(data), errors)


def encoding_of(data: bytes) -> str:
    """The codec that the first bytes announce. Encoding with it writes the same BOM again."""
    return _BYTE_ORDER_MARKS.get(data[:2], "utf-8")


def mask(text: str) -> str:
    """Replace token-like values with `***`."""
    for pattern in _SECRETS:
        text = re.sub(pattern, r"\1***", text)
    if "PRIVATE KEY" in text:
        return re.sub(_KEY_ROWS, "***", text)
    return text


def without_values(command: str) -> str:
    """Replace what is assigned to each variable with `***`, as no name shows that its value is harmless."""
    return re.sub(_ASSIGNMENT, r"\1***", command)


def without_variables(command: str) -> str:
    """As `without_values`, but a lower-case argument such as `lr=0.1` stays: it is what tells two jobs apart."""
    shown, end = "", 0
    for found in re.finditer(_ASSIGNMENT, command):
        shown += command[end : found.start()]
        if found[2].isupper() or found[1].startswith("$") or re.search(_BEFORE_VARIABLE, shown):
            shown += f"{found[1]}***"
        else:
            shown += found[0]
        end = found.end()
    return shown + command[end:]


def without_secrets_of(command: str, text: str) -> str:
    """For words of `command` as the shell and a program have taken them apart, which no longer show what is secret."""
    for _, name, assigned in re.findall(_ASSIGNMENT, command):
        value = assigned.strip("\"'")
        if len(value) >= SHORTEST_SECRET and not _is_flag(value) and re.search(rf"\$\{{?{name}\b", command):
            text = text.replace(value, "***")
    shown = set(re.findall(_WORD, mask(without_values(command))))
    hidden = set(re.findall(_WORD, command)) - shown
    secrets = {word for word in hidden if len(word) >= SHORTEST_SECRET and not _is_flag(word)}
    return re.sub(_WORD, lambda word: "***" if word[0] in secrets else word[0], text)


def _is_flag(word: str) -> bool:
    return bool(re.fullmatch(r"--[a-z-]+", word))


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey or could not encode. Newlines and tabs stay."""
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)


def plain(output: bytes) -> str:
    """A program's output as a terminal would leave it: escapes dropped, and of each redrawn line the last frame."""
    text = re.sub(_ESCAPE, "", re.sub(_LINE_START, "\r", output.decode(errors="replace")))
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if "\b" in text:
        kept: list[str] = []
        for character in text:
            if character != "\b":
                kept.append(character)
            elif kept and kept[-1] != "\n":
                kept.pop()
        text = "".join(kept)
    return re.sub(_CONTROL, "", text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int) -> str:
    return clip(printable(" ".join(text.split())), limit)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 3, width: int = 50) -> str:
    """`a, b, c and 4 more`."""
    shown = ", ".join(one_line(name, width) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def nearest(word: str, choices: Iterable[str]) -> str:
    """Advice for a word that is not among the choices."""
    from difflib import get_close_matches

    choices = list(choices)
    close = get_close_matches(word, choices, n=1, cutoff=0.5)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(choices)}."
