import { expect, test } from "vitest";
import { limiter } from "../../reference-server/limit.ts";
import { bundled } from "../../spec/bundled.ts";
import { findingsOf, ruleOf, runReplaced } from "../../testing/targets.ts";

test.concurrent.for(Object.keys(bundled))("the reference server passes the %s contract", async (contract) => {
  const report = await runReplaced(undefined, { contract });
  expect([report.verdict, ...findingsOf(report)]).toEqual(["pass"]);
});

test.concurrent.for([
  ["is higher than the config says", { requests: 150, seconds: 3 }, "pass"],
  ["is off", false, "untested"],
])("a rate limit that %s is no failure", async ([, real, status]) => {
  const replace = (clean) => ({ limit: limiter(clean.store, real) });
  const report = await runReplaced(
    replace,
    { rateLimit: { requests: 50, seconds: 3 }, sink: undefined },
    { only: ["limit"] },
  );
  expect(ruleOf(report, "limit.repeat").status).toBe(status);
});

test.concurrent("the plan's count of real sends is about right", async () => {
  let sends = 0;
  const counting = ({ gateway }) => ({ gateway: (content) => gateway(content).then(() => void sends++) });
  const { plan } = await runReplaced(counting, { clock: undefined });
  expect(Math.abs(plan.sends - sends) / sends).toBeLessThan(0.2);
});

test.concurrent("no call changes the app or the audience, or addresses anyone but the recipients", async () => {
  const bodies = [];
  const watching = (clean) => ({
    validate: (call) => clean.validate(bodies[bodies.push(structuredClone(call.body)) - 1] && call),
  });
  const apps = [
    { id: "app-a", key: "demo-key-a", recipients: ["qa-1", "qa-2", "qa-3"] },
    { id: "app-b", key: "demo-key-b" },
  ];
  expect((await runReplaced(watching, { apps })).verdict).toBe("pass");
  const seen = (pick) => [...new Set(bodies.flatMap(pick))].sort();
  expect(seen(({ include_external_ids = [] }) => include_external_ids)).toEqual(["qa-1", "qa-2"]);
  expect(seen(({ app_id }) => app_id)).toEqual(["app-a", "app-b"]);
  expect(seen(({ included_segments = [] }) => included_segments)).toEqual(["qa"]);
  expect(
    bodies.filter((body) => !body.include_external_ids?.length && !body.included_segments && !body.filters),
  ).toEqual([]);
});
