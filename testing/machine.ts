import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { test as base } from "vitest";
import { StartedTarget } from "../runner/target/started.ts";
import { freePort } from "./ports.ts";
import { findPostgres, startPostgres } from "./postgres.ts";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const BIN = join(ROOT, "dist/onceproof.cjs");
export const ONCEPROOF = `"${process.execPath}" "${BIN}"`;

const findProgram = (name) => spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim();

/** Runs a program to its end. It gets none of the variables by which CI or a developer would steer onceproof. */
export async function exec(program, args, { env = {}, input = "", cwd, onStart = () => {} } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ONCEPROOF|GITHUB)_|_proxy$/i.test(name));
  const child = spawn(program, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  child.stdin.on("error", () => {}).end(input);
  onStart(child);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr, output: stdout + stderr };
}

/** Tests with a scratch folder and with things that are stopped when the test ends. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  async folder({}, use) {
    const folder = mkdtempSync(join(tmpdir(), "onceproof-test-"));
    await use(folder);
    rmSync(folder, { recursive: true, force: true });
  },
  file: ({ folder }, use) =>
    use((name, content) => {
      writeFileSync(
        join(folder, name),
        typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      );
      return join(folder, name);
    }),
  cli: ({ folder }, use) => use((args, options) => exec(process.execPath, [BIN, ...args], { cwd: folder, ...options })),

  async keep({ folder: _ }, use) {
    const running = [];
    await use(async (starting) => running[running.push(await starting) - 1]);
    await Promise.all(running.map((one) => one.stop()));
  },
  /** Starts a command that listens on $PORT. */
  start: ({ keep, folder }, use) =>
    use(async (command, env = {}) => {
      const target = await keep(new StartedTarget(command, `http://127.0.0.1:${await freePort()}`, folder, env));
      await target.start();
      return target;
    }),
  /** Puts a request listener, or a server, on loopback. */
  host: ({ keep }, use) =>
    use(async (app) => {
      const server = typeof app === "function" ? createServer(app) : app;
      await once(server.listen(0, "127.0.0.1"), "listening");
      await keep({ stop: () => server.close().closeAllConnections() });
      return `http://127.0.0.1:${server.address().port}`;
    }),

  /** Skips loudly where a system program is missing, and fails there under CI. */
  needs: ({ skip, task }, use) =>
    use((name, found = findProgram(name)) => {
      if (found) return found;
      if (process.env.CI) throw new Error(`${name} is not installed, and CI must not skip this test.`);
      process.stderr.write(`SKIPPED, because ${name} is not installed: ${task.name}\n`);
      skip();
    }),
  /** One Postgres serves all the tests of a file. */
  postgres: [
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const started = [];
      await use(() => started[0] ?? started[started.push(startPostgres()) - 1]);
      await (await started[0])?.stop();
    },
    { scope: "file" },
  ],
  /** Returns the URL of an empty Postgres database. */
  newDatabase: ({ needs, postgres }, use) =>
    use(async () => needs("postgres", findPostgres()) && (await postgres()).newDatabase()),
  startRedis: ({ needs, start }, use) =>
    use(async () => {
      needs("redis-server");
      const server = await start(
        'exec redis-server --port $PORT --bind 127.0.0.1 --save "" --appendonly yes --pidfile redis.pid',
      );
      return Object.assign(server, { store: server.url.replace("http", "redis") });
    }),
});
