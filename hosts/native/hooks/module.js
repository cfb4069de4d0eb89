// Claude Code's function-hook module for jevk. It only forwards: every verdict is the resident's.
// A handler that throws is skipped by the host, which then does what it would have done anyway.

// `jevk install` puts the faster launcher in its copy of the next line.
const HOOK = ["jevk", "hook", "claude-code", "--plugin"];
const RETRY_TOKENS = 10_000; // With a warm cache, offer again once the context has changed by this much.

let route = Promise.resolve({}); // The resident's socket, the header of a request, and the host's process id.
let session = {}; // The fields of a payload that `classic.PreToolUse` lacks.

async function viaProcess($, payload) {
  const { stdout } = await $.process.run(HOOK, { stdin: JSON.stringify(payload) }).catch(() => ({}));
  return stdout ? JSON.parse(stdout) : {};
}

// Undefined if the resident did not answer.
async function viaSocket($, payload) {
  const { socket, header } = await route;
  if (!socket) return;
  const init = { method: "POST", socketPath: socket, body: header + JSON.stringify(payload) };
  const { status, text } = await $.http.fetch("http://localhost/", init).catch(() => ({}));
  if (status === 200) return text ? JSON.parse(text) : {};
}

async function connect($) {
  const [found, parent] = await Promise.all([
    viaProcess($, { hook_event_name: "jevk.connect", ...session }),
    $.process.run(["sh", "-c", "echo $PPID"]),
  ]);
  return { ...found, pid: parent.stdout.trim() };
}

async function ask($, name, fields) {
  const [session_id, cwd] = await Promise.all([$.session.id(), $.session.cwd()]);
  const payload = { hook_event_name: name, session_id, cwd, ...fields };
  return (await viaSocket($, payload)) ?? viaProcess($, payload);
}

const open = { silent: 0, other: 0 }; // Tool events whose command hooks are running or about to.
let silenced = { on: undefined, done: Promise.resolve() }; // Undefined: the variable's state is not known.

// jevk's command hooks exit at once while JEVK_SILENT is set. So it is set only while every open event is silent.
async function count($, kind, change) {
  open[kind] += change;
  const on = open.silent > 0 && open.other === 0;
  if (on !== silenced.on) {
    const set = async () => $.env.set("JEVK_SILENT", on ? (await route).pid : undefined);
    silenced = { on, done: silenced.done.then(set).catch(() => (silenced.on = undefined)) };
  }
  await silenced.done;
}

// Ask the resident first, then run the settings hooks, the user's own included. relay.py has the other half.
async function relay($, e, next, payload) {
  let kind = "other";
  try {
    await count($, kind, 1);
    if (payload && (await viaSocket($, await payload))?.silent) {
      open.other -= 1;
      await count($, (kind = "silent"), 1);
    }
    return await next(e);
  } finally {
    await count($, kind, -1);
  }
}

// Results are sent once, without the host's second copy and without what it stores beside them.
function bare({ role, text, toolUses, toolResults = [] }) {
  return {
    role,
    text,
    calls: toolUses.map(({ tool_use_id, tool, input }) => ({ id: tool_use_id, tool, input })),
    results: toolResults.map(({ tool_use_id, text, isError }) => ({ id: tool_use_id, text, error: isError })),
  };
}

// A message keeps its handle, and so stays verbatim, unless one of its results or edits has changed.
function shortened(message, { results, edits = {} }) {
  const { role, text, toolUses, toolResults = [] } = message;
  const among = (blocks, texts) => blocks.some(({ tool_use_id }) => Object.hasOwn(texts, tool_use_id));
  if (!among(toolResults, results) && !among(toolUses, edits)) return message;
  return {
    role,
    text,
    toolUses: toolUses.map(({ tool_use_id, tool, input }) => ({
      tool_use_id,
      tool,
      input: edits[tool_use_id] ? { file_path: input.file_path, shortened: edits[tool_use_id] } : input,
    })),
    toolResults: toolResults.map(({ tool_use_id, text, isError }) => ({
      tool_use_id,
      text: results[tool_use_id] ?? text,
      isError,
    })),
  };
}

let turns = 0; // How many have started.
let offered = 0; // The size of the context when we last sent the history.
let expiry; // A timer for the moment when the prompt cache expires.
let prepared; // The resident's answer to an offer, while our own /compact is under way.

// Between turns, let the resident decide whether compacting now would pay.
async function offer($, { tokens = 0, percent = 0 }, cold, cache_seconds = 3600) {
  if (!cold && Math.abs(tokens - offered) < RETRY_TOKENS) return;
  const [turn, state] = [turns, { tokens, percent, idle: cold ? cache_seconds : 0, cache_seconds }];
  if (prepared || !(await ask($, "jevk.pressure", { offer: state })).due) return;
  await $.clock.sleep(500); // The host refuses a command while the turn is still closing.
  if (turn !== turns) return;
  offered = tokens;
  const messages = (await $.session.messages()).map(bare);
  const reply = await ask($, "jevk.compact", { offer: state, edits: true, messages });
  if (!reply.results) return;
  // As a command, because a module does not hear its own `$.session.compact()` and the host would summarise.
  prepared = reply;
  await $.command.run({ command: "compact" }).finally(() => (prepared = undefined));
}

// Offer now, and again when the cache has expired: a rewrite is free then.
async function afterTurn($) {
  const { context, promptCache: { expiresAt, ttl } = {} } = await $.session.usage();
  const seconds = ttl === "5m" ? 300 : 3600;
  const whenCold = async () => offer($, (await $.session.usage()).context, true, seconds);
  if (expiresAt) expiry = $.clock.after(expiresAt - (await $.clock.now()) + 1000, () => whenCold().catch(() => {}));
  await offer($, context, false, seconds);
}

export function register(on) {
  const agents = new Map(); // By call id, while the call runs.
  const failed = new Map(); // Calls by id, until their results enter the history.
  const call = ({ tool, tool_use_id, agentId, ...tool_input }) => ({ tool_name: tool, tool_input, tool_use_id });

  // Once a turn, since the session, its variables or the resident may have changed.
  on("classic.UserPromptSubmit", ($, e, next) => {
    session = { session_id: e.session_id, transcript_path: e.transcript_path };
    route = connect($).catch(() => ({}));
    return next(e);
  });

  on("tool.call", async ($, e, next) => {
    agents.set(e.tool_use_id, e.agentId);
    const outcome = await next(e).finally(() => agents.delete(e.tool_use_id));
    if (outcome.isError) failed.set(e.tool_use_id, call(e));
    return outcome;
  });

  on("classic.PreToolUse", ($, e, next) => {
    // `e` mixes a call's arguments with the host's own keys, so an MCP argument named `tool` would be lost.
    const whole = agents.has(e.tool_use_id) && !e.tool.startsWith("mcp__");
    const fields = { hook_event_name: "PreToolUse", ...session, ...call(e), agent_id: agents.get(e.tool_use_id) };
    return relay($, e, next, whole && $.session.cwd().then((cwd) => ({ ...fields, cwd })));
  });
  on("classic.PostToolUse", ($, e, next) => relay($, e, next, e));
  on("classic.PostToolUseFailure", ($, e, next) => relay($, e, next, e));

  on("session.append", { door: "tool-result" }, async ($, e, next) => {
    if (!failed.size) return next(e);
    const content = [];
    for (const block of e.message.content) {
      const made = typeof block.content === "string" && failed.get(block.tool_use_id);
      failed.delete(block.tool_use_id);
      const { text } = made ? await ask($, "jevk.failed", { ...made, agent_id: e.agentId, error: block.content }) : {};
      content.push(text ? { ...block, content: text } : block);
    }
    return next({ ...e, message: { ...e.message, content } });
  });

  on("session.compact", async ($, e, next) => {
    if (e.trigger === "precompute") return next(e);
    const history = () => ({ agent_id: e.agentId, focus: e.instructions, edits: true, messages: e.messages.map(bare) });
    const reply = (e.trigger !== "auto" && !e.agentId && prepared) || (await ask($, "jevk.compact", history()));
    return reply.results ? { messages: e.messages.map((message) => shortened(message, reply)) } : next(e);
  });

  on("classic.SessionStart", ($, e, next) => {
    if (e.prompt_cache_likely_expired) offer($, { tokens: e.context_tokens }, true).catch(() => {});
    return next(e);
  });

  on("turn.start", ($, e, next) => {
    if (!e.agentId) {
      turns += 1;
      expiry?.cancel();
    }
    return next(e);
  });

  on("turn.complete", ($, e, next) => {
    if (!e.agentId) afterTurn($).catch(() => {});
    return next(e);
  });
}
