"""What a shell command line does. Nothing here touches a file, a process or the environment."""

from firsthand.shell.analysis import Analysis, Call, Write
from firsthand.shell.summary import explain

__all__ = ["Analysis", "Call", "Write", "explain"]
