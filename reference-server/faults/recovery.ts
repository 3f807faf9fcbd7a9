import { randomUUID } from "node:crypto";
import { NotSent } from "../gateway.ts";
import type { Fault } from "./fault.ts";

/** The faults that a sink alone shows. Those that need a store or a crash are the wrong designs in examples/. */
export const recoveryFaults: Fault[] = [
  {
    name: "unknown-means-unsent",
    rule: "recovery.unknown",
    about: "Any error of the gateway frees the key",
    replace: (clean) => ({
      gateway: (content) => clean.gateway(content).catch(() => Promise.reject(new NotSent("The gateway failed"))),
    }),
  },
  {
    name: "forwards-a-timestamp",
    rule: "forward.stable",
    about: "A send whose reply was lost is made again under the same forwarded key, with the time of the attempt in it",
    replace: (clean) => ({
      async gateway(content) {
        const forwardedKey = randomUUID();
        const sendAttempt = (): Promise<void> =>
          clean.gateway({ content, created: Math.floor(Date.now() / 1000) }, forwardedKey);
        await sendAttempt().catch((error) =>
          error instanceof NotSent ? Promise.reject(error) : sendAttempt().catch(() => Promise.reject(error)),
        );
      },
    }),
  },
  {
    name: "gateway-error-ignored",
    rule: "recovery.lost",
    about: "A send that failed is answered as done",
    replace: (clean) => ({ gateway: (content) => clean.gateway(content).catch(() => {}) }),
  },
  {
    name: "gateway-retried",
    rule: "recovery.redelivery",
    about: "A send whose reply was lost is made again, with no key",
    replace: (clean) => ({
      gateway: (content) =>
        clean
          .gateway(content)
          .catch((error) => (error instanceof NotSent ? Promise.reject(error) : clean.gateway(content))),
    }),
  },
  {
    name: "unknown-stays-in-flight",
    rule: "recovery.resumes",
    about: "A send whose reply was lost leaves its key in flight",
    replace: (clean) => ({
      store: {
        ...clean.store,
        finish: async (claim, reply) => (reply.status === 502 ? undefined : clean.store.finish(claim, reply)),
      },
    }),
  },
];
