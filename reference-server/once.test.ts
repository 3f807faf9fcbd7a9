import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fingerprint } from "./fingerprint.ts";
import { once } from "./once.ts";
import { memoryStore } from "./stores/memory.ts";

const TERMS = { waitMs: 60_000, lifetimeMs: 100, keepMs: 150 };
const call = fc.record({ id: fc.constantFrom("a", "b"), fingerprint: fc.constantFrom("x", "y"), fails: fc.boolean() });

test("any sequence of calls and clock jumps agrees with a simple model", async () => {
  const steps = fc.array(fc.oneof(call, fc.constantFrom(1, 49, 50, 99, 100)), { maxLength: 40 });
  const agrees = async (sequence) => {
    let now = 0;
    const [store, model] = [memoryStore(() => now), new Map()];
    for (const [n, step] of sequence.entries()) {
      if (typeof step === "number") {
        now += step;
        continue;
      }
      const reply = { status: step.fails ? 502 : 200, headers: {}, body: `send ${n}` };
      const known = now - model.get(step.id)?.at < TERMS.keepMs ? model.get(step.id) : undefined;
      let expected = { kind: "first", reply };
      if (known && now - known.at >= TERMS.lifetimeMs) expected = { kind: "expired" };
      else if (known) {
        expected =
          known.fingerprint === step.fingerprint ? { kind: "replay", reply: known.reply } : { kind: "other-body" };
      } else if (!step.fails) model.set(step.id, { ...step, at: now, reply });
      expect(await once(store, { ...step, token: `t${n}` }, TERMS, async () => ({ reply, free: step.fails }))).toEqual(
        expected,
      );
    }
    await store.close();
  };
  await fc.assert(fc.asyncProperty(steps, agrees), { seed: 1, numRuns: 300 });
});

test("however calls interleave, a key is sent at most once, and replayed only to its own body", async () => {
  const holds = async (scheduler, calls) => {
    const store = memoryStore(() => 0);
    const keys = {
      ...store,
      ...Object.fromEntries(
        ["claim", "finish", "release"].map((name) => [name, scheduler.scheduleFunction(store[name])]),
      ),
    };
    const sent = [];
    const outcomes = calls.map((one, n) =>
      once(keys, { ...one, token: `t${n}` }, TERMS, async () => {
        await scheduler.schedule(Promise.resolve());
        if (!one.fails) sent.push(one.id);
        return { reply: { status: 200, headers: {}, body: one.id + one.fingerprint }, free: one.fails };
      }),
    );
    for (const [n, { reply }] of (await scheduler.waitFor(Promise.all(outcomes))).entries()) {
      if (reply) expect(reply.body).toBe(calls[n].id + calls[n].fingerprint);
    }
    expect(sent).toEqual([...new Set(sent)]);
    await store.close();
  };
  await fc.assert(fc.asyncProperty(fc.scheduler(), fc.array(call, { maxLength: 8 }), holds), { seed: 2, numRuns: 200 });
});

test("two bodies have one fingerprint just if they are equal as JSON", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(1, "1", 0, false, null, "", "a,b", "a", "b"),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("object"),
    ),
    object: fc.dictionary(fc.constantFrom("a", "b"), tie("value"), { noNullPrototype: true }),
  }));
  const agrees = (a, b) => (fingerprint("/", a) === fingerprint("/", b)) === isDeepStrictEqual(a, b);
  fc.assert(fc.property(value, value, agrees), { seed: 3, numRuns: 5000 });
  expect(fingerprint("/", { a: 1, b: { c: 2, d: 3 } })).toBe(fingerprint("/", { b: { d: 3, c: 2 }, a: 1 }));
});
