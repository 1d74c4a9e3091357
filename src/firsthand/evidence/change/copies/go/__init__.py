"""`go test`. `go list` shows whose files are built, and probes in the text show which statements ran."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from firsthand.evidence.change.copies.aiming import mention_of
from firsthand.evidence.change.copies.go import commands, modules, own_run
from firsthand.evidence.change.copies.go.commands import Command, program_of
from firsthand.evidence.change.copies.go.listing import Listing, list_packages
from firsthand.evidence.change.copies.go.probes import lines_run, probed
from firsthand.evidence.change.copies.manifests import in_copy, replace
from firsthand.evidence.change.copies.model import Ecosystem, Environment, Trace, Unproven, Watch
from firsthand.evidence.resolving import Step


class Go(Ecosystem):
    language = "go"
    suffixes = (".go",)

    def watch(self, watch: Watch, step: Step, env: Environment) -> Environment:
        command = Command.read(step.call.argv)
        folder = command.folder(step.folder or watch.root)
        with suppress(Unproven):
            list_packages(watch, program_of(step), command, folder, env | dict(step.call.env)).save(watch.notes)
        return own_run.with_probes(watch, command, folder, env)

    def prepare(self, watch: Watch, step: Step, env: Environment) -> Environment:
        command = Command.read(step.call.argv)
        flags = [flag for flag in env.get("GOFLAGS", "").split() if not re.match(r"--?cover", flag)]
        if command.has("-overlay") or any("-overlay" in flag for flag in flags):
            raise Unproven("the command has an `-overlay` of its own, which would not apply to a copy")
        if "GOFLAGS" in env:
            env = env | {"GOFLAGS": " ".join(flags)}
        folder = command.folder(step.folder or watch.root)
        env = modules.aim_at_copy(watch, folder, env)
        command = Command.read([mention_of(watch.root).sub(lambda _: watch.tree, word) for word in step.call.argv])
        list_packages(watch, program_of(step), command, in_copy(watch, folder), env).save(watch.notes)
        for path, statements in watch.probes.items():
            if statements and path.endswith(".go"):
                replace(os.path.join(watch.tree, path), probed(watch.root, path, statements, watch.notes).decode())
        return env

    def command(self, watch: Watch, step: Step, words: Sequence[str]) -> Sequence[str]:
        return Command.read(words).for_a_copy().words(program_of(step))

    def narrowed(self, step: Step, test_files: Sequence[str]) -> Sequence[str]:
        return commands.narrowed(step, test_files)

    def trace(self, watch: Watch) -> Trace | None:
        listing = Listing.load(watch.notes)
        if listing is None:
            return None
        linked = frozenset(listing.linked)
        if watch.tree != watch.root:
            return Trace(linked, listing.elsewhere, lines_run(watch.probes, watch.notes, linked))
        ran = {}
        if own_run.was_watched(watch):
            ran = lines_run(watch.probes, str(own_run.shared_folder(watch)), linked)
        if listing.starts_programs:
            # What a test builds for itself has no overlay, so only a run in the copy can say that a line never ran.
            ran = {path: lines for path, lines in ran.items() if lines >= {each.line for each in watch.probes[path]}}
        return Trace(linked, listing.elsewhere, ran)
