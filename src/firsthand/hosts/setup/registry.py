"""The hosts that firsthand can be installed into. Each is a module `hosts/<name>/install.py` that fits `Host`."""

import importlib
from collections.abc import Iterator, Sequence
from typing import Protocol, cast

from firsthand.errors import UsageError
from firsthand.hosts import HOSTS
from firsthand.hosts.setup.changes import read
from firsthand.hosts.setup.parts import Part
from firsthand.hosts.setup.probe import Probe
from firsthand.hosts.setup.site import Site
from firsthand.text import nearest


class Host(Protocol):
    NAME: str
    TITLE: str

    def detected(self) -> bool: ...

    def parts(self, site: Site) -> list[Part]:
        """What an install puts there. The first part holds the hooks."""

    def next_steps(self, site: Site) -> list[str]:
        """What the user must still do after an install."""

    def obstacles(self, root: str | None) -> Iterator[str]:
        """Each thing in the user's settings that keeps an install from working, with its remedy."""

    def installed_program(self, site: Site) -> tuple[str, ...] | None:
        """The firsthand that the installed entries start."""

    def probes(self, site: Site, cwd: str) -> list[Probe]:
        """How to fire each installed transport."""


def hosts(names: Sequence[str] = HOSTS) -> list[Host]:
    for name in names:
        if name not in HOSTS:
            raise UsageError(f"There is no host `{name}`. {nearest(name, HOSTS)}")
    return [cast(Host, importlib.import_module(f"firsthand.hosts.{name}.install")) for name in dict.fromkeys(names)]


def is_installed(host: Host, site: Site) -> bool:
    hooks = host.parts(site)[0]
    return hooks.present(read(hooks.path))
