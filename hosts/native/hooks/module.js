// Claude Code's function-hook module for jevk. It only forwards: every verdict is the resident's.
// A handler that throws is skipped by the host, which then does what it would have done anyway.

// `jevk install` puts the faster launcher in its copy of the next line.
const HOOK = ["jevk", "hook", "claude-code", "--plugin"];
const RETRY_PERCENT = 10; // After finding too little, wait until the window has filled by this much more.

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

// A message keeps its handle, and so stays verbatim, unless one of its results has changed.
function shortened(message, texts) {
  if (!message.toolResults?.some((result) => result.tool_use_id in texts)) return message;
  const toolResults = message.toolResults.map(({ tool_use_id, text, isError }) => ({
    tool_use_id,
    text: texts[tool_use_id] ?? text,
    isError,
  }));
  return { role: message.role, text: message.text, toolUses: message.toolUses, toolResults };
}

let early = false; // We asked for the compaction that is under way, not the host or the user.
let tried = -Infinity; // How full the window was when we last asked.

// As a command, because a module does not hear its own `$.session.compact()` and the host would summarise.
async function compactEarly($) {
  const percent = (await $.session.usage()).context.percent ?? 0;
  if (percent < tried) tried = -Infinity;
  if (percent < tried + RETRY_PERCENT || !(await ask($, "jevk.pressure", { percent })).due) return;
  await $.clock.sleep(500); // The host refuses a command while the turn is still closing.
  [early, tried] = [true, percent];
  await $.command.run({ command: "compact" }).finally(() => (early = false));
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
    const history = { agent_id: e.agentId, focus: e.instructions, messages: e.messages.map(bare) };
    const { results } = await ask($, "jevk.compact", history);
    if (results) return { messages: e.messages.map((message) => shortened(message, results)) };
    return early && e.trigger !== "auto" ? { skip: "jevk found too little to remove" } : next(e);
  });

  on("turn.complete", ($, e, next) => {
    if (!e.agentId) compactEarly($).catch(() => {});
    return next(e);
  });
}
