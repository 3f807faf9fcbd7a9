import { createClient } from "redis";
import { expect } from "vitest";
import { drill } from "../../api/drill.ts";
import { findLibfaketime } from "../../runner/target/faketime.ts";
import { causesOf, judgeDrills, runIncident, withHabits } from "../../testing/drills.ts";
import { ROOT, test } from "../../testing/machine.ts";
import { having, ruleOf } from "../../testing/targets.ts";

const nearTheEnd = (habits, clock) => judgeDrills({ command: withHabits(habits), clock }, "near the end");

test.concurrent.for(["real-clock", "real-clock,no-queue"])(
  "%s is untested until faketime moves its clock",
  async (habits, { needs }) => {
    needs("libfaketime", findLibfaketime());
    const unmoved = await nearTheEnd(habits);
    expect(ruleOf(unmoved, "client.margin")).toMatchObject({
      status: "untested",
      reason: expect.stringContaining("--clock"),
    });
    expect(unmoved.notShown[0]).toContain("it did not move");
    expect(having(await nearTheEnd(habits, "faketime"), "pass")).toEqual(["client.margin"]);
  },
);

test.concurrent("a clock command counts only if it moves the client's clock", async () => {
  const by = async (clock) => ruleOf(await nearTheEnd("real-clock", clock), "client.margin");
  expect(await by('echo $ONCEPROOF_ADVANCE_SECONDS >> "$ONCEPROOF_STATE/ahead"')).toMatchObject({ status: "pass" });
  expect(await by("true")).toMatchObject({ status: "untested", reason: expect.stringContaining("did not move") });
  await expect(by("exit 3")).rejects.toThrow("The --clock command exited with code 3");
});

test.concurrent.for(["plain", "script"])(
  "a TTL that is set the %s way is aged, and no older key is touched",
  async (way, { startRedis, keep }) => {
    const { store } = await startRedis();
    const redis = await createClient({ url: store })
      .on("error", () => {})
      .connect();
    await keep({ stop: () => redis.destroy() });
    for (const key of ["paid:earlier", "paid:count"]) await redis.set(key, "1", { EX: 1000 });
    const report = await drill({
      command: ["node", `${ROOT}testing/ttl-client.js`, way],
      only: ["client.rerun"],
      redis: store,
    });
    expect(causesOf(report)).toEqual({ "client.rerun": expect.stringContaining("as with a TTL") });
    expect((await redis.keys("*")).sort()).toEqual(["paid:count", "paid:earlier"]);
    expect(await redis.ttl("paid:count")).toBeGreaterThan(900);
    expect(report.notShown.at(-1)).toContain("keys that were there before");
  },
);

test("a Redis off loopback, or under TLS, is refused before anything runs", async () => {
  const refusal = (redis) => drill({ command: ["false"], redis });
  await expect(refusal("redis://cache.invalid")).rejects.toThrow("pass --allow-remote");
  await expect(refusal("rediss://127.0.0.1:1")).rejects.toThrow("--redis takes a URL");
});

test.concurrent.for([
  ["blind", 229],
  ["careful", 0],
])("the %s BullMQ worker pays %i twice", { timeout: 180_000 }, async ([name, paidTwice], { needs, startRedis }) => {
  needs("libfaketime", findLibfaketime());
  const command = ["node", `${ROOT}examples/bullmq-worker/${name}.js`];
  const ledger = await runIncident({
    command,
    provider: "stripe",
    clock: "faketime",
    redis: (await startRedis()).store,
  });
  expect(ledger).toMatchObject({ payouts: 380, paidTwice, unpaid: 0, unaccounted: 0 });
});
