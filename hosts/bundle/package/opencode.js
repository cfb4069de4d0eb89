// jevk's plugin for OpenCode. It only forwards: every verdict is the resident's.

import { claim, installation, joined, safely, textBlocks, Thread, toStderr, withText } from "./client.js";

const HOST = "opencode";
const CHARACTERS_A_TOKEN = 4;
// `opencode run` exits as soon as its session is idle, and shows no toast.
const headless = process.argv.slice(2).includes("run");

// A message without what the host stores beside its text.
function bare({ info: { role, summary, finish }, parts }) {
  const kept = parts.map(({ type, text, synthetic, ignored, tool, callID, state }) => {
    if (type === "text") return { type, text, synthetic, ignored };
    if (type !== "tool" || state.time?.compacted) return { type };
    const { status, input, output, error, metadata } = state;
    return {
      type,
      tool,
      callID,
      state: { status, input, output, error, metadata: { exit: metadata?.exit, answers: metadata?.answers } },
    };
  });
  return { info: { role, finish, summary: summary === true }, parts: kept };
}

// In place, as the host heeds no other change. Texts are held by part, as some providers reuse a call's id.
function shorten(messages, { shortened, shortenedEdits }, { results = {}, edits = {} } = {}) {
  for (const { id, callID, state } of messages.flatMap(({ parts }) => parts)) {
    if (Object.hasOwn(results, callID)) shortened.set(id, results[callID]);
    if (Object.hasOwn(edits, callID) && state.input.filePath) shortenedEdits.set(id, edits[callID]);
    if (shortened.has(id)) state[state.status === "error" ? "error" : "output"] = shortened.get(id);
    if (shortenedEdits.has(id)) state.input = { filePath: state.input.filePath, shortened: shortenedEdits.get(id) };
  }
}

async function server({ client, directory }) {
  const release = claim(`${HOST} ${directory}`);
  if (!release) return {};
  const loaded = Date.now();
  const threads = new Map();
  const show = headless ? toStderr : (message) => client.tui.showToast({ body: { message, variant: "info" } });
  let providers;

  async function open(id) {
    const { parentID, time } = (await safely(() => client.session.get({ path: { id } }))())?.data ?? {};
    const root = parentID && (await thread(parentID)).place.session_id;
    const place = { session_id: root ?? id, agent_id: root && id, cwd: directory, headless };
    const starting = time?.created < loaded ? "resume" : "startup";
    // The host does not store edits to the history, so `shortened` is applied to every request.
    const held = { shortened: new Map(), shortenedEdits: new Map(), failures: new Map() };
    return Object.assign(new Thread(HOST, place, show), { starting, ...held });
  }

  const thread = (id) => threads.get(id) ?? threads.set(id, open(id)).get(id);

  // The client's list of providers holds their keys, so nothing of it is forwarded whole.
  async function model({ providerID, modelID }) {
    providers ??= (await client.config.providers()).data.providers;
    return providers.find(({ id }) => id === providerID)?.models[modelID];
  }

  const ask = async (id, name, fields) => (await thread(id)).ask(name, fields);

  // No hook sees a failed call. It is reported once, and any new text goes into each later request.
  function reportFailure(here, part) {
    if (part.state?.status !== "error") return;
    const report = async () => {
      const { text } = await here.ask("tool.failed", {
        part: bare({ info: {}, parts: [part] }).parts[0],
        redelivered: part.state.time?.end < loaded, // An earlier process reported it, and its text is gone.
      });
      if (text) here.shortened.set(part.id, text);
    };
    return here.failures.get(part.id) ?? here.failures.set(part.id, report()).get(part.id);
  }

  // Without its agent, a message would move a `plan` session to `build`, which may edit files.
  function pushBack({ sessionID, agent, providerID, modelID, variant }, text, noReply) {
    const parts = [{ type: "text", text, synthetic: true }];
    return {
      path: { id: sessionID },
      body: { noReply, agent, variant, model: { providerID, modelID }, parts },
    };
  }

  // Nobody reads what a headless run or a subagent says once it is idle, so those are judged as they speak.
  const judgedEarly = ({ place }) => headless || place.agent_id;

  async function idle(id) {
    const here = await thread(id);
    if (judgedEarly(here)) return;
    const last = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data.at(-1);
    if (last.info.error || here.judged === last.info.id) return;
    here.judged = last.info.id;
    const { again } = await ask(id, "session.idle", { message: bare(last) });
    if (again) await client.session.promptAsync(pushBack(last.info, again, false));
  }

  const hooks = {
    async config(config) {
      (config.mcp ??= {}).jevk ??= { type: "local", command: [...installation.jevk, "mcp"] };
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const here = await thread(sessionID);
      const source = here.starting;
      here.starting = null;
      const started = source ? await ask(sessionID, "jevk.start", { source }) : {};
      const heard = await ask(sessionID, "chat.message", { message: bare({ info: message, parts }) });
      const text = joined(started.note, heard.note);
      // Parts are ordered by id.
      if (text)
        parts.push({
          id: `${parts.at(-1).id}j`,
          sessionID,
          messageID: message.id,
          type: "text",
          text,
          synthetic: true,
        });
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const { content, output, metadata: { exit, outputPath, answers } = {} } = result;
      const state = {
        input: args,
        output: content ? textBlocks(content) : output,
        metadata: { exit, outputPath, answers },
      };
      const { text, note } = await ask(sessionID, "tool.execute.after", { part: { tool, callID, state } });
      if (!text && !note) return;
      if (!content) result.output = joined(text ?? output, note);
      // The host keeps the head of a long MCP result, so there the note goes first.
      else
        result.content = [
          ...(note ? [{ type: "text", text: note }] : []),
          ...(text ? withText(content, text) : content),
        ];
    },

    async "experimental.text.complete"({ sessionID, messageID }, said) {
      const here = await thread(sessionID);
      if (here.summarising) {
        here.summarising = false;
        said.text = joined(said.text, (await ask(sessionID, "jevk.start", { source: "compact" })).note);
      } else if (judgedEarly(here)) {
        const { info, parts } = (await client.session.message({ path: { id: sessionID, messageID } })).data;
        if (parts.some(({ type }) => type === "tool")) return;
        const { again } = await ask(sessionID, "text.complete", {
          text: said.text,
          sdk: (await model(info))?.api?.npm,
        });
        if (again) await client.session.prompt(pushBack(info, again, true));
      }
    },

    async "experimental.session.compacting"({ sessionID }) {
      (await thread(sessionID)).summarising = true;
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      const here = await thread(messages[0].info.sessionID);
      const history = () => messages.map(bare);
      await Promise.all(messages.flatMap(({ parts }) => parts).map((part) => reportFailure(here, part)));
      shorten(messages, here);
      if (here.summarising)
        return void (await here.ask("jevk.compact", { history: history(), summarising: true }));
      const last = messages.findLast(({ info }) => info.tokens?.output && !info.summary)?.info;
      if (!last || messages.some(({ info }) => info.summary === true && info.id > last.id)) return;
      let tokens = last.tokens.input + last.tokens.output + last.tokens.cache.read + last.tokens.cache.write;
      // After a restart, the last count may be of a history that an earlier process had shortened.
      if (last.time.created < loaded)
        tokens = Math.max(tokens, JSON.stringify(history()).length / CHARACTERS_A_TOKEN);
      const state = {
        tokens,
        window: (await model(last)).limit.context,
        turnStarts: messages.at(-1).info.role === "user",
        idle: (Date.now() - (last.time.completed ?? last.time.created)) / 1000,
        cacheSeconds: last.tokens.cache.write ? 300 : undefined, // Anthropic's shorter cache, which it uses.
        edits: true,
      };
      shorten(messages, here, await here.relieve(state, history));
    },

    async event({
      event: {
        type,
        properties: { sessionID, part },
      },
    }) {
      if (type === "session.idle") {
        (await thread(sessionID)).summarising = false; // A summary that failed has no text to end it.
        await idle(sessionID);
      } else if (type === "message.part.updated" && part.state?.status === "error") {
        await reportFailure(await thread(part.sessionID), part);
      }
    },

    async dispose() {
      release();
      const all = await Promise.all(threads.values());
      await Promise.all(all.filter(({ place }) => !place.agent_id).map((each) => each.ask("jevk.end")));
    },
  };

  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, safely(hook)])),

    // Throwing is the only way to stop a call.
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const part = { tool, callID, state: { input: args } };
      const reply = await safely(ask)(sessionID, "tool.execute.before", { part });
      if (reply?.deny) throw new Error(reply.deny);
    },
  };
}

export default { id: "jevk", server };
