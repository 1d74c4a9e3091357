// firsthand's plugin for opencode. It holds no policy: it carries hooks to `firsthand serve`, and the replies back.
// `Link`, `VERBS`, `runVerb` and `MOST_FAILURES` come from client.js.
import { isMainThread } from "node:worker_threads";

const PREFIX = "firsthand_";
const COMMAND_PREFIX = "firsthand:";
// opencode puts what the user typed into a command's template, and then runs each !`...` in it. With a placeholder
// for an argument that nobody gives, it puts nothing there.
const TEMPLATE = "$999999";
const AFTER_VERB = "The user ran this command and has seen its output. Acknowledge it in a few words, and do nothing else.";
// Installed for both the user and the project, the first copy that finds firsthand acts, and the other stays idle.
const guarded = (globalThis[Symbol.for("firsthand.guarded")] ??= new WeakSet());

export default async function firsthand({ client, directory, worktree }) {
  if (guarded.has(client)) return {};
  const sessions = new Map();
  const calls = new Map(); // the reply before a call: its `asks`, and a `note` that can be added only to the result
  let events = Promise.resolve(); // opencode does not wait for an event's handler, so those that depend on one do

  // The full-screen interface runs plugins in a worker, and anything printed would garble it.
  function tell(message, variant = "warning") {
    if (isMainThread) console.error(message);
    client.tui.showToast({ body: { message, variant, duration: 10_000 } }).catch(() => {});
  }

  const link = new Link(tell);
  let tools;
  while (!tools && !link.missing && link.failures < MOST_FAILURES) {
    tools = await link.connect(directory).catch((error) => link.server?.end(`failed (${error.message})`));
  }
  // Tools cannot be added later, and without them a refusal would have no way out.
  if (!tools) return {};
  guarded.add(client);

  /** A tool's hooks name only the session. Its agent and its ancestors are looked up once. */
  async function session(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } }).catch(() => ({}));
      const root = data?.parentID ? (await session(data.parentID)).root : id;
      if (!data) return { root };
      if (!sessions.has(id)) sessions.set(id, { root, agent: data.agent });
    }
    return sessions.get(id);
  }

  async function who(sessionID) {
    const { root, agent, busy } = await session(sessionID);
    return { sessionID, root, agent, busy, cwd: directory, worktree };
  }

  async function send(sessionID, payload, insist = false) {
    const reply = await link.hook(directory, { host: "opencode", payload, ...(await who(sessionID)) }, insist);
    if (reply.notice) tell(reply.notice, payload.type === "session.idle" ? "info" : "warning");
    return reply;
  }

  async function renewBlocks(sessionID, payload) {
    const { blocks, note } = await send(sessionID, payload, true);
    if (blocks !== undefined) (await session(sessionID)).blocks = [blocks, note].filter(Boolean).join("\n\n");
  }

  async function handle({ type, properties }) {
    const id = properties.sessionID;
    const payload = { hook: "event", type, properties };
    if (type === "session.status") (await session(id)).busy = properties.status.type !== "idle";
    if (type === "session.compacted") await renewBlocks(id, payload);
    if (type === "session.deleted") sessions.delete(id);
    if (type !== "session.idle") return;
    // A call that fails has no hook after it.
    for (const key of calls.keys()) if (key.startsWith(`${id} `)) calls.delete(key);
    await send(id, { ...payload, lastMessage: sessions.get(id)?.lastMessage });
  }

  const callKey = ({ sessionID, callID }) => `${sessionID} ${callID}`;

  function asTool({ name, description }) {
    async function execute(args, context) {
      const asks = calls.get(callKey(context))?.asks;
      if (!asks) throw new Error("firsthand could not check this call's permissions, so nothing was done.");
      for (const ask of asks) await context.ask(ask);
      const meta = { "firsthand/opencode": await who(context.sessionID) };
      return (await link.tool(directory, name, args, meta, context.abort)).text;
    }
    return [PREFIX + name, { description, args: {}, execute }];
  }

  return {
    tool: Object.fromEntries(tools.map(asTool)),

    // Given as `args`, every argument would be required.
    async "tool.definition"({ toolID }, definition) {
      const tool = tools.find(({ name }) => PREFIX + name === toolID);
      if (tool) definition.jsonSchema = structuredClone(tool.inputSchema);
    },

    async config(settings) {
      settings.command ??= {};
      for (const [verb, description] of Object.entries(VERBS)) {
        settings.command[COMMAND_PREFIX + verb] = { template: TEMPLATE, description };
      }
    },

    // opencode always gives the model a turn after a command.
    async "command.execute.before"({ command, sessionID, arguments: text }, { parts }) {
      const verb = Object.keys(VERBS).find((each) => COMMAND_PREFIX + each === command);
      if (!verb) return;
      const printed = await runVerb(verb, text.replaceAll("\0", ""), (await session(sessionID)).root, directory);
      if (isMainThread) console.error(printed);
      const shown = { type: "text", text: `/${command} ${text}\n\n${printed}` };
      parts.splice(0, parts.length, shown, { type: "text", text: AFTER_VERB, synthetic: true });
    },

    async "chat.message"(input, { message, parts }) {
      await events;
      Object.assign(await session(input.sessionID), { agent: message.agent, lastMessage: undefined });
      const output = { parts: parts.map(({ type, synthetic }) => ({ type, synthetic })) };
      await renewBlocks(input.sessionID, { hook: "chat.message", input, output });
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      await events;
      const blocks = sessions.get(sessionID)?.blocks;
      // Joined, since some providers take only one system message.
      if (blocks) system.push([system.pop(), blocks].filter(Boolean).join("\n\n"));
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      (await session(sessionID)).lastMessage = text;
    },

    async "tool.execute.before"(input, output) {
      const reply = await send(input.sessionID, { hook: "tool.execute.before", input, output });
      if (reply.refusal) throw new Error([reply.refusal, reply.note].filter(Boolean).join("\n\n"));
      calls.set(callKey(input), reply);
    },

    async "tool.execute.after"(input, result) {
      const held = calls.get(callKey(input))?.note;
      calls.delete(callKey(input));
      const { exit, truncated } = result?.metadata ?? {}; // the rest is large, and not needed
      const output = { output: result?.output, metadata: { exit, truncated } };
      const reply = await send(input.sessionID, { hook: "tool.execute.after", input, output });
      const notes = [held, reply.note].filter(Boolean);
      if (typeof result?.output === "string") result.output = [reply.output ?? result.output, ...notes].join("\n\n");
      else result?.content?.push(...notes.map((text) => ({ type: "text", text }))); // an MCP tool's
    },

    async event({ event }) {
      if (!event.type.startsWith("session.")) return;
      events = events.then(() => handle(event)).catch((error) => tell(`firsthand: an event was not checked: ${error}`));
    },

    async dispose() {
      await events;
      guarded.delete(client);
      link.close();
    },
  };
}
