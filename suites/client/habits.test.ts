import { expect } from "vitest";
import { drill } from "../../api/drill.ts";
import { causesOf, judgeDrills, withHabits } from "../../testing/drills.ts";
import { test } from "../../testing/machine.ts";
import { findingsOf, having, ruleOf } from "../../testing/targets.ts";

test("a client that trusts young keys, takes a 4xx for final and reads the whole list meets every fault, and passes", async () => {
  const report = await drill({ command: withHabits("reads-whole-list") });
  expect([report.verdict, ...having(report, "untested"), ...findingsOf(report), ...report.notes]).toEqual(["pass"]);
  expect(report.notShown.map((line) => line.split(":")[0])).toEqual(["The real clock", "Redis and other stores"]);
});

test.concurrent.for([
  ["timeout-is-unpaid", "client.unknown", "request hangs", /got: no reply$/, 'taken for "not paid"'],
  ["5xx-is-unpaid", "client.unknown", "lasts until", /got: 500, 502, 504, 503$/, 'taken for "not paid"'],
  ["timeout-is-unpaid,own-timeout", "client.unknown", "request hangs", /got: no reply$/, 'taken for "not paid"'],
  ["503-is-unpaid", "client.unknown", "lasts until", /paid twice: 2 .* got: 503$/, 'taken for "not paid"'],
  ["5xx-is-unpaid,stops-at-error", "client.unknown", "lasts until", /got: 500, 502, 504, 503$/, 'taken for "not paid"'],
  ["new-key-after-500", "client.unknown", "first attempt is dropped", /another key.* got: 500$/, "under a new key"],
  ["404-is-none,replays-one", "client.lookup-down", "each payout's lookup", /got: 404$/, 'read as "not found"'],
  ["cut-off-is-unpaid", "client.unknown", "lasts until", /got: reply cut off$/, 'taken for "not paid"'],
  [
    "refused-retry-is-unpaid",
    "client.unknown",
    "a 4xx refuses",
    /got: 400, 402, 404, 408, 422, 401, 403$/,
    'taken for "not paid"',
  ],
  [
    "404-is-none,reads-whole-list",
    "client.lookup-down",
    "each payout's lookup",
    /lookups that got: 404$/,
    'read as "not found"',
  ],
])("%s fails %s", async ([habits, rule, title, seen, cause]) => {
  const report = await judgeDrills({ command: withHabits(habits) }, title);
  expect(causesOf(report)).toEqual({ [rule]: expect.stringContaining(cause) });
  expect(findingsOf(report)).toEqual([expect.stringMatching(seen)]);
});

test.concurrent.for([
  ["new-key-after-500,stops-at-error", "client.key", "own key", "inside the retry loop"],
  ["fixed-backoff", "client.retry-after", "each ask for", "back-off is fixed"],
])("%s fails %s", async ([habits, rule, title, cause]) => {
  const report = await judgeDrills({ command: withHabits(habits) }, title);
  expect(causesOf(report)).toEqual({ [rule]: expect.stringContaining(cause) });
});

test.concurrent.for([
  ["stops-at-error,in-order", "lasts until", {}, "No attempt met these faults: reply cut off"],
  ["timeout-is-unpaid,no-timeout", "request hangs", { stepTimeout: 12 }, "ONCEPROOF_TIMEOUT_MS"],
])("client.unknown is untested for %s, which a fault never reached", async ([habits, title, options, reason]) => {
  const report = await judgeDrills({ command: withHabits(habits), ...options }, "replies are lost", title);
  expect(ruleOf(report, "client.unknown")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining(reason),
  });
});

test.concurrent("a client that waits out its own lock after a kill is not hung", async () => {
  const report = await judgeDrills({ command: withHabits("lease"), stepTimeout: 4 }, "killed just after");
  expect(having(report, "pass")).toEqual(["client.crash"]);
});

test.concurrent("a client that posts to another path is told which", async () => {
  await expect(drill({ command: withHabits("other-path") })).rejects.toThrow(
    "called POST /api/payouts, which the provider payouts does not have",
  );
});
