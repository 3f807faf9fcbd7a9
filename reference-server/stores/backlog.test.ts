import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Backlog } from "./backlog.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("retries any number of writes with one try a pause, and lands them all afterwards", async () => {
  const [backlog, landed, store] = [new Backlog(), new Set(), { isUp: false, tries: 0 }];
  const write = (n) => async () => {
    store.tries++;
    if (!store.isUp) throw new Error("down");
    landed.add(n);
  };
  const kept = await Promise.all(Array.from({ length: 501 }, (_, n) => backlog.write(write(n), 500)));
  expect(kept.indexOf(false)).toBe(500);

  store.tries = 0;
  await vi.advanceTimersByTimeAsync(10_500);
  // At 100, 300, 700 and 1,500 ms, and then each second.
  expect(store.tries).toBe(13);

  store.isUp = true;
  void backlog.retry();
  await backlog.landed();
  expect([landed.size, vi.getTimerCount()]).toEqual([500, 0]);
});

test("a write that never lands holds up no other, and closing ends its retries", async () => {
  const backlog = new Backlog();
  const later = vi.fn().mockRejectedValueOnce(new Error("down")).mockResolvedValue();
  await backlog.write(() => Promise.reject(new Error("never")), 9);
  await backlog.write(later, 9);
  await vi.advanceTimersByTimeAsync(5000);
  backlog.close();
  expect([later.mock.calls.length, vi.getTimerCount()]).toEqual([2, 0]);
});
