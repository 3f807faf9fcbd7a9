import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { createClient } from "redis";
import { request } from "undici";
import { expect, vi } from "vitest";
import { serve } from "../../api/serve.ts";
import { ONCEPROOF, ROOT, test } from "../../testing/machine.ts";

async function post(url, key, en = key) {
  const { statusCode, headers, body } = await request(`${url}/api/v1/notifications`, {
    method: "POST",
    headers: { authorization: "Key demo-key-a", "idempotency-key": key, "content-type": "application/json" },
    body: JSON.stringify({ app_id: "app-a", contents: { en }, include_external_ids: ["u"] }),
  });
  return { status: statusCode, isReplay: "idempotent-replay" in headers, text: await body.text() };
}

const gateway =
  (sent, delayMs = 0) =>
  async (request, response) => {
    await json(request).then(
      ({ contents }) => sent.push(contents.en),
      () => {},
    );
    setTimeout(() => response.end(), delayMs);
  };
const signalRedis = (folder, name) => process.kill(Number(readFileSync(`${folder}/redis.pid`, "utf8")), name);

test("with Redis down or paused it answers 503, sends nothing, and recovers by itself", async ({
  startRedis,
  host,
  keep,
  folder,
}) => {
  const [redis, sent] = [await startRedis(), []];
  const { url } = await keep(serve({ store: redis.store, sinkUrl: await host(gateway(sent)), rateLimit: false }));
  await post(url, "before");

  await redis.stop();
  expect((await post(url, "down")).status).toBe(503);
  await redis.start();
  await vi.waitFor(
    async () => expect(await post(url, "before")).toMatchObject({ status: 200, isReplay: true }),
    10_000,
  );

  signalRedis(folder, "SIGSTOP");
  const paused = await post(url, "paused").finally(() => signalRedis(folder, "SIGCONT"));
  expect([paused.status, sent]).toEqual([503, ["before"]]);
  // The claim that timed out lands now, and must not leave the key stuck.
  expect(await post(url, "paused")).toMatchObject({ status: 200, isReplay: false });
});

test("20,000 calls over 1,000 keys and three replicas, with one killed and Redis paused, send no key twice", {
  timeout: 180_000,
}, async ({ startRedis, start, host, folder }) => {
  const [redis, sent] = [await startRedis(), []];
  const env = { SINK_URL: await host(gateway(sent, 20)) };
  const replicas = await Promise.all(
    [1, 2, 3].map(() => start(`exec ${ONCEPROOF} serve --store ${redis.store} --rate-limit off`, env)),
  );
  const replies = new Map();
  const statuses = new Set();
  let resumed = Promise.resolve();

  // Calls go in blocks of 8 keys and 160 calls, so that those of one key meet in flight all through the run.
  await pLimit(96).map(Array.from({ length: 20_000 }), async (_, n) => {
    if (n === 6410) await replicas[0].kill();
    if (n === 12_810) {
      signalRedis(folder, "SIGSTOP");
      resumed = sleep(2500).then(() => signalRedis(folder, "SIGCONT"));
    }
    const key = `key-${Math.floor(n / 160) * 8 + (n % 8)}`;
    const { status, text } = await post(replicas[n % 3].url, key).catch(() => ({ status: "no reply" }));
    statuses.add(status);
    if (status === 200) replies.set(key, new Set(replies.get(key)).add(text));
  });
  await resumed;

  expect(sent.length - new Set(sent).size).toBe(0);
  expect(sent.length).toBeGreaterThan(950);
  expect([...replies.values()].filter(({ size }) => size > 1)).toEqual([]);
  expect([...statuses]).toEqual(expect.arrayContaining([200, 503, "no reply"]));
});

test("records of format 1 still replay", async ({ startRedis, keep }) => {
  const redis = await startRedis();
  const { name, fields } = JSON.parse(readFileSync(`${ROOT}testing/stored/redis-record-1.json`, "utf8"));
  const client = await createClient({ url: redis.store }).connect();
  await client.hSet(name, { ...fields, at: String(Date.now()) }).finally(() => client.destroy());
  const { url } = await keep(serve({ store: redis.store }));
  expect(await post(url, "stored", "Stored")).toEqual({
    status: 200,
    isReplay: true,
    text: JSON.parse(fields.reply).body,
  });
});
