import { cpSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { ROOT } from "../testing/machine.ts";
import { test as base, payout } from "../testing/payer-bank.ts";

const createPayout = (id, invoice, amount) => ({ id, supplier: "acme", invoice, amount, currency: "GBP" });

/** `journal-2-states.jsonl` was written by 0.3.0. The bank has the payments that its provider had. */
const test = base.extend({
  storedPayer({ bank, payer, folder }, use) {
    cpSync(`${ROOT}testing/stored/journal-2-states.jsonl`, `${folder}/journal.jsonl`);
    bank.add(createPayout("0007", "0042", 100));
    bank.add(createPayout("7", "42", 100));
    bank.add(createPayout("po-pending", "i2", 102), "pending");
    bank.add(createPayout("0009", "0050", 105));
    return use(payer);
  },
});

test("a format 2 journal opens with every state and every attempt", async ({ bank, storedPayer }) => {
  const damagedLines = [];
  const payer = storedPayer({ now: () => bank.now, onDamage: (lines) => damagedLines.push(...lines) });
  expect(payer.queue().map(({ id, state, reason }) => [id, state, reason.split(":")[0]])).toEqual([
    ["po-pending", "pending", "pending"],
    ["po-unknown", "open", "unknown"],
    ["9", "open", "unknown"],
    ["po-queued", "open", "the lookup failed"],
    ["po-error", "open", "the lookup failed"],
  ]);
  expect(damagedLines).toEqual([]);
  expect(await payer.send([createPayout("0007", "0042", 100), createPayout("po-canceled", "i4", 104)])).toEqual({
    paid: ["0007"],
    canceled: ["po-canceled"],
    unfinished: [],
  });
  // Its attempts have an unknown outcome, so the cancel must wait.
  expect((await payer.cancel("9")).unfinished).toMatchObject([{ reason: expect.stringMatching(/^stopped/) }]);
  expect(bank.posts).toEqual([]);
});

test("a replay of a format 2 journal holds a corrupt payout and a respelled duplicate", async ({
  bank,
  storedPayer,
}) => {
  const { unfinished } = await storedPayer().replay();
  expect(unfinished.map(({ id, reason }) => [id, reason.split(":")[0]])).toEqual([
    ["po-pending", "pending"],
    ["9", "duplicate"],
    ["po-error", "invalid"],
  ]);
  expect(bank.posts.map(({ body }) => body.metadata.reference).sort()).toEqual(["po-queued", "po-unknown"]);
  expect((await storedPayer().reconcile()).paidTwice).toMatchObject([{ invoice: "0042", payments: { length: 2 } }]);
});

test("the payouts of a format 2 journal keep their keys", async ({ bank, storedPayer, folder }) => {
  const storedText = readFileSync(`${folder}/journal.jsonl`, "utf8");
  const payouts = [createPayout("po-unknown", "i3", 103), createPayout("po-queued", "i6", 106)];
  expect((await storedPayer().send(payouts)).paid).toEqual(["po-unknown", "po-queued"]);
  expect(bank.posts.map(({ key }) => key).sort()).toEqual(["payout-po-queued", "payout-po-unknown"]);
  expect(readFileSync(`${folder}/journal.jsonl`, "utf8").startsWith(storedText)).toBe(true);
});

test("a format 3 journal opens with its keys and its duplicate", async ({ bank, payer, folder }) => {
  cpSync(`${ROOT}testing/stored/journal-3.jsonl`, `${folder}/journal.jsonl`);
  bank.add(payout(1));
  bank.add(payout(4), "unknown");
  const storedPayer = payer({ now: () => bank.now, isSameProvider: true });
  expect(storedPayer.queue().map(({ id, state, reason }) => [id, state, reason.split(":")[0]])).toEqual([
    ["po-2", "open", "unknown"],
    ["po-3", "open", "duplicate"],
    ["po-4", "unclear", "unclear"],
  ]);
  expect((await storedPayer.send([payout(1), payout(2)])).paid).toEqual(["po-1", "po-2"]);
  expect(bank.posts.map(({ key }) => key)).toEqual(["invoice-4599b7b2e2df6d115778117d999fd822"]);
});
