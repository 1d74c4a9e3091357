"""Claude Code's terminal interface, where some replies look like errors and others do not."""

import os
import re

# From this version, context from a Stop hook sends the agent back too, and is not shown as "Stop hook error".
STOP_CONTEXT_SINCE = (2, 1, 163)


def is_watched() -> bool:
    """Whether a person reads the replies. A program that drives Claude Code relies on their plain forms."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def sends_back_quietly() -> bool:
    version = re.match(r"claude-code_(\d+)-(\d+)-(\d+)", os.environ.get("AI_AGENT", ""))
    return is_watched() and version is not None and tuple(map(int, version.groups())) >= STOP_CONTEXT_SINCE
