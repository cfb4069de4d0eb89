// Claude Code's function-hook module for jevk. It only forwards: every verdict is the resident's.
// A handler that throws is skipped by the host, which then does what it would have done anyway.

// `jevk install` puts the faster launcher in its copy of the next line.
const HOOK = ["jevk", "hook", "claude-code", "--plugin"];
const SHORT = 1000; // Characters. No point thins less, so it is not worth a process.
const RETRY_PERCENT = 10; // After finding too little, wait until the window has filled by this much more.

async function ask($, name, payload) {
  const [session_id, cwd] = await Promise.all([$.session.id(), $.session.cwd()]);
  const stdin = JSON.stringify({ hook_event_name: name, session_id, cwd, ...payload });
  const { stdout } = await $.process.run(HOOK, { stdin }).catch(() => ({}));
  return stdout ? JSON.parse(stdout) : {};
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
  const failed = new Map(); // Commands by call id, until their results enter the history.

  on("tool.call", { tool: "Bash" }, async ($, e, next) => {
    const outcome = await next(e);
    if (outcome.isError) failed.set(e.tool_use_id, e.command);
    return outcome;
  });

  on("session.append", { door: "tool-result" }, async ($, e, next) => {
    const content = [];
    for (const block of e.message.content) {
      const command = failed.get(block.tool_use_id);
      failed.delete(block.tool_use_id);
      const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: block.tool_use_id };
      const long = command && typeof block.content === "string" && block.content.length > SHORT;
      const { text } = long ? await ask($, "jevk.failed", { ...call, agent_id: e.agentId, error: block.content }) : {};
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
