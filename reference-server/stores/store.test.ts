import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { test as base } from "../../testing/machine.ts";
import { memoryStore } from "./memory.ts";
import { redisStore } from "./redis.ts";

const REPLY = { status: 201, headers: { location: "/x" }, body: '{"id":"é"}' };
const claimOf = (token, fingerprint = "f") => ({ id: "key", fingerprint, token });
const DAY_MS = 86_400_000;

describe.each(["memory", "redis"])("the %s store", (kind) => {
  /** Two handles on one store, as two replicas have. */
  const test = base.extend({
    async stores({ startRedis }, use) {
      const url = kind === "redis" && (await startRedis()).store;
      const one = url ? await redisStore(url) : memoryStore();
      const stores = [one, url ? await redisStore(url) : one];
      await use(stores);
      await Promise.all(stores.map((store) => store.close()));
    },
  });

  test("gives a key to one of many claims", async ({ stores }) => {
    const entries = await Promise.all(
      Array.from({ length: 50 }, (_, n) => stores[n % 2].claim(claimOf(`t${n}`), DAY_MS)),
    );
    expect(entries.filter((entry) => !entry)).toHaveLength(1);
    expect(entries.find(Boolean)).toEqual({ fingerprint: "f", ageMs: expect.any(Number) });
  });

  test("keeps the first fingerprint and the reply", async ({ stores: [one, two] }) => {
    await one.claim(claimOf("a"), DAY_MS);
    await one.finish(claimOf("a"), REPLY);
    await one.release(claimOf("a"));
    expect(await two.claim(claimOf("b", "other"), DAY_MS)).toMatchObject({ fingerprint: "f", reply: REPLY });
  });

  test("lets only the holder finish or release", async ({ stores: [one, two] }) => {
    await one.claim(claimOf("a"), DAY_MS);
    await two.finish(claimOf("b"), REPLY);
    await two.release(claimOf("b"));
    expect(await two.claim(claimOf("b"), DAY_MS)).toEqual({ fingerprint: "f", ageMs: expect.any(Number) });
    await one.release(claimOf("a"));
    expect(await two.claim(claimOf("b"), DAY_MS)).toBeUndefined();
  });

  test.for(["finish", "release"])("wakes a waiter on %s, and not before", async (end, { stores: [one, two] }) => {
    await one.claim(claimOf("a"), DAY_MS);
    const woken = two.settled("key", DAY_MS).then(() => "woken");
    expect(await Promise.race([woken, sleep(50, "waiting")])).toBe("waiting");
    await one[end](claimOf("a"), REPLY);
    expect(await woken).toBe("woken");
    await two.settled("key", DAY_MS);
  });

  test("ages and expires a key by one shared clock, from its claim", async ({ stores: [one, two] }) => {
    await one.claim(claimOf("a"), DAY_MS);
    await two.advance(DAY_MS - 60_000);
    await one.finish(claimOf("a"), REPLY);
    expect((await one.claim(claimOf("b"), DAY_MS)).ageMs).toBeGreaterThanOrEqual(DAY_MS - 60_000);
    await two.advance(60_000);
    expect(await one.claim(claimOf("b"), DAY_MS)).toBeUndefined();
    expect((await two.claim(claimOf("c"), DAY_MS)).reply).toBeUndefined();
  });

  test("shares counts and values", async ({ stores: [one, two] }) => {
    await one.count("app", 60_000);
    expect([(await two.count("app", 60_000)).count, (await two.count("other", 60_000)).count]).toEqual([2, 1]);
    await one.put("name", "value", 60_000);
    expect([await two.get("name"), await two.get("none")]).toEqual(["value", undefined]);
  });

  test("shares the ledger and its index", async ({ stores: [one, two] }) => {
    const createPayout = (reference, token) => ({ appId: "app", reference, token, fieldsJson: `{"n":${token}}` });
    const payouts = [createPayout("a", "1"), createPayout("b", "2"), createPayout("a", "3")];
    for (const [index, payout] of payouts.entries()) expect(await one.ledger.addPayout(payout)).toBe(index + 1);
    await one.ledger.resolvePayout(payouts[1], "paid");
    await one.ledger.resolvePayout(payouts[1], "failed");
    expect(await two.range("app:ledger", 1, 9)).toEqual(['{"n":2}', '{"status":"unknown","n":3}']);
    expect([await two.range("app:reference:a", 0, 9), await two.range("none", 0, 9)]).toEqual([["1", "3"], []]);
  });
});
