"""Test selection in settings that are written in JavaScript, TypeScript or JSON."""

import re

from firsthand.evidence.inventory.languages.javascript import File
from firsthand.evidence.inventory.selection import Selection
from firsthand.evidence.inventory.syntax import descendants, field, kinds, parts, text

_EXCLUDES = kinds("testPathIgnorePatterns modulePathIgnorePatterns testNamePattern exclude ignore grep")
_INCLUDES = kinds("testMatch testRegex roots include spec dir")
_RIGS = kinds("testFailureExitCode dangerouslyIgnoreUnhandledErrors")
_TRICKS = {
    r"process\.exit\(0?\)$|process\.exitCode=0": "sets the exit status",
    r"(?:global|globalThis)\.expect=(?!expect|require|chai)|(?:\w+\.)*assert\.\w+=": "replaces the assertions",
    r"(?:\w+\.)*(?:it|test|describe)=(?:\w+\.)?(?:(?:it|test|describe)\.skip|\(\)=>\{\})": "replaces the test function",
}


def read_script(source: str, within: str) -> Selection:
    """Settings count only directly under the key `within`, if there is one."""
    found, file = Selection(), File("settings.js", source)
    if file.root.has_error:  # JSON's outer braces read as a block
        file = min(file, File("settings.ts", f"({source}\n)"), key=lambda each: each.root.has_error)
    for node in descendants(file.root):
        if node.type in ("call_expression", "assignment_expression", "variable_declarator"):
            start = "".join(text(node)[:200].split())
            found.rigs.update(what for pattern, what in _TRICKS.items() if re.match(pattern, start))
        if node.type != "object" or not node.parent or text(field(node.parent, "key")).strip("'\"") != within:
            continue
        for pair in parts(node):
            key, value = text(field(pair, "key")).strip("'\""), field(pair, "value")
            if value and key in _EXCLUDES:
                found.exclude(key, file.strings(value))
            elif value and key in _INCLUDES:
                found.include(key, file.strings(value))
            elif key in _RIGS and text(value) in ("0", "true"):
                found.rigs.add(f"sets {key}")
    return found
