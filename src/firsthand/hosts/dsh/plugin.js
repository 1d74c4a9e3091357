// firsthand's plugin for dsh. It holds no policy: it carries dsh's events to `firsthand serve`, and the replies back.
// `COMMAND`, `Link`, `VERBS`, `runVerb` and `textOf` come from client.js.
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";

export const name = "firsthand";
export const inject = ["tools", "agents"];

const PREFIX = "firsthand_";
const CONFINED = ["check", "edit"]; // they do what dsh's own tools may do only inside its sandbox
const WITHHELD = /KEY|PASSWORD|SECRET|TOKEN|^DSH_/i; // the variables that dsh keeps from its shell
const DENIED = /permission denied|read-only file system|not permitted|readonly database/i;
const SESSION_VARIABLE = "DSH_FIRSTHAND_SESSION_ID";

const tell = (text) => console.error(text);
const asContent = (text) => [{ type: "text", text }];
const asMessage = (text) => ({ id: randomUUID(), role: "user", content: asContent(text), source: { kind: "plugin", plugin: name } });

export async function apply(ctx) {
  const link = new Link(tell);
  const confined = new Map(); // by sandbox
  const agents = new WeakMap();
  const notes = new WeakMap(); // by call: dsh lets a listener add text only to the result
  let registered = false;
  let stopObserving;

  function stateOf(agent) {
    if (!agents.has(agent)) agents.set(agent, { root: rootOf(agent), sources: [] });
    return agents.get(agent);
  }

  /** The session at the top of a chain of subagents. A session that the user forked has a parent too. */
  function rootOf(agent) {
    const { id, origin, parentSession } = agent.session.header;
    if (origin !== "subagent" || !parentSession) return id;
    const parent = ctx.agents.get(parentSession);
    return parent ? stateOf(parent).root : parentSession;
  }

  const cwdOf = (agent) => agent.session.header.cwd ?? process.cwd();
  const who = (agent) => ({ id: agent.id, root: stateOf(agent).root, header: { cwd: cwdOf(agent) } });
  const isPlanning = (agent) => agent.session.events.findLast((event) => event.type === "plan/mode")?.data.active;
  const lastMessageOf = (agent) => {
    return textOf(agent.session.events.findLast((event) => event.type === "assistant/message")?.data.message.content);
  };
  const callOf = ({ name, callId, arguments: args, agent, parent }) => {
    return { name, callId, arguments: args, nested: parent !== undefined, agent: who(agent) };
  };

  /** The adapter's reply, or {}. dsh fails the call or the turn when a listener throws. */
  async function ask(agent, describe, insist) {
    try {
      const reply = await link.hook(homedir(), { host: "dsh", payload: describe() }, insist);
      if (link.server && !registered) await connect(); // it would not start at first
      if (Object.keys(reply).length) stateOf(agent).addressed = true;
      if (reply.notice) tell(reply.notice);
      return reply;
    } catch (error) {
      tell(`firsthand: an event was not checked: ${error.message}`);
      return {};
    }
  }

  async function connect() {
    const tools = await link.connect(homedir()).catch(() => []);
    if (registered || !tools.length) return;
    registered = true;
    tools.forEach(registerTool);
    ctx.inject(["commands"], ({ commands }) => Object.entries(VERBS).forEach((verb) => commands.register(asCommand(verb))));
  }

  function registerTool({ name, description, inputSchema }) {
    ctx.tools.register({
      name: PREFIX + name,
      description,
      parameters: inputSchema,
      output: { schema: { type: "string" }, render: (_args, text) => asContent(text) },
      async execute(args, { agent, signal }) {
        const policy = CONFINED.includes(name) && ctx.get("sandboxPolicy")?.resolve({ session: agent.session });
        const server = policy && policy.mode !== "danger-full-access" ? linkInSandbox(policy) : link;
        try {
          return (await server.tool(cwdOf(agent), name, args, { "firsthand/dsh": who(agent) }, signal)).text;
        } catch (error) {
          if (server === link || !DENIED.test(error.message)) throw error;
          const remedy = "Use dsh's own tools, which can ask the user for more access.";
          throw new Error(`${error.message}\nThis tool runs in dsh's ${policy.mode} sandbox. ${remedy}`);
        }
      },
    });
  }

  /** A server that may write only where the agent's shell may. Like the shell, it fails if there is no back end. */
  function linkInSandbox(policy) {
    const key = `${policy.mode} ${policy.workspaceRoot}`;
    if (!confined.has(key)) {
      const env = Object.fromEntries(Object.entries(process.env).filter(([variable]) => !WITHHELD.test(variable)));
      if (process.env.DSH_HOME) env.DSH_HOME = process.env.DSH_HOME; // `protect` finds dsh's settings by it
      confined.set(key, new Link(tell, undefined, { command: ctx.get("sandbox").confine(COMMAND, policy).argv, env }));
    }
    return confined.get(key);
  }

  const asCommand = ([verb, description]) => ({
    name: `firsthand-${verb}`,
    description,
    input: { hint: "[arguments]" },
    async handler({ agent, rawInput }) {
      return { kind: "success", text: await runVerb(verb, rawInput, stateOf(agent).root, cwdOf(agent)) };
    },
  });

  async function beforeCall(exec, next) {
    const theirs = await next();
    if (!exec.agent) return theirs;
    // Only the outermost listener sees a result as the model will, and any plugin may have loaded since the last call.
    stopObserving?.();
    stopObserving = ctx.on("tools/post-execute", afterCall, { prepend: true });
    if (theirs.kind === "deny") return theirs;
    const describe = () => ({ hook: "tools/pre-execute", exec: callOf(exec), planning: isPlanning(exec.agent) });
    const { kind, reason, note } = await ask(exec.agent, describe);
    if (note) notes.set(exec, note);
    return kind === "deny" ? { kind, reason } : theirs;
  }

  async function afterCall(exec, result, next) {
    const theirs = await next();
    if (!exec.agent) return theirs;
    // dsh renders a replaced value only later, so what the model will see of it is not known.
    const content = theirs.kind === "block" ? theirs.feedback : "value" in theirs ? [] : (theirs.content ?? result.content);
    const reply = await ask(exec.agent, () => ({
      hook: "tools/post-execute",
      exec: callOf(exec),
      result: {
        isError: result.isError,
        error: result.error,
        content: content.filter((part) => part.type === "text"),
        value: exec.name === "bash" ? result.value : undefined, // the others are large, and not needed
      },
    }));
    const added = [notes.get(exec), reply.note].filter(Boolean).map(asMessage);
    return {
      ...theirs,
      ...(reply.content && theirs.kind === "accept" && { content: reply.content }),
      ...(added.length && { additionalContexts: [...(theirs.additionalContexts ?? []), ...added] }),
    };
  }

  /** dsh takes messages from the inbox, and then waits for this before each request. */
  async function beforeRequest(_assembly, { agent }, next) {
    if (!agent) return next();
    const state = stateOf(agent);
    const sources = state.sources.splice(0);
    if (sources.length) {
      const opensTurn = state.turn !== state.told;
      state.told = state.turn;
      const reply = await ask(agent, () => ({ hook: "agent/inbox/claimed", agent: who(agent), sources, opensTurn }), opensTurn);
      if (opensTurn) state.blocks = reply.blocks;
    }
    const assembly = await next();
    // The plugin loads everywhere, so our tools cost tokens only where firsthand has had something to say.
    if (!state.addressed) return { ...assembly, tools: assembly.tools.filter((tool) => !tool.name.startsWith(PREFIX)) };
    // By way of a variable, since dsh fails the turn on a `{{` in the text itself.
    const contexts = [...assembly.contexts, { name, text: "{{firsthand}}" }];
    return { ...assembly, contexts, variables: { ...assembly.variables, firsthand: state.blocks ?? "" } };
  }

  ctx.on("tools/pre-execute", beforeCall, { prepend: true });
  ctx.on("system-prompt/assemble", beforeRequest);
  ctx.on("agent/inbox/claimed", ({ agent, message, turn }) => {
    Object.assign(stateOf(agent), { turn }).sources.push(message.source?.kind);
  });
  ctx.on("agent/turn-stopping", async ({ agent }) => {
    const { steer } = await ask(agent, () => ({
      hook: "agent/turn-stopping",
      agent: who(agent),
      planning: isPlanning(agent),
      lastMessage: lastMessageOf(agent),
    }));
    if (steer) agent.steer(asMessage(steer));
  });
  ctx.inject(["shellEnv"], ({ shellEnv }) => {
    shellEnv.register({
      name,
      variables: { [SESSION_VARIABLE]: { description: "The session that this subagent works for." } },
      resolve({ agent }) {
        const state = agent && agents.get(agent);
        return state?.addressed && state.root !== agent.id ? { [SESSION_VARIABLE]: state.root } : {};
      },
    });
  });
  ctx.effect(() => () => [link, ...confined.values()].forEach((each) => each.close()));
  await connect();
}
