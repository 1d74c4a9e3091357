"""Gemini CLI, with its own permission rules in force: the user has allowed its shell and its write tools."""

from tests.rig import URL, Rig, put

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"disableLoopDetection": True},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Host(Rig):
    host, shell_tool, tool_prefix = "gemini", "run_shell_command", "mcp_firsthand_"

    def configure(self):
        self.settings = self.home / ".gemini/settings.json"
        put(self.settings, SETTINGS)
        self.rule("allow", '["run_shell_command", "write_file", "replace"]', "allowRedirection = true")
        self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        self.env["GEMINI_CLI_NO_RELAUNCH"] = "true"  # It would start Node a second time, for a larger heap.
        return ["--model", "gemini-2.5-pro"]

    def rule(self, decision, tools, more="", priority=10):
        """Add one of the user's own permission rules."""
        path = self.home / ".gemini/policies/mine.toml"
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(f'[[rule]]\ntoolName = {tools}\ndecision = "{decision}"\npriority = {priority}\n{more}\n')

    def approve(self, *tools):
        self.rule("allow", [self.tool_prefix + tool for tool in tools])

    def call(self, step, tool, **arguments):
        return {"id": step, "tool": tool, "args": arguments}

    def write(self, step, path, content):
        return self.call(step, "write_file", file_path=path, content=content)
