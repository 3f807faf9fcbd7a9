import { expect, test } from "vitest";
import { gate } from "./gate.ts";
import { gateSection } from "./text-verdict.ts";

const WRONG_STATUS = { expected: "repeat: 409", seen: "500" };
const OTHER_STATUS = { expected: "repeat: 409", seen: "400" };
const EXTRA_SEND = { expected: "sends once", seen: "twice", harm: "extra send" };
const LOST_SEND = { expected: "sends once", seen: "never", harm: "lost send" };
const EVENTS = [{ type: "exchange" }];

function createRule(id, status, { findings = [], reason, title = `scenario of ${id}`, level = "must" } = {}) {
  return { id, level, status, reason, scenarios: [{ title, status, reason, findings, events: EVENTS }] };
}
const createPassed = (id, options) => createRule(id, "pass", options);
const createFailed = (id, findings, options) => createRule(id, "fail", { findings, ...options });
const createInconclusive = (id, options) => createRule(id, "untested", { reason: "A timeout expired.", ...options });
const createExplained = (id, causeId) =>
  createRule(id, "untested", { reason: `Not judged, because ${causeId} failed.` });
const createOmitted = (id, reason, status = "untested") => ({ id, level: "must", status, reason, scenarios: [] });
const createLeftOut = (id) => createOmitted(id, "Left out by --only.");

const HEAD = { version: "0.4.0", seed: 1, capabilities: ["count"] };
const OLDER = { version: "0.3.0" };

function gateRules(baselineRules, rules, baselineHead = {}, options = {}) {
  return gate({ ...HEAD, rules }, { baseline: { ...HEAD, ...baselineHead, rules: baselineRules }, ...options });
}

test.for([
  ["a rule that passed is left out", [createPassed("key.case")], [createLeftOut("key.case")]],
  ["a known failure is left out", [createFailed("key.case", [LOST_SEND])], [createLeftOut("key.case")]],
  [
    "a race has another wrong status",
    [createFailed("flight.race", [EXTRA_SEND])],
    [createFailed("flight.race", [EXTRA_SEND, WRONG_STATUS])],
  ],
  [
    "another seed gives another wrong status",
    [createFailed("key.case", [WRONG_STATUS])],
    [createFailed("key.case", [OTHER_STATUS])],
    { seed: 2 },
  ],
  [
    "a finding has the same code and other words",
    [createFailed("send.failed", [{ ...WRONG_STATUS, code: "server-error-stored" }])],
    [createFailed("send.failed", [{ ...OTHER_STATUS, code: "server-error-stored" }])],
  ],
  [
    "the rule that an extra send was charged from is left out",
    [
      createFailed("replay.once", [EXTRA_SEND], { title: "a race (from flight.race)" }),
      createFailed("flight.race", [EXTRA_SEND], { title: "a race" }),
    ],
    [createPassed("replay.once"), createLeftOut("flight.race")],
  ],
  [
    "a left-out rule is charged with the extra send that it explained in the baseline",
    [createFailed("replay.once", [EXTRA_SEND]), createExplained("key.valid", "replay.once")],
    [
      createFailed("replay.once", [EXTRA_SEND], { title: "scenario of key.valid (from key.valid)" }),
      createFailed("key.valid", [EXTRA_SEND]),
      createLeftOut("key.case"),
    ],
  ],
  [
    "a release charges a should's extra send to a must too",
    [createPassed("replay.once"), createFailed("flight.race", [EXTRA_SEND])],
    [
      createFailed("replay.once", [EXTRA_SEND], { title: "a race (from flight.race)" }),
      createFailed("flight.race", [EXTRA_SEND]),
    ],
    OLDER,
  ],
  [
    "a release renames a rule",
    [createFailed("key.old-name", [LOST_SEND], { title: "two keys" })],
    [createFailed("key.case", [LOST_SEND], { title: "two keys" })],
    OLDER,
  ],
  [
    "a new rule explains a known failure",
    [createFailed("client.crash", [EXTRA_SEND])],
    [createExplained("client.crash", "client.rerun"), createFailed("client.rerun", [EXTRA_SEND])],
    OLDER,
  ],
  [
    "a release no longer explains a failure by a known one",
    [createFailed("carrier.body", [EXTRA_SEND]), createExplained("carrier.switch", "carrier.body")],
    [createFailed("carrier.body", [EXTRA_SEND]), createFailed("carrier.switch", [WRONG_STATUS])],
    OLDER,
  ],
  [
    "a release drops a rule from the contract",
    [createPassed("send.failed")],
    [createOmitted("send.failed", "No such rule.", "not-applicable")],
    OLDER,
  ],
  [
    "a release cannot judge a should",
    [createPassed("key.case")],
    [createInconclusive("key.case", { level: "should" })],
    OLDER,
  ],
])("the gate stays open if %s", ([, baselineRules, rules, baselineHead]) => {
  expect(gateRules(baselineRules, rules, baselineHead).gate.blockers).toEqual([]);
});

test.for([
  ["a race passes", "flight.race", createPassed("flight.race")],
  ["its scenario is inconclusive", "key.case", createInconclusive("key.case")],
  ["its scenario is not run", "key.case", createPassed("key.case", { title: "another scenario" })],
  ["it passes in another release", "key.case", createPassed("key.case"), OLDER],
])("a known failure is listed as not reproduced if %s", ([, id, rule, baselineHead]) => {
  const report = gateRules([createFailed(id, [EXTRA_SEND])], [rule], baselineHead);
  expect(report.gate).toEqual({ exitCode: 0, blockers: [], known: [], notReproduced: [id] });
  expect(gateSection(report).at(-1).text).toContain(`did not recur: ${id}.`);
});

test.for([
  ["a rule that is new fails", [], [createFailed("key.case", [WRONG_STATUS])], "did not run", OLDER],
  ["a rule that passed fails", [createPassed("key.case")], [createFailed("key.case", [WRONG_STATUS])], "new", OLDER],
  [
    "a must that passed is inconclusive",
    [createPassed("key.case")],
    [createInconclusive("key.case")],
    "untested",
    OLDER,
  ],
  [
    "a known failure is fixed in a filtered run",
    [createFailed("key.case", [LOST_SEND])],
    [createPassed("key.case"), createLeftOut("key.type")],
    "stale",
  ],
  [
    "a race has a new harm",
    [createFailed("flight.race", [EXTRA_SEND])],
    [createFailed("flight.race", [LOST_SEND])],
    "in a way",
  ],
  [
    "a finding has another code",
    [createFailed("send.failed", [WRONG_STATUS])],
    [createFailed("send.failed", [{ ...WRONG_STATUS, code: "server-error-stored" }])],
    "in a way",
  ],
  [
    "a rule has the harm that only another rule had",
    [createFailed("key.case", [WRONG_STATUS]), createFailed("flight.race", [EXTRA_SEND])],
    [createFailed("key.case", [EXTRA_SEND]), createFailed("flight.race", [EXTRA_SEND])],
    "in a way",
    OLDER,
  ],
  [
    "a rule that passed fails, and explains a known failure",
    [createPassed("replay.once"), createFailed("flight.race", [EXTRA_SEND])],
    [createFailed("replay.once", [EXTRA_SEND]), createExplained("flight.race", "replay.once")],
    "new",
    OLDER,
  ],
  [
    "a new rule explains a known failure, and has a new harm",
    [createFailed("client.crash", [EXTRA_SEND])],
    [createFailed("client.rerun", [LOST_SEND]), createExplained("client.crash", "client.rerun")],
    "new",
    OLDER,
  ],
  [
    "a rule that passed beside a known failure is now explained by it",
    [createPassed("flight.race"), createFailed("replay.once", [EXTRA_SEND])],
    [createExplained("flight.race", "replay.once"), createFailed("replay.once", [EXTRA_SEND])],
    "untested",
  ],
  [
    "a rule still fails after the failure that explained it is fixed",
    [createExplained("key.case", "replay.once"), createFailed("replay.once", [EXTRA_SEND])],
    [createFailed("key.case", [EXTRA_SEND]), createPassed("replay.once")],
    "new",
    OLDER,
  ],
  [
    "a known failure is inconclusive for want of a capability",
    [createFailed("key.case", [LOST_SEND])],
    [createInconclusive("key.case")],
    "untested",
    { capabilities: ["count", "hold"] },
  ],
  [
    "a rule no longer applies for want of a capability",
    [createPassed("durable.replicas")],
    [createOmitted("durable.replicas", "There is one URL.", "not-applicable")],
    "untested",
    { ...OLDER, capabilities: ["count", "replicas"] },
  ],
])("the gate closes if %s", ([, baselineRules, rules, why, baselineHead]) => {
  expect(gateRules(baselineRules, rules, baselineHead).gate.blockers).toEqual([
    { rule: rules[0].id, why: expect.stringContaining(why) },
  ]);
});

test("a known finding may show in another scenario of its rule", () => {
  const createWaitRule = (lateFindings) => ({
    ...createFailed("flight.wait", []),
    scenarios: [
      { title: "early", status: "fail", findings: [EXTRA_SEND, WRONG_STATUS] },
      { title: "late", status: lateFindings.length > 0 ? "fail" : "pass", findings: lateFindings },
    ],
  });
  const getExitCode = (lateFindings) => gateRules([createWaitRule([])], [createWaitRule(lateFindings)]).gate.exitCode;
  expect(getExitCode([EXTRA_SEND, WRONG_STATUS])).toBe(0);
  expect(getExitCode([OTHER_STATUS])).toBe(1);
});

test("--break excuses only the rules about injected faults for being untested", () => {
  const ids = ["recovery.crash", "flight.overtaken", "key.case"];
  const baselineRules = ids.map((id) => createPassed(id));
  const rules = ids.map((id) => createInconclusive(id));
  const { blockers } = gateRules(baselineRules, rules, {}, { break: "outage@1" }).gate;
  expect(blockers.map(({ rule }) => rule)).toEqual(["key.case"]);
});

test("--complete still refuses a must that is left out", () => {
  const { blockers } = gateRules([createPassed("key.case")], [createLeftOut("key.case")], {}, { complete: true }).gate;
  expect(blockers).toEqual([{ rule: "key.case", why: expect.stringContaining("--complete") }]);
});
