"""Where jobs meet projects and agents."""

import os
from typing import TYPE_CHECKING

from firsthand import __version__
from firsthand.config import find_root, job_settings, user_folder
from firsthand.events import BeforeTool, Caller, Decision, SettingsGuard, Shell
from firsthand.jobs import catalogue
from firsthand.store.folder import state_path

if TYPE_CHECKING:
    from firsthand.config.targets import Target
    from firsthand.jobs.backend import Backend
    from firsthand.jobs.local import Jobs
    from firsthand.jobs.request import Limits
    from firsthand.jobs.ssh.client import SshJobs

MOST_NEWS = 5


def jobs_root() -> str:
    return os.path.join(user_folder(), "jobs")


def users_jobs() -> "Jobs":
    from firsthand.jobs.local import Jobs

    return Jobs(jobs_root(), _limits())


def jobs_on(name: str | None, job_id: str = "") -> "Backend":
    """The back end of the named target, or of the one in a job's id, or else this machine's."""
    name = name or job_id.rpartition(":")[0]
    if not name:
        return users_jobs()
    from firsthand.config.targets import target
    from firsthand.jobs.backend import Named

    chosen = target(name)
    if chosen.ssh:
        return Named(name, over_ssh(chosen))
    from firsthand.jobs.slurm.client import SlurmJobs

    return Named(name, SlurmJobs(os.path.join(user_folder(), "slurm"), _limits(), chosen.sbatch_options))


def over_ssh(chosen: "Target") -> "SshJobs":
    from firsthand.jobs.ssh.client import SshJobs

    return SshJobs(chosen, os.path.join(user_folder(), "ssh"), _limits(), __version__)


def working_folder(name: str | None, here: str, asked: str) -> str:
    """Over SSH it is a folder there, which the far side looks for from the home folder."""
    if name:
        import posixpath

        from firsthand.config.targets import target

        if (chosen := target(name)).ssh:
            return asked if asked.startswith("~") else posixpath.join(chosen.cwd or "~", asked)
    return os.path.normpath(os.path.join(here, asked))


def _limits() -> "Limits":
    from firsthand.jobs.request import Limits

    return Limits(**{name: value for name, value in job_settings().items() if name in Limits._fields})


def project_of(folder: str) -> str:
    """Outside a project, jobs are filed under the folder that they were started from."""
    return find_root(folder) or os.path.realpath(folder)


def news(root: str) -> Decision:
    """The project's jobs and checks that ended unseen. Every event asks, so the common answer loads nothing."""
    decision = _job_news(root) if catalogue.unseen(jobs_root(), root) else Decision()
    if catalogue.unseen(os.path.join(state_path(root), "jobs"), root):
        from firsthand.engine.proving import check_news

        return decision.plus(Decision(note=check_news(root)))
    return decision


def _job_news(root: str) -> Decision:
    from firsthand.jobs.summary import summary
    from firsthand.text import one_line

    ended = list(users_jobs().news(root))
    ended.sort(key=lambda status: status["state"] == "succeeded")
    lines = [f"firsthand: {summary(each)}: `{one_line(each['command'], 60)}`" for each in ended[:MOST_NEWS]]
    if more := ended[MOST_NEWS:]:
        lines.append(
            f"firsthand: {len(more)} more ended, {sum(each['state'] == 'succeeded' for each in more)} of them well."
        )
    return Decision(note="\n".join(lines))


def ask_gates(command: tuple[str, ...], cwd: str, caller: Caller, guard: SettingsGuard | None) -> Decision:
    """What the gates say to this command, as if the agent had typed it in its shell."""
    from shlex import join, quote

    from firsthand.engine import calls

    cwd = cwd if os.path.isabs(cwd) else caller.cwd  # A folder on another machine is judged as if it were the project.
    line = f"cd {quote(cwd)}\n{command[0] if len(command) == 1 else join(command)}"
    return calls.ask(BeforeTool(caller, "", Shell(line, background=True)), find_root(caller.cwd), guard)[0]
