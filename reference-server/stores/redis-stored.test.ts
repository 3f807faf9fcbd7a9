import { readFileSync } from "node:fs";
import { createClient } from "redis";
import { expect } from "vitest";
import { serve } from "../../api/serve.ts";
import { test as base, ROOT } from "../../testing/machine.ts";
import { listPayouts, postPayout } from "../../testing/payout-calls.ts";
import { push, statsOf } from "../../testing/push-calls.ts";
import { waitForStatus } from "../../testing/redis-deployment.ts";

const test = base.extend({
  /** Loads a sample into Redis as if it had been written `ageMs` ago, and starts a server on it. */
  openSample: ({ startRedis, keep, host }, use) =>
    use(async (sampleName, contract, ageMs = 0) => {
      const sample = JSON.parse(readFileSync(`${ROOT}testing/stored/${sampleName}.json`, "utf8"));
      const { store } = await startRedis();
      const client = await createClient({ url: store }).connect();
      for (const { name, type, value, ttlMs } of sample.records) {
        if (type === "hash") await client.hSet(name, value);
        else if (type === "list") await client.rPush(name, value);
        else if (type === "zset") await client.zAdd(name, value);
        else await client.set(name, value);
        if (ttlMs > 0) await client.pExpire(name, ttlMs - ageMs);
      }
      await client.set("onceproof:1:clock", sample.writtenAtMs + ageMs - Date.now());
      client.destroy();
      const gatewayRequests = [];
      const sinkUrl = await host((request, response) => {
        gatewayRequests.push(request.url);
        response.end();
      });
      const { url } = await keep(serve({ store, contract, sinkUrl }));
      return { url, calls: sample.calls, gatewayRequests };
    }),
});

test("a finished key and a 202 of format 2 replay, and keep their stats", async ({ openSample }) => {
  const { url, calls, gatewayRequests } = await openSample("redis-push-2", "xulo");
  expect(calls.map(({ response }) => response.status)).toEqual([200, 202]);
  for (const { key, body, response } of calls) {
    expect(await push(url, key, body)).toEqual({ code: response.status, isReplay: true, ...response.body });
    expect(await statsOf(url, response.body.id)).toBe(response.body.status);
  }
  expect(gatewayRequests).toEqual([]);
});

test("a queued send of format 2 is unknown once its sender must have ended", async ({ openSample }) => {
  const { url, calls, gatewayRequests } = await openSample("redis-push-2", "xulo", 360_000);
  const statuses = await Promise.all(calls.map(({ response }) => statsOf(url, response.body.id)));
  expect([statuses, gatewayRequests]).toEqual([["sent", "unknown"], []]);
});

test("payouts of format 2 replay and are listed, and the ledger continues after them", async ({ openSample }) => {
  const { url, calls, gatewayRequests } = await openSample("redis-payouts-2", "payouts");
  for (const { key, body, response } of calls) expect(await postPayout(url, key, body)).toEqual(response);
  expect(gatewayRequests).toEqual([]);

  const [first, second] = calls.map(({ response }) => response.body);
  const added = await postPayout(url, "new", calls[0].body);
  expect(added.body).toEqual({ ...first, id: "pay_3" });
  expect((await listPayouts(url)).data).toEqual([first, second, added.body]);
  expect((await listPayouts(url, { reference: "po-1" })).data).toEqual([first, added.body]);
});

test("of the jobs of format 3, the waiting one is sent and the begun one is unknown", async ({ openSample }) => {
  const { url, calls, gatewayRequests } = await openSample("redis-push-3", "xulo", 60_000);
  const [begun, waiting] = calls.map(({ response }) => response.body.id);
  await waitForStatus(url, begun, "unknown");
  await waitForStatus(url, waiting, "sent");
  expect(gatewayRequests).toHaveLength(1);
});

test("payouts of format 3 keep their statuses, and the refused one is not listed", async ({ openSample }) => {
  const { url } = await openSample("redis-payouts-3", "payouts");
  expect((await listPayouts(url)).data).toMatchObject([
    { id: "pay_1", status: "paid" },
    { id: "pay_3", status: "unknown" },
  ]);
});
