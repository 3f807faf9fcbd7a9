import { expect, test } from "vitest";
import { bundled } from "../../spec/bundled.ts";
import { historyOf } from "../../testing/histories.ts";
import { judge } from "./judge.ts";

const judged = ({ events }, contract = "xulo") => judge(events, bundled[contract].contract);
const statuses = (history, contract) =>
  Object.fromEntries(judged(history, contract).rules.map(({ id, status }) => [id, status]));
const sendingTwice = ({ request, deliver }) => [1, 2].map(() => [request("m", "k"), deliver("m")]);

/** The statuses of rules whose one scenario each did this. */
function statusesOf(acts, contract, options) {
  const { history, tryOf } = historyOf(Object.keys(acts), options);
  for (const [at, act] of Object.values(acts).entries()) tryOf(at, act);
  return Object.values(statuses(history, contract));
}
const finding = (fields) => (trial) => trial.find(fields);
const nothing = () => {};

test("a scenario with no finding passes, one with a finding fails, and one that ended early is untested", () => {
  const { history, tryOf } = historyOf(["key.valid", "key.type", "key.case", "key.length"]);
  tryOf(0);
  tryOf(1, finding());
  tryOf(2, nothing, { untested: "why" });
  expect(Object.values(statuses(history))).toEqual(["pass", "fail", "untested", "untested"]);
});

test("a rule passes without its extras, and not without what it needs", () => {
  const { history, tryOf } = historyOf([
    "scope.app",
    { rule: "scope.app", part: "extra" },
    { rule: "expiry.kept", part: "set-up" },
  ]);
  tryOf(0);
  tryOf(1, nothing, { untested: "no hold" });
  tryOf(2);
  expect(statuses(history)).toEqual({ "scope.app": "pass", "expiry.kept": "untested" });
  expect(judged(history).notes).toEqual(['scope.app passed without "t". no hold']);
});

test.for([
  ["send.first", [], "untested"],
  ["carrier.header", ["key in header"], "untested"],
  ["carrier.header", ["key in body"], "fail"],
  ["replay.once", ["later repeat"], "untested"],
  ["key.valid", ["later repeat"], "fail"],
])("a failure of %s leaves a finding with the traits %j as %s", ([cause, traits, status]) => {
  expect(statusesOf({ [cause]: finding(), "body.different": finding({ traits }) })).toEqual(["fail", status]);
});

test("advice never excuses a must", () => {
  const acts = { "carrier.differ": finding(), "flight.race": finding({ traits: ["two keys"] }) };
  expect([statusesOf(acts, "xulo"), statusesOf(acts, "generic")]).toEqual([
    ["fail", "untested"],
    ["fail", "fail"],
  ]);
});

test("a lost key explains the findings on used keys only where it was seen to be evicted", () => {
  const withTrait = (trait) =>
    statusesOf({ "expiry.kept": finding({ traits: [trait] }), "carrier.header": finding({ traits: ["used key"] }) });
  expect([withTrait("evicted key"), withTrait("used key")]).toEqual([
    ["fail", "untested"],
    ["fail", "fail"],
  ]);
});

test("a detail is charged where it was seen only if its own rule holds", () => {
  const detail = finding({ detail: "replay header" });
  expect(statusesOf({ "replay.marker": finding(), "flight.wait": detail })).toEqual(["fail", "pass"]);
  expect(statusesOf({ "replay.marker": nothing, "flight.wait": detail })).toEqual(["pass", "fail"]);
});

test("two scenarios that stand on each other cannot both hide", () => {
  const { history, tryOf } = historyOf([
    { rule: "key.valid", standsOn: [1] },
    { rule: "key.type", standsOn: [0] },
  ]);
  for (const at of [0, 1]) tryOf(at, finding());
  expect(Object.values(statuses(history))).toContain("fail");
});

test("what was found under a hold that broke is no evidence, but a second send is", () => {
  const underBrokenHold = (act) => (steps) => {
    steps.trial.record({ type: "hold", state: "began" });
    act(steps);
    steps.trial.record({ type: "hold", state: "broke" });
    steps.trial.end({ untested: "it broke" });
  };
  expect([finding(), sendingTwice].flatMap((act) => statusesOf({ "flight.wait": underBrokenHold(act) }))).toEqual([
    "untested",
    "fail",
  ]);
});

test("a second try replaces a first try's findings, and not its second send", () => {
  const after = (first) => {
    const { history, tryOf } = historyOf(["flight.wait"]);
    tryOf(0, first);
    tryOf(0);
    return statuses(history)["flight.wait"];
  };
  expect([after(finding({ mayRetry: true })), after(sendingTwice)]).toEqual(["pass", "fail"]);
});

test("a second send that only a should saw fails the rule that takes them, even if that was left out", () => {
  const rules = [{ id: "replay.once", omission: { status: "untested", reason: "Left out." } }];
  expect(statusesOf({ "body.different": sendingTwice }, "generic", { rules })).toEqual(["fail", "fail"]);
  expect(statusesOf({ "body.different": sendingTwice }, "xulo", { rules })).toEqual(["untested", "fail"]);
});

test("a run with no failure has no verdict if it broke off, or never saw a key honoured", () => {
  const problemAfter = (event, act) => {
    const { history, tryOf } = historyOf(["key.valid"]);
    history.add(event);
    tryOf(0, act);
    return judged(history).problem;
  };
  expect(problemAfter({ type: "loss", message: "It died." })).toBe("It died.");
  expect(problemAfter({ type: "honours", answer: "unclear" })).toContain("not seen to honour a key");
  expect([
    problemAfter({ type: "loss", message: "It died." }, finding()),
    problemAfter({ type: "honours", answer: "yes" }),
  ]).toEqual([undefined, undefined]);
});
