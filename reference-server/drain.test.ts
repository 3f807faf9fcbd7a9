import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, vi } from "vitest";
import { serve } from "../api/serve.ts";
import { test as base } from "../testing/machine.ts";
import { DIRECT, holding, push, QUEUED, statsOf } from "../testing/push-calls.ts";

const test = base.extend({
  redis: async ({ startRedis }, use) => use(await startRedis()),
  /** Another server on the same Redis, to see what was stored. */
  replica: async ({ redis, keep }, use) => use((await keep(serve({ store: redis.store }))).url),
  /** `onceproof serve`, before a gateway that holds every send. */
  async launch({ cli, host }, use) {
    const children = [];
    await use(async (...flags) => {
      const [held, printed] = [[], []];
      const onStart = (child) => {
        children.push(child);
        child.stdout.on("data", (bytes) => printed.push(bytes));
      };
      const ended = cli(["serve", "--port", "0", "--sink", await host(holding(held)), ...flags], { onStart });
      const shows = (pattern) => vi.waitUntil(() => pattern.exec(printed.join(""))?.[0], 60_000);
      const [child, url] = [children.at(-1), await shows(/http:\S+/)];
      const holds = (count) => vi.waitFor(() => expect(held).toHaveLength(count), 5000);
      const signal = (name) => child.kill(name) && shows(/Waiting up to/);
      return { url, child, ended, held, holds, signal };
    });
    for (const child of children) child.kill("SIGKILL");
  },
});

test.for(["SIGTERM", "SIGINT"])(
  "%s lets a send finish and store its reply",
  async (name, { redis, replica, launch }) => {
    const { url, held, holds, signal, ended } = await launch("--store", redis.store);
    const first = push(url, "k");
    await holds(1);
    await signal(name);
    await expect(push(url, "new")).rejects.toThrow("ECONNREFUSED");
    held[0].end();
    const { code, id } = await first;
    expect([code, await ended]).toMatchObject([200, { code: 0, stderr: "" }]);
    expect(await push(replica, "k")).toMatchObject({ code: 200, isReplay: true, id });
  },
);

test("it waits for a send whose caller hung up", async ({ redis, replica, launch }) => {
  const { url, held, holds, signal, ended } = await launch("--store", redis.store);
  const caller = new AbortController();
  push(url, "k", DIRECT, { signal: caller.signal }).catch(() => {});
  await holds(1);
  caller.abort();
  await signal("SIGTERM");
  held[0].end();
  expect((await ended).code).toBe(0);
  expect(await push(replica, "k")).toMatchObject({ code: 200, isReplay: true });
});

test("it waits for a queued send", async ({ redis, replica, launch }) => {
  const { url, held, holds, signal, ended } = await launch("--store", redis.store);
  const { id } = await push(url, "k", QUEUED);
  await holds(1);
  await signal("SIGTERM");
  held[0].end();
  expect([(await ended).code, await statsOf(replica, id)]).toEqual([0, "sent"]);
});

test("a send that outlasts --drain is stored as unknown", async ({ redis, replica, launch }) => {
  const { url, holds, signal, ended } = await launch("--store", redis.store, "--drain", "1");
  const first = push(url, "k");
  await holds(1);
  await signal("SIGTERM");
  const unknown = { code: 502, message: "The send's outcome is unknown." };
  expect([await first, await ended]).toMatchObject([unknown, { code: 2, stderr: expect.stringContaining("cut off") }]);
  expect(await push(replica, "k")).toEqual({ ...unknown, isReplay: true });
});

test.for([
  ["comes back", "20", 0],
  ["stays away", "0", 2],
])(
  "it waits, within its bound, to store a reply in a Redis that %s",
  async ([, seconds, code], { redis, replica, launch }) => {
    const { url, held, holds, signal, ended } = await launch("--store", redis.store, "--drain", seconds);
    const first = push(url, "k");
    await holds(1);
    await redis.stop();
    held[0].end();
    const { id } = await first;
    await signal("SIGTERM");
    if (code === 2)
      return expect(await ended).toMatchObject({ code, stderr: expect.stringContaining("outcome unknown") });
    await redis.start();
    expect((await ended).code).toBe(0);
    await vi.waitFor(async () => expect(await push(replica, "k")).toMatchObject({ isReplay: true, id }), 5000);
  },
);

test("a second signal ends it at once", async ({ launch }) => {
  const { url, child, holds, signal, ended } = await launch();
  push(url, "k").catch(() => {});
  await holds(1);
  await signal("SIGTERM");
  child.kill("SIGINT");
  expect((await ended).code).toBe(130);
});

test("an idle server exits at once, whatever connections are open", async ({ redis, launch }) => {
  const { url, child, ended } = await launch("--store", redis.store);
  await statsOf(url, "none");
  const silent = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  await once(silent, "connect");
  child.kill("SIGTERM");
  expect(await Promise.race([ended, sleep(1000, "still running")])).toMatchObject({ code: 0, stderr: "" });
});

test("a call that arrives during the drain gets 503, and stop() waits for nothing", async ({ host }) => {
  const held = [];
  const server = await serve({ sinkUrl: await host(holding(held)) });
  onTestFinished(server.stop);
  const late = connect(Number(new URL(server.url).port), "127.0.0.1");
  late.write("POST /api/v1/notifications HTTP/1.1\r\nHost: localhost\r\n");
  const first = push(server.url, "k").catch(() => "no reply");
  await vi.waitFor(() => expect(held).toHaveLength(1));

  const drained = server.drain();
  late.write("Content-Length: 0\r\n\r\n");
  expect(await text(late)).toMatch(/^HTTP\/1.1 503[\s\S]*This call sent nothing/);
  await server.stop();
  expect(await first).toBe("no reply");
  held[0].end();
  expect(await drained).toBe("finished");
});
