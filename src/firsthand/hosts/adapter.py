"""What a host's adapter provides, and the path from a payload through the engine to a reply."""

import os
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from firsthand.errors import UsageError
from firsthand.events import AfterTool, BeforeTool, Caller, Decision, Event, OtherTool, Shell
from firsthand.hosts import HOSTS
from firsthand.hosts.capabilities import Capabilities

if TYPE_CHECKING:
    from firsthand.engine import Engine

Payload = Mapping[str, Any]
Reply = dict[str, Any]
FIRST_LINE = "firsthand/first-line"  # in a reply: an object that the host reads from a line of its own, before the rest

# For checks at a stop, where the hook is a command. Gemini CLI and the oldest Claude Code end one after 60 s.
STOP_SECONDS = 45


class Adapter(Protocol):
    """The module `hosts/<host>/adapter.py`. It translates and holds no policy."""

    CAPABILITIES: Capabilities

    def event(self, payload: Payload) -> Event | None:
        """The payload in the engine's words, or None if it is of no interest. Raises `Malformed`."""

    def reply(self, payload: Payload, decision: Decision) -> Reply:
        """The decision in the host's words. It never raises, whatever the payload holds."""

    def caller(self, meta: Payload) -> Caller | str | None:
        """From an MCP request's `_meta`: who calls a tool, or the call's id in its pre-hook. None if not this host."""


class Malformed(Exception):
    """A payload breaks its host's contract. The message names the field and quotes no value."""


def adapter_for(host: object) -> Adapter:
    if host not in HOSTS:
        raise UsageError(f"firsthand: a hook must name its host, one of: {', '.join(HOSTS)}.")
    return cast(Adapter, import_module(f"firsthand.hosts.{host}.adapter"))


def text(fields: Payload, name: str, default: str | None = None) -> str:
    """A string field, which is required and not empty unless it has a default."""
    value = fields.get(name)
    if value is None or value == "":
        if default is None:
            raise Malformed(f"`{name}` is missing")
        return default
    if not isinstance(value, str):
        raise Malformed(f"`{name}` is not a string")
    return value


def last_message(payload: Payload, name: str) -> str | None:
    """None where the host does not hand it on, as older releases do not."""
    if name not in payload:
        return None
    return text(payload, name, "")


def table(value: object, name: str) -> Payload:
    if not isinstance(value, dict):
        raise Malformed(f"{name} is not a JSON object")
    return value


def working_folder(payload: Payload) -> str:
    """The payload's folder, else ours."""
    folder = payload.get("cwd")
    try:
        return os.path.abspath(folder if isinstance(folder, str) and "\0" not in folder else "")
    except OSError:  # ours was deleted
        return os.sep


def absolute(path: str, cwd: str) -> str:
    """Resolve as Node does: `..` is removed before any link is followed, and only a bare `~` is the home folder."""
    if path == "~" or path.startswith("~/"):
        path = os.path.expanduser(path)
    return os.path.normpath(os.path.join(cwd, path))


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _unparsed(event: Event | None) -> Event | None:
    """Read as bash, a PowerShell command could be taken for a view or a passing check."""
    if isinstance(event, BeforeTool | AfterTool) and isinstance(event.action, Shell):
        return event._replace(action=OtherTool("PowerShell"))
    return event


class Dispatcher:
    """Both transports answer through this. The engine is loaded only once something needs it."""

    def __init__(self, engine: "Engine | None" = None) -> None:
        self._engine = engine

    @property
    def engine(self) -> "Engine":
        if self._engine is None:
            from firsthand.engine import Engine
            from firsthand.hosts.guard import HostSettings

            self._engine = Engine(HostSettings())
        return self._engine

    def answer(self, host: object, payload: object) -> Reply:
        """The host's reply to one hook. A fault lets the call run and tells the user."""
        adapter = adapter_for(host)
        fields = payload if isinstance(payload, dict) else {}
        try:
            event = adapter.event(table(payload, "the payload"))
            if sys.platform == "win32" and adapter.CAPABILITIES.powershell:
                event = _unparsed(event)
            return adapter.reply(fields, self.engine.handle(event)) if event else {}
        except Malformed as error:
            message = f"{host} sent a malformed hook payload: {error}."
        except Exception as error:
            message = f"the {host} adapter failed with {type(error).__name__}."
        print(f"firsthand: {message} That event was not checked.", file=sys.stderr)
        return adapter.reply(fields, self.engine.fault(working_folder(fields), message))

    def caller(self, meta: Payload) -> Caller | None:
        """Who calls one of our tools. The server's environment goes stale, so it is never asked."""
        for host in HOSTS:
            found = adapter_for(host).caller(meta)
            if isinstance(found, str):
                return self.engine.caller_of(found, working_folder({}))
            if found:
                return found
        return None
