"""Codex, whose model calls tools directly or, with `CODE_MODE`, from JavaScript."""

import json
import subprocess

from tests.rig import UNSHARE, URL, Rig

# Codex's documented flag for automation, in place of the user's `/hooks`: the scratch project's hooks are our own.
SKIP_APPROVAL = "--dangerously-bypass-hook-trust"
CODE_MODE = ("--enable", "code_mode", "--enable", "code_mode_only")
SETTINGS = f"""\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"

[analytics]
enabled = false

[features]
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
"""


class Host(Rig):
    host, shell_tool, tool_prefix = "codex", "exec_command", ""
    prompt_flag = ()

    def configure(self):
        self.settings = self.home / ".codex/config.toml"
        self.settings.parent.mkdir()
        self.settings.write_text(f"{SETTINGS}\n[projects.'{self.root}']\ntrust_level = \"trusted\"\n")
        self.env["MOCK_KEY"] = "dummy"
        return ["exec", "--json", SKIP_APPROVAL]

    def approve(self, *tools):
        with self.settings.open("a") as file:
            file.writelines(f'\n[mcp_servers.firsthand.tools.{tool}]\napproval_mode = "approve"\n' for tool in tools)

    def listed_hooks(self, cwd=None):
        """What `/hooks` would show there, from Codex's app server."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command, cwd = [*UNSHARE, self.argv[0], "app-server"], str(cwd or self.root)
        with subprocess.Popen(command, cwd=cwd, env=self.env, text=True, **pipes) as server:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "rig", "version": "1"})
            return ask("hooks/list", cwds=[cwd])["data"][0]["hooks"]

    def trust_hooks(self):
        """Record what `/hooks` records when the user trusts them all."""
        hooks = self.listed_hooks()
        with self.settings.open("a") as file:
            file.writelines(f"\n[hooks.state.'{h['key']}']\ntrusted_hash = '{h['currentHash']}'\n" for h in hooks)

    def shell(self, step, command, **more):
        # A login shell would replace the rig's PATH, and a command that outlives its yield returns no result.
        arguments = {"cmd": command, "login": False, "yield_time_ms": 30_000, **more}
        return {"id": step, "tool": self.shell_tool, "args": arguments}

    def tool(self, step, name, /, **arguments):
        return super().tool(step, name, **arguments) | {"namespace": "mcp__firsthand"}

    def patch(self, step, body):
        return {"id": step, "tool": "apply_patch", "raw": f"*** Begin Patch\n{body}*** End Patch\n"}

    def write(self, step, path, content):
        return self.patch(step, f"*** Add File: {path}\n" + "".join(f"+{line}\n" for line in content.splitlines()))

    def script(self, step, source):
        return {"id": step, "tool": "exec", "raw": source}
