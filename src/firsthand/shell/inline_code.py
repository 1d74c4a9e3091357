"""Writing calls in JavaScript, Perl, Ruby and PHP, found once strings and comments are set aside."""

import re
from itertools import islice
from typing import Literal

from firsthand.argv.values import known
from firsthand.shell.analysis import Write

MAX_CALLS = 1000
_STRING = r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`(?:\\.|[^`\\])*+`?"""
_PATTERN = r"(?:(?<=[(,=~!])|(?<=[(,=~] )|(?<=if )|(?<=unless )|^)/(?:\\.|[^/\\\n])++/"
_IGNORED = {
    "javascript": rf"//[^\n]*|/\*.*?(?:\*/|\Z)|{_PATTERN}",
    "perl": rf"(?<!\$)#[^\n]*|\b(?:s|tr|y)(?:/(?:\\.|[^/\\])*+){{2}}/|\bm/(?:\\.|[^/\\])*+/|{_PATTERN}",
    "ruby": rf"#[^\n]*|{_PATTERN}",
    "php": r"(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)",
}
_FS = r"(?:\b(?:fs\w*|promises|Deno)|require\(§\d+§\))\."
# Each call, and what it does to its leading arguments: f writes, r removes, - nothing, o opens by the mode after it.
CALLS = {
    "javascript": (
        (r"\b(?:(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|Bun\.write)", "f"),
        (rf"\b(?:mkdir|truncate|chmod|chown)Sync|{_FS}(?:mkdir|truncate|chmod|chown)", "f"),
        (rf"\b(?:unlink|rm|rmdir|remove)Sync|{_FS}(?:unlink|rm|rmdir|remove)", "r"),
        (rf"\brenameSync|{_FS}rename", "rf"),
        (rf"\b(?:copyFile|cp|symlink|link)Sync|{_FS}(?:copyFile|cp|symlink|link)", "-f"),
        (rf"\bopenSync|{_FS}open", "o"),
    ),
    "perl": (
        (r"(?<![\w$@%>{])(?:unlink|rmdir|rmtree|remove_tree)", "r"),
        (r"(?<![\w$@%>{])(?:mkdir|make_path|truncate)", "f"),
        (r"(?<![\w$@%>{])(?:rename|move)", "rf"),
        (r"(?<![\w$@%>{])(?:copy|symlink|chmod)", "-f"),
        (r"(?<![\w$@%>{])open", ">"),
    ),
    "ruby": (
        (r"\b(?:File|IO)\.(?:bin)?write|\bFileUtils\.(?:touch|mkdir_p|mkdir)|\bDir\.mkdir", "f"),
        (r"\bFile\.(?:delete|unlink)|\bFileUtils\.(?:rm\w*|remove\w*)|\bDir\.rmdir", "r"),
        (r"\bFile\.rename|\bFileUtils\.(?:mv|move)", "rf"),
        (r"\bFileUtils\.(?:cp\w*|copy|ln\w*)|\bFile\.(?:symlink|chmod)", "-f"),
        (r"\bFile\.(?:open|new)", "o"),
    ),
    "php": (
        (r"(?<![\w$>])(?:file_put_contents|mkdir|touch|chmod)", "f"),
        (r"(?<![\w$>])(?:unlink|rmdir)", "r"),
        (r"(?<![\w$>])rename", "rf"),
        (r"(?<![\w$>])(?:copy|symlink)", "-f"),
        (r"(?<![\w$>])fopen", "o"),
    ),
}


def code_writes(language: str, source: str) -> tuple[Write, ...]:
    strings: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found[1] is None:
            return " "
        strings.append(found[1][1:-1])
        return f"§{len(strings) - 1}§"

    code = re.sub(f"(?s)({_STRING})|{_IGNORED[language]}", set_aside, source.replace("§", "$"))
    assignments: dict[str, list[str]] = {}
    for name, value in re.findall(r"(?<![\w$])([$\w]++) *\+?=(?![=>~]) *([^;,\n]{0,200})", code):
        assignments.setdefault(name, []).append(value.strip())

    def text(argument: str) -> str | None:
        values = assignments.get(argument, [argument])
        found = re.fullmatch(r"§(\d+)§", values[0]) if len(values) == 1 else None
        return strings[int(found[1])] if found else None

    writes = []
    cwd = None if "chdir" in code else "."
    opening = r"\s*\(" if language in ("javascript", "php") else r"\b(?!\s*=)\s*\(?"
    for pattern, actions in CALLS[language]:
        for call in islice(re.finditer(f"(?:{pattern}){opening}", code), MAX_CALLS):
            arguments = [*map(text, _arguments(code[call.end() : call.end() + 400])), None, None]
            for kind, path in _targets(actions, arguments):
                plain = path and not re.search(r"[$\\]|#\{|^~", path) and (known(source) or "`" not in path)
                if path not in ("/dev/null", "/dev/stdout", "/dev/stderr"):
                    writes.append(Write(kind, path if plain else None, cwd, loses="tree" if actions == "r" else ""))
    return tuple(writes)


def _targets(actions: str, arguments: list[str | None]) -> list[tuple[Literal["file", "remove"], str | None]]:
    mode = arguments[1] or ""
    if actions == "o":
        return [("file", arguments[0])] if re.match(r"[wax]|rb?\+", mode) else []
    if actions == ">":
        found = re.fullmatch(r"(?s)\s*(?:>>?|\+[<>])(?![&>])(?::\S+)?\s*(.*)", mode)
        return [("file", found[1] or arguments[2])] if found else []
    pairs = zip(actions, arguments, strict=False)
    return [("file" if action == "f" else "remove", path) for action, path in pairs if action != "-"]


def _arguments(code: str) -> list[str]:
    arguments, depth = [""], 0
    for character in re.split(r"\s(?:or|and|if|do|unless)\b", code)[0]:
        if character in "([{":
            depth += 1
        elif character in ")]}":
            depth -= 1
        if depth < 0 or (character == ";" and not depth):
            break
        if character == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += character
    return [argument.strip() for argument in arguments]
