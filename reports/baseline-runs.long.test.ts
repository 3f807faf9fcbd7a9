import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { faultyServers, runFaulty } from "../testing/faulty-servers.ts";
import { ROOT, test } from "../testing/machine.ts";
import { SHOP, shopService } from "../testing/shop-service.ts";
import { having, ruleOf, runReplaced, runService } from "../testing/targets.ts";
import { checkBaseline, readBaseline } from "./baseline.ts";
import { gate } from "./gate.ts";

const findFault = (name) => faultyServers.find((fault) => fault.name === name);
const runFault = (name, options) => runFaulty(findFault(name), { seed: 1, ...options });
const getBlockers = (report, baseline, options) => gate(report, { baseline, ...options }).gate.blockers;
const getStoredPath = (name) => `${ROOT}testing/stored/${name}.json`;

/** Runs the reference server with `faultName` on the rules that the stored baseline `name` ran, and gates the report. */
async function gateAgainstStored(name, faultName) {
  const baseline = readBaseline(getStoredPath(name));
  const selectedRules = baseline.rules.filter(({ status }) => status === "pass" || status === "fail");
  const only = selectedRules.map(({ id }) => id);
  const report = await runReplaced(findFault(faultName).replace, {}, { only });
  expect(report.contract.digest).not.toBe(baseline.contract.digest);
  checkBaseline(baseline, report);
  return gate(report, { baseline }).gate;
}

test.for([
  ["baseline-0.1.0-no-claim", "no-claim", "flight.timeout"],
  ["baseline-0.1.0-no-retry-after", "no-retry-after", "flight.timeout"],
  ["baseline-0.1.0-replay-sends", "replay-sends", "replay.once"],
  ["baseline-0.2.0-keyed-by-body", "keyed-by-body", "send.distinct"],
])("%s accepts the unchanged target", async ([name, faultName, ruleId]) => {
  expect(await gateAgainstStored(name, faultName)).toEqual({ exitCode: 0, blockers: [], known: [ruleId] });
});

test("a baseline of 0.1.0 with a wrong reply does not accept an extra send", async () => {
  const { blockers } = await gateAgainstStored("baseline-0.1.0-no-retry-after", "waiter-takes-claim");
  expect(blockers).toEqual([{ rule: "flight.timeout", why: "it fails in a way that the baseline does not have" }]);
});

test.for([
  ["client", ["--fault", "key-per-attempt", "--only", "client.key"], "client.key"],
  [
    "sdk",
    ["--only", "sdk.retry-after", "--", process.execPath, `${ROOT}testing/sdks/driver.js`, "hasty"],
    "sdk.retry-after",
  ],
])("a %s baseline of 0.3.0 accepts the unchanged program", async ([kind, flags, ruleId], { cli, folder }) => {
  const { code, output } = await cli([kind, "--baseline", getStoredPath(`report-0.3.0-${kind}`), ...flags]);
  expect(code, output).toBe(0);
  expect(JSON.parse(readFileSync(`${folder}/reports/latest/report.json`, "utf8")).gate.known).toEqual([ruleId]);
});

test("--only OPERATION compares that operation alone", async () => {
  const runShop = (ignoresKeyOn, only) =>
    runService((sinkUrl) => shopService(sinkUrl, { ignoresKeyOn }), SHOP, { only, seed: 1 });
  const rules = ["carrier", "scope.endpoint"];
  const [baseline, charge, refund, regressed] = await Promise.all([
    runShop("refund", rules),
    runShop("refund", ["charge", ...rules]),
    runShop("refund", ["refund", ...rules]),
    runShop("charge", ["charge", ...rules]),
  ]);
  expect(ruleOf(baseline, "charge:scope.endpoint").status).toBe("pass");
  expect(ruleOf(charge, "charge:scope.endpoint").status).toBe("untested");
  expect(gate(charge, { baseline }).gate).toEqual({ exitCode: 0, blockers: [], known: [] });
  expect(gate(refund, { baseline }).gate).toMatchObject({ exitCode: 0, known: ["refund:carrier.header"] });
  expect(getBlockers(regressed, baseline)).toContainEqual({
    rule: "carrier.header",
    operation: "charge",
    why: "a new failure",
  });
  expect(getBlockers(baseline, refund)).toEqual([]);
  expect(getBlockers(baseline, charge)).toEqual([
    { rule: "carrier.header", operation: "refund", why: "a new failure, of a rule that the baseline did not run" },
  ]);
});

test.for([
  ["replay-sends", "replay.once", "key.valid"],
  ["header-ignored", "carrier.header", "key.valid"],
  ["marker-missing", "replay.marker", "body.field-order"],
  ["replay-is-200", "replay.response", "body.field-order"],
])("with %s, skipping %s does not make %s a new failure", async ([faultName, skippedId, selectedId]) => {
  const [baseline, report] = await Promise.all([
    runFault(faultName, { only: [skippedId, selectedId] }),
    runFault(faultName, { only: [selectedId] }),
  ]);
  expect(having(baseline, "fail")).toEqual([skippedId]);
  expect(having(report, "fail")).toContain(selectedId);
  expect(getBlockers(report, baseline)).toEqual([]);
});

test("a rule may be explained by one that fails in place of a skipped known failure", async () => {
  const only = ["body.field-order", "body.spelling"];
  const baseline = await runFault("marker-missing", { only: ["replay.marker", ...only] });
  const report = await runFault("marker-missing", { only });
  expect([baseline, report].map((run) => ruleOf(run, "body.spelling").status)).toEqual(["pass", "untested"]);
  expect(getBlockers(report, baseline)).toEqual([]);
});

test("a known failure that is skipped does not excuse another bug", async () => {
  const [baseline, report] = await Promise.all([
    runFault("marker-missing", { only: ["replay.marker", "body.field-order"] }),
    runFault("raw-bytes", { only: ["body.field-order"] }),
  ]);
  expect(getBlockers(report, baseline)).toEqual([{ rule: "body.field-order", why: "a new failure" }]);
});

test("--break compares only its fault", async () => {
  const only = ["recovery"];
  const [baseline, otherFault, sameFault, regressed] = await Promise.all([
    runFault("gateway-retried", { only }),
    runFault("gateway-retried", { only, break: "outage@1" }),
    runFault("gateway-retried", { only, break: "lost-reply@1" }),
    runFault("gateway-error-ignored", { only, break: "outage@1" }),
  ]);
  expect(ruleOf(otherFault, "recovery.redelivery").status).toBe("pass");
  expect(gate(otherFault, { baseline, break: "outage@1" }).gate).toMatchObject({
    exitCode: 0,
    notReproduced: ["recovery.redelivery"],
  });
  expect(gate(sameFault, { baseline, break: "lost-reply@1" }).gate).toMatchObject({
    exitCode: 0,
    known: ["replay.once", "recovery.redelivery"],
  });
  expect(getBlockers(regressed, baseline, { break: "outage@1" })).toEqual([
    { rule: "send.first", why: "a new failure, of a rule that the baseline did not run" },
    { rule: "recovery.lost", why: "a new failure" },
  ]);
});
