import { expect, test } from "vitest";
import { faults } from "../../reference-server/faults/all.ts";
import { faultyServers, needsSpeed, runFaulty } from "../../testing/faulty-servers.ts";
import { faultyServices } from "../../testing/faulty-services.ts";
import { findingsOf, having, ruleOf, runReplaced, runService } from "../../testing/targets.ts";

test("there are at least 60 faulty servers", () => {
  expect(new Set(faultyServers.map(({ name }) => name)).size).toBeGreaterThanOrEqual(60);
});

async function failsItsRule(fault) {
  const { status, reason } = ruleOf(await runFaulty(fault, { only: [fault.rule] }), fault.rule);
  expect(status, reason).toBe("fail");
}

const TITLE = "$name fails $rule";
test.concurrent.for(faultyServers.filter((fault) => !needsSpeed(fault)))(TITLE, failsItsRule);
test.for(faultyServers.filter(needsSpeed))(TITLE, failsItsRule);

test.concurrent.for(faultyServices)(
  "a service that $name fails just $fails",
  async ({ app, config, only, fails, says = "" }) => {
    const report = await runService(app, config, { only });
    expect(having(report, "fail", "must"), findingsOf(report).join("\n")).toEqual(fails);
    expect(findingsOf(report).join()).toContain(says);
  },
);

test.concurrent.for(["repeats-unlimited", "repeats-uncounted"])(
  "%s is caught by rate-limit headers alone",
  async (name) => {
    const fault = faults.find((candidate) => candidate.name === name);
    // The window outlasts the test, so that no turn of it can hide the count.
    const replace = (clean, settings) =>
      fault.replace(clean, { ...settings, rateLimit: { requests: 1000, seconds: 600 } });
    expect(
      having(await runReplaced(replace, { rateLimit: undefined, sink: undefined }, { only: ["limit"] }), "fail"),
    ).toEqual(["limit.repeat"]);
  },
);

test.concurrent("a rule that another's failure keeps from being judged is untested, and names it", async () => {
  const { replace } = faults.find(({ name }) => name === "no-fingerprint");
  const report = await runReplaced(replace, {}, { only: ["body", "flight.different"] });
  expect(having(report, "fail")).toEqual(["body.different"]);
  expect(ruleOf(report, "body.list-order")).toMatchObject({
    status: "untested",
    reason: "Not judged, because body.different failed.",
  });
});

test.concurrent("a failing key is shrunk to a smaller one", async () => {
  const { replace } = faults.find(({ name }) => name === "no-dots");
  const report = await runReplaced(replace, { sink: undefined }, { only: ["key.valid"], thorough: true });
  expect(findingsOf(report)[0]).toContain("24 characters, with ., in the");
});
