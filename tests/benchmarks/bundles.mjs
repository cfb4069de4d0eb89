// The JavaScript half of bundles.py.

import { createInterface } from "node:readline";

const home = process.env.HOME;
const hosts = {
  async opencode() {
    const { default: plugin } = await import(`${home}/.config/opencode/plugins/jevk.js`);
    const hooks = await plugin.server({
      directory: home,
      client: { session: { get: async () => ({ data: {} }) } },
    });
    return (command, output) => {
      const call = { tool: "bash", sessionID: "s", callID: command, args: { command } };
      const result = { output, metadata: { exit: 0 } };
      return [
        () => hooks["tool.execute.before"](call, call).catch(String),
        () => hooks["tool.execute.after"](call, result).then(() => result),
      ];
    };
  },

  async deepseek() {
    const hooks = {};
    const { apply } = await import(`${home}/.dsh/jevk/deepseek.js`);
    await apply({
      on: (name, hook) => (hooks[name] = hook),
      effect() {},
      get() {},
      tools: { register() {} },
    });
    return (command, text) => {
      const exec = {
        name: "bash",
        callId: command,
        arguments: { command },
        agent: { session: { header: { id: "s", cwd: home } } },
      };
      const result = {
        content: [{ type: "text", text }],
        value: { kind: "foreground", exitCode: 0, stdout: { text } },
      };
      return [
        () => hooks["tools/pre-execute"](exec, async () => ({ kind: "allow" })),
        () => hooks["tools/post-execute"](exec, result, async () => ({ kind: "accept" })),
      ];
    };
  },
};

const hooksFor = await hosts[process.argv[2]]();
for await (const line of createInterface({ input: process.stdin })) {
  const times = [];
  for (const hook of hooksFor(...JSON.parse(line))) {
    const started = performance.now();
    const reply = await hook();
    times.push([(performance.now() - started) / 1000, JSON.stringify(reply ?? null)]);
  }
  console.log(JSON.stringify(times));
}
