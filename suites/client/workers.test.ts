import { expect } from "vitest";
import { test } from "../../testing/machine.ts";
import { judgeWorkers } from "../../testing/workers/run.ts";

test.concurrent.for(["template", "hash"])("a key derived by %s passes", async (strategy) => {
  expect((await judgeWorkers(strategy)).status).toBe("pass");
});

test.concurrent.for(["redis-check-then-write", "redis-check-then-lock"])(
  "%s fails",
  async (strategy, { startRedis }) => {
    const { status, scenarios } = await judgeWorkers(strategy, (await startRedis()).store);
    expect([status, scenarios[0].findings[0].seen]).toEqual(["fail", expect.stringContaining("under another key")]);
  },
);
