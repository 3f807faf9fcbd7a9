import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Pacer } from "./pacer.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
afterEach(() => void vi.useRealTimers());

/** Asks for each priority in turn, and returns the list of those that have gone so far. */
function ask(pacer, priorities, isAnswered = true) {
  const gone = [];
  for (const priority of priorities) pacer.take(priority).then((done) => [gone.push(priority), isAnswered && done()]);
  return gone;
}

test("a window lets its budget through, less a reserve that only timed calls get", async () => {
  const pacer = new Pacer({ requests: 10, seconds: 60 });
  const [ordinary, timed] = [ask(pacer, Array(12).fill("ordinary")), ask(pacer, Array(3).fill("timed"))];
  await vi.advanceTimersByTimeAsync(59_000);
  expect([ordinary.length, timed.length]).toEqual([8, 2]);
  await vi.advanceTimersByTimeAsync(2000);
  expect([ordinary.length, timed.length]).toEqual([12, 3]);
});

test("nothing goes during a pause, and then timed calls go before repeats, and those before new keys", async () => {
  const pacer = new Pacer();
  pacer.pause(500);
  const gone = ask(pacer, ["ordinary", "repeat", "timed"]);
  await vi.advanceTimersByTimeAsync(499);
  expect([gone.length, pacer.left]).toEqual([0, 0]);
  await vi.advanceTimersByTimeAsync(10);
  expect(gone).toEqual(["timed", "repeat", "ordinary"]);
});

test("only so many calls are in the air at once, timed ones apart", async () => {
  const pacer = Object.assign(new Pacer(), { concurrency: 2 });
  const gone = ask(pacer, ["ordinary", "ordinary", "ordinary", "timed"], false);
  await vi.advanceTimersByTimeAsync(1);
  expect(gone).toEqual(["ordinary", "ordinary", "timed"]);
});
