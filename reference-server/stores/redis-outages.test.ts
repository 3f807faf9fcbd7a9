import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "redis";
import { expect, vi } from "vitest";
import { serve } from "../../api/serve.ts";
import { test as base } from "../../testing/machine.ts";
import { freePort } from "../../testing/ports.ts";
import { holding, push } from "../../testing/push-calls.ts";

const test = base.extend({
  redis: async ({ startRedis }, use) => use(await startRedis()),
  async admin({ redis }, use) {
    const client = await createClient({ url: redis.store })
      .on("error", () => {})
      .connect();
    await use((...words) => client.sendCommand(words));
    client.destroy();
  },
  boot: ({ redis, keep }, use) =>
    use(async ({ password, ...options } = {}) => {
      const log = [];
      const store = password ? redis.store.replace("//", `//:${password}@`) : redis.store;
      const onOutage = (reason) => log.push(reason);
      return { log, ...(await keep(serve({ store, rateLimit: false, onOutage, ...options }))) };
    }),
});

const codesOf = async (url, count) =>
  new Set(await Promise.all(Array.from({ length: count }, async (_, n) => (await push(url, `k${n}`)).code)));

test.for([
  ["wrong", "made-up-wrong", /^WRONGPASS/],
  ["missing", undefined, /^NOAUTH/],
])(
  "a %s password is logged once, at the start, and calls leave no retries",
  async ([, password, cause], { admin, boot }) => {
    await admin("CONFIG", "SET", "requirepass", "made-up-right");
    const { url, log } = await boot({ password });
    expect(log).toEqual([expect.stringMatching(cause)]);
    expect(await codesOf(url, 50)).toEqual(new Set([503]));

    await admin("CONFIG", "RESETSTAT");
    await sleep(1000);
    const errors = Number(/total_error_replies:(\d+)/.exec(await admin("INFO", "stats"))[1]);
    expect(errors).toBeLessThan(20);
    expect(log).toHaveLength(1);
    expect(log[0]).not.toContain("made-up");

    await admin("ACL", "SETUSER", "default", password ? `>${password}` : "nopass");
    if (!password) await admin("CLIENT", "KILL", "TYPE", "normal");
    await vi.waitFor(async () => expect((await push(url, "k0")).code).toBe(200), 5000);
  },
);

test("a Redis that quotes the password back does not get it logged", async ({ needs, start, boot }) => {
  needs("redis-server");
  const { url } = await start('exec redis-server --port $PORT --bind 127.0.0.1 --save "" --rename-command AUTH ""');
  const { log } = await boot({ store: url.replace("http://", "redis://:made-up%2Fword@") });
  expect(log).toEqual(["ERR unknown command 'AUTH'"]);
});

test.for([
  ["READONLY", async () => ["REPLICAOF", "127.0.0.1", String(await freePort())], ["REPLICAOF", "NO", "ONE"]],
  ["OOM", () => ["CONFIG", "SET", "maxmemory", "1"], ["CONFIG", "SET", "maxmemory", "0"]],
])(
  "%s is logged once an outage, and a send in flight keeps its reply",
  async ([cause, harm, repair], { admin, boot, host }) => {
    const held = [];
    const { url, log } = await boot({ sinkUrl: await host(holding(held)) });
    const first = push(url, "in-flight");
    await vi.waitFor(() => expect(held).toHaveLength(1));
    await admin(...(await harm()));
    held[0].end();
    const { id } = await first;
    expect(await codesOf(url, 50)).toEqual(new Set([503]));
    expect(log).toEqual([expect.stringMatching(`^${cause}`)]);

    await admin(...repair);
    expect(await push(url, "in-flight")).toMatchObject({ code: 200, isReplay: true, id });
    const next = push(url, "k0");
    await vi.waitFor(() => expect(held).toHaveLength(2));
    held[1].end();
    expect((await next).code).toBe(200);

    await admin(...(await harm()));
    await push(url, "k1");
    expect(log).toHaveLength(2);
  },
);

test("a reply that could not be stored while Redis was down lands once it is back", async ({ redis, boot, host }) => {
  const held = [];
  const { url, log } = await boot({ sinkUrl: await host(holding(held)) });
  const first = push(url, "k");
  await vi.waitFor(() => expect(held).toHaveLength(1));
  await redis.stop();
  held[0].end();
  const { id } = await first;
  expect(await push(url, "k")).toMatchObject({ code: 503, message: expect.stringContaining("This call sent nothing") });
  await vi.waitFor(() => expect(log.join()).toContain("ECONNREFUSED"));

  await redis.start();
  await vi.waitFor(async () => expect(await push(url, "k")).toMatchObject({ isReplay: true, id }), 10_000);
  expect([held.length, log.length]).toEqual([1, new Set(log).size]);
});

test("a Redis that accepts connections and never answers is logged", async ({ admin, boot }) => {
  await admin("CLIENT", "PAUSE", "3000");
  const { log } = await boot();
  await vi.waitFor(() => expect(log).toEqual(["no answer in time"]));
});

test.for(["redis://:100%@ADDRESS", "redis://ADDRESS/keys"])("%s is refused at the start", async (form, { redis }) => {
  const store = form.replace("ADDRESS", new URL(redis.url).host);
  await expect(serve({ store })).rejects.toThrow("--store takes");
});
