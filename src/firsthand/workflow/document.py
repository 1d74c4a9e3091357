"""feature.md: rendering a feature, and reading one back. No file is touched here."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from firsthand.config import Check
from firsthand.store.records.features import Feature, Task, Tick
from firsthand.text import count
from firsthand.workflow.declarations import ROUTES
from firsthand.workflow.markdown import code, escape, uncode
from firsthand.workflow.tasks import TASK_ID

FORMAT_VERSION = 2  # Format 1 had every section, with EMPTY in those that had nothing to say.
SECTIONS = ("Objective", "Problem", "Scope", "Constraints", "Route", "Verification", "Tasks", "Outcome", "Progress")
ALWAYS = ("Route", "Verification", "Outcome")
EMPTY = "_None._"
REFACTOR = " [refactor]"  # a title's own brackets are escaped
ELSEWHERE = "Origin: recorded elsewhere"
BASIS_WORDS = {"observed": "observed", "overridden": "overridden", "elsewhere": "recorded elsewhere"}

Lines = list[tuple[int, str]]


def render(feature: Feature, checks: Iterable[Check] = ()) -> str:
    verification = [f"Check {escape(check.name)}: {code(check.run)}" for check in checks]
    if feature.runner or not verification:
        verification.append(f"Runner: {code(feature.runner) if feature.runner else 'not pinned'}")
    bodies = (
        feature.objective,
        feature.problem,
        feature.scope,
        feature.constraints,
        _bullets([f"Route: {feature.route}", *(f"File: {code(file)}" for file in feature.files)]),
        _bullets([*verification, f"TDD: {'strict' if feature.strict else 'off'}"]),
        "\n".join(map(render_task, feature.tasks)),
        outcome(feature),
        _bullets(feature.progress),
    )
    head = (
        f"# {feature.title}\n\n<!-- firsthand feature, format {FORMAT_VERSION}. Only firsthand writes this file. -->\n"
    )
    return head + "".join(f"\n## {name}\n\n{body}\n" for name, body in zip(SECTIONS, bodies, strict=True) if body)


def outcome(feature: Feature) -> str:
    bases: Counter[str] = Counter(task.tick.basis for task in feature.tasks if task.tick)
    detail = ", ".join(f"{bases[basis]} {word}" for basis, word in BASIS_WORDS.items() if bases[basis])
    return f"{bases.total()} of {count(len(feature.tasks), 'task')} ticked{f' ({detail})' if detail else ''}."


def _bullets(lines: Iterable[str], indent: str = "") -> str:
    return "\n".join(f"{indent}- {line}" for line in lines)


def render_task(task: Task) -> str:
    line = f"{task.id}: {task.title}"
    if task.refactor:
        line += REFACTOR
    if task.tick is None:
        return f"- [ ] {line}"
    details = [*task.tick.lines, f"Commit: {task.tick.commit}"]
    if task.tick.basis == "elsewhere":
        details.append(ELSEWHERE)
    return f"- [x] {line}\n{_bullets(details, '  ')}"


class Reader:
    """Reads a document. Whatever a later rendering would drop is a defect, so that nothing is lost silently."""

    def __init__(self, slug: str, text: str) -> None:
        self.defects: list[str] = []
        self.version = FORMAT_VERSION
        self._fields: dict[str, Any] = {"files": ()}
        sections = self._split(text)
        self._head(sections.pop(""))
        self.defects += [f"the section `## {name}` is missing" for name in ALWAYS if name not in sections]
        for name in SECTIONS[:4]:
            self._fields[name.lower()] = "\n".join(line for _, line in sections.get(name, [])).strip("\n")
        for name in ALWAYS:
            for number, line in _filled(sections.get(name, [])):
                if not self._setting(line):
                    self.defects.append(f"line {number} does not belong under {name}")
        if "route" not in self._fields and "Route" in sections:
            self.defects.append("Route has no line such as `- Route: tracked`")
        progress = tuple(line.removeprefix("- ") for _, line in _filled(sections.get("Progress", [])))
        tasks = self._tasks(_filled(sections.get("Tasks", [])))
        self.feature = Feature(slug, tasks=tasks, progress=progress, **self._fields)

    def _split(self, text: str) -> dict[str, Lines]:
        lines: Lines = []
        sections = {"": lines}
        for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
            if re.match(r"([<>|])\1{6}( |$)|={7}$", line):
                self.defects.append(f"line {number} is a merge conflict marker")
            elif line.startswith("## "):
                name = line[3:].strip()
                if name not in SECTIONS or name in sections:
                    self.defects.append(f"line {number} starts an unknown or repeated section")
                lines = sections.setdefault(name, [])
            elif line not in (EMPTY, "*None.*"):
                lines.append((number, line))
        return sections

    def _head(self, lines: Lines) -> None:
        for number, line in _filled(lines):
            if found := re.fullmatch(r"<!-- firsthand feature, format (\d{1,9})\b.*-->", line):
                self.version = int(found[1])
            elif line.startswith("# ") and "title" not in self._fields:
                self._fields["title"] = line[2:]
            else:
                self.defects.append(f"line {number} is outside every section")
        if "title" not in self._fields:
            self.defects.append("the `# title` line is missing")

    def _setting(self, line: str) -> bool:
        name, _, value = line[2:].partition(": ")
        if name == "Route" and value in ROUTES:
            self._fields["route"] = value
        elif name == "TDD" and value in ("strict", "off"):
            self._fields["strict"] = value == "strict"
        elif name == "File" and uncode(value):
            self._fields["files"] += (uncode(value),)
        elif name == "Runner" and (uncode(value) or value == "not pinned"):
            self._fields["runner"] = uncode(value) or ""
        else:
            return bool(re.fullmatch(r"[-*] Check \S+: `.*`|\d+ of \d+ tasks? ticked( \(.*\))?\.", line))
        return True

    def _tasks(self, lines: Lines) -> tuple[Task, ...]:
        tasks: dict[str, Task] = {}
        last = None
        for number, line in lines:
            detail = re.fullmatch(r" +[-*] ((Evidence|Red|Weakened|Overridden|Reason|Commit|Origin): (.+))", line)
            if found := re.fullmatch(rf"[-*] \[([ xX])\] ({TASK_ID}): (.+)", line):
                if found[2] in tasks:
                    self.defects.append(f"line {number} repeats the task {found[2]}")
                ticked = None if found[1] == " " else Tick("elsewhere")
                last = Task(found[2], found[3].removesuffix(REFACTOR), ticked, found[3].endswith(REFACTOR))
            elif detail and last and (tick := last.tick):
                if detail[2] == "Commit":
                    last = last._replace(tick=tick._replace(commit=detail[3]))
                elif detail[2] != "Origin":
                    last = last._replace(tick=tick._replace(lines=(*tick.lines, detail[1])))
            else:
                self.defects.append(f"line {number} is neither a task (`- [ ] T1: title`) nor a tick's detail")
            if last:
                tasks[last.id] = last
        return tuple(tasks.values())


def _filled(lines: Lines) -> Lines:
    return [(number, line) for number, line in lines if line]
