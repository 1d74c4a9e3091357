"""What `doctor` finds out."""

import os
import shutil
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from firsthand import config, store
from firsthand.errors import FirsthandError
from firsthand.hosts import shim
from firsthand.hosts.adapter import adapter_for
from firsthand.hosts.setup import versions
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.parts import Lines
from firsthand.hosts.setup.planning import sites
from firsthand.hosts.setup.probe import fire
from firsthand.hosts.setup.registry import Host, hosts, is_installed
from firsthand.hosts.setup.site import Site, shown
from firsthand.text import count


class Finding(NamedTuple):
    subject: str  # "project" or a host's name
    status: Literal["ok", "note", "problem"]
    text: str


def examine(root: str) -> tuple[list[Finding], dict[str, tuple[float, str]]]:
    """The findings, and the time and session of each host's last real event."""
    findings = list(_settings(root))
    events: dict[str, tuple[float, str]] = {}
    try:
        store.check_ledger(root)
        events = dict(store.last_events(root))
        if not any(finding.status == "problem" for finding in findings):
            findings += _speed(root)
    except FirsthandError as error:
        findings.append(Finding("project", "problem", str(error)))
    broken = any(finding.status == "problem" for finding in findings)
    guarded = False
    for host in hosts():
        try:
            installed = [site for site in sites(root, user=True) if is_installed(host, site)]
            guarded |= bool(installed)
            if not broken:  # Every hook would fail for that one reason.
                findings += _host(host, installed, root, events.get(host.NAME))
        except (FirsthandError, OSError) as error:
            guarded = True
            findings.append(Finding(host.NAME, "problem", str(error)))
    if not guarded:
        findings.append(Finding("project", "problem", "No agent is guarded here. Run `firsthand install`."))
    return findings, events


def _settings(root: str) -> Iterator[Finding]:
    try:
        settings = config.load(root)
    except FirsthandError as error:
        yield Finding("project", "problem", str(error))
        return
    yield Finding("project", "ok", f"firsthand.toml is valid, with {count(len(settings.checks), 'check')}.")
    if config.config_path(root) != os.path.join(root, config.CONFIG_NAME):
        yield Finding("project", "ok", f"This work tree follows {config.config_path(root)}.")
    yield from (Finding("project", "note", warning) for warning in settings.warnings)


def _speed(root: str) -> list[Finding]:
    from firsthand.engine.project import open_project
    from firsthand.evidence.tree.costs import costs

    with open_project(root) as project:
        return [Finding("project", "note", text) for text in costs(root, project.tree)]


def _host(host: Host, installed: list[Site], root: str, event: tuple[float, str] | None) -> Iterator[Finding]:
    if not installed:
        if host.detected():
            yield Finding(host.NAME, "note", f"Not guarded. `firsthand install {host.NAME}` changes that.")
        return
    yield version_of(host)
    yield from (Finding(host.NAME, "problem", obstacle) for obstacle in host.obstacles(root))
    repair = f"Run `firsthand install {host.NAME}`."
    if len({host.installed_program(site) for site in installed} - {None}) > 1:
        yield Finding(host.NAME, "problem", f"Your settings and the project's start two different firsthands. {repair}")
    for site in installed:
        site = site._replace(program=host.installed_program(site) or site.program)
        parts = [part for part in host.parts(site) if not isinstance(part, Lines)]
        # Only entries exactly as we write them are fired: a cloned project's settings could name any command.
        differing = [part for part in parts if part.put(read(part.path), {}) != read(part.path)]
        earlier = [part for part in differing if shim.is_earlier_release(part, read(part.path))]
        for part in earlier:
            lacks = "is from an earlier firsthand, and does not hand on the agent's last message"
            yield Finding(host.NAME, "note", f"{shown(part.path)} {lacks}. {repair}")
        if stale := [part for part in differing if part not in earlier]:
            for part in stale:
                yield Finding(
                    host.NAME, "problem", f"{shown(part.path)}: {part.what} missing, altered or outdated. {repair}"
                )
            continue
        shared = site.is_committed(parts[0].path)
        if shared and len(installed) > 1:
            continue  # A committed hook gives way to the user's own.
        if shared and not shutil.which("firsthand"):
            remedy = "Add its folder to the PATH."
            yield Finding(host.NAME, "problem", f"{shown(parts[0].path)} finds no `firsthand` on the PATH. {remedy}")
        elif not shared and not os.path.exists(site.program[0]):
            yield Finding(
                host.NAME, "problem", f"{shown(parts[0].path)} starts {site.program[0]}, which is gone. {repair}"
            )
        else:
            for probe in host.probes(site, root):
                failure = fire(probe, root)
                holder = next((part for part in parts if probe.label in part.what), parts[0])
                name = f"The {probe.label} ({shown(holder.path)})"
                if failure:
                    yield Finding(host.NAME, "problem", f"{name} failed: {failure}. {repair}")
                else:
                    yield Finding(host.NAME, "ok", f"{name} refused a test call, as it should.")
    if event:
        yield Finding(host.NAME, "ok", f"Last real event: {_ago(time.time() - event[0])}, in session {event[1]}.")
    else:
        yield Finding(host.NAME, "note", f"No real event has arrived yet. {host.next_steps(installed[0])[0]}")


def version_of(host: Host) -> Finding:
    capabilities = adapter_for(host.NAME).CAPABILITIES
    needed = capabilities.oldest or capabilities.version
    version = versions.installed(host.NAME)
    if version is None:
        unknown = f"The version is unknown: `{host.NAME} --version` gave none. firsthand supports {needed} and later."
        return Finding(host.NAME, "note", unknown)
    if versions.is_older(version, needed):
        old = f"{host.TITLE} {version} is older than {needed}, so some of firsthand's hooks may not fire. Update it."
        return Finding(host.NAME, "note", old)
    return Finding(host.NAME, "ok", f"{host.TITLE} {version} is supported.")


def _ago(seconds: float) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{count(int(seconds // size), unit)} ago"
    return "less than a minute ago"
