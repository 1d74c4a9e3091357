"""Which statements a change wrote. In each new text, the lines on which one starts end in `!`, which is taken off."""

import pytest

from firsthand.evidence.change.files import ChangedFile
from firsthand.evidence.change.statements import changed_statements

LANGUAGES = {"py": "python", "js": "javascript", "ts": "javascript", "tsx": "javascript", "go": "go"}
ADD = "def add(a, b):\n    return a + b\n"
SUB = "def sub(a, b):\n    return a - b\n"
CHANGES = {
    "a new function": ("py", ADD, ADD + "def slug(text):\n    # lower case\n    return lowr(text)!\n"),
    "comments, docstrings and layout": ("py", ADD, "def add(a, b):\n    'Sum.'\n    return (a +  # sum\n     b)\n"),
    "imports and annotations": ("py", ADD, "import os\nn: int\ndef add(a: int, b) -> int:\n    return a + b\n"),
    "an annotated assignment": ("py", "n = 1\n", "n: int = 1\n"),
    "what a type checker alone runs": ("py", "", "if t.TYPE_CHECKING:\n    Pair = tuple\nelse:\n    Pair = None!\n"),
    "an abstract method": ("py", "", "@abc.abstractmethod\ndef f(self):\n    raise NotImplementedError\n"),
    "an unfinished function": ("py", "", "@cache\ndef f():\n    raise NotImplementedError!\n"),
    "type aliases": ("py", "", "type A = int\nB: TypeAlias = int\nT = typing.TypeVar('T')\n"),
    "a script's entry": ("py", "", "if __name__ == '__main__':!\n    main()!\n"),
    "moved functions": ("py", ADD + SUB, SUB + ADD),
    "a renamed function": ("py", ADD, ADD.replace("add", "plus")),
    "the same code in a second function": ("py", ADD, ADD + "def plus(a, b):\n    return a + b!\n"),
    "the inside of a long statement": ("py", "x = f(\n    1,\n    2,\n)\n", "x = f(!\n    1,\n    3,\n)\n"),
    "a condition without its body": ("py", "if a:\n    f()\nelif b:\n    g()\n", "if a:\n    f()\nelif c:!\n    g()\n"),
    "a body without its condition": ("py", "if a:\n    f()\n", "if a:\n    g()!\n"),
    "a handler": ("py", "try:\n    f()\nexcept A:\n    g()\n", "try:\n    f()\nexcept A:\n    h()!\n"),
    "quotes and semicolons": ("js", "f('a')\n", 'f("a");\n'),
    "a template": ("js", "f(`${a}`)\n", "f(`${b}`)!\n"),
    "requires": ("js", "", "'use strict'\nconst { a } = require('a')\nconst b = require('b').b\nlet c\n"),
    "a callback": ("js", "xs.map((x) =>\n  x + 1)\n", "xs.map((x) =>\n  x + 2)!\n"),
    "a named arrow function": ("js", "", "export const twice = (x) =>\n  x * 2!\n"),
    "branches without braces": ("js", "", "if (a)!\n  f()!\nelse if (b)!\n  g()!\n"),
    "a class": ("js", "", "class A {\n  n = 1!\n  get m() {\n    return 2!\n  }\n}\n"),
    "types": ("ts", "", "import a from 'a'\ninterface A { n: 1 }\nexport type B = A\ndeclare const c: B\n"),
    "a narrower type": ("ts", "const a: A = f<A>(b as A)\n", "const a: B = f<B>(b as B)\n"),
    "a new type": ("ts", "const a = f(b, c)\n", "const a: B = f<B>(b as B, c satisfies C)\n"),
    "a test of types": ("test-d.ts", "", "expectType<A>(f())\n"),
    "the settings of a tool": ("config.js", "", "module.exports = f()\n"),
    "markup": ("tsx", "function A() {\n  return <a>\n x</a>\n}\n", "function A() {\n  return <a>!\n y</a>\n}\n"),
    "a Go function": (
        "go",
        "package a\n",
        'package a\nimport "b"\ntype T int\nvar n = 1\nfunc f() int {\n\tvar m int\n\tif x := g(); x > 0 {!\n'
        "\t\treturn b.C(!\n\t\t\tx)\n\t}\n\treturn m!\n}\n",
    ),
    "a Go switch": ("go", "package a\n", "package a\nfunc f() {\nswitch n {!\ncase 1:\ng()!\ndefault:\nn++!\n}\n}\n"),
}


def statements(suffix, old, new):
    return changed_statements(
        ChangedFile(f"a.{suffix}", old.encode(), new.encode()), LANGUAGES[suffix.rpartition(".")[2]]
    )


@pytest.mark.parametrize(("suffix", "old", "new"), CHANGES.values(), ids=CHANGES)
def test_the_lines_of_changed_statements(suffix, old, new):
    marked = [number for number, line in enumerate(new.split("\n"), 1) if line.endswith("!")]
    assert [each.line for each in statements(suffix, old, new.replace("!\n", "\n"))] == marked


def test_a_statement_ends_before_those_that_it_holds():
    found = statements("py", "", "if (a and\n        b):\n    f(\n        1)\n")
    assert [(each.line, each.last_line) for each in found] == [(1, 2), (3, 4)]


def test_a_byte_order_mark_and_line_endings_change_nothing():
    assert statements("py", ADD, "\ufeff" + ADD.replace("\n", "\r\n")) == []


def test_a_file_that_does_not_parse_has_no_answer():
    assert statements("js", "", "function (") is None
