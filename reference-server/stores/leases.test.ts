import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Leases } from "./leases.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const claimOf = (token) => ({ id: token, fingerprint: "f", token });

test("renews through a failure, and stops once the key is no longer held", async () => {
  const renew = vi.fn().mockRejectedValueOnce(new Error("down")).mockResolvedValueOnce(true).mockResolvedValue(false);
  const leases = new Leases(renew, 100);
  leases.keep(claimOf("a"));
  await vi.advanceTimersByTimeAsync(250);
  expect(leases.has("a")).toBe(true);
  await vi.advanceTimersByTimeAsync(1000);
  expect([renew.mock.calls.length, leases.has("a"), vi.getTimerCount()]).toEqual([3, false, 0]);
});

test("never renews a lease that has ended, and closing ends them all", async () => {
  const renew = vi.fn().mockResolvedValue(true);
  const leases = new Leases(renew, 100);
  for (const token of ["a", "b"]) leases.keep(claimOf(token));
  leases.end("a");
  leases.renewAll();
  leases.close();
  await vi.advanceTimersByTimeAsync(1000);
  expect(renew.mock.calls).toEqual([[claimOf("b")]]);
});
