import { Redis } from "ioredis";
import { readDependency } from "../runner/config/dependencies.ts";
import { openRelay } from "../runner/relay/open.ts";
import { test as base } from "./machine.ts";

export const test = base.extend({
  /** Connects an ioredis client that never reconnects. */
  connectRedis: ({ keep }, use) =>
    use(async (url, options) => {
      const client = new Redis(url, { lazyConnect: true, retryStrategy: () => null, ...options }).on("error", () => {});
      await client.connect();
      await keep({ stop: () => client.disconnect() });
      return client;
    }),
  /** Opens a relay that records its round trips. `steps` gives the names of those that are not set-up. */
  relayTo: ({ keep }, use) =>
    use(async (url) => {
      const relay = await openRelay(readDependency("STORE", url));
      await keep({ stop: relay.close });
      const [trips, answers] = [[], new Map()];
      relay.intercept({
        onRequest: (trip) => trips.push(trip) && "pass",
        onReply: (trip, answered) => answers.set(trip, answered) && "pass",
      });
      const work = () => trips.filter(({ isSetUp }) => !isSetUp);
      return { ...relay, trips, answers, work, steps: () => work().map(({ name }) => name) };
    }),
});

/** Holds the next round trip whose name matches. Resolves with it, and with `decide`. */
export function holdAt(relay, moment, name) {
  return new Promise((reached) => {
    const stop = relay.intercept({
      [moment](trip) {
        if (!name.test(trip.name)) return "pass";
        stop();
        return new Promise((decide) => reached({ trip, decide }));
      },
    });
  });
}

/** Whether a promise is still pending after a time in which loopback would have answered. */
export const isPending = (promise) =>
  Promise.race([
    Promise.allSettled([promise]).then(() => false),
    new Promise((resolve) => setTimeout(resolve, 100, true)),
  ]);
