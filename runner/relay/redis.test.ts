import { createClient } from "redis";
import { expect } from "vitest";
import { test as base, holdAt, isPending } from "../../testing/relays.ts";
import { endOfValue } from "./resp.ts";

const test = base.extend({
  async store({ startRedis, relayTo, connectRedis }, use) {
    const { store: url } = await startRedis();
    const relay = await relayTo(url);
    await use({ url, relay, direct: await connectRedis(url), client: await connectRedis(relay.url) });
  },
});

test("ioredis: pipelines, transactions and scripts", async ({ store: { relay, client } }) => {
  await client.pipeline().set("a", "1", "EX", 60, "NX").get("a").mset("b", "1", "c", "2").exec();
  expect(await client.multi().incr("n").expire("n", 9).exec()).toEqual(Array(2).fill([null, 1]));
  const sha = await client.script("LOAD", "return redis.call('set', KEYS[1], ARGV[1])");
  await client.select(3);
  await client.evalsha(sha, 1, "s", "value");
  expect(relay.work().map(({ name, writes }) => [name, ...writes])).toEqual([
    ["SET", "0:a"],
    ["GET"],
    ["MSET", "0:b", "0:c"],
    ["MULTI INCR EXPIRE EXEC", "0:n"],
    ["EVALSHA", "3:s"],
  ]);
  expect(await relay.keys.timesLeft(["3:s", "0:s"])).toEqual([Number.POSITIVE_INFINITY, undefined]);
});

test.for([2, 3])(
  "redis with RESP%i: maps, nulls and a subscription",
  async (RESP, { store: { relay, direct }, keep }) => {
    const client = await createClient({ url: relay.url, RESP, socket: { reconnectStrategy: false } })
      .on("error", () => {})
      .connect();
    await keep({ stop: () => client.isOpen && client.destroy() });
    const replies = await Promise.all([client.hSet("h", "f", "a\r\nb"), client.hGetAll("h"), client.get("none")]);
    expect(replies).toEqual([1, { f: "a\r\nb" }, null]);
    const heard = [];
    await client.subscribe(["one", "two"], (message) => heard.push(message));
    await direct.publish("two", "hello");
    await expect.poll(() => heard).toEqual(["hello"]);
    expect(relay.steps()).toEqual(["HSET", "HGETALL", "GET"]);
  },
);

test("a value is whole only with its last byte", () => {
  const value = Buffer.from("|1\r\n+a\r\n,1.5\r\n%1\r\n$2\r\n\r\n\r\n*3\r\n$-1\r\n_\r\n$0\r\n\r\n");
  for (let length = 0; length < value.length; length++)
    expect(endOfValue(value.subarray(0, length), 0)).toBeUndefined();
  expect(endOfValue(value, 0)).toBe(value.length);
});

test.for([
  ["onRequest", "pass", 1, 3],
  ["onRequest", "cut", 1, 1],
  ["onReply", "pass", 2, 3],
  ["onReply", "cut", 2, 2],
])("a pipeline held at %s, then %s", async ([moment, decision, whileHeld, after], { store }) => {
  const { relay, client, direct } = store;
  const held = holdAt(relay, moment, /INCR/);
  const replies = Promise.allSettled([client.set("a", 1), client.incr("b"), client.set("c", 1)]);
  const { decide } = await held;
  expect([await isPending(replies), await direct.dbsize()]).toEqual([true, whileHeld]);
  decide(decision);
  expect((await replies)[1].status).toBe(decision === "pass" ? "fulfilled" : "rejected");
  expect(await direct.dbsize()).toBe(after);
});

test("only keys that the target created are aged or expired", async ({ store: { relay, client, direct } }) => {
  for (const key of ["old", "remade", "moved"]) await direct.set(key, 1, "EX", 100);
  await client.set("old", 2, "EX", 100);
  await client.del("remade", "later");
  await client.set("remade", 2, "EX", 100);
  await client.rename("moved", "renamed");
  await direct.set("later", 1, "EX", 100);
  await client.set("lease", 1, "EX", 30);
  await client.set(Buffer.from([0xff, 0]), 1, "EX", 30);
  await client.set("record", 1, "EX", 1000);
  await client.set("forever", 1);

  await relay.keys.age(200);
  const [record, ...rest] = await relay.keys.timesLeft(["0:record", "0:lease", "0:old", "0:forever"]);
  expect(record / 100_000).toBeCloseTo(8, 0);
  expect(rest).toEqual([undefined, undefined, Number.POSITIVE_INFINITY]);
  await relay.keys.expire(relay.trips.flatMap(({ writes }) => writes));
  expect((await direct.keys("*")).sort()).toEqual(["later", "old", "remade", "renamed"]);
});

test("keys are reached during an outage", async ({ store: { relay, client } }) => {
  await client.set("a", 1);
  relay.takeDown();
  await expect(client.get("a")).rejects.toThrow();
  expect(await relay.keys.timesLeft(["0:a"])).toEqual([Number.POSITIVE_INFINITY]);
});

test("a password is passed on and not recorded, and a wrong one is named", async ({ store, relayTo, connectRedis }) => {
  await store.direct.config("SET", "requirepass", "made-up");
  const relay = await relayTo(store.url.replace("//", "//:made-up@"));
  expect(await (await connectRedis(relay.url)).set("a", 1)).toBe("OK");
  expect(JSON.stringify(relay.trips)).not.toContain("made-up");
  await expect(relayTo(store.url.replace("//", "//:wrong@"))).rejects.toThrow(/Redis of STORE: WRONGPASS/);
});
