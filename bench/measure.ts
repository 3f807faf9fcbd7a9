import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { endOf, launch } from "../runner/target/process.ts";
import { StartedTarget } from "../runner/target/started.ts";
import { freePort } from "../testing/ports.ts";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const BIN = here("../dist/onceproof.cjs");
export const SCRATCH = mkdtempSync(join(tmpdir(), "onceproof-bench-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
export const times = (ratio) => `${ratio.toFixed(2)}x`;

export function row(what, seen, goal, isMet) {
  console.log(`| ${what} | ${seen} | ${goal ?? ""} | ${goal ? (isMet ? "met" : "MISSED") : ""} |`);
}

/** Runs node to its end, and returns how long that took. Any exit code but `code` makes the figure worthless. */
export async function timed(args, { env = {}, code = 0, folder = SCRATCH } = {}) {
  const startedAt = performance.now();
  const child = launch([process.execPath, ...args], { folder, env: { ...process.env, ...env } });
  const end = await endOf(child, 600_000);
  const ms = performance.now() - startedAt;
  await child.kill();
  if (end !== code) throw new Error(`${args.join(" ")} ended with ${end}:\n${child.log()}`);
  return ms;
}

/** The median time of each command. They take turns, so that a change in the machine's speed meets them all. */
export async function inTurns(rounds, commands) {
  const all = commands.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, command] of commands.entries()) all[at].push(await command());
  }
  return all.map(median);
}

export async function usageOf(args, options = {}) {
  const PROBE = `${SCRATCH}/usage.json`;
  const ms = await timed(["--require", here("probe.cjs"), ...args], { ...options, env: { ...options.env, PROBE } });
  return { ms, ...JSON.parse(readFileSync(PROBE, "utf8")) };
}

/** Starts a Node server that listens on $PORT, for the length of `use`. */
export async function withServer(args, use, env = {}) {
  const port = await freePort();
  const [PROBE, pid] = [`${SCRATCH}/${port}.json`, `${SCRATCH}/${port}.pid`];
  const command = `echo $$ > ${pid}; exec node --expose-gc --require ${here("probe.cjs")} ${args}`;
  const server = new StartedTarget(command, `http://127.0.0.1:${port}`, SCRATCH, { ...env, PROBE });
  const usage = async ({ afterGc = false } = {}) => {
    rmSync(PROBE, { force: true });
    process.kill(Number(readFileSync(pid, "utf8")), afterGc ? "SIGHUP" : "SIGUSR2");
    for (let tries = 0; !existsSync(PROBE) && tries < 3000; tries++) await sleep(10);
    return JSON.parse(readFileSync(PROBE, "utf8"));
  };
  try {
    await server.start();
    return await use({ url: server.url, usage });
  } finally {
    await server.stop();
  }
}

export const PATH = "/api/v1/notifications";
export const HEADERS = { authorization: "Key demo-key-a", "content-type": "application/json" };
export const BODY = JSON.stringify({
  app_id: "app-a",
  contents: { en: "Your order has shipped" },
  include_external_ids: ["user-1"],
});
