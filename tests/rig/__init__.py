"""Drive a real host with a scripted model, away from the network and the real home folder.

rig = RIGS["pi"](scratch, project_root, installs)
run = rig.run([rig.shell("greet", "echo hi")])
assert "hi" in run.saw("greet")
"""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.rig.model import conversation

PORT = 8400  # each run has a network of its own, so the port is always free
URL = f"http://127.0.0.1:{PORT}"
UNSHARE = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
SYSTEM_PATH = "/usr/bin:/bin"


def obstacle(host, installs):
    """Why this machine cannot drive the host, or None."""
    if not (installs / host / "node_modules/.bin" / host.removesuffix("-old")).exists():
        return f"{host} is not in {installs}: run scripts/install-hosts.sh {installs}"
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        return "this machine cannot make a network namespace with unshare"
    return None


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, indent=1))


def texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts(item)
    elif isinstance(value, dict):
        yield from texts(
            [value.get(key) for key in ("text", "content", "parts", "output", "error", "functionResponse", "response")]
        )


def from_model(message):
    return message.get("role") in ("assistant", "model") or message.get("type") in ("function_call", "custom_tool_call")


class Run(NamedTuple):
    output: str  # what the host printed for the user
    requests: list

    def request(self, step):
        """The request that followed a step. A script's name stands for its prompt."""
        return next(request["body"] for request in self.requests if request["after"] == step)

    def saw(self, step):
        """The text that the host added to the conversation after a step."""
        messages = conversation(self.request(step))
        spoke = max((index for index, message in enumerate(messages) if from_model(message)), default=-1)
        return "\n".join(texts(messages[spoke + 1 :]))

    def context(self, step):
        """All the text that the model had after a step."""
        body = self.request(step)
        return "\n".join(texts([*map(body.get, ("system", "instructions", "systemInstruction")), conversation(body)]))

    def tools(self, step):
        return [tool.get("function", tool)["name"] for tool in self.request(step)["tools"]]


class Rig:
    host: str
    shell_tool: str
    tool_prefix: str
    prompt_flag = ("-p",)
    package = None  # its folder among the installs, if that is not named after the host

    def __init__(self, scratch, root, installs):
        self.root, self.home, self.runs = root, scratch / "home", 0
        for folder in (self.home, scratch / "tmp"):
            folder.mkdir(parents=True)
        programs = f"{installs}/{self.package or self.host}/node_modules/.bin"
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(scratch / "tmp"),
            "PATH": f"{programs}:{installs}/node/bin:{Path(sys.executable).parent}:{SYSTEM_PATH}",
            "PWD": str(root),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            "DO_NOT_TRACK": "1",
        }
        self.argv = [f"{programs}/{self.host}", *self.configure()]

    def configure(self):
        """Point the host at the scripted model, and return its arguments for a headless run."""
        raise NotImplementedError

    def install(self):
        self.firsthand("install", self.host)

    def approve(self, *tools):
        """Do as a user who lets these tools of ours run unasked, on a host that asks."""

    def firsthand(self, *arguments):
        """Run the command line as the user would, in the host's environment."""
        command = [str(Path(sys.executable).with_name("firsthand")), *arguments]
        done = subprocess.run(command, cwd=self.root, env=self.env, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def shell(self, step, command, **more):
        return {"id": step, "tool": self.shell_tool, "args": {"command": command, **more}}

    def tool(self, step, name, /, **arguments):
        """A call to one of firsthand's own tools."""
        return {"id": step, "tool": self.tool_prefix + name, "args": arguments}

    def run(self, steps, *options, prompt=None, scripts=None, timeout=240):
        """Let the model take the steps. `scripts` are for its subagents."""
        self.runs += 1
        name = f"run{self.runs}"
        plan = {
            "argv": [*self.argv, *options, *self.prompt_flag, prompt or f"SCRIPT:{name}"],
            "scripts": {name: steps, **(scripts or {})},
            "cwd": str(self.root),
            "env": self.env,
            "port": PORT,
            "timeout": timeout,
        }
        command = [*UNSHARE, sys.executable, "-B", str(Path(__file__).with_name("inside.py"))]
        env = {"PATH": os.environ["PATH"]}
        done = subprocess.run(command, env=env, input=json.dumps(plan), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        result = json.loads(done.stdout)
        assert result["status"] == 0, done.stderr + result["output"][-4000:]
        return Run(result["output"], result["requests"])


class Pi(Rig):
    host, shell_tool, tool_prefix = "pi", "bash", "firsthand_"

    def configure(self):
        provider = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": "dummy"}
        provider["models"] = [{"id": "mock", "contextWindow": 1_000_000}]
        put(self.home / ".pi/agent/models.json", {"providers": {"mock": provider}})
        put(self.home / ".pi/agent/settings.json", {"enableInstallTelemetry": False})
        self.env |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
        return ["--provider", "mock", "--model", "mock", "--approve"]

    def write(self, step, path, content):
        return {"id": step, "tool": "write", "args": {"path": path, "content": content}}


class Claude(Rig):
    host, shell_tool, tool_prefix = "claude", "Bash", "mcp__firsthand__"
    asking_mode = "manual"

    def configure(self):
        put(self.home / ".claude/settings.json", {"permissions": {"allow": ["Bash", "Read", "Edit", "Write", "Agent"]}})
        self.env |= {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "dummy", "DISABLE_TELEMETRY": "1"}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        # Only this format prints the messages that a person at the terminal would see.
        return ["--permission-mode", self.asking_mode, "--output-format", "stream-json", "--verbose"]

    def approve(self, *tools):
        self.argv.append(f"--allowedTools={','.join(self.tool_prefix + tool for tool in tools)}")

    def write(self, step, path, content):
        return {"id": step, "tool": "Write", "args": {"file_path": str(self.root / path), "content": content}}


class OldClaude(Claude):
    """From before hooks of the type `mcp_tool`."""

    package, asking_mode = "claude-old", "default"


RIGS = {rig.host: rig for rig in (Pi, Claude)}


def rig_for(host):
    """The other hosts' rigs are each a class `Host` in a module of the host's name."""
    return RIGS.get(host) or importlib.import_module(f"tests.rig.{host}").Host
