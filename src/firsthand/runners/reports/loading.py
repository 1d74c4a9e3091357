"""Telling code that is not written yet from code that is broken, when a test file cannot be loaded."""

import re

from firsthand.runners.reports.reader import Kind

_PYTHON = (
    r"ModuleNotFoundError: |ImportError: (?:No module named|cannot import name '\w+' from ')"
    r"|NameError: name |AttributeError: (?:module|type object) '[\w.]+' has no attribute"
)
_JAVASCRIPT = (
    r"Cannot find (?:module|package) ['\"]|Failed to (?:resolve import|load url) |does not provide an export named"
    r"|Export named '[^']*' not found|Named export '[^']*' not found|has no exported member"
    r"|ReferenceError: (?!(?:require|module|exports|describe|test|it|expect) )[\w$]+ is not defined"
)
_GO = (
    r"undefined: |undefined \(type |unknown field \w+ in struct literal|no required module provides package"
    r"|is not in (?:std|GOROOT)|cannot find (?:package|module)|no non-test Go files"
)
# Unresolved imports, modules, names, types, traits, fields, variants and methods.
_RUST = r"error\[E0(?:405|412|422|423|425|432|433|531|560|583|599|609)\]|error: cannot find (?:derive )?macro"


def python_kind(exception: str) -> Kind:
    return "import" if re.match(_PYTHON, exception) else "error"


def javascript_kind(message: str) -> Kind:
    return "import" if re.search(_JAVASCRIPT, message) else "error"


def go_kind(diagnostic: str) -> Kind:
    return "import" if re.search(_GO, diagnostic) else "error"


def rust_kind(diagnostic: str) -> Kind:
    return "import" if re.match(_RUST, diagnostic) else "error"
