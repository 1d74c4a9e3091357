"""dsh, headless, in its default sandbox."""

import json

from tests.rig import URL, Rig


class Host(Rig):
    host, shell_tool, tool_prefix = "dsh", "bash", "firsthand_"
    prompt_flag = ()

    def configure(self):
        self.env |= {"DEEPSEEK_BASE_URL": URL, "DEEPSEEK_API_KEY": "dummy", "DSH_TELEMETRY_MODE": "DISABLED"}
        return ["--profile", "headless"]

    def call(self, step, tool, /, **arguments):
        """A call to one of dsh's own tools."""
        return {"id": step, "tool": tool, "args": arguments}

    def shell(self, step, command, **more):
        return super().shell(step, command, description=step, **more)

    def write(self, step, path, content):
        return self.call(step, "write", file_path=path, content=content)

    def add_plugin(self, name, source):
        """A plugin of the user's own, at the end of the patch file."""
        path = self.home / ".dsh" / f"{name}.mjs"
        path.parent.mkdir(exist_ok=True)
        path.write_text(source)
        with open(path.with_name("cordis.patch.yml"), "a") as patch:
            patch.write(f"- insert:\n    - id: {name}\n      name: {json.dumps(path.as_uri())}\n")
