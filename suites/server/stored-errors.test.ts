import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { md5, post, service } from "../../testing/orders-service.ts";
import { findingsOf, having, ruleOf, runService } from "../../testing/targets.ts";

const ACP = { contract: "acp", request: { path: "/orders", body: { reference: "{{marker}}" } } };
const RULES = { only: ["send.failed", "recovery.unknown"] };
const createForwarder = (options) =>
  service((sinkUrl) => ({
    isNotSent: () => true,
    send: (order, recordName) => post(sinkUrl, order, { "idempotency-key": md5(recordName || randomUUID()) }),
    ...options,
  }));

test.concurrent("under acp, storing the 5xx after a lost reply fails send.failed", async () => {
  const report = await runService(service(), ACP, RULES);
  const { scenarios, advice } = ruleOf(report, "send.failed");
  expect(having(report, "fail")).toEqual(["send.failed"]);
  expect(scenarios[0].findings).toMatchObject([{ code: "server-error-stored" }]);
  expect(advice.cause).toContain("Forward a key");
});

test.concurrent.for([
  ["as a 502", {}],
  ["as they are", { notSent: ({ status = 502 }) => ({ status, body: { error: "Try again." } }) }],
])("under acp, a service that forwards a key and passes errors on %s passes", async ([, options]) => {
  const report = await runService(createForwarder(options), ACP, RULES);
  expect([findingsOf(report), having(report, "pass")]).toEqual([[], ["send.failed", "recovery.unknown"]]);
});

test.concurrent("under acp, the remedy for a second send is a forwarded key, and not a stored 5xx", async () => {
  const report = await runService(service({ isNotSent: () => true }), ACP, RULES);
  const [, remedy] = ruleOf(report, "recovery.unknown").advice.cause.split("Remedy:");
  expect(having(report, "fail")).toEqual(["recovery.unknown"]);
  expect(remedy).toContain("Forward a key");
  expect(remedy).not.toContain("outcome unknown");
});

test.concurrent("under ietf, a retry may succeed after a 503, and a replay may show the current state", async () => {
  const app = createForwarder({
    notSent: () => ({ status: 503, body: { error: "Try again." } }),
    replayed: ({ body }) => ({ status: 200, body: { ...body, state: "shipped" } }),
  });
  const report = await runService(
    app,
    { contract: "ietf" },
    { only: ["send.failed", "send.refused", "replay.response", "recovery.unknown"] },
  );
  expect([findingsOf(report), ruleOf(report, "send.failed").status]).toEqual([[], "not-applicable"]);
});
