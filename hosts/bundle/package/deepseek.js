// jevk's plugin for DeepSeek Harness. It only forwards: every verdict is the resident's.

import { randomUUID } from "node:crypto";
import { ask, claim, installation, joined, run, safely, textBlocks, Thread, toStderr, withText } from "./client.js";

export const name = "jevk";
export const inject = ["tools"];

const HOST = "deepseek";
const HEADROOM_TOKENS = 65_536; // The default of the host's `headroomTokens`.
// Elsewhere, a line on stderr would go unread or spoil the screen.
const headless = process.argv.some((word) => /^(--profile=)?headless$/.test(word));
const message = (text) => ({
  id: randomUUID(),
  role: "user",
  content: [{ type: "text", text }],
  source: { kind: "jevk" },
});
const surface = (session) => session.surface.nodes.map((seq) => session.eventAt(seq));

// An event without the copies that the host keeps beside its message.
const bare = ({ type, data }) => ({
  type,
  data: data.message ? { message: { ...data.message, source: undefined } } : data,
});
const history = (session) => surface(session).map(bare);

function native({ point, ...listed }) {
  return {
    ...listed,
    output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] },
    async execute(input, { signal }) {
      const command = [...installation.jevk, "call", point];
      const { stdout, stderr } = await run(command, JSON.stringify(input), { signal });
      return stdout || stderr;
    },
  };
}

export async function apply(ctx) {
  const release = claim(HOST);
  if (!release) return;
  const threads = new Map();
  const asked = new WeakMap(); // Our reason for asking about a call. The host does not tell the model.

  function thread({ header: { id, cwd, origin, parentSession } }) {
    if (!threads.has(id)) {
      const root = threads.get(parentSession)?.place.session_id ?? parentSession;
      const place = origin === "subagent" ? { session_id: root, agent_id: id, cwd } : { session_id: id, cwd };
      threads.set(id, new Thread(HOST, place, headless && toStderr));
    }
    return threads.get(id);
  }

  // The `working_directory` tool can move a session away from the folder in its header.
  const call = ({ callId, name, arguments: input, agent: { session } }) => ({
    tool_use_id: callId,
    tool_name: name,
    tool_input: input,
    cwd: ctx.get("workingDirectory")?.get?.(session) ?? session.header.cwd,
  });

  const on = (hook, listener) => ctx.on(hook, safely(listener));

  // In a waterfall the other listeners go first. Their decision stands unless we have one, even if we throw.
  function amend(hook, amended) {
    ctx.on(hook, async (...given) => {
      const decision = await given.pop()();
      return (await safely(amended)(decision, ...given)) ?? decision;
    });
  }

  const end = safely(async (id) => {
    const ended = threads.get(id);
    if (threads.delete(id) && !ended.place.agent_id) await ended.ask("jevk.end");
  });
  ctx.effect(() => release);
  ctx.effect(() => () => Promise.all([...threads.keys()].map(end)));
  on("agent/disposed", ({ agent }) => void end(agent.id));
  on("agent/created", ({ agent, source }) => void (thread(agent.session).starting = source));

  amend("tools/pre-execute", async (decision, exec) => {
    if (!["allow", "ask"].includes(decision.kind)) return;
    const { session } = exec.agent;
    const approval = ctx.get("approval")?.effectivePolicy?.(session);
    const reply = await thread(session).ask("tools/pre-execute", { ...call(exec), approval });
    if (reply.deny) return { kind: "deny", reason: reply.deny };
    if (!reply.ask) return;
    asked.set(exec, reply.ask);
    return { kind: "ask", reason: joined(decision.reason, reply.ask) };
  });

  amend("tools/post-execute", async (decision, exec, result) => {
    if (decision.kind !== "accept" || "value" in decision) return;
    const blocks = decision.content ?? result.content;
    const { text, note } = await thread(exec.agent.session).ask("tools/post-execute", {
      ...call(exec),
      nested: exec.parent !== undefined,
      result: {
        isError: result.isError,
        content: textBlocks(blocks),
        value: ["bash", "pwsh"].includes(exec.name) ? result.value : null,
      },
    });
    const told = joined(result.isError && asked.get(exec), note);
    return {
      ...decision,
      ...(text && { content: withText(blocks, text) }),
      ...(told && { additionalContexts: [...(decision.additionalContexts ?? []), message(told)] }),
    };
  });

  // The replacements are events in the session's log, so they last, and the originals stay there too.
  const compact = safely(async (session, turnStarts) => {
    const meter = ctx.get("tokenMeter");
    // The host summarises before the rest of its window is used, so only this much counts.
    const reserved = (session.requestHeader?.()?.config.maxTokens ?? 0) + HEADROOM_TOKENS;
    const window = Math.max(0, session.requestContext()?.contextWindow - reserved);
    const state = { tokens: meter.measure(session).totalTokens, window };
    const { results: texts = {} } = await thread(session).relieve({ ...state, turnStarts }, () => history(session));
    for (const { type, seq, data } of Object.keys(texts).length ? surface(session) : []) {
      const text = type === "tool/result" && texts[data.message.toolCallId];
      if (!text) continue;
      const shadowedTokenCount = meter.estimateMessage(data.message);
      session.append("compaction/prune", {
        shadowedRange: { start: seq, end: seq },
        shadowedSeqs: [seq],
        shadowedTokenCount,
      });
      session.append(
        type,
        { ...data, message: { ...data.message, content: withText(data.message.content, text) } },
        { surfaceOp: { op: "replace", startSeq: seq, endSeq: seq }, sourceEventSeqs: [seq] },
      );
    }
  });

  on("session/event", (session, { type }) => {
    if (type === "compaction/summary") thread(session).starting = "compact";
    if (type !== "compaction/start") return;
    // The host may go on to summarise its own summary. The checkpoint is of the history before the first.
    thread(session).checkpoint ??= thread(session).ask("jevk.compact", {
      history: history(session),
      summarising: true,
    });
  });

  const notes = safely(async (session, messages) => {
    const here = thread(session);
    const [source, replies] = [here.starting, []];
    await here.checkpoint;
    here.starting = here.checkpoint = null;
    if (source) replies.push(await here.ask("jevk.start", { source }));
    for (const { source, content } of messages.filter(({ source }) => source.kind === "user")) {
      replies.push(await here.ask("agent/pre-step", { message: { source, content: textBlocks(content) } }));
    }
    return joined(...replies.map(({ note }) => note));
  });

  // The host's own compaction runs within `next`: after ours, and before the notes that follow it.
  async function step({ agent: { session }, messages }, next) {
    await compact(session, messages.some(({ source }) => source?.kind === "user"));
    const decision = await next();
    const note = decision.kind === "enter" && (await notes(session, messages));
    return note ? { ...decision, messages: [...decision.messages, message(note)] } : decision;
  }
  ctx.on("agent/pre-step", step, { prepend: true });

  on("agent/turn-stopping", async ({ agent }) => {
    const { role, content } = agent.session.deriveMessages().at(-1);
    if (role !== "assistant") return;
    const { again } = await thread(agent.session).ask("agent/turn-stopping", {
      content: textBlocks(content),
    });
    if (again) agent.steer(message(again));
  });

  const { tools = [] } = await ask(HOST, { hook_event_name: "jevk.tools" });
  await Promise.all(tools.map(safely((tool) => ctx.tools.register(native(tool)))));
}
