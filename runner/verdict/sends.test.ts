import { expect, test } from "vitest";
import { bundled } from "../../spec/bundled.ts";
import { historyOf } from "../../testing/histories.ts";
import { judge } from "./judge.ts";

/** What the counts say against one scenario that did this. */
function seenAfter(act, options) {
  const { history, tryOf } = historyOf(["flight.race"], options);
  tryOf(0, (steps) => act({ ...steps, history }));
  return judge(history.events, bundled.xulo.contract).rules[0].scenarios[0].findings.map(({ seen }) =>
    seen.replace(/ \(.*/, ""),
  );
}

/** Each call is "marker key", and is delivered once. */
const sending =
  (calls, delivery) =>
  ({ request, deliver }) => {
    for (const [marker, key] of calls.map((call) => call.split(" "))) {
      request(marker, key);
      deliver(marker, delivery);
    }
  };

test.for([
  [["a k", "a k"], ["The call was sent again under a used key"]],
  [["a k", "b k"], ["Another body was sent under a used key"]],
  [["a k", "a j"], []],
  [["a", "a"], []],
  [["a k", "a j", "a j"], ["The call was sent again under a used key"]],
])("the sends of %j", ([calls, seen]) => {
  expect(seenAfter(sending(calls))).toEqual(seen);
});

test.for([
  [86_000, 1],
  [86_400, 0],
])("a key that is used again after %i s makes %i second sends", ([seconds, count]) => {
  const act = (steps) => [
    sending(["a k"])(steps),
    steps.history.add({ type: "clock", seconds }),
    sending(["a k"])(steps),
  ];
  expect(seenAfter(act)).toHaveLength(count);
});

test("a delivery that failed, or that repeats a forwarded key, is no send", () => {
  for (const delivery of [{ outcome: "failed" }, { key: "forwarded" }])
    expect(seenAfter(sending(["a k", "a k"], delivery))).toEqual([]);
});

test("one send is as many deliveries as the control call made", () => {
  const act = (steps) => {
    steps.history.add({ type: "control", shape: "plain", marker: "c" });
    sending(["c j", "c", "a k", "a k"])(steps);
  };
  expect(seenAfter(act)).toEqual([]);
});

test("a missing send is a finding, unless a wrong reply or the target's loss explains it", () => {
  const missing = (more) => seenAfter((steps) => [steps.request("a", "k"), steps.expectSends("a", 1), more?.(steps)]);
  expect(missing()).toEqual(["A call was answered as done, and was never sent"]);
  expect([missing(({ find }) => find()), missing(({ history }) => history.add({ type: "loss", message: "" }))]).toEqual(
    [["that"], []],
  );
});

test("a refused call that is sent is a finding", () => {
  expect(seenAfter((steps) => [sending(["a k"])(steps), steps.expectSends("a", 0)])).toEqual([
    "The refused call was sent anyway",
  ]);
});

test("of what `effects` gave, the most counts, and the sink's deliveries do not", () => {
  const withCounts = (counts) =>
    seenAfter(
      (steps) => [
        sending(["a k", "a k"])(steps),
        ...counts.map((count) => steps.history.add({ type: "count", marker: "a", count })),
      ],
      { counter: "effects" },
    );
  expect([withCounts([2, 0]).length, withCounts([1]).length]).toEqual([1, 0]);
});
