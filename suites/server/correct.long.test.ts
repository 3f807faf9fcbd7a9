import { expect, test } from "vitest";
import { limiter } from "../../reference-server/limit.ts";
import { correctServers } from "../../testing/correct-servers.ts";
import { correctServices } from "../../testing/correct-services.ts";
import { findingsOf, having, runReplaced, runService } from "../../testing/targets.ts";

test("there are at least 15 correct servers unlike ours", () => {
  expect(correctServers.length).toBeGreaterThanOrEqual(15);
});

test.concurrent.for(correctServers)(
  "a server that $name fails no must",
  async ({ replace, config, basePath, untested = [] }) => {
    const report = await runReplaced(replace, { rateLimit: { requests: 450, seconds: 4 }, ...config }, { basePath });
    expect(having(report, "fail", "must"), findingsOf(report).join("\n")).toEqual([]);
    expect(untested).toEqual(expect.arrayContaining(having(report, "untested", "must")));
    expect(report.verdict).toBe(untested.length > 0 ? "partial" : "pass");
  },
);

test.concurrent.for(correctServices)(
  "a service that $name fails no must",
  async ({ app, config, only, untested = [], isAdvised, note = "" }) => {
    const report = await runService(app, config, { only });
    expect(having(report, "fail", isAdvised && "must"), findingsOf(report).join("\n")).toEqual([]);
    const gaps = report.rules.filter(
      ({ level, status, reason }) => level === "must" && status === "untested" && !reason.includes("--only"),
    );
    expect(
      gaps.map(({ id }) => id),
      gaps.map(({ reason }) => reason).join("\n"),
    ).toEqual(untested);
    expect(report.notes.join()).toContain(note);
  },
);

test.concurrent("under a limit of 40 calls in 2 s the verdict is the same, whether or not the config says so", async () => {
  const rateLimit = { requests: 40, seconds: 2 };
  const tight = (clean) => ({ limit: limiter(clean.store, rateLimit) });
  const [paced, unpaced] = await Promise.all([
    runReplaced(tight, { rateLimit }),
    runReplaced(tight, { rateLimit: undefined }),
  ]);
  expect([paced.verdict, unpaced.verdict, ...findingsOf(paced), ...findingsOf(unpaced)]).toEqual(["pass", "pass"]);

  const limited = (report) =>
    report.rules.filter(({ scenarios }) => JSON.stringify(scenarios).includes('"status":429')).map(({ id }) => id);
  expect(limited(paced)).toEqual(["limit.repeat"]);
  expect(limited(unpaced).length).toBeGreaterThan(1);
});
