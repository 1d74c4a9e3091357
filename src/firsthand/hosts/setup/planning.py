"""What `install` and `uninstall` change."""

from collections.abc import Sequence

from firsthand.hosts.setup.changes import Plan
from firsthand.hosts.setup.parts import Lines
from firsthand.hosts.setup.registry import Host, hosts, is_installed
from firsthand.hosts.setup.site import Site, this_program
from firsthand.hosts.setup.starter import Starter


def sites(root: str | None, user: bool) -> list[Site]:
    """The level that was asked for, then the other one, if there is one."""
    levels = [None, root] if user else [root, None]
    return [Site(level, this_program()) for level in dict.fromkeys(levels)]


def plan_install(
    chosen: Sequence[Host], root: str | None, user: bool, starter_text: str, status_line: bool = False
) -> Plan:
    plan = Plan()
    if root and starter_text:
        plan.put([Starter(root, starter_text)])
    asked, *others = sites(root, user)
    for host in chosen:
        apart = [site for site in others if host.parts(site)[0].path != host.parts(asked)[0].path]
        # Both levels must start the same firsthand, or the host would run each hook twice.
        for site in (asked, *(site for site in apart if is_installed(host, site))):
            parts = host.parts(site._replace(installing=True, status_line=status_line and site == asked))
            shared = site.is_committed(parts[0].path)
            plan.put(part for part in parts if not (shared and isinstance(part, Lines)))
    return plan


def plan_uninstall(chosen: Sequence[Host], root: str | None, user: bool) -> Plan:
    plan = Plan()
    for host in chosen:
        plan.take(host.parts(sites(root, user)[0]))
    if root and plan.changes and not remaining(plan, root):
        plan.take([Starter(root)])
    return plan


def remaining(plan: Plan, root: str | None) -> list[tuple[Host, Site]]:
    """The installs that will still apply here once `plan` is carried out."""
    pairs = [(host, site, host.parts(site)[0]) for host in hosts() for site in sites(root, user=False)]
    return [(host, site) for host, site, hooks in pairs if hooks.present(plan.text(hooks.path))]
