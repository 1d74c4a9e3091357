"""Where jobs meet projects and agents."""

import os
import sys
from typing import TYPE_CHECKING

from firsthand import __version__
from firsthand.config import find_root, job_settings, user_folder
from firsthand.errors import StateError
from firsthand.events import BeforeTool, Caller, Decision, SettingsGuard, Shell
from firsthand.files import is_locked
from firsthand.jobs import catalogue, notices
from firsthand.jobs.folder import Record
from firsthand.names import real_path
from firsthand.store.folder import state_path

if TYPE_CHECKING:
    from firsthand.config.targets import Target
    from firsthand.jobs.backend import Backend, Sees
    from firsthand.jobs.local import Jobs
    from firsthand.jobs.request import Limits, Request
    from firsthand.jobs.ssh.client import SshJobs

MOST_NEWS = 5
PREPARING = ("source", ".", "export", "unset", "eval", "ulimit", "module", "nvm", "nvidia-smi")


def jobs_root() -> str:
    return os.path.join(user_folder(), "jobs")


def notices_root() -> str:
    return os.path.join(user_folder(), "notices")


def lookout_lock() -> str:
    return os.path.join(user_folder(), "lookout.lock")


def users_jobs(sees: "Sees" = lambda _: True) -> "Jobs":
    from firsthand.jobs.local import Jobs

    return Jobs(jobs_root(), _limits(), sees)


def jobs_on(name: str | None, job_id: str = "", sees: "Sees" = lambda _: True) -> "Backend":
    """The back end of the named target, or of the one in a job's id, or else this machine's."""
    name = name or job_id.rpartition(":")[0]
    if not name:
        return users_jobs(sees)
    from firsthand.config.targets import target
    from firsthand.jobs.backend import Named

    def on_end(status: Record) -> None:
        if sees(status):
            notices.forget(notices_root(), status["project"], status["id"])

    chosen = target(name)
    if chosen.ssh:
        return Named(name, over_ssh(chosen), on_end)
    from firsthand.jobs.slurm.client import SlurmJobs

    return Named(name, SlurmJobs(os.path.join(user_folder(), "slurm"), _limits(), chosen.sbatch_options), on_end)


def start_job(jobs: "Backend", request: "Request", wait: float, on: str | None) -> Record:
    """Start it, with what its result must say of a hidden status, and see to it that its end is announced."""
    from firsthand.jobs.records import UNENDED

    # Windows' own shells are not the language that we read.
    hidden = _hidden_status(request) if on or sys.platform != "win32" else ""
    status = jobs.start(request._replace(hidden=hidden), wait)
    if "target" in status and status["state"] in UNENDED and find_root(request.project):
        try:
            notices.expect(notices_root(), request.project, status["id"])
            _post_lookout()
        except (OSError, StateError):  # It has started, so an error would invite a second run.
            status["warnings"].append("Its end cannot be announced, as your state folder cannot be written.")
    return status


def _hidden_status(request: "Request") -> str:
    from shlex import join

    from firsthand.gates.commands import analyse
    from firsthand.runners import test_run
    from firsthand.text import mask

    command = request.command[0] if len(request.command) == 1 else join(request.command)
    analysis = analyse(command)
    if not analysis.exit_hidden or "exit ${PIPESTATUS[0]}" in command.replace('"', ""):
        return ""
    programs = [call for call in analysis.calls if call.effect == "unknown" and not _only_prepares(call.argv)]
    # A sourced file could hide what follows it, but seldom does.
    hidden = [call for call in programs if not call.status_shown and not call.hidden_by.endswith("before it")]
    if not hidden:
        return ""
    call = next(filter(test_run, hidden), hidden[-1])
    return mask(f"the exit status of `{os.path.basename(call.argv[0])}` is hidden by {call.hidden_by}")


def _only_prepares(argv: tuple[str, ...]) -> bool:
    """Scripts begin with such lines, and nobody asks for their status."""
    return argv[0] in PREPARING or argv[1:2] in (("activate",), ("deactivate",))


def _post_lookout() -> None:
    """Start it unless it runs, as it does not after a reboot."""
    if is_locked(lookout_lock()):
        return
    import subprocess

    from firsthand.jobs.handover import SUPERVISOR_VARIABLE, TOKEN_VARIABLE

    # Marked as a supervisor is, so that a job which started it does not count it among its own.
    env = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE} | {SUPERVISOR_VARIABLE: "1"}
    options: Record = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    env["FIRSTHAND_HOME"] = user_folder()
    argv = [sys.executable, "-P", "-m", "firsthand.engine.lookout"]
    subprocess.Popen(argv, cwd=os.sep, env=env, start_new_session=True, **options)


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
    return find_root(folder) or real_path(folder)


def news(root: str) -> Decision:
    """The project's jobs and checks that ended unseen. Every event asks, so the common answer loads nothing."""
    ended = _ended_on_targets(root)
    if catalogue.unseen(jobs_root(), root):
        ended += users_jobs().news(root)
    decision = _job_news(ended) if ended else Decision()
    if catalogue.unseen(os.path.join(state_path(root), "jobs"), root):
        from firsthand.engine.proving import check_news

        return decision.plus(Decision(note=check_news(root)))
    return decision


def _ended_on_targets(root: str) -> list[Record]:
    paths = notices.of_project(notices_root(), root)
    if any(path.endswith(notices.PENDING) for path in paths):
        _post_lookout()
    return list(notices.take_ended(paths, root))


def _job_news(ended: list[Record]) -> Decision:
    from firsthand.jobs.summary import summary
    from firsthand.text import one_line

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
    return calls.ask(BeforeTool(caller, "", Shell(line, background=True)), find_root(caller.cwd), guard)
