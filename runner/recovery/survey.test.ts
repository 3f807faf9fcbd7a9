import fc from "fast-check";
import { expect, test } from "vitest";
import { ackOf, sampled } from "./survey.ts";
import { Trace } from "./tracer.ts";

test("a sample keeps to its limit and its order, and has both ends and the delivery", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 400 }), fc.nat(), (length, pick) => {
      const steps = Array.from({ length }, (_, nth) => ({ dependency: nth === pick % length ? "sink" : "DB", nth }));
      const sample = sampled(steps, 40);
      expect(sample).toHaveLength(Math.min(length, 40));
      expect(sample).toEqual(steps.filter((step) => sample.includes(step)));
      expect(sample).toEqual(expect.arrayContaining([steps[0], steps[pick % length], steps.at(-1)]));
    }),
    { seed: 12, numRuns: 60 },
  );
});

test.for([
  ["each call marks its job", ["poll sink mark", "poll sink timer mark", "poll sink mark"], "mark"],
  ["a timer came first in one call", ["poll sink mark", "poll sink timer", "poll sink mark"], "mark"],
  ["only a timer followed, in two calls", ["poll sink timer", "poll sink", "poll sink timer"], undefined],
  ["jobs are marked before they are sent", ["poll mark sink", "poll mark sink", "poll mark sink"], undefined],
])("the step that takes a sent job off its queue, where %s", ([, calls, name]) => {
  const traces = calls.map((steps) => {
    const trace = new Trace({}, "first call");
    for (const step of steps.split(" ")) trace.add(step === "sink" ? "sink" : "DB", step);
    return trace;
  });
  expect(ackOf(traces)?.name).toBe(name);
});
