"""Makes a Python on Linux answer firsthand as one on macOS would. A .pth file loads it, also in every supervisor.

PYTEST_PROCESSES is `hidden` for Codex's sandbox, or `fatal` to end a supervisor that lists processes.
"""

import os
import sys
from importlib.machinery import PathFinder

LINUX_CALLS = {"fallocate", "fallocate64", "inotify_init1", "prctl", "statx"}


class DarwinSys:
    """Only firsthand's modules get it, since the standard library would look for its macOS parts."""

    platform = "darwin"

    def __getattr__(self, name):
        return getattr(sys, name)

    def __setattr__(self, name, value):
        setattr(sys, name, value)


def change_firsthand(module):
    if getattr(module, "sys", None) is sys:
        module.sys = DarwinSys()


def change_ctypes(ctypes):
    find = ctypes.CDLL.__getitem__

    def function(library, name):
        if name in LINUX_CALLS:
            raise AttributeError(name)
        return find(library, name)

    ctypes.CDLL.__getitem__ = function


def change_psutil(psutil):
    listing, began = psutil.pids, os.stat(os.path.join(sys.prefix, "pyvenv.cfg")).st_mtime

    def pids():
        how = os.environ.get("PYTEST_PROCESSES")
        if how == "hidden":
            raise PermissionError(1, "Operation not permitted")
        if how == "fatal" and "FIRSTHAND_JOB_SUPERVISOR" in os.environ:
            os._exit(1)
        return listing()

    def failing_for_strangers(method, error):
        def call(process):
            if process.create_time() < began - 2:
                raise error
            return method(process)

        return call

    psutil.pids = pids
    psutil.Process.environ = failing_for_strangers(psutil.Process.environ, SystemError)
    psutil.Process.open_files = failing_for_strangers(psutil.Process.open_files, RuntimeError)


class AfterImport:
    def find_spec(self, name, path, target=None):
        change = {"ctypes": change_ctypes, "psutil": change_psutil}.get(name)
        if name.startswith("firsthand."):
            change = change_firsthand
        spec = change and PathFinder.find_spec(name, path)
        if spec:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), change(module))
        return spec


def inject():
    exists, sysconf = os.path.exists, os.sysconf
    os.path.exists = lambda path: not str(path).startswith("/proc/self/") and exists(path)
    os.sysconf = lambda name: 2**63 - 1 if name == "SC_OPEN_MAX" else sysconf(name)
    del os.listxattr, os.memfd_create
    sys.meta_path.insert(0, AfterImport())
