// Prints the table of docs/middleware.md. It needs redis-server on PATH.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import getPort from "get-port";
import { run } from "onceproof";

const folder = mkdtempSync(join(tmpdir(), "onceproof-redis-"));
const port = await getPort();
const redis = spawn("redis-server", ["--port", `${port}`, "--bind", "127.0.0.1", "--save", "", "--dir", folder], {
  stdio: "ignore",
});
const inMemory = (SERVER) => ({ config: "onceproof.yaml", env: { SERVER, REDIS_URL: "" } });
const onRedis = (SERVER) => ({ config: "redis.yaml", env: { SERVER, REDIS_URL: `redis://127.0.0.1:${port}` } });
const servers = {
  "express-idempotency": inMemory("express-idempotency.js"),
  "express-idempotency, Redis": onRedis("express-idempotency.js"),
  "@node-idempotency": inMemory("node-idempotency.js"),
  "@node-idempotency, Redis": onRedis("node-idempotency-redis.js"),
  "steadykey, Redis": onRedis("steadykey.js"),
};
const CELLS = { fail: "**fail**", "not-applicable": "n/a" };

try {
  const reports = [];
  for (const { config, env } of Object.values(servers)) {
    Object.assign(process.env, env);
    reports.push(await run({ config: fileURLToPath(new URL(config, import.meta.url)) }));
  }
  const rows = reports[0].rules
    .map(({ id, level }, at) => [
      `\`${id}\``,
      level,
      ...reports.map(({ rules }) => CELLS[rules[at].status] ?? rules[at].status),
    ])
    .filter((row) => row.includes("**fail**"));
  const heads = ["Rule", "Level", ...Object.keys(servers)];
  for (const row of [heads, heads.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
} finally {
  redis.kill("SIGKILL");
  rmSync(folder, { recursive: true });
}
