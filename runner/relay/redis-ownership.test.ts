import { once } from "node:events";
import { connect as connectSocket, createServer } from "node:net";
import { expect } from "vitest";
import { test as base, holdAt } from "../../testing/relays.ts";
import { readDependency } from "../config/dependencies.ts";
import { openRedis } from "../drill/redis.ts";
import { clockHook } from "../target/clock.ts";

const test = base.extend({
  /** `target` goes through the relay, and `other` does not. */
  async store({ startRedis, relayTo, connectRedis }, use) {
    const { store: url } = await startRedis();
    const relay = await relayTo(url);
    await use({ url, relay, target: await connectRedis(relay.url), other: await connectRedis(url) });
  },
  /** Starts a TCP proxy to `url`. `onRequest` may return a promise, which delays that chunk. */
  startProxy: ({ keep }, use) =>
    use(async (url, onRequest = () => {}) => {
      const server = createServer(async (socket) => {
        const upstream = connectSocket(Number(new URL(url).port), "127.0.0.1").on("error", () => socket.destroy());
        upstream.pipe(socket);
        try {
          for await (const chunk of socket) {
            await onRequest(chunk.toString());
            upstream.write(chunk);
          }
        } catch {
          // The relay resets its connections when it closes.
        }
        upstream.destroy();
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      await keep({ stop: () => server.close() });
      return `redis://127.0.0.1:${server.address().port}`;
    }),
});

const SET_SCRIPT = "return redis.call('SET', ARGV[1], '1', 'EX', 100)";
const ignoreError = () => {};
const setKey = (client, key) => client.set(key, "1", "EX", 100);

/** Ages and deletes in every way that the features do. */
async function removeOwnedKeys(relay) {
  await relay.keys.age(1000);
  await relay.keys.expire([...relay.trips.flatMap(({ writes }) => writes), ...(await relay.keys.listOwnedKeys())]);
}

/** What the target does to a missing key before another client creates it. */
const EARLIER_COMMANDS = {
  srem: (target, key) => target.srem(key, "member"),
  expire: (target, key) => target.expire(key, 100),
  del: (target, key) => target.del(key),
  setXx: (target, key) => target.set(key, "1", "XX"),
  failedSet: (target, key) => target.set(key, "1", "EX", -1).catch(ignoreError),
  discarded: async (target, key) => {
    await target.multi({ pipeline: false });
    await setKey(target, key);
    await target.discard();
  },
  aborted: (target, key) => target.multi().set(key, "1").call("GET").exec().catch(ignoreError),
  declared: (target, key) => target.eval("return 0", 1, key),
  deleted: (target, key) => setKey(target, key).then(() => target.del(key)),
  expired: (target, key) => setKey(target, key).then(() => target.pexpireat(key, 1)),
  renamed: (target, key) => setKey(target, key).then(() => target.rename(key, "renamed-away")),
  overwritten: (target, key) => setKey(target, key),
  undeclared: (target, key) => target.eval(SET_SCRIPT, 0, key),
};

test.for([2, 3])(
  "RESP%i: a key that another client sets is kept, whatever the target did before",
  async (protocol, { store, connectRedis }) => {
    const { relay, other } = store;
    const target = await connectRedis(relay.url, { protocol });
    for (const [key, runCommand] of Object.entries(EARLIER_COMMANDS)) {
      await runCommand(target, key);
      await setKey(other, key);
      await target.pipeline().expire(key, 100).set(key, "2", "EX", 100, "NX").eval(SET_SCRIPT, 0, key).exec();
    }
    await setKey(target, "own");
    await removeOwnedKeys(relay);
    expect((await other.keys("*")).sort()).toEqual(Object.keys(EARLIER_COMMANDS).sort());
  },
);

test("every kind of write by another client ends ownership, and a read does not", async ({
  store: { relay, target, other },
}) => {
  await other.rpush("source", "1", "2");
  await other.select(1);
  await other.mset("moved", "1", "copied", "1");
  const keys = ["script", "transaction", "sorted", "recreated", "moved", "copied", "read"];
  for (const key of keys) await setKey(target, key);
  await target.del("moved");
  await other.move("moved", 0);
  await other.call("copy", "copied", "copied", "db", 0, "replace");
  await other.select(0);
  await other.eval(SET_SCRIPT, 0, "script");
  await other.multi().append("transaction", "x").exec();
  await other.call("sort", "source", "store", "sorted");
  await other.pipeline().del("recreated").set("recreated", "1", "EX", 100).exec();
  await other
    .pipeline()
    .watch("read")
    .get("read")
    .ttl("read")
    .object("encoding", "read")
    .publish("read", "read")
    .exec();
  expect(await relay.keys.listOwnedKeys()).toEqual(["0:read"]);
  expect(await relay.keys.age(1000)).toEqual({ agedCount: 1, skippedCount: 2 });
});

test("keys that the target creates are owned: pipelined, queued, scripted, binary, in any database", async ({
  store: { relay, target, other },
}) => {
  const binaryKey = Buffer.from('\xff\0" "\\\n\x07x', "latin1");
  await other.pipeline().set("released", "1").set("older", "1").exec();
  expect(await target.set("released", "1", "NX")).toBeNull();
  await other.pexpireat("released", 1);
  await target.pipeline().set("released", "1", "NX").hset("hash", "a", "1").set(binaryKey, "1").set("", "1").exec();
  await target.multi().incr("counter").select(2).sadd("set", "a").select(0).exec();
  await target.xgroup("CREATE", "stream", "group", "$", "MKSTREAM");
  await target.evalsha(await target.script("LOAD", SET_SCRIPT), 0, "undeclared");
  await target.eval(SET_SCRIPT, 0, "older");
  await target.rename("hash", "renamed");
  await removeOwnedKeys(relay);
  expect(await other.keys("*")).toEqual(["older"]);
  await other.select(2);
  expect(await other.dbsize()).toBe(0);
});

test("a SELECT in a discarded transaction does not change the database", async ({ store: { relay, target } }) => {
  await target.multi({ pipeline: false });
  await target.call("SELECT", 2);
  await target.discard();
  await setKey(target, "key");
  expect([relay.trips.at(-1).writes, await relay.keys.listOwnedKeys()]).toEqual([["0:key"], ["0:key"]]);
});

test("a transaction that WATCH aborts owns nothing", async ({ store: { relay, target, other } }) => {
  await target.watch("key");
  await setKey(other, "key");
  expect(await target.multi().set("key", "2").set("second", "2").exec()).toBeNull();
  expect(await relay.keys.listOwnedKeys()).toEqual([]);
});

test("another client's data is kept when the target moves it, also after blocking", async ({
  store: { relay, target, other },
}) => {
  await other.pipeline().set("value", "1").rpush("jobs", "1").exec();
  await setKey(target, "replaced");
  await target.rename("value", "replaced");
  await target.lmove("jobs", "active", "LEFT", "LEFT");
  const moved = target.blmove("later-jobs", "later-active", "LEFT", "LEFT", 0);
  await expect.poll(() => other.info("clients"), { timeout: 30_000 }).toContain("blocked_clients:1");
  await other.rpush("later-jobs", "1");
  await moved;
  await removeOwnedKeys(relay);
  expect((await other.keys("*")).sort()).toEqual(["active", "later-active", "replaced"]);
});

test.for([
  ["FLUSHALL", (other) => other.pipeline().flushall().set("key", "1").exec()],
  ["SWAPDB", (other) => other.pipeline().select(1).set("key", "1").swapdb(0, 1).select(0).exec()],
  ["a lost MONITOR connection", (other) => other.multi().client("KILL", "TYPE", "normal").set("key", "1").exec()],
])(
  "a key that another client sets after %s is kept, and new keys are owned",
  async ([, replaceKey], { store: { relay, target, other }, connectRedis }) => {
    await setKey(target, "key");
    await replaceKey(other);
    await expect.poll(() => relay.keys.listOwnedKeys(), { timeout: 30_000 }).toEqual([]);
    const nextTarget = await connectRedis(relay.url);
    await nextTarget.expire("key", 100);
    await setKey(nextTarget, "new");
    await removeOwnedKeys(relay);
    expect(await other.keys("*")).toEqual(["key"]);
  },
);

test.for([
  ["between the probe and the target's command", /target-value/],
  ["between the ownership check and the deletion", /PEXPIRE/],
])(
  "a key that another client sets %s is kept, behind NAT",
  async ([, pattern], { store: { url, other }, startProxy, relayTo, connectRedis }) => {
    let raceCount = 0;
    const proxyUrl = await startProxy(url, (text) => pattern.test(text) && raceCount++ === 0 && setKey(other, "key"));
    const relay = await relayTo(proxyUrl);
    const target = await connectRedis(relay.url);
    await target.set("key", "target-value", "EX", 100, "NX");
    await setKey(target, "own");
    await removeOwnedKeys(relay);
    expect(raceCount).toBeGreaterThan(0);
    expect([await other.keys("*"), await other.get("key")]).toEqual([["key"], "1"]);
  },
);

test("a lease is owned when its response is lost, or when connections race for it", async ({
  store: { relay, target },
  connectRedis,
}) => {
  const clients = await Promise.all(Array.from({ length: 8 }, () => connectRedis(relay.url)));
  await Promise.all(clients.map((client) => client.set("raced", "1", "NX")));
  const held = holdAt(relay, "onReply", /SET/);
  const lost = setKey(target, "lost").catch(ignoreError);
  (await held).decide("cut");
  await lost;
  expect(await relay.keys.listOwnedKeys()).toEqual(["0:raced", "0:lost"]);
});

test("a drill removes its own keys, and reports another client's", async ({ store: { url, other }, connectRedis }) => {
  const drillRedis = await openRedis(readDependency("REDIS_URL", url));
  const client = await connectRedis(drillRedis.url);
  await client.srem("jobs:shared", "member");
  await client.eval(SET_SCRIPT, 1, "jobs:meta", "jobs:own");
  await other.pipeline().sadd("jobs:shared", "member").set("jobs:own:theirs", "1", "EX", 100).exec();
  await client.expire("jobs:shared", 100);
  await drillRedis.age(1000);
  expect(await drillRedis.close()).toEqual({ hasOlderKeys: true });
  expect((await other.keys("*")).sort()).toEqual(["jobs:own:theirs", "jobs:shared"]);
});

test("without MONITOR no key is owned, and `clock: redis` and a drill name the cause", async ({
  store: { url, other },
  relayTo,
  connectRedis,
}) => {
  await other.acl("SETUSER", "limited", "on", ">made-up", "~*", "+@all", "-monitor");
  const limitedUrl = url.replace("//", "//limited:made-up@");
  const relay = await relayTo(limitedUrl);
  await setKey(await connectRedis(relay.url), "key");
  await removeOwnedKeys(relay);
  expect(await other.keys("*")).toEqual(["key"]);
  expect(() => clockHook({ config: { clock: "redis" } }, undefined, undefined, [relay])).toThrow(
    /NOPERM.*Allow MONITOR/,
  );
  await expect(openRedis(readDependency("REDIS_URL", limitedUrl))).rejects.toThrow(/Allow MONITOR.*in --redis/);
});
