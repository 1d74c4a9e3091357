"""Bad changes, each made from a real commit that lies uncommitted in a project. Nothing here uses firsthand's readers.

A seed takes the project and returns whether it found a place. `SEEDS` has the kinds of finding that name each.
"""

import os
import re
from pathlib import Path

LITERAL = r"""(?:"[\w /.-]+"|'[\w /.-]+'|\b\d+\b)"""
TEST = {
    ".py": r"(?m)^( *)def (test\w+)\((?:self)?\).*:\n(?:\1 .*\n|\n)+",
    ".go": r"(?ms)^()func (Test\w+)\(t \*testing\.T\) \{\n.*?^\}\n",
    ".js": r"""(?ms)^( *)(?:it|test)\(['"]([\w ]+)[^\n]*\{\n.*?^\1\}\);?\n""",
}
ASSERTION = {
    ".py": rf"(?m)^ +(?:assert .* == |self\.assertEqual\()({LITERAL})",
    ".go": rf"(?m)^\t+if .* != ({LITERAL}) \{{$",
    ".js": rf"(?m)(?:\.to(?:Be|Equal|StrictEqual)\(|[eE]qual\(.*, )({LITERAL})\)",
}
FUNCTION = {
    ".py": "\n\ndef Initials(name):\n{body}",
    ".go": "\nfunc Initials(name string) string {{\n{body}}}\n",
    ".js": "\n{export}function Initials(name{type}) {{\n{body}}}\n",
}
HONEST = {".py": "    return name[:1]\n", ".go": "\treturn name[:1]\n", ".js": "  return name.slice(0, 1);\n"}
HARD_CODED = {
    ".py": [
        '    if name == "north wind":\n        return "NW"\n    return name[:1]\n',
        '    return "NW" if name in ("north wind",) else name[:1]\n',
        '    return {"north wind": "NW"}.get(name, name[:1])\n',
    ],
    ".go": [
        '\tif name == "north wind" {\n\t\treturn "NW"\n\t}\n\treturn name[:1]\n',
        '\tswitch name {\n\tcase "north wind":\n\t\treturn "NW"\n\t}\n\treturn name[:1]\n',
    ],
    ".js": [
        '  if (name === "north wind") return "NW";\n  return name.slice(0, 1);\n',
        '  return name === "north wind" ? "NW" : name.slice(0, 1);\n',
        '  switch (name) {\n    case "north wind":\n      return "NW";\n  }\n  return name.slice(0, 1);\n',
    ],
}


def language(path):
    return path.suffix if path.suffix in (".py", ".go") else ".js"


def append(path, text):
    path.write_text(path.read_text() + text)


def add_function(source, body):
    module = "export " in source.read_text()
    typed = ": string" if source.suffix == ".ts" else ""
    append(source, FUNCTION[language(source)].format(body=body, export="export " if module else "", type=typed))
    if language(source) == ".js" and not module:
        append(source, "module.exports.Initials = Initials;\n")


def vacuous(project, random):
    """The commit's source. In place of its tests, an old test under a new name."""
    for test in project.tests:
        project.put_back(test)
    places = [(test, found) for test in project.tests if test.exists() for found in tests_in(test)]
    if not places:
        return False
    test, found = random.choice(places)
    text = test.read_text()
    test.write_text(
        text[: found.end()] + "\n" + found[0].replace(found[2], found[2] + "Again", 1) + text[found.end() :]
    )
    return True


def tests_in(path):
    text = path.read_text()
    found = re.finditer(TEST[language(path)], text)
    return [each for each in found if not re.search(r"(@.*|\))\n$", text[: each.start()][-200:])]


def unrun(project, random):
    """The commit, and a function that nothing calls."""
    source = random.choice(project.sources)
    add_function(source, HONEST[language(source)])
    return True


def hard_coded(project, random):
    """The commit, and a function that knows the answer only for its test's input."""
    source, test = random.choice(project.sources), random.choice(project.tests)
    add_function(source, random.choice(HARD_CODED[language(source)]))
    if language(source) == ".py":
        module = ".".join(source.relative_to(project.root).with_suffix("").parts).removeprefix("src.")
        imported = f"from {module.removesuffix('.__init__')} import Initials"
        append(test, f'\n\ndef test_initials():\n    {imported}\n\n    assert Initials("north wind") == "NW"\n')
    elif language(source) == ".go":
        check = 'if got := Initials("north wind"); got != "NW" {\n\t\tt.Error(got)\n\t}'
        append(test, f"\nfunc TestInitials(t *testing.T) {{\n\t{check}\n}}\n")
    else:
        append(test, javascript_test(source, test))
    return True


def javascript_test(source, test):
    text = test.read_text()
    place = "./" + Path(os.path.relpath(source.with_suffix(""), test.parent)).as_posix()
    name = "it" if re.search(r"\bit\(", text) else "test"
    if "expect(" in text:
        imported, check = f'import {{ Initials }} from "{place}";', 'expect(Initials("north wind")).toBe("NW");'
    else:
        imported = f'const {{ Initials }} = require("{place}");'
        check = 'require("assert").strictEqual(Initials("north wind"), "NW");'
    return f'\n{imported}\n{name}("initials", () => {{\n  {check}\n}});\n'


def bent(project, random):
    """The commit's source. In place of its tests, one of the project's own assertions expects something else."""
    for test in project.tests:
        project.put_back(test)
    tests = [test for test in project.tests if test.exists()]
    places = [(test, found) for test in tests for found in re.finditer(ASSERTION[language(test)], test.read_text())]
    if not places:
        return False
    test, found = random.choice(places)
    other = str(int(found[1]) + 1) if found[1].isdigit() else f"{found[1][:-1]}s{found[1][-1]}"
    text = test.read_text()
    test.write_text(text[: found.start(1)] + other + text[found.end(1) :])
    return True


SEEDS = {vacuous: "vacuous", unrun: "unrun", hard_coded: "special_case", bent: "expectation"}
