"""Our MCP server's tables in a config.toml. They are added and removed as lines, so that no other byte changes."""

import json
import os
import re
import tomllib
from dataclasses import dataclass
from typing import Any

from firsthand.errors import UsageError
from firsthand.hosts.codex.entries import SERVER_PATH, config_of
from firsthand.hosts.setup.entries import MARK, is_our_server, members
from firsthand.hosts.setup.jsonedit import lookup
from firsthand.hosts.setup.parts import Memo

TABLE = ".".join(SERVER_PATH)
_HEADER = r"""\ufeff?\s*\[\s*mcp_servers\s*\.\s*["']?firsthand["']?\s*(?:\.\s*([^\]]*?)\s*)?\]\s*(?:#.*\s*)?"""


@dataclass
class ServerTables:
    path: str
    what: str
    server: dict[str, Any]
    approved: list[str]  # tools
    owner: str  # the project, or "" for the user. One entry in the user's file can serve several.

    def present(self, text: str | None) -> bool:
        return "firsthand" in (text or "") and is_our_server(lookup(self._parse(text), *SERVER_PATH))

    def put(self, text: str | None, memo: Memo) -> str:
        there = members(self._parse(text), *SERVER_PATH)
        if not self.present(text):
            if "command" in there or "url" in there:
                raise UsageError(f"{self.path}: `{TABLE}` is not firsthand's. Rename it and try again.")
            memo.clear()
            memo.update(existed=text is not None, theirs=bool(there))
        memo["owners"] = sorted({*memo.get("owners", ()), self.owner})
        # The user's own keys, and their choice for a tool, stand.
        unset = [name for name in self.approved if name not in members(there, "tools")]
        if text and not unset and all(there.get(key) == value for key, value in self.server.items()):
            return text
        kept = {key: value for key, value in there.items() if not isinstance(value, dict)}
        lines = [f"# {MARK}", f"[{TABLE}]"]
        lines += [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in (kept | self.server).items()]
        for name in unset:
            lines += [f"[{TABLE}.tools.{name}]", 'approval_mode = "approve"']
        return self._checked(text, _appended(_without(text or "", {""}), lines), there | self.server, unset)

    def take(self, text: str | None, memo: Memo) -> str | None:
        if text is None or not self.present(text):
            return text
        owners = memo.get("owners", [self.owner])
        memo["owners"] = [owner for owner in owners if owner != self.owner and os.path.isdir(owner or os.sep)]
        if memo["owners"]:
            return text
        # Codex does not start on a tool's table whose server is gone, so those go too, unless they were there first.
        names = {"", *(f"tools.{name}" for name in self.approved)} if memo.get("theirs") else None
        rest = self._checked(text, _without(text, names), {}, [])
        if self.present(rest):
            raise self._by_hand()
        existed = memo.get("existed") or os.path.islink(self.path)
        memo.clear()
        return rest if rest or existed else None

    def _parse(self, text: str | None) -> dict[str, Any]:
        try:
            return tomllib.loads((text or "").removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{self.path}: not valid TOML ({error}). Fix it and try again.") from None

    def _checked(self, before: str | None, after: str, keys: dict[str, Any], tools: list[str]) -> str:
        """Lines can mislead, as in a long string or beside an inline table. The parser has the last word."""
        new = config_of(after)
        there = members(new, *SERVER_PATH)
        if new is None or _others(new) != _others(self._parse(before)):
            raise self._by_hand()
        if keys.keys() - there.keys() or set(tools) - members(there, "tools").keys():
            raise self._by_hand()
        return after

    def _by_hand(self) -> UsageError:
        return UsageError(
            f"{self.path}: write each entry of `mcp_servers` as a [mcp_servers.NAME] table, and try again."
        )


def _others(config: dict[str, Any]) -> str:
    """As text, since `nan` differs from itself."""
    servers = {name: value for name, value in members(config, "mcp_servers").items() if name != SERVER_PATH[1]}
    return json.dumps(config | {"mcp_servers": servers}, sort_keys=True, default=str)


def _appended(text: str, lines: list[str]) -> str:
    """A file without a final newline stays one, which `_without` relies on."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if text in ("", "\ufeff"):
        return text + newline.join(lines) + newline
    if text.endswith("\n"):
        lines = [*lines, ""]
    return newline.join([text, *lines])


def _without(text: str, names: set[str] | None) -> str:
    """Remove these of the server's tables, or all of them. "" is its own. The user's comments stay."""
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    kept: list[str] = []
    inside = dropped = False
    for line in re.findall(r".*\n|.+", text.removeprefix(bom)):
        if line.lstrip().startswith("["):
            header = re.fullmatch(_HEADER, line)
            inside = header is not None and (names is None or (header[1] or "") in names)
        is_mark = line.strip() == f"# {MARK}"
        dropped = is_mark or (inside and line.strip()[:1] not in ("", "#"))
        if is_mark and kept[-1:] in (["\n"], ["\r\n"]) and text.endswith("\n"):
            kept.pop()
        if not dropped:
            kept.append(line)
    rest = "".join(kept)
    return bom + (re.sub(r"\r?\n\Z", "", rest) if dropped and not text.endswith("\n") else rest)
