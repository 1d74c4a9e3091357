"""Figures for a corpus of real commands, and a comparison of our parser with shfmt's. No command is executed.

python -m bench.corpus PATH, where each line of PATH is {"command": ..., "shape": ...}.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from firsthand import BeforeTool, Caller, Shell
from firsthand.engine.project import open_project
from firsthand.engine.world import LiveWorld
from firsthand.gates.destructive import judge
from firsthand.shell import explain
from firsthand.shell.lexer import parse
from firsthand.shell.tree import Simple, spelling
from firsthand.shell.views import views

SHFMT = shutil.which("shfmt", path=str(Path(sys.executable).parent)) or "shfmt"
VIEWS = ("view", "search", "mixed")


def ours(command):
    """Every simple command's words and redirects, nested ones included, as a multiset."""
    seen = Counter()

    def visit_parts(word):
        for part in () if isinstance(word, str) else word:
            visit_parts(part.inner)
            if part.body is not None:
                visit(part.body)

    def visit(node):
        assignments = node.assignments if isinstance(node, Simple) else ()
        for word in (*node.words, *(value for _, value in assignments), *(each.target for each in node.redirects)):
            visit_parts(word)
        words = ()
        if isinstance(node, Simple):
            words = () if node.words[:1] in (["[["], ["(("]) else tuple(map(spelling, node.words))
        else:
            for child in node.children:
                visit(child)
        redirects = tuple(
            (each.descriptor, each.operator, "" if each.operator in ("<<", "<<-") else spelling(each.target))
            for each in node.redirects
        )
        if words or redirects or assignments:
            seen[tuple(name.rstrip("+") for name, _ in assignments), words, redirects] += 1

    visit(parse(command))
    return seen


def theirs(command):
    """The same from shfmt, or None if it rejects the command."""
    source = command.encode()
    result = subprocess.run([SHFMT, "-ln=bash", "--to-json"], input=source, capture_output=True, check=False)
    if result.returncode:
        return None
    seen = Counter()

    def text(word, quoted=False):
        pieces = []
        for part in word.get("Parts", ()):
            value = part.get("Value", "")
            if part["Type"] == "Lit":
                pieces.append(re.sub(r'\\([$`"\\])' if quoted else r"\\(.)", r"\1", value.replace("\\\n", "")))
            elif part["Type"] == "SglQuoted" and part.get("Dollar"):
                pieces.append(value.encode("latin-1", "backslashreplace").decode("unicode_escape"))
            elif part["Type"] == "SglQuoted":
                pieces.append(value)
            elif part["Type"] == "DblQuoted":
                pieces.append(text(part, quoted=True))
            else:
                pieces.append(source[part["Pos"]["Offset"] : part["End"]["Offset"]].decode())
        return "".join(pieces)

    def declared(entry):
        name = entry.get("Name", {}).get("Value", "")
        return name + ("" if entry.get("Naked") else "=") + text(entry.get("Value", {}))

    def visit(node):
        if isinstance(node, dict) and ("Cmd" in node or "Redirs" in node):
            call, words, names = node.get("Cmd", {}), (), ()
            if call.get("Type") == "CallExpr":
                words = tuple(map(text, call.get("Args", ())))
                names = tuple(entry["Name"]["Value"] for entry in call.get("Assigns", ()))
            elif call.get("Type") == "DeclClause":
                words = (call["Variant"]["Value"], *map(declared, call.get("Args", ())))
            redirects = tuple(
                (
                    each.get("N", {}).get("Value", ""),
                    each["Op"],
                    "" if each["Op"] in ("<<", "<<-") else text(each["Word"]),
                )
                for each in node.get("Redirs", ())
            )
            if words or redirects or names:
                seen[names, words, redirects] += 1
        for child in node.values() if isinstance(node, dict) else node:
            if isinstance(child, dict | list):
                visit(child)

    visit(json.loads(result.stdout))
    return seen


def destructive(commands):
    """The commands that the `destructive` gate refuses in a clean project, each with what it said."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FIRSTHAND_HOME"] = f"{scratch}/state"
        root = Path(scratch, "project").resolve()
        root.mkdir()
        (root / "firsthand.toml").touch()
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
        for arguments in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Begin")):
            subprocess.run(["git", *arguments], cwd=root, check=True)
        with open_project(str(root)) as project:
            events = (BeforeTool(Caller("bench", str(root)), "", Shell(command)) for command in commands)
            findings = ((event, judge(event, LiveWorld(project, event.caller))) for event in events)
            refusals = ((event, found) for event, found in findings if found and found.blocks and found.certain)
            return [(event.action.command, found.seen) for event, found in refusals]


def report(name, figure, target, met):
    print(f"{name}: {figure} (target: {target}; {'met' if met else 'MISSED'})")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    entries = [json.loads(line) for line in parser.parse_args().corpus.read_bytes().splitlines() if line.strip()]
    if not entries:
        parser.error("the corpus is empty")
    analyses = [explain(entry["command"]) for entry in entries]
    print(f"{len(entries)} commands:", dict(Counter(analysis.effect for analysis in analyses)))
    crashes = sum("internal error" in analysis.reason for analysis in analyses)
    met = [report("Internal errors", crashes, "0", not crashes)]
    reading = [entry["command"] for entry, each in zip(entries, analyses, strict=True) if each.effect == "reads"]
    share = len(reading) / len(entries)
    met.append(report("Proven to read", f"{share:.1%}", "at least 58%", share >= 0.58))
    effects = [each.effect for entry, each in zip(entries, analyses, strict=True) if entry.get("shape") in VIEWS]
    if effects:
        share = effects.count("reads") / len(effects)
        met.append(report(f"Of {len(effects)} views and searches", f"{share:.2%}", "at least 99%", share >= 0.99))
        share = sum(bool(views(entry["command"])) for entry in entries if entry.get("shape") in VIEWS) / len(effects)
        met.append(report("Of those, yielding a view", f"{share:.2%}", "at least 95%", share >= 0.95))
    refused = destructive(entry["command"] for entry in entries)
    share = len(refused) / len(entries)
    met.append(report("Refused as destructive", f"{len(refused)}, or {share:.2%}", "at most 0.3%", share <= 0.003))
    for command, why in refused:
        print(f"  {why}: {command[:200]!r}")
    with ThreadPoolExecutor(2) as pool:
        different = [text for text, seen in zip(reading, pool.map(theirs, reading), strict=True) if seen != ours(text)]
    met.append(report(f"Of {len(reading)} reads, parsed differently by shfmt", len(different), "0", not different))
    for command in different[:20]:
        print(f"  {command[:300]!r}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
