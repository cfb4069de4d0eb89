// jevk's client for hosts that run JavaScript. hosts/resident/launcher.py describes the protocol.

import { spawn } from "node:child_process";
import fs from "node:fs";
import net from "node:net";

export const installation = JSON.parse(
  fs.readFileSync(new URL("./installation.json", import.meta.url), "utf8"),
);

const ACCEPT_MS = 4_000;
const DEADLINE_MS = 25_000; // For one question, by both routes together. No host has a limit of its own.
const LONGEST_PATH = 100; // Bytes, for a socket.
const RETRY_TOKENS = 10_000; // With a warm cache, offer again once the context has changed by this much.
const DAY_SECONDS = 86_400; // A provider that charges nothing to write its cache may keep it this long.

// The reply, or {} on any failure. The launcher starts a resident or decides itself, so no guard is skipped.
export async function ask(host, payload) {
  const end = Date.now() + DEADLINE_MS;
  try {
    const body = JSON.stringify(payload);
    const launched = async () => (await run([...installation.launcher, host], body, { end })).stdout;
    return JSON.parse((await resident(host, body).catch(launched)) || "{}");
  } catch {
    return {};
  }
}

function runFolder({ JEVK_HOME, XDG_STATE_HOME, HOME = "/" }) {
  if (JEVK_HOME) return `${JEVK_HOME.replace(/^~(?=\/)/, () => HOME)}/run`;
  return `${XDG_STATE_HOME || `${HOME}/.local/state`}/jevk/run`;
}

async function resident(host, body) {
  const folder = runFolder(process.env);
  const handle = fs.openSync(folder, fs.constants.O_RDONLY | fs.constants.O_DIRECTORY);
  try {
    if (fs.fstatSync(handle).uid !== process.geteuid()) throw new Error("not the user's folder");
    // Where there is no /proc, a long path is left to the launcher, which may change directory.
    const near =
      Buffer.byteLength(`${folder}/kernel.sock`) > LONGEST_PATH ? `/proc/self/fd/${handle}` : folder;
    const variables = Object.entries(process.env).map((pair) => pair.join("="));
    const header = [installation.origin, process.cwd(), host, "", ...variables].join("\0");
    return await exchange(`${near}/kernel.sock`, `${Buffer.byteLength(header)}\n${header}${body}`);
  } finally {
    fs.closeSync(handle);
  }
}

function exchange(path, request) {
  return new Promise((resolve, reject) => {
    const chunks = [];
    const link = net.connect({ path, allowHalfOpen: true }, () => link.end(request));
    let timer = setTimeout(finish, ACCEPT_MS);
    function finish() {
      clearTimeout(timer);
      link.destroy();
      const reply = Buffer.concat(chunks).toString();
      if (reply.startsWith("+=")) resolve(reply.slice(2));
      else reject(new Error("no answer"));
    }
    link.on("data", (chunk) => {
      if (chunks.push(chunk) > 1) return;
      clearTimeout(timer);
      timer = setTimeout(finish, DEADLINE_MS - ACCEPT_MS);
    });
    link.on("end", finish).on("error", finish);
  });
}

// What a program prints. It is killed at `end`, a time, or when `signal` aborts.
export function run([program, ...words], stdin, { end, signal }) {
  let timer;
  return new Promise((resolve, reject) => {
    const child = spawn(program, words, { signal });
    const printed = { stdout: "", stderr: "" };
    timer = end && setTimeout(() => child.kill("SIGKILL"), end - Date.now());
    for (const name in printed) child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text));
    child.on("error", reject).on("close", () => resolve(printed));
    child.stdin.on("error", () => {}).end(stdin);
  }).finally(() => clearTimeout(timer));
}

// One session or subagent, as the resident knows it.
export class Thread {
  #offered = 0;

  // `show` tells the user a notice. Without it, jevk keeps them for `jevk ledger`.
  constructor(host, place, show) {
    this.place = place;
    this.ask = async (hook_event_name, fields) => {
      const reply = await ask(host, { hook_event_name, notices: Boolean(show), ...place, ...fields });
      if (reply.notice) safely(show)(reply.notice);
      return reply;
    };
  }

  // Offer to compact before a request. The reply may have `results` and `edits`: new texts by call id.
  // Within a turn only a nearly full window counts, since the agent is still using what it has read.
  async relieve({ tokens, window, turnStarts, idle = 0, cacheSeconds = DAY_SECONDS, edits }, history) {
    if (!(turnStarts && idle >= cacheSeconds) && !(Math.abs(tokens - this.#offered) >= RETRY_TOKENS)) return {};
    const percent = window ? (100 * tokens) / window : 0;
    const offer = turnStarts ? { tokens: Math.round(tokens), percent, idle, cache_seconds: cacheSeconds } : { percent };
    if (!(await this.ask("jevk.pressure", { offer })).due) return {};
    this.#offered = tokens;
    return this.ask("jevk.compact", { offer, edits, history: history() });
  }
}

// A hook that throws would fail the host's call or turn.
export const safely =
  (hook) =>
  async (...given) => {
    try {
      return await hook(...given);
    } catch {}
  };

// jevk may be installed twice in one host. Only the first copy gets anything: a function that lets go.
export function claim(name) {
  const taken = (globalThis[Symbol.for("jevk")] ??= new Set());
  return !taken.has(name) && taken.add(name) && (() => taken.delete(name));
}

export const toStderr = (text) => process.stderr.write(`${text}\n`);

export const joined = (...texts) => texts.filter(Boolean).join("\n\n");

// Content blocks with their text replaced. Images stay.
export const withText = (blocks, text) => [
  { type: "text", text },
  ...blocks.filter(({ type }) => type !== "text"),
];
export const textBlocks = (blocks) => blocks.filter(({ type }) => type === "text");
