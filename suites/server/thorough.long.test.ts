import { expect } from "vitest";
import { storing } from "../../reference-server/faults/fault.ts";
import { test } from "../../testing/machine.ts";
import { findingsOf, having, runReplaced } from "../../testing/targets.ts";

test.concurrent("--thorough passes a correct server, and catches a lock that lapses late", async () => {
  const lapsing = storing((store, { terms }) => ({
    claim: (claim, keepMs) =>
      store
        .claim(claim, keepMs)
        .then((entry) => (!entry?.reply && entry?.ageMs > 12 * terms.waitMs ? undefined : entry)),
  }));
  const config = { rateLimit: { requests: 1500, seconds: 6 } };
  const [correct, late, usual] = await Promise.all([
    runReplaced(undefined, config, { thorough: true }),
    runReplaced(lapsing, config, { thorough: true, only: ["flight.timeout"] }),
    runReplaced(lapsing, config, { only: ["flight.timeout"] }),
  ]);
  expect([correct.verdict, ...findingsOf(correct)]).toEqual(["pass"]);
  expect(correct.requests).toBeGreaterThan(4000);
  expect([late, usual].map((report) => having(report, "fail"))).toEqual([["flight.timeout"], []]);
});
