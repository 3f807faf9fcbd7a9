import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { stepTables } from "../../reports/recovery.ts";
import { ONCEPROOF, test } from "../../testing/machine.ts";
import { PASSWORD } from "../../testing/postgres.ts";
import { configOf, correctServices, faultyServices } from "../../testing/recovery/catalogue.ts";
import { findingsOf, having, ruleOf, runConfig } from "../../testing/targets.ts";

const LONG = { timeout: 180_000 };
const RULES = ["recovery", "flight.overtaken"];
const named = (name) => [...faultyServices, ...correctServices].find((one) => one.name === name);

const firstOfEachRule = faultyServices.filter(({ rule }, at) => faultyServices[at - 1]?.rule !== rule);

test.concurrent.for(firstOfEachRule)("$rule is able to fail", async (service, { newDatabase, startRedis }) => {
  const report = await runConfig(await configOf(service, newDatabase, startRedis), { only: [service.rule] });
  expect(ruleOf(report, service.rule)).toMatchObject({ status: "fail" });
});

test.concurrent.for(["xulo", "payouts", "generic"])(
  "the reference server on Redis passes it all, under %s",
  LONG,
  async (contract, { startRedis }) => {
    const config = {
      contract,
      start: `${ONCEPROOF} serve --contract ${contract} --store "$REDIS_URL" --rate-limit off`,
      restart: true,
      sink: "auto",
      dependencies: { REDIS_URL: (await startRedis()).store },
    };
    const report = await run({ config, only: RULES });
    expect(findingsOf(report)).toEqual([]);
    expect(having(report, "pass"), JSON.stringify(stepTables(report))).toHaveLength(7);
  },
);

test(
  "a failure shows the steps, the fault, both sends and a remedy, and its rerun causes just that fault",
  LONG,
  async ({ newDatabase, file, folder, cli }) => {
    const config = file("config.json", await configOf(named("charge-in-transaction"), newDatabase));
    const { code, stdout } = await cli(["run", "--config", config, "--only", "recovery.crash", "--out", "first"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /step: begin.*step: insert into.*step: POST .*sink: send.*killed.*#2 retry -> 201.*sink: send.*inside the key's transaction/s,
    );
    for (const name of ["report.json", "report.html", "report.md"]) {
      const text = readFileSync(join(folder, "first", name), "utf8");
      expect(text).toMatch(/fired/);
      expect(text).not.toContain(PASSWORD);
    }

    const words = /Rerun: onceproof (.*)/.exec(stdout)[1].split(" ");
    expect(words).toContain("crash@3");
    const again = await cli(words);
    expect(again.code).toBe(1);
    expect(again.stdout).toContain("1 of 1 fired");
  },
);

test("a restart that kills nothing leaves crashes untested", LONG, async ({ newDatabase }) => {
  const config = { ...(await configOf(named("one-transaction"), newDatabase)), restart: { run: "true" } };
  expect(ruleOf(await run({ config, only: ["recovery.crash"] }), "recovery.crash")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("never seen down"),
  });
});

test("with no way to end leases, a claim that stays is untested and not shown", LONG, async ({ newDatabase }) => {
  const config = { ...(await configOf(named("claim-never-ends"), newDatabase)), clock: undefined };
  const report = await run({ config, only: ["recovery.resumes"] });
  expect(ruleOf(report, "recovery.resumes").status).toBe("untested");
  expect(report.notShown.join()).toContain("Leases:");
});

test.concurrent.for([
  ["command", { run: "true" }],
  ["statement", { sql: "update idempotency_keys set locked_at = now() where $1::int < 0" }],
])("a clock %s that does nothing ends no lease", LONG, async ([, clock], { newDatabase }) => {
  const config = { ...(await configOf(named("lease-without-key"), newDatabase)), clock };
  const report = await runConfig(config, { only: ["recovery.crash", "recovery.resumes"] });
  expect(ruleOf(report, "recovery.resumes").status).toBe("untested");
  expect(report.notShown.join()).toContain("Leases: `clock` was not seen to move");
});

test.concurrent("a rule that is about every fault is untested if one did not fire", LONG, async ({ newDatabase }) => {
  const config = { ...(await configOf(named("one-transaction"), newDatabase)), restart: { run: "true" } };
  const report = await runConfig(config, { only: ["recovery"] });
  expect(having(report, "pass")).toEqual(["recovery.outage"]);
});

test.concurrent("a send that is lost fails, though `effects` counts its row", LONG, async ({ newDatabase }) => {
  const config = {
    ...(await configOf(named("charge-in-background"), newDatabase)),
    effects: { sql: "select count(*) from orders where reference = $1" },
  };
  expect(having(await runConfig(config, { only: ["recovery.lost"] }), "fail")).toEqual(["recovery.lost"]);
});

test.concurrent.for([0, 100])(
  "a job that its queue may still send is not taken for lost, where a worker marks it done %i ms after its send",
  LONG,
  async (pauseMs, { newDatabase }) => {
    const { start, clock, ...rest } = await configOf(named("job-queue"), newDatabase);
    const config = { ...rest, start: `LEASE_SECONDS=60 PAUSE_MS=${pauseMs} ${start}` };
    expect(
      ruleOf(await runConfig(config, { only: ["recovery.lost"], break: "lost-reply@2" }), "recovery.lost"),
    ).toMatchObject({
      status: "untested",
      reason: expect.stringContaining("its queue may still send it"),
    });
  },
);

test("a dependency that the target never uses is named", LONG, async ({ newDatabase, startRedis }) => {
  const config = await configOf(named("one-transaction"), newDatabase);
  config.dependencies.CACHE_URL = (await startRedis()).store;
  await expect(run({ config })).rejects.toThrow(/CACHE_URL/);
});

test("a --break that is no fault, or names no step, is refused", async () => {
  await expect(run({ break: "fire@1" })).rejects.toThrow(/such as crash@3/);
  await expect(run({ break: "outage@9", only: ["recovery"] })).rejects.toThrow(/outage@9.*outage@1/);
});
