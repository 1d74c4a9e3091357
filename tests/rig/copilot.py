"""Copilot CLI, with its own permissions in force: the user trusts the folder, and has allowed its shell and writes."""

from tests.rig import URL, Rig, put


class Host(Rig):
    host, shell_tool, tool_prefix = "copilot", "bash", "firsthand-"

    def configure(self):
        put(self.home / ".copilot/config.json", {"trustedFolders": [str(self.root)]})
        self.env |= {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1", "COPILOT_MODEL": "mock"}
        self.env["COPILOT_AUTO_UPDATE"] = "false"
        return ["--allow-tool=shell", "--allow-tool=write"]

    def approve(self, *tools):
        self.argv += [f"--allow-tool=firsthand({tool})" for tool in tools]

    def call(self, step, tool, **arguments):
        return {"id": step, "tool": tool, "args": arguments}

    def shell(self, step, command, **more):
        return super().shell(step, command, description=step, **more)

    def write(self, step, path, content):
        return self.call(step, "create", path=str(self.root / path), file_text=content)
