// The connection to `firsthand serve`, which every shim begins with. `install` fills in the two constants.
import { execFile, spawn } from "node:child_process";

const COMMAND = ["firsthand"];
const VERBS = {};

const TIMEOUT_MS = 30_000; // hosts would wait for a handler forever
const MOST_FAILURES = 3; // in a row; after that the server is tried only when a caller insists

/** One `firsthand serve` process, spoken to in JSON-RPC. Once it has ended, every request fails. */
class Server {
  constructor(cwd, onEnd, { command = COMMAND, env } = {}) {
    this.waiting = new Map();
    this.nextId = 1;
    this.onEnd = onEnd;
    // Detached, so that Ctrl+C in the host's terminal does not reach it. It exits when its input closes.
    const options = { cwd, env, detached: true, stdio: ["pipe", "pipe", "ignore"] };
    const child = spawn(command[0], [...command.slice(1), "serve"], options);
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
    // An idle server must not keep the host alive. A pending request's timer does.
    for (const handle of [child, child.stdin, child.stdout]) handle.unref?.();
    const clientInfo = { name: "shim", version: "1" };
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

/**
 * A server that is started when needed and replaced when it dies. `tell` shows the user a message.
 * `launch` may give another `command` and `env`, as for a sandbox.
 */
class Link {
  constructor(tell, onMissing = () => {}, launch = {}) {
    this.launch = launch;
    this.tell = tell;
    this.onMissing = onMissing;
    this.failures = 0;
    this.seen = false; // firsthand has answered at least once
  }

  /** Resolves to the server's tools. If it rejects, the user has been told, unless firsthand is not installed. */
  async connect(cwd) {
    this.server ??= new Server(cwd, (how, missing) => this.ended(how, missing), this.launch);
    const { tools } = await this.server.tools;
    this.seen = true;
    return tools;
  }

  ended(how, missing) {
    this.server = undefined;
    this.missing = missing && !this.seen;
    if (this.missing) return this.onMissing();
    this.failures += 1;
    if (this.failures === 1) this.tell(`firsthand: the resident process ${how}. Restarting it.`);
    if (this.failures === MOST_FAILURES) {
      this.tell(`firsthand: the resident process ${how} again, so tool calls run unchecked. Run \`firsthand doctor\`.`);
    }
  }

  async request(cwd, params, signal) {
    await this.connect(cwd);
    if (!this.server) throw new Error("the resident process has just ended");
    return this.server.request("tools/call", params, signal);
  }

  /** The adapter's reply to a payload, or {}. It never throws: our fault must not stop the user. */
  async hook(cwd, payload, insist = false) {
    let tries = this.missing ? 0 : Math.max(MOST_FAILURES - this.failures, insist ? 1 : 0);
    while (tries-- > 0) {
      const before = this.failures;
      try {
        const result = await this.request(cwd, { name: "hook", arguments: payload });
        this.failures = 0;
        return JSON.parse(result.content[0].text);
      } catch (error) {
        if (this.failures > before) continue; // it ended, which was told: ask its successor
        if (!this.missing) this.tell(`firsthand: an event was not checked: ${error.message}`);
        break;
      }
    }
    return {};
  }

  /** Call one of our tools. `meta` tells the adapter who calls. A refusal is thrown. */
  async tool(cwd, name, args, meta, signal = new AbortController().signal) {
    const result = await this.request(cwd, { name, arguments: args, _meta: meta }, signal);
    const text = result.content.map((part) => part.text).join("\n");
    if (result.isError) throw new Error(text);
    return { text, data: result._meta?.["firsthand/data"] ?? {} };
  }

  close() {
    this.server?.close();
    this.server = undefined;
  }
}

/** The words in a message's content, without its thinking and tool calls. */
function textOf(content) {
  return Array.isArray(content) ? content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n") : content;
}

/** Run one of the user's VERBS, with no shell in between. Resolves to what it printed. */
function runVerb(verb, text, session, cwd) {
  const words = [...COMMAND.slice(1), verb, ...text.split(/\s+/).filter(Boolean)];
  const options = { cwd, env: { ...process.env, FIRSTHAND_SESSION: session } };
  return new Promise((resolve) => {
    const done = (error, out, err) => resolve(`${out}${err}`.trimEnd() || error?.message || "");
    execFile(COMMAND[0], words, options, done).stdin.end();
  });
}
