import { expect, test, vi } from "vitest";
import { faults } from "../../reference-server/faults/all.ts";
import { limiter } from "../../reference-server/limit.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import { TryAgain } from "../../runner/scenario/endings.ts";
import { having, ruleOf, runReplaced } from "../../testing/targets.ts";
import { raceRounds } from "./race.ts";

/** Runs `raceRounds` against a correct target, on a simulated clock. `getRound` gives each attempt's conditions. */
async function simulateRounds(getRound, overrides = {}) {
  let nowMs = 0;
  let attemptCount = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => nowMs);
  const stage = {
    isLocal: true,
    contract: { replay: {} },
    learnt: { signs: {}, roundTripMs: 1 },
    has: () => true,
    hasFindings: () => false,
    load: () => ({ spareCalls: Number.POSITIVE_INFINITY, hasRoom: true }),
    check: () => ({ isNotNew: () => true, sentOnce() {} }),
    relation: () => "replay",
    saysNotYet: () => false,
    async race() {
      const { durationMs = 1, gapMs = 0.1, wasLimited = false } = getRound(attemptCount++);
      const reply = { status: 200, headers: {}, wasLimited: false, releasedAtMs: nowMs };
      nowMs += durationMs;
      return [reply, { ...reply, wasLimited, releasedAtMs: reply.releasedAtMs + gapMs }];
    },
    ...overrides,
  };
  const error = await raceRounds(stage, "flight.race", () => []).catch((thrown) => thrown);
  clock.mockRestore();
  if (error) expect([error instanceof TryAgain, error.expected]).toEqual([true, undefined]);
  return { attemptCount, reason: error?.message };
}

test("all 36 rounds are run, however long each takes", async () => {
  expect(await simulateRounds(() => ({ durationMs: 9000 }))).toEqual({ attemptCount: 36 });
});

test("a round whose calls left 5 ms apart is repeated", async () => {
  expect(await simulateRounds((index) => ({ gapMs: index % 2 === 0 ? 5 : 0.1 }))).toEqual({ attemptCount: 72 });
});

test("rounds that are never concurrent do not pass", async () => {
  expect((await simulateRounds(() => ({ gapMs: 5 }))).reason).toMatch(/^Only 0 of 36 .* less busy machine/);
});

test("off loopback, half of the 6 rounds may be staggered, and a note gives their number", async () => {
  const remote = { isLocal: false, note: vi.fn() };
  expect(await simulateRounds((index) => ({ gapMs: index < 3 ? 5 : 0.1 }), remote)).toEqual({ attemptCount: 6 });
  expect(remote.note).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("only 6 rounds"));
  expect((await simulateRounds(() => ({ gapMs: 5 }), remote)).reason).toMatch(/^Only 0 of 6/);
});

test("a target that sheds the calls of most rounds does not pass", async () => {
  const load = () => ({ spareCalls: Number.POSITIVE_INFINITY, sheds: true });
  const { reason } = await simulateRounds((index) => ({ wasLimited: index >= 10 }), { load });
  expect(reason).toMatch(/^Only 10 of 36 .* refused calls/);
});

test("a second try runs only the rounds that the first lacked", async () => {
  const learnt = { signs: {}, roundTripMs: 1 };
  const first = await simulateRounds((index) => ({ gapMs: index < 30 ? 0.1 : 5 }), { learnt });
  expect(first.reason).toMatch(/^Only 30 of 36/);
  expect(await simulateRounds(() => ({}), { learnt, isSecondTry: true })).toEqual({ attemptCount: 6 });
});

test.for([
  ["a first try stops", {}, 1000, /^Only 0 of 36 .*`rateLimit`.*--thorough/],
  ["a second try completes its rounds", { isSecondTry: true }, 1000, /^$/],
  ["a second try that times out does not pass", { isSecondTry: true }, 13_000, /^Only 10 of 36 .*`rateLimit`/],
  ["--thorough has no timeout", { thorough: true }, 13_000, /^$/],
])("near the rate limit, %s", async ([, overrides, durationMs, expectedReason]) => {
  const load = () => ({ spareCalls: 10, hasRoom: true });
  const { reason = "" } = await simulateRounds(() => ({ durationMs }), { load, ...overrides });
  expect(reason).toMatch(expectedReason);
});

/** Never leaves the calls that a first try or the crowd must spare. */
const LOW_LIMIT = { requests: 60, seconds: 0.2 };
const findFault = (name) => faults.find((fault) => fault.name === name).replace;

/** Has the check-then-set race only from the 25th key on, which the first six rounds do not reach. */
const raceOnLateKeys = (clean, settings) => {
  const { store } = findFault("check-then-set")(clean, settings);
  const keyIds = new Set();
  const isLate = (id) => [...keyIds.add(id)].indexOf(id) >= 24;
  return {
    store: { ...store, claim: (claim, keepMs) => (isLate(claim.id) ? store : clean.store).claim(claim, keepMs) },
  };
};

test.for([
  ["a rare race fails", raceOnLateKeys, "fail"],
  ["a correct server passes", undefined, "pass"],
])("under a low rate limit, %s flight.race", async ([, replace, status]) => {
  const report = await runReplaced(replace, { rateLimit: LOW_LIMIT }, { only: ["flight.race"] });
  expect(ruleOf(report, "flight.race").status).toBe(status);
});

test.for([
  ["a cache of 200 keys fails", findFault("cache-evicts"), ["expiry.kept"]],
  ["a correct server passes", undefined, []],
])("under a low rate limit, %s expiry.kept", async ([, replace, failedRules]) => {
  const report = await runReplaced(replace, { rateLimit: LOW_LIMIT }, { only: ["expiry.kept"] });
  expect(having(report, "fail")).toEqual(failedRules);
  expect(ruleOf(report, "expiry.kept").status).not.toBe("untested");
});

test("a crowd of keys that is not completed leaves expiry.kept untested", async ({ onTestFinished }) => {
  const timeout = vi.spyOn(tolerances, "limitedMs", "get").mockReturnValue(0);
  onTestFinished(() => timeout.mockRestore());
  const unlimited = (clean) => ({ limit: limiter(clean.store, false) });
  const report = await runReplaced(unlimited, { rateLimit: LOW_LIMIT }, { only: ["expiry.kept"] });
  expect(ruleOf(report, "expiry.kept")).toMatchObject({
    status: "untested",
    reason: expect.stringMatching(/^250 of the 250 keys .*`rateLimit`/),
  });
});
