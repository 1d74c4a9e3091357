// firsthand's extension for pi. It holds no policy: it carries pi's events to `firsthand serve`, and the replies back.
import { spawn } from "node:child_process";

const COMMAND = ["firsthand"];

const EVENTS = ["input", "before_agent_start", "tool_call", "tool_result", "agent_before_settle"];
const TIMEOUT_MS = 30_000; // pi would wait for a handler forever
const MOST_FAILURES = 3; // in a row; after that the server is tried once a prompt
const OWNER = Symbol.for("firsthand.owner");

/** One `firsthand serve` process, spoken to in JSON-RPC. Once it has ended, every request fails. */
class Server {
  constructor(cwd, onEnd) {
    this.waiting = new Map();
    this.nextId = 1;
    this.onEnd = onEnd;
    // Detached, so that Ctrl+C in pi's terminal does not reach it. It exits when its input closes.
    const options = { cwd, detached: true, stdio: ["pipe", "pipe", "ignore"] };
    const child = spawn(COMMAND[0], [...COMMAND.slice(1), "serve"], options);
    this.child = child;
    child.on("error", (error) => this.end(`could not start (${error.code})`, error.code === "ENOENT"));
    child.on("exit", (status, signal) => this.end(`died (${signal ?? `exit status ${status}`})`));
    child.stdin.on("error", () => {}); // the exit reports it
    let unread = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = chunk.split("\n");
      lines[0] = unread + lines[0];
      unread = lines.pop();
      for (const line of lines) this.receive(line);
    });
    // An idle server must not keep pi alive. A pending request's timer does.
    for (const handle of [child, child.stdin, child.stdout]) handle.unref?.();
    const clientInfo = { name: "pi", version: "1" };
    this.tools = this.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo }).then(() => {
      this.send({ method: "notifications/initialized" });
      return this.request("tools/list", {});
    });
  }

  send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** With a signal, as for a tool, the request waits until it is aborted; without one it times out. */
  request(method, params, signal) {
    const id = this.nextId++;
    let timer, cancel;
    return new Promise((resolve, reject) => {
      if (this.ended) throw new Error(`the resident process ${this.ended}`);
      signal?.throwIfAborted();
      this.waiting.set(id, { resolve, reject });
      timer = setInterval(() => signal || this.end(`gave no answer in ${TIMEOUT_MS / 1000} s`), TIMEOUT_MS);
      cancel = () => {
        this.send({ method: "notifications/cancelled", params: { requestId: id } });
        reject(new Error("the call was aborted"));
      };
      signal?.addEventListener("abort", cancel);
      this.send({ id, method, params });
    }).finally(() => {
      clearInterval(timer);
      signal?.removeEventListener("abort", cancel);
      this.waiting.delete(id);
    });
  }

  receive(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return; // a wrapper script's chatter
    }
    const waiter = this.waiting.get(message?.id);
    if (message?.error) waiter?.reject(new Error(message.error.message));
    else waiter?.resolve(message.result);
  }

  end(how, missing = false) {
    if (this.ended) return;
    this.ended = how;
    if (this.child.pid) this.child.kill("SIGKILL");
    this.onEnd(how, missing);
    for (const { reject } of this.waiting.values()) reject(new Error(`the resident process ${how}`));
  }

  close() {
    this.ended = "was closed";
    this.child.stdin.end();
    for (const { reject } of this.waiting.values()) reject(new Error("the session ended"));
  }
}

export default function firsthand(pi) {
  const self = {};
  const registered = new Set();
  const notes = new Map(); // by call: pi lets a handler add text only to the result
  let server, context;
  let failures = 0;
  let seen = false; // firsthand has answered in this session

  // Installed for both the user and the project, the first copy that finds firsthand acts, and the other stays idle.
  const owners = (globalThis[OWNER] ??= new Map());
  const who = (ctx) => ({ session: ctx.sessionManager.getSessionId(), cwd: ctx.cwd });
  const release = () => owners.forEach((owner, session) => owner === self && owners.delete(session));

  function tell(message) {
    if (context.hasUI) context.ui.notify(message, "warning");
    else console.error(message);
  }

  function ended(how, missing) {
    server = undefined;
    if (missing && !seen) return release(); // firsthand is not installed
    failures += 1;
    if (failures === 1) tell(`firsthand: the resident process ${how}. Restarting it.`);
    if (failures === MOST_FAILURES) {
      tell(`firsthand: the resident process ${how} again, so tool calls run unchecked. Run \`firsthand doctor\`.`);
    }
  }

  async function connect(ctx) {
    const current = (server ??= new Server(ctx.cwd, ended));
    const { tools } = await current.tools;
    seen = true;
    for (const tool of tools) if (!registered.has(tool.name)) register(tool);
    return current;
  }

  function register({ name, description, inputSchema }) {
    registered.add(name);
    pi.registerTool({
      name: `firsthand_${name}`,
      label: `firsthand ${name}`,
      description,
      parameters: inputSchema,
      executionMode: "sequential", // a write in the same batch must find the declaration made
      async execute(_id, args, signal, _onUpdate, ctx) {
        const params = { name, arguments: args, _meta: { "firsthand/pi": who(ctx) } };
        const result = await (await connect(ctx)).request("tools/call", params, signal ?? new AbortController().signal);
        if (result.isError) throw new Error(result.content.map((part) => part.text).join("\n"));
        return { content: result.content, details: result._meta?.["firsthand/data"] ?? {} };
      },
    });
  }

  async function ask(event, ctx) {
    const { systemPromptOptions, images, details, context: transcript, ...payload } = event; // large, and not needed
    const params = { name: "hook", arguments: { host: "pi", payload, ...who(ctx) } };
    let tries = Math.max(MOST_FAILURES - failures, event.type === "before_agent_start" ? 1 : 0);
    while (tries-- > 0) {
      const before = failures;
      try {
        const result = await (await connect(ctx)).request("tools/call", params);
        failures = 0;
        return JSON.parse(result.content[0].text);
      } catch (error) {
        if (failures > before) continue; // it ended, which was told: ask its successor
        tell(`firsthand: ${event.type} was not checked: ${error.message}`);
        break;
      }
    }
    return {};
  }

  /** pi blocks a call whose handler throws, and our fault must not stop the user. */
  async function handle(event, ctx) {
    if (owners.get(who(ctx).session) !== self) return undefined;
    context = ctx;
    const held = notes.get(event.toolCallId);
    notes.delete(event.toolCallId);
    const { notice, note, ...reply } = await ask(event, ctx);
    if (notice) tell(notice);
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
    await connect(ctx).catch(() => {}); // `ended` has told the user, unless firsthand is not installed
  });
  pi.on("session_shutdown", () => {
    release();
    server?.close();
    server = undefined;
  });
  for (const name of EVENTS) pi.on(name, handle);
}
