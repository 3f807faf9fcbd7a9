import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { run } from "../../api/run.ts";
import { correctOnRetries } from "../../testing/correct-on-retries.ts";
import { faultyOnRetries } from "../../testing/faulty-on-retries.ts";
import { echoing, ordersService, TENANTS } from "../../testing/orders-service.ts";
import { findingsOf, having, ruleOf, runService } from "../../testing/targets.ts";

const largeOf = (report, id) => ruleOf(report, id).scenarios.find(({ title }) => title.includes("256 KB"));

test.concurrent.for(faultyOnRetries)(
  "a service that $name fails just its own rules",
  async ({ app, config, only, fails = [], advised = [], says = "" }) => {
    const report = await runService(app, config, { only });
    const failed = ["must", "should"].map((level) => having(report, "fail", level));
    expect(failed, findingsOf(report).join("\n")).toEqual([fails, advised]);
    expect(findingsOf(report).join()).toContain(says);
    expect(findingsOf(report).filter((one) => one.includes("a retry with another")).length).toBeLessThan(2);
  },
);

test.concurrent.for(correctOnRetries)(
  "a service that $name passes $passes",
  async ({ app, config, passes, note = "", isWhole }) => {
    const report = await runService(app, config, { only: passes });
    expect([findingsOf(report), having(report, "pass")]).toEqual([[], passes]);
    expect(report.notes.join()).toContain(note);
    if (isWhole) expect(passes.map((id) => largeOf(report, id).status)).toEqual(passes.map(() => "pass"));
  },
);

test.concurrent("a target whose calls never overlap leaves flight.clean untested", async () => {
  const ids = new Map();
  const serial = (request, response) => {
    const key = request.headers["idempotency-key"];
    if (!ids.has(key)) ids.set(key, `order-${ids.size}`);
    request.resume().on("end", () => response.end(JSON.stringify({ id: ids.get(key) })));
  };
  const report = await runService(() => serial, { sink: undefined }, { only: ["flight.clean"] });
  expect(ruleOf(report, "flight.clean")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("were seen to overlap"),
  });
});

/** Runs replay.response, and returns the large orders that the service got. */
async function largeOrdersOf(request) {
  const orders = [];
  const app = () => ordersService(undefined, { ...echoing(), send: (order) => orders.push(order) });
  const config = { request: { path: "/orders", ...request }, sink: undefined };
  const report = await runService(app, config, { only: ["replay.response"] });
  expect(ruleOf(report, "replay.response").status).toBe("pass");
  return { report, large: orders.filter((order) => JSON.stringify(order).length > 256 * 1024) };
}

test.concurrent("only a text that may vary is padded, and never a secret; the report has just its start", async () => {
  const body = { api_key: "made up Secret 4711", reference: "{{marker}}", to: "Ann Lee", note: "hi" };
  const { report, large } = await largeOrdersOf({ body, vary: ["/api_key", "/note"] });
  expect(large).toEqual([{ ...body, reference: expect.stringMatching(/^\w{16}$/), note: expect.any(String) }]);
  expect(gzipSync(large[0].note).length).toBeGreaterThan(160 * 1024);

  const shown = JSON.stringify(largeOf(report, "replay.response"));
  expect(shown).toMatch(/\(cut: 262\d{3} bytes were sent\)/);
  expect(shown).not.toContain("Secret 4711");
  expect(shown.length).toBeLessThan(12_000);
});

test.concurrent("a body with no free text leaves only the large call untested", async () => {
  const body = { reference: "{{marker}}", amount: "1.50", currency: "GBP" };
  const { report, large } = await largeOrdersOf({ body, vary: ["/amount", "/currency"] });
  expect([large, largeOf(report, "replay.response").reason]).toEqual([[], expect.stringContaining("no free text")]);
});

test.concurrent("a count that misses a padded marker neither fails nor passes the large call", async () => {
  const sent = [];
  const report = await run({
    app: ordersService(undefined, { ...echoing(), send: (order) => sent.push(order.reference) }),
    effects: (marker) => sent.filter((one) => one === marker).length,
    config: { contract: "generic", apps: TENANTS, request: { path: "/orders", body: { reference: "{{marker}}" } } },
    only: ["replay.once"],
  });
  expect([ruleOf(report, "replay.once").status, largeOf(report, "replay.once").status]).toEqual(["pass", "untested"]);
});
