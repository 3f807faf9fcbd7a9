import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Pacer } from "../http/pacer.ts";
import { race } from "./race.ts";

test("racers count against the rate limit from their replies on, since the target may read them late", async () => {
  const pacer = new Pacer({ requests: 4, seconds: 0.01 });
  const racer = {
    fields: { app: 0 },
    prepare() {},
    send: (_, { gate }) => gate().then(() => sleep(40, { status: 200 })),
  };
  expect(await race({ callers: [{ pacer }], keepsAlive: true }, [racer, racer])).toMatchObject([
    { status: 200 },
    { status: 200 },
  ]);
  expect(pacer.left).toBe(2);
  await expect.poll(() => pacer.left).toBe(4);
  pacer.close();
});

test("the release times show a delay between two racers' last bytes", async () => {
  const pacer = new Pacer();
  const blockThread = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  const racer = { fields: { app: 0 }, prepare() {}, send: (_, { gate }) => gate().then(blockThread) };
  const [first, second] = await race({ callers: [{ pacer }], keepsAlive: true }, [racer, racer]);
  expect(second.releasedAtMs - first.releasedAtMs).toBeGreaterThan(15);
  pacer.close();
});
