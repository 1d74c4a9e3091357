"""dsh in its default sandbox: headless, or as the web app."""

import json

from tests.rig import PORT, URL, Rig

# Makes the requests that a browser would. As a plugin it also knows when a turn is over, and can end dsh.
BROWSER = """export const inject = ["agents"];
export const apply = (ctx) => void chat(ctx).catch(console.error).then(() => ctx.get("appExit")(0));

async function post(method, payload) {
  const body = JSON.stringify({ type: "client-request", rpcId: crypto.randomUUID(), method, payload });
  const options = { method: "POST", headers: { "content-type": "application/json" }, body };
  return (await (await fetch(`http://127.0.0.1:${port}/api/${method}`, options)).json()).result.value;
}

async function chat(ctx) {
  await ctx.get("loader").await();
  const { sessionId } = await post("session.create", { cwd: process.cwd() });
  for (const line of lines) {
    const args = { agentId: sessionId, line, images: [] };
    if (line.startsWith("/")) console.log((await post("commands/execute", { args })).result.text);
    else await post("session.prompt", { sessionId, mode: "queue", content: [{ type: "text", text: line }] });
    await ctx.agents.get(sessionId).whenIdle();
  }
}
"""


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

    def chat(self, lines, scripts):
        """Type prompts and slash commands into one session of the web app."""
        port = PORT + 1
        self.add_plugin("browser", f"const port = {port}, lines = {json.dumps(lines)};\n{BROWSER}")
        self.argv[1:] = ["--profile", "web", "--no-open"]
        return self.run([], prompt=f"--port={port}", scripts=scripts)
