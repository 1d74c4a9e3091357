"""Any other runner. Nothing tells what it loads, so the proof is that spoiling a file in the copy changes the run."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from firsthand.evidence.change.copies.aiming import folder_of, mention_of
from firsthand.evidence.change.copies.copy import Versions
from firsthand.evidence.change.copies.manifests import read
from firsthand.evidence.change.copies.model import Ecosystem, Environment, Outcome, Trace, Unproven, Watch
from firsthand.evidence.inventory import role
from firsthand.evidence.resolving import Step
from firsthand.files import relative
from firsthand.runners.reports import Report

# No language takes this for code. PHP would print it as text but for the tag, and a shell would go on but for `exit`.
GARBAGE = b"exit 97\n<?php )]} firsthand \x01 spoiled this file {[(\n"
# These would put the old code where the user's other work finds it.
_LEAVES_THE_COPY = re.compile(
    r"(?i)(?<![\w./-])(?:install|deploy|publish\w*|release|push|docker(?:-compose)?|podman|kubectl|ssh|sudo)(?![\w.-])"
)
_LARGEST_READ = 1 << 20


class Generic(Ecosystem):
    def prepare(self, watch: Watch, step: Step, env: Environment) -> Environment:
        if found := _LEAVES_THE_COPY.search(_commands(watch, step)):
            raise Unproven(f"the command has `{found[0]}` in it, which is not safe to run with old code")
        searched = Path(watch.notes).parent / "no-way-back"
        if not searched.exists() and (path := _way_back(watch)):
            raise Unproven(f"{path} names the project by its full path, so a copy would use the project's files")
        searched.touch()
        return env

    def command(self, watch: Watch, step: Step, words: Sequence[str]) -> Sequence[str]:
        is_bundled = os.path.isfile(os.path.join(folder_of(watch, step), "Gemfile.lock"))
        if is_bundled and words[0] in ("rspec", "rake", "ruby", "rails"):
            return ["bundle", "exec", *words]
        return words

    def trace(self, watch: Watch) -> Trace | None:
        if watch.tree == watch.root:
            return None
        return Trace(frozenset(), {}, {})


def proven(outcome: Outcome, versions: Versions, run: Callable[[Versions], Report | None]) -> Outcome:
    """`run` repeats the trial with other versions. A pass needs proof for every altered file, a failure for one."""
    paths = [path for path, data in versions.items() if data is not None and role(path) == "source"]
    failed = outcome.report.failed or outcome.report.errors
    loaded = set(outcome.loaded)
    for path in paths:
        if failed and loaded.intersection(paths):
            break
        if path not in loaded and _result(run({**versions, path: GARBAGE})) != _result(outcome.report):
            loaded.add(path)
    unseen = [path for path in paths if path not in loaded]
    if unseen and (not failed or unseen == paths):
        raise Unproven(f"in a copy, it makes no difference what {unseen[0]} holds: it is not loaded from there")
    return outcome._replace(loaded=frozenset(loaded))


def _result(report: Report | None) -> tuple[int, set[str]] | None:
    """Without the numbers in messages, which may be times or addresses."""
    if report is None:
        return None
    gists = (each.id + re.sub(r"\w*\d\w*", "", each.message.partition("\n")[0]) for each in report.failures)
    return report.passed, set(gists)


def _commands(watch: Watch, step: Step) -> str:
    """The step's words, and the text of the script that it runs."""
    texts = list(step.call.argv)
    for word in step.call.argv[:2]:
        text = _text(os.path.join(folder_of(watch, step), word))
        is_script = text and (word.endswith(".sh") or re.match(r"#!.*sh\b", text))
        if is_script and os.path.basename(word) not in ("gradlew", "mvnw"):
            return "\n".join([*texts, re.sub(r"(?m)^\s*#.*", "", text)])
    if step.unresolved and step.run and not step.run.family.startswith("rake"):
        raise Unproven(f"what `{step.run.family}` starts could not be read, so it is not run with old code")
    return "\n".join(texts)


def _way_back(watch: Watch) -> str:
    """A file in the copy through which a run could read, or write to, the project itself."""
    root = mention_of(watch.root)
    for folder, _, files in os.walk(watch.tree):
        for path in (os.path.join(folder, name) for name in files if not name.endswith((".md", "firsthand.toml"))):
            text = _text(path)
            if watch.root in text and "\0" not in text and root.search(text):
                return relative(path, watch.tree)
    return ""


def _text(path: str) -> str:
    if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_READ:
        return read(path)
    return ""
