import { createRequire } from "node:module";
import { Redis } from "ioredis";
import { expect } from "vitest";
import { run } from "../api/run.ts";
import { test } from "../testing/machine.ts";
import { ruleOf } from "../testing/targets.ts";

/**
 * A correct service on Redis, whose script creates a lease that it does not declare. From call number $OVERSIZE_FROM on
 * it reads an 80 MB value. With $DIRECT_URL, it also writes its record and its lease past the relay.
 */
const TARGET = `const Redis = require(${JSON.stringify(createRequire(import.meta.url).resolve("ioredis"))});
const { STORE, DIRECT_URL, OVERSIZE_FROM, SINK_URL, PORT } = process.env;
const connect = (url) => new Redis(url, { retryStrategy: () => 10, maxRetriesPerRequest: 0 }).on("error", () => {});
const redis = connect(STORE);
const direct = DIRECT_URL && connect(DIRECT_URL);
const CLAIM = \`local record = redis.call("GET", KEYS[1])
  if record then return record end
  if not redis.call("SET", ARGV[1], "1", "NX", "EX", 30) then return "busy" end\`;
let callCount = 0;
async function handle(key, body) {
  if (++callCount >= Number(OVERSIZE_FROM)) await redis.getBuffer("large");
  const [recordKey, leaseKey] = ["record:" + key, "lease:" + key];
  const declaredKeys = direct ? [recordKey, leaseKey] : [recordKey];
  const stored = await redis.eval(CLAIM, declaredKeys.length, ...declaredKeys, leaseKey);
  if (stored) return stored === "busy" ? [409, "{}"] : [201, stored];
  await direct?.expire(leaseKey, 30);
  const id = require("node:crypto").randomUUID();
  const forwardedKey = key + ":" + JSON.parse(body).reference;
  const sent = await fetch(SINK_URL, { method: "POST", body, headers: { "idempotency-key": forwardedKey } });
  if (!sent.ok) throw new Error("The send failed");
  await redis.multi().set(recordKey, JSON.stringify({ id }), "EX", 86400).del(leaseKey).exec();
  await direct?.expire(recordKey, 86400);
  return [201, JSON.stringify({ id })];
}
require("node:http").createServer(async (request, response) => {
  const body = await require("node:stream/consumers").text(request);
  const [status, text] = await handle(request.headers["idempotency-key"], body).catch(() => [500, "{}"]);
  response.writeHead(status, { "content-type": "application/json" }).end(text);
}).listen(PORT, "127.0.0.1");`;

const createConfig = (targetPath, storeUrl, variables = "") => ({
  contract: "generic",
  start: `${variables} exec "${process.execPath}" ${targetPath}`,
  sink: "auto",
  apps: [{ key: "tenant-a-token" }],
  request: { path: "/orders", body: { reference: "{{marker}}" } },
  dependencies: { STORE: storeUrl },
});

test.for([1, 25])(
  "an oversize response from call %i on ends the run with exit code 2",
  async (callNumber, { startRedis, file, cli }) => {
    const { store } = await startRedis();
    const redis = new Redis(store);
    await redis.setrange("large", 80_000_000, "x").finally(() => redis.disconnect());
    const config = createConfig(file("target.cjs", TARGET), store, `OVERSIZE_FROM=${callNumber}`);
    const { code, output } = await cli(["run", "--config", file("config.json", config)]);
    expect(output).toContain("A response from STORE exceeds the relay's limit of 64 MiB");
    expect(code).toBe(2);
  },
);

test("a lease that a script does not declare is ended", async ({ startRedis, file }) => {
  const config = createConfig(file("target.cjs", TARGET), (await startRedis()).store);
  const report = await run({ config, only: ["recovery.resumes"], break: "lost-reply@1" });
  expect(ruleOf(report, "recovery.resumes").status).toBe("pass");
});

test("a lease and a record that another client writes leave their rules untested", async ({ startRedis, file }) => {
  const { store } = await startRedis();
  const config = {
    ...createConfig(file("target.cjs", TARGET), store, `DIRECT_URL=${store}`),
    clock: "redis",
    override: { retention: { seconds: 86_400, bound: "exact" } },
  };
  const report = await run({ config, only: ["recovery.resumes", "expiry.freed"] });
  expect(ruleOf(report, "recovery.resumes").status).toBe("untested");
  expect(ruleOf(report, "expiry.freed")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("outside the relay"),
  });
});
