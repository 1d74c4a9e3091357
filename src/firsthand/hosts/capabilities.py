"""What a host lets firsthand do. Each adapter declares its own, and the table in the docs is made from them."""

from typing import NamedTuple


class Capabilities(NamedTuple):
    title: str
    version: str  # the one that the tests drive
    transport: str  # how its hooks reach us, in a few words
    exit_code: str  # where a command's status comes from, in a few words
    oldest: str = ""  # the oldest version that is supported, if that is not the tested one
    powershell: bool = False  # on Windows, its one shell tool may run it
    project_install: bool = True
    refuses_stop: bool = True
    headless_notices: bool = True  # a run without a terminal prints what we have to tell the user
    replaces_results: bool = True
    subagents: bool = True
    tells_subagents_apart: bool = True
    agent_definitions: bool = True
    session_in_shell: bool = True
    shell_rules: bool = True
    slash_commands: bool = True


ROWS = {
    "version": "Tested version",
    "oldest": "Oldest supported version",
    "transport": "Hooks",
    "exit_code": "Exit status",
    "project_install": "Installs into one project",
    "refuses_stop": "`stop` can send the agent back",
    "headless_notices": "A headless run prints the turn's line",
    "replaces_results": "`[views] anchors`",
    "subagents": "Has subagents",
    "tells_subagents_apart": "A subagent has its own leases",
    "agent_definitions": "`firsthand agents`",
    "session_in_shell": "The command line knows the session",
    "shell_rules": "Has permission rules or a sandbox",
    "slash_commands": "Slash commands",
}
