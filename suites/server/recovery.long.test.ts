import { expect } from "vitest";
import { test } from "../../testing/machine.ts";
import { configOf, correctServices, faultyServices } from "../../testing/recovery/catalogue.ts";
import { findingsOf, having, ruleOf, runConfig } from "../../testing/targets.ts";

test.concurrent.for(faultyServices)(
  "a service that $about fails $rule",
  async (service, { newDatabase, startRedis }) => {
    const report = await runConfig(await configOf(service, newDatabase, startRedis), { only: [service.rule] });
    expect(having(report, "fail"), ruleOf(report, service.rule).reason).toEqual([service.rule]);
  },
);

test.concurrent.for(correctServices)("a service that $about passes", async (service, { newDatabase, startRedis }) => {
  const report = await runConfig(await configOf(service, newDatabase, startRedis));
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "untested", "must").map((id) => `${id}: ${ruleOf(report, id).reason}`)).toEqual([]);
  expect(having(report, "pass")).toEqual(
    expect.arrayContaining(["recovery.crash", "recovery.outage", "flight.overtaken", "flight.wait"]),
  );
  expect(report.recovery.fired).toBe(report.recovery.tried);
});
