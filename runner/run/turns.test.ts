import { expect, test } from "vitest";
import { turnsOf } from "./turns.ts";

const ALL = [
  { alone: "rate limit" },
  { alone: "clock" },
  {},
  { alone: "process" },
  { isSlow: true },
  { alone: "keys" },
  {},
].map((scenario) => ({ scenario }));
const outline = (means, all = ALL) =>
  turnsOf(all, means).map(
    ({ alone, isSlow, scenarios, countsFirst }) =>
      `${countsFirst ? "count, " : ""}${alone ?? (isSlow ? "slow" : scenarios.length)}`,
  );

test("slow scenarios start first, and what spoils the most comes last", () => {
  expect(outline({ apps: 1, hasEffects: false })).toEqual([
    "slow",
    "2",
    "keys",
    "count, process",
    "clock",
    "count, rate limit",
  ]);
});

test("a second app's rate limit is used up beside the slow scenarios", () => {
  expect(
    turnsOf(ALL, { apps: 2, hasEffects: false })
      .map(({ alone, besideSlow }) => besideSlow && alone)
      .filter(Boolean),
  ).toEqual(["rate limit"]);
});

test("`effects` is read before the clock moves, and a turn with no scenario is left out", () => {
  expect(outline({ apps: 1, hasEffects: true }, [{ scenario: { alone: "clock" } }])).toEqual(["count, clock"]);
});
