import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { drill } from "../../api/drill.ts";
import { clientFaults } from "../../reference-client/faults.ts";
import { causesOf, judgeDrills, shell } from "../../testing/drills.ts";
import { ROOT, test } from "../../testing/machine.ts";
import { findingsOf } from "../../testing/targets.ts";

const [KEYS, LOST, LATE_REPLAY, LOOKUP_DOWN] = [
  "own key",
  "replies are lost",
  "just after they expired",
  "back an hour",
];
/** For each fault, words from its likely cause, and the drills to run. Any drill after the first must not be blamed. */
const CAUGHT = {
  "key-per-attempt": ["inside the retry loop", KEYS, "same body"],
  "key-per-process": ["by each process", KEYS],
  "key-per-supplier": ["two payouts can share", KEYS],
  "retry-without-key": ["left out", KEYS],
  "date-in-key": ["the date", "keeps its key"],
  "time-in-body": ["timestamp", "same body"],
  "ignores-retry-after": ["back-off", "each ask for"],
  "timeout-is-success": ["taken for paid", LOST, LATE_REPLAY],
  "timeout-is-failure": ["under a new key", "first attempt gets no reply"],
  "never-replays": ["passes it over", LOST],
  "blind-replay": ["without a lookup", LATE_REPLAY, "near the end", "a 4xx refuses"],
  "age-from-last-try": ["from the last try", LATE_REPLAY],
  "failed-lookup-is-none": ["not found", LOOKUP_DOWN],
  "refused-lookup-is-none": ["not found", "each payout's lookup"],
  "forgets-in-a-crash": ["not looked up", "killed just after"],
  "forgets-after-three-days": ["expires or is pruned", "ten days"],
  "key-per-worker": ["Each worker", "two processes"],
  "new-reference": ["not its id", "four currencies"],
  "one-currency": ["request's currency", "four currencies"],
  "first-page-only": ["first page", "three pages"],
  "grouped-by-reference": ["grouped by", "three pages"],
  "grouped-by-invoice-alone": ["grouped by", "three pages"],
  "no-margin": ["no margin", "near the end"],
  "shows-age-from-last-try": ["overwritten", "queue is shown"],
};

test.concurrent.for(clientFaults)("$name fails $rule", async ({ name, rule }) => {
  const [cause, ...drills] = CAUGHT[name];
  expect(causesOf(await judgeDrills({ fault: name }, ...drills))).toEqual({ [rule]: expect.stringContaining(cause) });
});

test.concurrent("a failure names only what happened", async () => {
  const failureOf = async (fault, drill) =>
    (await judgeDrills({ fault }, drill)).rules.find(({ status }) => status === "fail");
  expect((await failureOf("timeout-is-success", LOST)).advice.cause).not.toContain("clock");
  const { scenarios } = await failureOf("refused-lookup-is-none", "each payout's lookup");
  expect(scenarios[0].findings[0].seen).toMatch(/after lookups that got: 4\d\d(, 4\d\d)*$/);
});

test.concurrent("a client gets only PATH, HOME and what --env names, and one that never calls us gets one minor unit", async ({
  cli,
  folder,
}) => {
  const command = shell("env > seen; cat >> given; echo $TOKEN >&2");
  const { code, stderr } = await cli(["client", "--env", "TOKEN", "--", ...command], {
    env: { TOKEN: "passed-on", LIVE_KEY: "kept-back" },
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining("never called our provider")]);
  expect(stderr).not.toContain("passed-on");
  const names = readFileSync(`${folder}/seen`, "utf8")
    .match(/^\w+(?==)/gm)
    .filter((name) => !/^(ONCEPROOF_|PWD|SHLVL|_$)/.test(name));
  expect(names.sort()).toEqual(["HOME", "PATH", "TOKEN"]);
  expect(JSON.parse(readFileSync(`${folder}/given`, "utf8"))).toMatchObject({ amount: 1 });
  expect(await cli(["client", "--", "no-such-program"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ENOENT"),
  });
});

test.concurrent("a client that hangs is stopped and reported, one drill at a time if asked", async () => {
  const report = await drill({
    command: shell(`[ $1 = reconcile ] && sleep 600; node ${ROOT}testing/drill-client.js plain $1`),
    only: ["client.reconcile"],
    stepTimeout: 5,
    serial: true,
  });
  expect(findingsOf(report)).toEqual([expect.stringContaining("it hung: `reconcile` was stopped after 5 s")]);
});
