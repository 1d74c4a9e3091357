"""The sed and awk programs that only choose lines."""

import re

from firsthand.shell.sed import Command
from firsthand.shell.views.model import Pattern, Rule, Script

_REGEX = r"/(?:\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\n])*+\]|[^/\\\n])++/"
_SED_ADDRESS = r"|\+?\d{1,12}|\$|/.+/I?"
_ACTIONS = {"p": "print", "d": "delete", "q": "quit", "exit": "quit", "next": "delete"}

_STRING = r'"(?:\\.|[^"\\])*+"'
_AWK = re.compile(rf"[\s;]*+((?:{_REGEX}|[^{{}};\n/])*+)(?:\{{((?:{_STRING}|[^{{}}\"])*+)\}})?[\s;]*+")
_COMPARISON = re.compile(r"\(?\s*F?NR\s*(==|>=|<=|>|<)\s*(\d{1,12})\s*\)?")
_LABELS = (
    re.compile(r'print\s*F?NR\s*"(?P<after>[^"%]*)"\s*\$0'),
    re.compile(r'print\s*F?NR\s*(?:"(?P<after>[^"%]*)")?\s*(?P<comma>,)\s*\$0'),
    re.compile(r'printf\s*\(?\s*"(?P<whole>[^"%]*%-?\d{0,2}[ds][^"%]*)%s\\n"\s*,\s*F?NR\s*,\s*\$0\s*\)?'),
)


def sed(commands: list[Command], dialect: str, quiet: bool, separate: bool) -> Script | None:
    """`p`, `d` and `q`, alone or in braces that give them their addresses."""
    rules: list[Rule] = []
    block = None
    for command in commands:
        if block and (command.first or command.negated):
            return None
        if command.letter == "{" and not block:
            block = command
        elif command.letter == "}" and block:
            block = None
        elif command.letter in _ACTIONS and not command.argument:
            _, first, last, negated, _ = block or command
            if first.startswith("+") or not all(re.fullmatch(_SED_ADDRESS, end) for end in (first, last)):
                return None
            rules.append(Rule(_ACTIONS[command.letter], _address(first, dialect), _address(last, dialect), negated))
        else:
            return None
    if block or (quiet and all(rule.action != "print" for rule in rules)):
        return None
    return Script("sed", tuple(rules), quiet, separate)


def _address(text: str, dialect: str) -> int | str | Pattern | None:
    if text.startswith("/"):
        body, _, flags = text[1:].rpartition("/")
        return Pattern((body.replace("\\t", "\t"),), dialect, bool(flags))
    return int(text) if text.isdigit() else text or None


def awk(program: str) -> Script | None:
    """Rules on NR, patterns and one flag, as in `/a/{f=1} f{print} /b/{exit}`."""
    rules: list[Rule] = []
    labels: set[str] = set()
    flags = set(re.findall(r"\b([a-z_]\w*+)\s*=\s*[01]\s*[;}]", program))
    counters = set(re.findall(r"\bF?NR\b", program))
    if len(flags) > 1 or len(counters) > 1 or len(program) > 2000:
        return None
    flag = next(iter(flags), None)
    at = 0
    while at < len(program):
        found = _AWK.match(program, at)
        if not found or found.end() == at or not (rule := _condition(found[1].strip(), flag)):
            return None
        at = found.end()
        body = "print" if found[2] is None else found[2]
        for statement in filter(None, map(str.strip, re.findall(rf'(?:{_STRING}|[^;\n"])+', body))):
            if statement in ("exit", "next"):
                action = _ACTIONS[statement]
            elif statement.replace(" ", "") in (f"{flag}=1", f"{flag}=0"):
                action = "set" if statement.endswith("1") else "clear"
            elif (label := _label(statement)) is not None:
                action = "print"
                labels.add(label)
            else:
                return None
            # A rule's condition is tested once, but here once for each of its statements.
            if rule.flagged and action == "clear" and not body.rstrip("; ").endswith(statement):
                return None
            rules.append(rule._replace(action=action))
    return Script("awk", tuple(rules), True, "FNR" in counters, labels.pop()) if len(labels) == 1 else None


def _condition(text: str, flag: str | None) -> Rule | None:
    if text in ("", "1", flag):
        return Rule("", flagged=text == flag)
    if flag and (found := re.fullmatch(rf"{flag}\s*&&\s*(.+)", text)):
        rule = _condition(found[1], None)
        return rule._replace(flagged=True) if rule and not isinstance(rule.last, Pattern) else None
    if found := re.fullmatch(rf"(!?)\s*(?:\$0\s*~\s*)?({_REGEX})", text):
        return Rule("", _address(found[2], "extended"), negated=bool(found[1]))
    end = rf"\s*(?:F?NR\s*==\s*)?((?<=[=\s])\d{{1,12}}|{_REGEX})\s*"
    if (found := re.fullmatch(rf"{end},{end}", text)) and not re.search(r"(?:^|,)\s*\d", text):
        return Rule("", _address(found[1], "extended"), _address(found[2], "extended"))
    if text.endswith((",0", ", 0")) and re.fullmatch(_REGEX, start := text.rpartition(",")[0].strip()):
        return Rule("", _address(start, "extended"), "$")
    return _numbers(text)


def _numbers(text: str) -> Rule | None:
    """`NR>=3 && NR<=9`, or several of those with `||` between them."""
    spans = []
    for alternative in text.split("||"):
        low, high = 1, 10**12
        for part in alternative.split("&&"):
            if not (found := _COMPARISON.fullmatch(part.strip())):
                return None
            operator, number = found[1], int(found[2])
            if operator[0] != "<":
                low = max(low, number + 1 if operator == ">" else number)
            if operator[0] != ">":
                high = min(high, number - 1 if operator == "<" else number)
        if low > high or alternative.count("(") != alternative.count(")"):
            return None
        spans.append((low, high))
    if len(spans) == 1:
        return Rule("", *spans[0])
    return Rule("", ",".join(f"{low}-{high}" for low, high in spans))


def _label(statement: str) -> str | None:
    if re.fullmatch(r"print\s*(?:\$0)?", statement):
        return ""
    for form in _LABELS:
        if found := form.fullmatch(statement):
            parts = found.groupdict("")
            label = parts.get("whole") or "%d" + parts["after"]
            if parts.get("comma"):
                label += " "
            return label.replace("\\t", "\t")
    return None
