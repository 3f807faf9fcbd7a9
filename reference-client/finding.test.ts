import { expect } from "vitest";
import { HOUR, payout, test } from "../testing/payer-bank.ts";

test.for([
  ["failed", "failed"],
  ["canceled", "failed"],
  ["returned", "failed"],
  ["pending", "pending"],
  ["on_hold", "unclear"],
])(
  "the status %s is not paid, in a reply or in a lookup, and is never sent again",
  async ([status, state], { bank, payer }) => {
    bank.status = status;
    bank.add(payout(2));
    const unpaid = { paid: [], unfinished: [{ state }, { state }] };
    expect(await payer().send([payout(1), payout(2)])).toMatchObject(unpaid);
    bank.now += 60 * HOUR;
    expect(await payer().replay()).toMatchObject(unpaid);
    expect(bank.posts).toHaveLength(1);
  },
);

test.for([
  ["a page", () => "<html>Back soon</html>"],
  ["cut off", (payment) => JSON.stringify(payment).slice(0, 40)],
  ["without a status", ({ status, ...payment }) => payment],
  ["another supplier's payment", (payment) => ({ ...payment, supplier: "other" })],
])("a 2xx that is %s leaves the outcome unknown, until a lookup", async ([, change], { bank, payer }) => {
  bank.onPost = (pay) => [200, change(pay())];
  expect(await payer().send([payout(1)])).toMatchObject({
    paid: [],
    unfinished: [{ reason: expect.stringMatching(/^unknown/) }],
  });
  expect([(await payer().replay()).paid, bank.posts.length]).toEqual([["po-1"], 1]);
});

test.for([
  [{ supplier: "other" }, "supplier"],
  [{ amount: 9 }, "amount"],
  [{ currency: "EUR" }, "currency"],
  [{ invoice: "other" }, "invoice"],
  [{ metadata: { reference: "po-1", iban: "GB99" } }, "iban"],
])("a payment under our id with %j is not ours", async ([changes, field], { bank, payer }) => {
  bank.add(payout(1, changes));
  const { paid, unfinished } = await payer().send([payout(1, { iban: "GB01" })]);
  expect([paid, bank.posts]).toEqual([[], []]);
  expect(unfinished).toMatchObject([{ state: "conflict", reason: expect.stringContaining(`with the ${field}`) }]);
});

test("a pending payout ends as the provider ends it, and is not sent again while lookups lose sight of it", async ({
  bank,
  payer,
}) => {
  bank.status = "pending";
  await payer({ concurrency: 1 }).send([payout(1), payout(2)]);
  const payments = bank.payments.splice(0);
  bank.now += 60 * HOUR;
  expect((await payer().replay()).paid).toEqual([]);
  bank.payments = payments.map((payment, at) => ({ ...payment, status: ["paid", "failed"][at] }));
  expect(await payer().replay()).toMatchObject({ paid: ["po-1"], unfinished: [{ id: "po-2", state: "failed" }] });
  expect(bank.posts).toHaveLength(2);
});

test("a paid payout that is returned is flagged, and is paid again only under a new id after a cancel", async ({
  bank,
  payer,
  payerCli,
}) => {
  await payer().send([payout(1)]);
  bank.payments[0].status = "returned";
  expect(await payerCli(["reconcile"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("at the provider: po-1"),
  });
  expect(await payer().send([payout(1)])).toMatchObject({ paid: [], unfinished: [{ state: "failed" }] });
  expect((await payer().cancel("po-1")).canceled).toEqual(["po-1"]);
  expect(await payer().send([payout(1), payout(1, { id: "po-1b" })])).toEqual({
    paid: ["po-1b"],
    canceled: ["po-1"],
    unfinished: [],
  });
  expect(await payer().reconcile()).toMatchObject({ paidTwice: [], unpaid: [], uncanceled: [], different: [] });
});

test("the command exits 1 for a payout that is not paid, and shows the provider's words as text", async ({
  bank,
  payerCli,
}) => {
  bank.status = "\u001b[2J\u009b\n::error::x";
  const { code, stderr } = await payerCli(["send"], { input: JSON.stringify(payout(1)) });
  expect([code, stderr]).toEqual([1, expect.stringContaining("0 paid, 1 in the dead letter queue")]);
  expect(stderr.replaceAll("\nonceproof", "").trim()).not.toMatch(/\p{Cc}/u);
});
