import { readFileSync } from "node:fs";
import { createClient } from "redis";
import { expect, vi } from "vitest";
import { serve } from "../../api/serve.ts";
import { test as base, ROOT } from "../../testing/machine.ts";
import { DIRECT, holding, push } from "../../testing/push-calls.ts";
import { redisStore } from "./redis.ts";

const UNKNOWN = { code: 502, isReplay: true, message: "The send's outcome is unknown." };
const [HOUR_MS, DAY_MS] = [3_600_000, 86_400_000];
const LEASE = 'onceproof:1:lease:["app-a","k"]';
const sample = (name) => JSON.parse(readFileSync(`${ROOT}testing/stored/${name}.json`, "utf8"));

const test = base.extend({
  redis: async ({ startRedis }, use) => use(await startRedis()),
  async admin({ redis }, use) {
    const client = await createClient({ url: redis.store }).connect();
    await use(client);
    client.destroy();
  },
  held: ({ redis: _ }, use) => use([]),
  async boot({ redis, keep, host, held }, use) {
    const sinkUrl = await host(holding(held));
    await use(() => keep(serve({ store: redis.store, sinkUrl })));
  },
  async store({ redis }, use) {
    const store = await redisStore(redis.store);
    await use(store);
    await store.close();
  },
});

const ENDINGS = [
  ["expires", (admin) => admin.pExpire(LEASE, 0)],
  ["is passed by the clock", (admin) => admin.incrBy("onceproof:1:clock", HOUR_MS)],
];

test.for(ENDINGS)("a dead holder's key is unknown once its lease %s", async ([, end], { admin, boot, held }) => {
  const [holder, { url }] = [await boot(), await boot()];
  push(holder.url, "k").catch(() => {});
  await vi.waitFor(() => expect(held).toHaveLength(1));
  await holder.stop();
  expect(await admin.pTTL(LEASE)).toSatisfy((ms) => ms > 20_000 && ms <= 30_000);

  await end(admin);
  expect([await push(url, "k"), await push(url, "k")]).toEqual([UNKNOWN, UNKNOWN]);
  expect((await push(url, "k", { ...DIRECT, contents: { en: "Other" } })).code).toBe(422);
  expect(held).toHaveLength(1);
});

test.for(ENDINGS)("a live holder keeps its key and reply when its lease %s", async ([, end], { admin, boot, held }) => {
  const [holder, other] = [await boot(), await boot()];
  const first = push(holder.url, "k");
  await vi.waitFor(() => expect(held).toHaveLength(1));
  await end(admin);
  expect(await push(other.url, "k")).toEqual(UNKNOWN);
  const waiting = push(holder.url, "k");
  await vi.waitFor(async () => expect(await admin.info("commandstats")).toContain("hexists"));

  held[0].end();
  const replay = { ...(await first), code: 200, isReplay: true };
  expect([await waiting, await push(other.url, "k")]).toEqual([replay, replay]);
  expect([held.length, await admin.exists(LEASE)]).toEqual([1, 0]);
});

test("a slow holder renews its lease, at once after a reconnect and then by the timer", async ({
  admin,
  boot,
  held,
}) => {
  const first = push((await boot()).url, "k");
  await vi.waitFor(() => expect(held).toHaveLength(1));
  const renewedWithin = (ms) => vi.waitFor(async () => expect(await admin.pTTL(LEASE)).toBeGreaterThan(20_000), ms);
  await admin.del(LEASE);
  await admin.sendCommand(["CLIENT", "KILL", "TYPE", "normal"]);
  await renewedWithin(2000);
  await admin.del(LEASE);
  await renewedWithin(15_000);
  held[0].end();
  expect((await first).code).toBe(200);
});

test.for([
  ["redis-pending-1", 310_000, 360_000],
  ["redis-pending-2", 20_000, 30_000],
])(
  "the claim in %s is in flight at %i ms, and unknown at %i",
  async ([file, liveMs, deadMs], { admin, store, boot, held }) => {
    const { name, fields, lease } = sample(file);
    await admin.hSet(name, fields);
    if (lease) await admin.set(lease.name, lease.value);
    await store.advance(Number(fields.at) + liveMs - Date.now());
    const claim = { id: '["app-a","stored"]', fingerprint: fields.fingerprint, token: "repeat" };
    expect(await store.claim(claim, DAY_MS)).toEqual({ fingerprint: fields.fingerprint, ageMs: expect.any(Number) });

    await store.advance(deadMs - liveMs + 1000);
    const body = { app_id: "app-a", contents: { en: "Stored" }, include_external_ids: ["u"] };
    expect([await push((await boot()).url, "stored", body), held]).toEqual([UNKNOWN, []]);
  },
);

test("a new claim has the format of its sample", async ({ admin, store }) => {
  const { name, fields, lease } = sample("redis-pending-2");
  await store.claim({ id: '["app-a","stored"]', fingerprint: fields.fingerprint, token: fields.token }, DAY_MS);
  const written = await admin.hGetAll(name);
  expect({ ...written, at: fields.at }).toEqual(fields);
  expect((await admin.get(lease.name)) - written.at).toBe(lease.value - fields.at);
});
