import { expect } from "vitest";
import { test } from "../../testing/machine.ts";
import { judgeWorkers } from "../../testing/workers/run.ts";

test.for(["redis-atomic", "redis-lock"])("%s passes", async (strategy, { startRedis }) => {
  expect((await judgeWorkers(strategy, (await startRedis()).store)).status).toBe("pass");
});

test.for(["file-check-then-write", "sqlite-check-then-write"])("%s never passes", async (strategy, { needs }) => {
  needs("python3");
  expect(["fail", "untested"]).toContain((await judgeWorkers(strategy)).status);
});

test.for(["file-atomic", "sqlite-atomic"])("%s is untested, with what would decide it", async (strategy, { needs }) => {
  needs("python3");
  expect(await judgeWorkers(strategy)).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("--redis"),
  });
});
