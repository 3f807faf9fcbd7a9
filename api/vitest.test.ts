import { json } from "node:stream/consumers";
import { describe } from "vitest";
import { Sink, testIdempotency } from "./vitest.ts";

describe("the reference server, with the contract's real wait", () => {
  testIdempotency({ strict: true, complete: true });
});

describe("an app in this process, with plain functions for hooks", () => {
  const sink = new Sink();
  const records = new Map();
  let [now, orders] = [0, 0];

  async function app(request, response) {
    const body = await json(request).catch(() => undefined);
    const name = `${request.headers.authorization} ${request.headers["idempotency-key"]}`;
    if (!(now - records.get(name)?.at < 3600)) {
      records.set(name, {
        at: now,
        id: sink.deliver(body).then(
          () => ++orders,
          ({ status }) => void (status === 429 && records.delete(name)),
        ),
      });
    }
    const id = await records.get(name).id;
    response.writeHead(id ? 201 : 502).end(JSON.stringify({ id }));
  }

  testIdempotency({
    app,
    sink,
    clock: (seconds) => {
      now += seconds;
    },
    complete: true,
    config: {
      contract: "generic",
      override: { retention: { seconds: 3600, bound: "exact" }, otherBody: "replay", levels: { expiry: "must" } },
      apps: [{ key: "tenant-a" }, { key: "tenant-b" }],
    },
  });
});
