"""A settings file of any format, as plain dictionaries, lists and strings."""

import re
import tomllib
from configparser import ConfigParser
from functools import lru_cache
from typing import Any

from tree_sitter import Node

from firsthand.evidence.inventory.reading import parse
from firsthand.evidence.inventory.roles import SCRIPTS
from firsthand.evidence.inventory.syntax import field, parts, text

_LARGEST = 256 << 10
_MOST_VALUES = 100_000  # of a YAML file, with its aliases written out


@lru_cache(16)  # many tools share one file
def read(path: str, source: str) -> Any:
    """None if it does not parse, which the tool itself will complain of."""
    suffix = path.rpartition(".")[2]
    if len(source) > _LARGEST:
        return None
    try:
        if suffix == "toml":
            return tomllib.loads(source)
        if suffix in ("yml", "yaml"):
            return _yaml(source)
        if suffix in SCRIPTS:
            return _script(parse("javascript", path, source).root)
        if suffix in ("json", "jsonc") or source.lstrip().startswith(("{", "//", "/*")):
            root = parse("javascript", "settings.js", f"({source or '{}'}\n)").root
            return None if root.has_error else _script(root)
        if suffix.endswith("ignore"):
            return {"ignore": [line for line in source.split("\n") if line.strip()[:1] not in ("", "#", "!")]}
        return _ini(source)
    except Exception:  # each parser has errors of its own, and any of them may run out of stack
        return None


def _ini(source: str) -> dict[str, dict[str, list[str]]]:
    parser = ConfigParser(interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes=("#",))
    parser.read_string(source)
    return {name: {key: _listed(key, value) for key, value in parser[name].items()} for name in parser.sections()}


def _listed(key: str, value: str | None) -> list[str]:
    if key.replace("_", "-").endswith("per-file-ignores"):
        entries = re.findall(r"(\S+):([\w,\s]*?)(?=\s+\S+:|\Z)", value or "")
        return [f"{code} in {path}" for path, codes in entries for code in re.findall(r"\w+", codes)]
    return [item.strip() for item in re.split(r"[,\n]", value or "") if item.strip()]


def _script(node: Node) -> Any:
    """Code that is no literal stands for the objects in it."""
    if node.type == "object":
        found = {}
        for pair in parts(node):
            if pair.type == "pair" and (value := field(pair, "value")):
                found[text(field(pair, "key")).strip("'\"`")] = _script(value)
        return found
    if node.type in ("string", "number", "true", "false", "regex", "unary_expression"):
        return text(node).strip("'\"")
    inside = [_script(part) for part in parts(node)]
    if node.type == "array":
        return inside
    if text(field(node, "function")) == "globalIgnores":
        return {"ignores": _script(parts(field(node, "arguments"))[0])}
    return [each for each in inside if each and not isinstance(each, str)]


def _yaml(source: str) -> Any:
    """Every value stays text, and no tag builds an object."""
    import yaml

    left = _MOST_VALUES

    def plain(data: Any) -> Any:
        nonlocal left
        left -= 1
        if left < 0:
            raise ValueError("its aliases multiply")
        if isinstance(data, str):
            return data.strip()
        if isinstance(data, list):
            return [plain(item) for item in data]
        found = {key: plain(value) for key, value in data.items()}
        merged = found.pop("<<", [])
        for inherited in merged if isinstance(merged, list) else [merged]:
            found = inherited | found
        return found

    # GitLab's files may begin with a document that only declares inputs.
    documents = list(yaml.load_all(source, yaml.BaseLoader))
    return plain(documents[-1]) if documents else {}
