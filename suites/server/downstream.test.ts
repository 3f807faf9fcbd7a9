import { randomUUID } from "node:crypto";
import ky from "ky";
import Stripe from "stripe";
import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { Sink } from "../../runner/target/sink.ts";
import { test } from "../../testing/machine.ts";
import { md5, ordersService, post, service, TENANTS, withClock } from "../../testing/orders-service.ts";
import { findingsOf, having, ruleOf, runService } from "../../testing/targets.ts";

const RECOVERY = { only: ["recovery", "forward.stable"] };
const getFindings = (report, ruleId) => ruleOf(report, ruleId).scenarios.flatMap(({ findings }) => findings);
const deriveKey = (recordName) => md5(recordName || randomUUID());

/** Frees its key after any error, which is safe if `createBody` is stable, since the key is forwarded. */
const createForwardingService = (createBody = (order) => order, createKey = deriveKey) =>
  service((sinkUrl) => ({
    isNotSent: () => true,
    send: (order, recordName) => post(sinkUrl, createBody(order), { "idempotency-key": createKey(recordName) }),
  }));

function createStripeClient(sinkUrl) {
  const { hostname: host, port } = new URL(sinkUrl);
  return new Stripe("sk_test_made_up", { host, port, protocol: "http", telemetry: false, maxNetworkRetries: 0 });
}

const createStripeService = (createMetadata) =>
  service((sinkUrl) => ({
    isNotSent: () => true,
    send: ({ reference }, recordName) =>
      createStripeClient(sinkUrl).paymentIntents.create(
        { amount: 100, currency: "eur", description: reference, metadata: createMetadata() },
        { idempotencyKey: deriveKey(recordName) },
      ),
  }));

test.concurrent.for([500, 503])("a service that frees its key after a %i fails recovery.unknown", async (status) => {
  const app = service({ isNotSent: (error) => [429, status].includes(error.status) });
  const report = await runService(app, {}, RECOVERY);
  expect(having(report, "fail")).toEqual(["recovery.unknown"]);
  expect(getFindings(report, "recovery.unknown")).toMatchObject([
    { code: "duplicate-effect", seen: expect.stringContaining(`(a ${status} after the work) at step 1`) },
  ]);
});

test.concurrent("a service that takes a new downstream key after a 500 fails recovery.unknown", async () => {
  const app = service((sinkUrl) => {
    const generations = new Map();
    return {
      isNotSent: () => true,
      async send(order, recordName) {
        const generation = generations.get(recordName) ?? 0;
        await post(sinkUrl, order, { "idempotency-key": `${deriveKey(recordName)}-${generation}` }).catch((error) => {
          if (error.status === 500) generations.set(recordName, generation + 1);
          throw error;
        });
      },
    };
  });
  expect(having(await runService(app, {}, RECOVERY), "fail")).toEqual(["recovery.unknown"]);
});

test.concurrent("with `sink.refusalStatus: 500`, a service may free its key after a 500", async () => {
  const app = service({ isNotSent: (error) => error.status === 500 });
  const report = await runService(app, { sink: { refusalStatus: 500 } }, { only: ["recovery", "send.refused"] });
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(expect.arrayContaining(["recovery.unknown", "send.refused"]));
});

test.concurrent.for([
  [undefined, "fail"],
  [{ refusalStatus: 500 }, "pass"],
])("with new Sink(%j), freeing the key after a 500 is a %s", async ([options, status]) => {
  const sink = new Sink(options);
  const app = ordersService(undefined, {
    send: (order) => sink.deliver(order),
    isNotSent: (error) => error.status === 500,
  });
  const report = await run({ app, sink, config: { contract: "generic", apps: TENANTS }, only: ["recovery.unknown"] });
  expect(ruleOf(report, "recovery.unknown").status).toBe(status);
});

test.for([{ refusalStatus: 200 }, { refusalStatus: "soon" }, { retention: 5 }])(
  "new Sink(%j) is refused",
  (options) => {
    expect(() => new Sink(options)).toThrow(Object.keys(options)[0]);
  },
);

test.concurrent.for([
  ["frees the key", () => ({ notSent: () => ({ status: 429, headers: { "retry-after": "60" }, body: "Slow down." }) })],
  [
    "stores it",
    (sinkUrl) => ({
      send: (order) =>
        post(sinkUrl, order).catch((error) =>
          error.status === 429 ? Object.assign(order, { isRefused: true }) : Promise.reject(error),
        ),
      created: (order) =>
        order.isRefused ? { status: 429, body: "Slow down." } : { status: 201, body: { id: randomUUID() } },
      isSameBody: (first, second) => first.reference === second.reference,
    }),
  ],
])("a service that passes on the sink's 429 and %s is not taken for rate-limited", async ([, options]) => {
  const report = await runService(service(options), {}, { only: ["recovery", "send.refused"] });
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(expect.arrayContaining(["send.refused", "recovery.lost", "recovery.resumes"]));
});

test.concurrent.for([
  ["a time in milliseconds", createForwardingService((order) => ({ ...order, at: Date.now() })), "/body/at"],
  ["a random value", createForwardingService((order) => ({ order, trace: [randomUUID()] })), "/body/trace/0"],
  [
    "a time in seconds, through the Stripe SDK",
    createStripeService(() => ({ attempted: Math.floor(Date.now() / 1000) })),
    "/body/metadata/attempted",
  ],
  [
    "a time in the query",
    service((sinkUrl) => ({
      isNotSent: () => true,
      send: (order, name) => post(`${sinkUrl}?at=${Date.now()}`, order, { "idempotency-key": deriveKey(name) }),
    })),
    "/query/at",
  ],
])("a stable forwarded key with %s fails forward.stable", async ([, app, pointer]) => {
  const report = await runService(app, {}, RECOVERY);
  expect(having(report, "fail")).toEqual(["forward.stable"]);
  expect(getFindings(report, "forward.stable")).toMatchObject([
    { code: "forwarded-request-changed", seen: expect.stringContaining(`in ${pointer},`) },
  ]);
  expect(ruleOf(report, "forward.stable").advice.rerun).toContain("--break lost-reply@1");
});

test.concurrent("a changed request under a key in a body field fails forward.stable", async () => {
  const app = service((sinkUrl) => ({
    isNotSent: () => true,
    send: (order, recordName) => post(sinkUrl, { order, idempotency_key: deriveKey(recordName), at: Date.now() }),
  }));
  const report = await runService(app, { sink: { key: "idempotency_key" } }, RECOVERY);
  expect(having(report, "fail")).toEqual(["forward.stable"]);
});

const shuffleFields = (order) => Object.fromEntries(Object.entries(order).sort(() => Math.random() - 0.5));

test.concurrent.for([
  ["the same bytes", createForwardingService()],
  ["its fields in any order", createForwardingService(shuffleFields)],
  ["the Stripe SDK", createStripeService(() => ({ source: "shop" }))],
  [
    "a new multipart boundary and trace header, retried by ky",
    service((sinkUrl) => ({
      isNotSent: () => true,
      send({ reference }, recordName) {
        const body = new FormData();
        body.set("reference", reference);
        const headers = { "idempotency-key": deriveKey(recordName), "x-request-id": randomUUID() };
        return ky.post(sinkUrl, { body, headers, retry: { methods: ["post"], limit: 1, delay: () => 10 } }).text();
      },
    })),
  ],
])("a stable forwarded key with %s passes forward.stable", async ([, app]) => {
  const report = await runService(app, {}, RECOVERY);
  expect([findingsOf(report), ruleOf(report, "forward.stable").status]).toEqual([[], "pass"]);
});

test.concurrent.for([
  ["forwards no key", service(), {}, "forwards no key"],
  [
    "never retries its forwarded key",
    service((sinkUrl) => ({ send: (order) => post(sinkUrl, order, { "idempotency-key": randomUUID() }) })),
    {},
    "never used a forwarded key again",
  ],
  [
    "has a downstream that compares nothing",
    createForwardingService((order) => ({ ...order, at: Date.now() })),
    { sink: { otherBody: "replay" } },
    "`sink.otherBody`",
  ],
])("forward.stable does not apply to a service that %s", async ([, app, config, reason]) => {
  const report = await runService(app, config, RECOVERY);
  expect(findingsOf(report)).toEqual([]);
  expect(ruleOf(report, "forward.stable")).toMatchObject({
    status: "not-applicable",
    reason: expect.stringContaining(reason),
  });
});

test.concurrent("forward.stable is untested while a lease keeps every retry from the downstream", async () => {
  const app = service((sinkUrl) => {
    const hasFailed = new Set();
    return {
      send: (order, recordName) =>
        post(sinkUrl, order, { "idempotency-key": deriveKey(recordName) }).catch(() => hasFailed.add(order.reference)),
      created: (order) =>
        hasFailed.has(order.reference) ? { status: 503 } : { status: 201, body: { id: randomUUID() } },
      saving: (save, response) => hasFailed.has(response.req.body.reference) || save(),
    };
  });
  expect(ruleOf(await runService(app, {}, RECOVERY), "forward.stable")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("`clock`"),
  });
});

test.concurrent.for([
  [
    "a key of 320 characters",
    createForwardingService(undefined, (recordName) => deriveKey(recordName).repeat(10)),
    "has 320 characters",
  ],
  [
    "one key for two routes",
    service((sinkUrl) => ({
      async send(order, recordName) {
        const headers = { "idempotency-key": deriveKey(recordName) };
        await post(`${sinkUrl}/customers`, { name: "A guest" }, headers);
        await post(`${sinkUrl}/charges`, order, headers);
      },
    })),
    "differs in /route",
  ],
])("%s gets the provider's 400, and the run names it", async ([, app, cause]) => {
  await expect(runService(app)).rejects.toThrow(new RegExp(`refused a plain first call.*with 400.*${cause}`, "s"));
});

test.concurrent.for([
  [undefined, "fail"],
  [30 * 86_400, "pass"],
])(
  "a week of retention that rests on a forwarded key, with `sink.retentionSeconds` %s, is a %s",
  async ([retentionSeconds, status]) => {
    const app = (sinkUrl) =>
      withClock(sinkUrl, {
        keepSeconds: 3600,
        answer: (now) => ({ now: new Date(now) }),
        send: (order, recordName) => post(sinkUrl, order, { "idempotency-key": deriveKey(recordName) }),
        created: (order) => ({ status: 201, body: { id: md5(order) } }),
      });
    const config = {
      sink: { retentionSeconds },
      clock: { url: "/clock" },
      override: { retention: { seconds: 7 * 86_400, bound: "at-least" } },
    };
    const report = await runService(app, config, { only: ["expiry.kept"] });
    expect(ruleOf(report, "expiry.kept").status, findingsOf(report).join()).toBe(status);
  },
);

test.concurrent("a caller's longest key, forwarded with a prefix, gets the provider's 400, and a note names it", async () => {
  const app = createForwardingService(undefined, (recordName) => recordName);
  const report = await runService(app, { override: { key: { maxLength: 255 } } }, { only: ["key.valid"] });
  expect(having(report, "fail")).toEqual(["key.valid"]);
  expect(report.notes.join()).toContain("Forward a hash of the key");
});
