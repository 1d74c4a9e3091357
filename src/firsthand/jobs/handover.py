"""Starting a supervisor's process, and handing it a job.

The order and the job's lock travel in one message, so a supervisor that holds the lock also has its order, whenever the
client is killed. Only builtin modules are used: the command line starts the process before it loads anything else.
"""

import _socket
import os
import sys

TOKEN_VARIABLE = "FIRSTHAND_JOB_TOKEN"
SUPERVISOR_VARIABLE = "FIRSTHAND_JOB_SUPERVISOR"
BOOTSTRAP = "import sys; sys.path.append(sys.argv[1]); from firsthand.jobs.supervisor import main; main()"
PACKAGES = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))  # the folder that holds ours
_INT = 4
_USUAL_DESCRIPTORS = 1024

_spares: list["Handover"] = []


class Handover:
    """A supervisor without a job. If it never gets one, it exits with us."""

    def __init__(self) -> None:
        # Without site packages it is smaller and starts sooner. Only psutil, where there is no /proc, needs them.
        flags = ["-I", "-S"] if os.path.exists("/proc/self/stat") else ["-I"]
        env = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        self._socket, theirs = _socket.socketpair()
        actions = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
        try:
            self._pid = os.posix_spawn(
                sys.executable,
                [sys.executable, *flags, "-c", BOOTSTRAP, PACKAGES],
                env | {SUPERVISOR_VARIABLE: "1"},
                file_actions=[*actions, (os.POSIX_SPAWN_DUP2, 1, 2)],
                setpgroup=0,
            )
        finally:
            theirs.close()

    def give(self, *descriptors: int) -> None:
        """Return once the job runs, waits in the queue or has ended."""
        try:
            rights = b"".join(each.to_bytes(_INT, sys.byteorder) for each in descriptors)
            self._socket.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
            self._socket.recv(1)
        finally:
            self._socket.close()
            os.waitpid(self._pid, 0)


def prepare() -> None:
    """Let a supervisor load while its client does."""
    if sys.platform != "win32":
        _spares.append(Handover())


def next_supervisor() -> Handover:
    return _spares.pop() if _spares else Handover()


def detach() -> None:
    """In the supervisor. The client's child ends at once, so that nobody who kills the client's tree finds us."""
    _close_inherited()
    os.chdir("/")
    if os.fork():
        os._exit(0)
    os.setsid()


def _close_inherited() -> None:
    """The limit on descriptors may be 2^63, and macOS closes a range one by one, so the high ones are listed."""
    os.closerange(3, _USUAL_DESCRIPTORS)
    for number in map(int, os.listdir("/dev/fd") if os.access("/dev/fd", os.R_OK) else ()):
        if number >= _USUAL_DESCRIPTORS:
            os.close(number)


def receive() -> list[int]:
    """In the supervisor: the descriptors that the client gave, or none if it has gone."""
    # Spelled out, as Codex's sandbox denies the calls with which Python would ask the socket for its kind.
    client = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, os.dup(0))
    rights = b"".join(data for _, _, data in client.recvmsg(1, _socket.CMSG_SPACE(2 * _INT))[1])
    client.close()
    descriptors = [int.from_bytes(rights[at : at + _INT], sys.byteorder) for at in range(0, len(rights), _INT)]
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return descriptors


def release_client() -> None:
    os.dup2(2, 0)  # The client made stderr the null device.
