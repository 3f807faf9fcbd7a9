import { json } from "node:stream/consumers";
import { createClient } from "redis";
import { expect, vi } from "vitest";
import { serve } from "../api/serve.ts";
import { readDependency } from "../runner/config/dependencies.ts";
import { openRelay } from "../runner/relay/open.ts";
import { test as base, ONCEPROOF } from "./machine.ts";
import { statsOf } from "./push-calls.ts";

export const TIMEOUT_MS = 60_000;

/** Tests of the reference server on Redis, with a relay for store faults and a gateway that records its requests. */
export const test = base.extend({
  redis: async ({ startRedis }, use) => use(await startRedis()),
  async admin({ redis }, use) {
    const client = await createClient({ url: redis.store }).connect();
    await use(client);
    client.destroy();
  },
  async relay({ redis }, use) {
    const relay = await openRelay(readDependency("STORE", redis.store));
    await use(relay);
    await relay.close();
  },
  /** `bodies` has the body of each request. A test replaces `respond` to choose the responses. */
  async gateway({ host }, use) {
    const gateway = { bodies: [], respond: (response) => response.end() };
    gateway.url = await host(async (request, response) => {
      gateway.bodies.push(await json(request));
      gateway.respond(response);
    });
    await use(gateway);
  },
  /** Starts a server in this process. Its `stop` closes the store at once, as a crash does. */
  startServer: ({ keep, relay, gateway }, use) =>
    use((options) => keep(serve({ store: relay.url, sinkUrl: gateway.url, rateLimit: false, ...options }))),
  /** Starts `onceproof serve` as a child process. */
  spawnServer: ({ start, relay, gateway }, use) =>
    use((flags = "", SINK_URL = gateway.url) =>
      start(`exec ${ONCEPROOF} serve --store ${relay.url} --rate-limit off ${flags}`, { SINK_URL }),
    ),
});

/**
 * Pauses the next run of `script`, before Redis executes it ("onRequest") or after ("onReply"). Resolves with a function
 * that takes "pass" or "cut".
 */
export function pauseScript(relay, phase, script) {
  return new Promise((resolve) => {
    const removeInterceptor = relay.intercept({
      [phase]({ text }) {
        if (!text.includes(`\n${script}\r\n`)) return "pass";
        removeInterceptor();
        return new Promise(resolve);
      },
    });
  });
}

export const waitForStatus = (url, id, expected) =>
  vi.waitFor(async () => expect(await statsOf(url, id)).toBe(expected), TIMEOUT_MS);

/** Moves the clock that the servers on this Redis share. */
export const advanceStoreClock = (admin, durationMs) => admin.incrBy("onceproof:1:clock", durationMs);
