// firsthand's extension for pi. It holds no policy: it carries pi's events to `firsthand serve`, and the replies back.
// `Link`, `VERBS`, `runVerb` and `textOf` come from client.js.

const EVENTS = ["input", "before_agent_start", "tool_call", "tool_result", "agent_before_settle"];
const OWNER = Symbol.for("firsthand.owner");

export default function firsthand(pi) {
  const self = {};
  const registered = new Set();
  const notes = new Map(); // by call: pi lets a handler add text only to the result
  let context;

  // Installed for both the user and the project, the first copy that finds firsthand acts, and the other stays idle.
  const owners = (globalThis[OWNER] ??= new Map());
  const who = (ctx) => ({ session: ctx.sessionManager.getSessionId(), cwd: ctx.cwd });
  const release = () => owners.forEach((owner, session) => owner === self && owners.delete(session));
  const tell = (message, level = "warning") => (context.hasUI ? context.ui.notify(message, level) : console.error(message));
  const link = new Link(tell, release);

  async function connect(ctx) {
    const tools = await link.connect(ctx.cwd).catch(() => []);
    if (tools.length && !registered.size) Object.entries(VERBS).forEach(registerVerb);
    for (const tool of tools) if (!registered.has(tool.name)) registerTool(tool);
  }

  function registerTool({ name, description, inputSchema }) {
    registered.add(name);
    pi.registerTool({
      name: `firsthand_${name}`,
      label: `firsthand ${name}`,
      description,
      parameters: inputSchema,
      executionMode: "sequential", // a write in the same batch must find the declaration made
      async execute(_id, args, signal, _onUpdate, ctx) {
        const { text, data } = await link.tool(ctx.cwd, name, args, { "firsthand/pi": who(ctx) }, signal ?? undefined);
        return { content: [{ type: "text", text }], details: data };
      },
    });
  }

  function registerVerb([verb, description]) {
    pi.registerCommand(`firsthand:${verb}`, {
      description,
      async handler(text, ctx) {
        context = ctx;
        tell(await runVerb(verb, text ?? "", who(ctx).session, ctx.cwd), "info");
      },
    });
  }

  async function handle(event, ctx) {
    if (owners.get(who(ctx).session) !== self) return undefined;
    context = ctx;
    const held = notes.get(event.toolCallId);
    notes.delete(event.toolCallId);
    const { systemPromptOptions, images, details, context: transcript, ...payload } = event; // large, and not needed
    const starting = event.type === "before_agent_start";
    const ending = event.type === "agent_before_settle";
    if (ending) payload.lastMessage = textOf(transcript?.contextMessages?.findLast(({ role }) => role === "assistant")?.content);
    const { notice, note, footer, ...reply } = await link.hook(ctx.cwd, { host: "pi", payload, ...who(ctx) }, starting);
    if (link.server && !registered.size) await connect(ctx); // it would not start at first
    if (notice) tell(notice, ending ? "info" : "warning");
    if (footer && ctx.hasUI) ctx.ui.setStatus("firsthand", footer);
    if (note) notes.set(event.toolCallId, note);
    if (held && event.type === "tool_result") {
      reply.content = [...(reply.content ?? event.content), { type: "text", text: held }];
      reply.structuredContent ??= event.structuredContent;
    }
    return Object.keys(reply).length ? reply : undefined;
  }

  pi.on("session_start", async (_event, ctx) => {
    const { session } = who(ctx);
    if (owners.has(session)) return;
    owners.set(session, self);
    context = ctx;
    await connect(ctx);
  });
  pi.on("session_shutdown", () => {
    release();
    link.close();
  });
  for (const name of EVENTS) pi.on(name, handle);
}
