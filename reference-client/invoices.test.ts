import fc from "fast-check";
import { expect } from "vitest";
import { Bank, HOUR, payout, test } from "../testing/payer-bank.ts";

const twin = payout(1, { id: "po-1b" });
const lines = (...payouts) => payouts.map((one) => JSON.stringify(one)).join("\n");
const refusing = (pay, { metadata }) =>
  metadata.reference === "po-1" ? [400, { message: "bad account" }] : [201, pay()];
const paying = (pay) => [201, pay()];

test("one invoice under two ids in a file is refused by line, and paid twice only with --again", async ({
  bank,
  payer,
  payerCli,
}) => {
  const input = lines(payout(1), payout(2), { ...twin, invoice: "I\u00a01\u200b" });
  expect(await payerCli(["send"], { input })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/line 3: .* as po-1 \(input line 1\)/),
  });
  expect(bank.posts).toEqual([]);
  expect((await payerCli(["send", "--again", "po-1b"], { input })).code).toBe(0);
  expect((await payer().send([payout(1), payout(2), { ...twin, invoice: "I\u00a01\u200b" }])).paid).toHaveLength(3);
  expect([bank.paid().length, (await payer().reconcile()).paidTwice]).toEqual([3, []]);
});

test("an invoice that the journal has is refused under a new id, but not for another supplier", async ({
  bank,
  payer,
}) => {
  await payer().send([payout(1)]);
  await expect(payer().send([payout(2), twin])).rejects.toThrow("already paid, as po-1");
  await expect(payer().send([twin], { again: ["po-1c"] })).rejects.toThrow("not in the batch");
  await payer().send([{ ...twin, supplier: "other" }]);
  expect(bank.paid()).toEqual(["po-1", "po-1b"]);
});

test("an invoice that only the provider has is held back, at one list for the batch", async ({ bank, payer }) => {
  bank.add(payout(1, { id: "by-hand" }));
  bank.add(payout(2, { id: "under-way" }), "pending");
  bank.add(payout(3, { id: "bounced" }), "failed");
  bank.add(payout(9, { metadata: null }));
  const { paid, unfinished } = await payer().send([1, 2, 3, 4].map((n) => payout(n)));
  expect([paid, bank.lists, unfinished[0].reason]).toEqual([["po-3", "po-4"], 1, expect.stringContaining('"by-hand"')]);
  expect((await payer().send([payout(1)], { again: ["po-1"] })).paid).toEqual(["po-1"]);
});

test("an invoice that was paid by hand during an outage is not paid by the replay", async ({ bank, payer }) => {
  bank.onPost = () => undefined;
  await payer().send([payout(1)]);
  bank.onPost = paying;
  bank.add(twin);
  await payer().replay();
  expect(bank.paid()).toEqual(["po-1b"]);
});

test("a failed list holds a new payout back, unless a list has just shown only our own payments", async ({
  bank,
  payer,
}) => {
  const sendWith = async (isListDown, n) => {
    bank.isListDown = isListDown;
    return (await payer().send([payout(n)])).paid.length;
  };
  expect([await sendWith(true, 1), await sendWith(false, 1), await sendWith(true, 2)]).toEqual([0, 1, 1]);
  bank.now += HOUR;
  bank.add(payout(9));
  expect([await sendWith(true, 3), await sendWith(false, 3), await sendWith(true, 4)]).toEqual([0, 1, 0]);
});

test("a refused payout is corrected after a cancel, and no replay pays the original", async ({
  bank,
  payer,
  payerCli,
}) => {
  bank.onPost = refusing;
  await payer().send([payout(1)]);
  await expect(payer().send([twin])).rejects.toThrow("cancel it first");
  expect(await payerCli(["cancel", "po-1"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("po-1 is canceled"),
  });
  await payer().send([twin]);
  bank.onPost = paying;
  await payer().replay();
  expect((await payer().send([payout(1)])).canceled).toEqual(["po-1"]);
  expect(bank.paid()).toEqual(["po-1b"]);
});

test("a format 1 journal with a refused payout and its paid correction does not replay the original", async ({
  bank,
  payer,
  file,
}) => {
  const line = (one, state) => ({ format: 1, payout: one, queuedAt: 0, firstAttemptAt: 0, ...state });
  file("journal.jsonl", lines(line(payout(1), { reason: "refused" }), line(twin, { isPaid: true })));
  bank.add(twin);
  expect((await payer().replay()).unfinished).toMatchObject([
    { id: "po-1", reason: expect.stringMatching(/^duplicate/) },
  ]);
  expect(bank.posts).toEqual([]);
});

test("two payers at once pay an invoice under one of its two ids", async ({ bank, payer }) => {
  bank.isLookupDown = true;
  await payer().send([payout(9)]);
  bank.isLookupDown = false;
  const outcomes = await Promise.all([payer().send([payout(1)]), payer().send([twin])]);
  expect(outcomes.flatMap(({ unfinished }) => unfinished)).toMatchObject([
    { reason: expect.stringMatching(/^duplicate/) },
  ]);
  expect(bank.posts).toHaveLength(1);
});

test("two payers at once cannot give one id to two payouts", async ({ bank, payer }) => {
  const ends = await Promise.allSettled([payer().send([payout(1)]), payer().send([payout(1, { amount: 7 })])]);
  expect([ends.map(({ status }) => status).sort(), bank.posts.length]).toEqual([["fulfilled", "rejected"], 1]);
});

test.for([
  ["never lands", false, { canceled: ["po-1"], paid: [] }],
  ["lands late", true, { paid: ["po-1"] }],
])("cancel keeps the invoice while an attempt is in doubt, which %s", async ([, isLanding, end], { bank, payer }) => {
  let land = () => {};
  bank.onPost = (pay) => {
    land = pay;
  };
  await payer().send([payout(1)]);
  expect((await payer().cancel("po-1")).unfinished).toMatchObject([{ reason: expect.stringContaining("in 4 h") }]);
  await expect(payer().send([twin])).rejects.toThrow("in the queue");
  expect((await payer({ now: () => Date.now() + 9 * HOUR }).replay()).unfinished).toHaveLength(1);

  if (isLanding) land();
  Object.assign(bank, { now: bank.now + 5 * HOUR, isLookupDown: true });
  expect((await payer().replay()).unfinished).toHaveLength(1);
  bank.isLookupDown = false;
  expect(await payer().replay()).toMatchObject(end);
  expect(bank.posts).toHaveLength(1);
});

test("cancel does not undo what is paid, pending, or refused after it was paid", async ({ bank, payer, payerCli }) => {
  bank.onPost = (pay) => pay() && [400, {}];
  await payer().send([payout(1)]);
  Object.assign(bank, { onPost: paying, status: "pending" });
  await payer().send([payout(2)]);
  const { code, stderr } = await payerCli(["cancel", "po-1", "po-2"]);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/po-1 cannot be canceled.*po-2 is not canceled yet: pending/s),
  ]);
  await expect(payer().cancel("po-3")).rejects.toThrow("no payout with the id");
});

test("a cancel that lands between another payer's lookup and its attempt stops that attempt", async ({ payer }) => {
  const sent = [];
  const provider = { send: async (one) => sent.push(one), lookup: async () => [], list: () => [] };
  const canceling = {
    ...provider,
    async *list() {
      await payer({ provider }).cancel("po-1");
      yield* [];
    },
  };
  expect([(await payer({ provider: canceling }).send([payout(1)])).canceled, sent]).toEqual([["po-1"], []]);
});

test("no run of sends, replays, cancels, faults and days pays an invoice twice, or calls an unpaid one paid", async ({
  payer,
  host,
  folder,
}) => {
  const faults = [paying, () => undefined, (pay) => void pay(), () => [400, {}], (pay) => pay() && [400, {}]];
  const step = fc.record({
    command: fc.constantFrom("send", "send", "replay", "cancel"),
    id: fc.constantFrom("a", "b", "c"),
    onPost: fc.constantFrom(...faults),
    status: fc.constantFrom("paid", "pending", "failed"),
    isLookupDown: fc.constantFrom(false, false, true),
    hours: fc.constantFrom(0, 5, 60),
  });
  const banks = [];
  const url = await host((request, response) => banks.at(-1).listener(request, response));
  const holds = async (steps) => {
    const bank = new Bank();
    const state = `${folder}/${banks.push(bank)}`;
    for (const { command, id, hours, ...weather } of steps) {
      Object.assign(bank, weather, { now: bank.now + hours * HOUR });
      const given = { send: [[payout(1, { id })]], replay: [], cancel: [id] }[command];
      const { paid } = await payer({ url, folder: state })
        [command](...given)
        .catch((error) => (error.name === "Problem" ? { paid: [] } : Promise.reject(error)));
      expect(bank.paid()).toEqual(expect.arrayContaining(paid));
      expect(bank.payments.filter(({ status }) => status !== "failed").length).toBeLessThan(2);
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 8 }), holds), { seed: 1, numRuns: 25 });
  expect(banks.filter(({ posts }) => posts.length > 1).length).toBeGreaterThan(2);
});
