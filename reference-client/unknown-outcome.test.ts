import { expect } from "vitest";
import { HOUR, payout, test } from "../testing/payer-bank.ts";

test.for([500, 501, 502, 503, 504])(
  "a %i is an unknown outcome, which no cancel ends at once",
  async (statusCode, { bank, payer }) => {
    bank.onPost = () => [statusCode, { message: "Nothing was paid." }];
    expect((await payer().send([payout(1)])).unfinished).toMatchObject([{ reason: expect.stringMatching(/^unknown/) }]);
    expect((await payer().reconcile()).unconfirmed).toEqual([payout(1)]);
    expect((await payer().cancel("po-1")).unfinished).toMatchObject([
      { reason: expect.stringContaining("may still be paid") },
    ]);
  },
);

test.for(["unknown", "processing", "", null])(
  "a payment with the status %j is held, blocks its invoice, and is reported",
  async (status, { bank, payer, folder }) => {
    bank.status = status;
    bank.onPost = (pay) => pay() && [504, {}];
    await payer().send([payout(1)]);
    bank.now += 25 * HOUR;
    expect((await payer().replay()).unfinished).toMatchObject([{ state: "unclear" }]);
    expect((await payer().reconcile()).unknown).toMatchObject([{ reference: "po-1" }]);
    expect((await payer().cancel("po-1")).unfinished).toMatchObject([{ state: "unclear" }]);
    const replacement = payout(1, { id: "po-1b" });
    await expect(payer().send([replacement])).rejects.toThrow("in the queue");
    expect((await payer({ folder: `${folder}/other` }).send([replacement])).paid).toEqual([]);
    expect(bank.posts).toHaveLength(1);
  },
);

test("a payment that is unknown only while it is in flight ends as paid in the same call", async ({ payer }) => {
  const statuses = ["unknown", "paid"];
  const provider = {
    send: () => Promise.reject(new Error("It must not be sent.")),
    lookup: async (reference) => [{ ...payout(1), id: "pay_1", reference, status: statuses.shift() }],
    list: () => [],
  };
  expect(await payer({ provider, attempts: 2 }).send([payout(1)])).toEqual({ paid: ["po-1"], unfinished: [] });
});

test("reconcile names unknown and pending payouts, and exits 1 until the unknown one is resolved", async ({
  bank,
  payer,
  payerCli,
}) => {
  bank.add(payout(1), "unknown");
  bank.add(payout(2), "pending");
  await payer().send([payout(1), payout(2)]);
  expect(await payerCli(["reconcile"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/1 of unknown outcome.*po-1 \(unknown\)\n.*1 pending at the provider: po-2/),
  });
  bank.payments[0].status = "paid";
  expect((await payerCli(["reconcile"])).code).toBe(0);
});
