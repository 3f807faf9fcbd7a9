import { expect, test } from "vitest";
import { ruleById } from "../../spec/rules/all.ts";
import { familyOf } from "../../spec/rules/rule.ts";
import { faultyServers, needsSpeed, runFaulty } from "../../testing/faulty-servers.ts";
import { findingsOf, having, ruleOf } from "../../testing/targets.ts";

/** The rules of other families that a fault breaks too. A second or lost send under a should also fails a must. */
const ALSO = {
  "stuck-after-retries": ["recovery.redelivery", "replay.once"],
  "failure-not-stored": ["recovery.unknown"],
  "gateway-retried": ["replay.once"],
  "gateway-error-ignored": ["send.first"],
};

async function failsItsRule(fault) {
  const [{ name, rule }, report] = [fault, await runFaulty(fault)];
  const failed = having(report, "fail");
  expect(failed, ruleOf(report, rule).reason).toContain(rule);

  const isExpected = (id) =>
    ALSO[name]?.includes(id) || familyOf(id) === familyOf(rule) || (ruleById(rule).isBasic && ruleById(id).isBasic);
  expect(
    failed.filter((id) => !isExpected(id)),
    findingsOf(report).join("\n"),
  ).toEqual([]);
  expect(report.verdict === "fail").toBe(having(report, "fail", "must").length > 0);
  expect(ruleOf(report, rule).advice.rerun).toContain(`--only ${rule}`);
}

const TITLE = "$name fails $rule, and no rule of another family";
test.concurrent.for(faultyServers.filter((fault) => !needsSpeed(fault)))(TITLE, failsItsRule);
test.for(faultyServers.filter(needsSpeed))(TITLE, failsItsRule);
