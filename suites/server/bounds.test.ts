import { expect, test } from "vitest";
import { post, service } from "../../testing/orders-service.ts";
import { ruleOf, runService } from "../../testing/targets.ts";

function readSeconds(report, topic) {
  const [, amount, unit] = /([\d.]+) (m?s)/.exec(report.notShown.find((line) => line.startsWith(topic)));
  return unit === "ms" ? amount / 1000 : Number(amount);
}

test.concurrent("Not shown says how long late sends were watched for", async () => {
  const repeatTimes = [];
  const app = service({ replayed: (reply) => repeatTimes.push(performance.now()) && reply });
  const report = await runService(app, {}, { only: ["replay.once"] });
  const watchedSeconds = readSeconds(report, "Late sends:");
  expect(watchedSeconds).toBeGreaterThan(1);
  expect(watchedSeconds).toBeLessThan((performance.now() - repeatTimes[0]) / 1000 + 0.01);
});

test.concurrent("a rate limit that stops the run for 8 s does not stretch a hold", async () => {
  const heldKeys = new Set();
  const heldCountsAfterLimit = [];
  let hasLimited = false;
  const limitFirstRepeatInFlight = (request, response, next) => {
    if (hasLimited) heldCountsAfterLimit.push(heldKeys.size);
    if (hasLimited || !heldKeys.has(request.get("idempotency-key"))) return next();
    hasLimited = true;
    response.status(429).set("retry-after", "8").end();
  };
  const app = service((sinkUrl) => ({
    before: [limitFirstRepeatInFlight],
    async send(order, _, request) {
      heldKeys.add(request.get("idempotency-key"));
      await post(sinkUrl, order).finally(() => heldKeys.delete(request.get("idempotency-key")));
    },
  }));
  const report = await runService(app, {}, { only: ["flight.wait"] });
  expect(heldCountsAfterLimit[0]).toBe(0);
  expect(ruleOf(report, "flight.wait").status).toBe("pass");
  expect(report.notes.join()).toContain("The rate limit kept a repeat");
});
