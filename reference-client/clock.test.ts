import { expect } from "vitest";
import { HOUR, payout, test } from "../testing/payer-bank.ts";

/** Pays with the reply lost, and takes the lookups down. */
async function loseReply(bank, send) {
  bank.onPost = (pay) => {
    pay();
    bank.isLookupDown = true;
  };
  await send();
  bank.onPost = (pay) => [201, pay()];
}

test.for([
  { localHours: 1, providerHours: 1, hasDate: true, posts: 2 },
  { localHours: -5, providerHours: 1, hasDate: true, posts: 2 },
  { localHours: 1, providerHours: 60, hasDate: true, posts: 1 },
  { localHours: 60, providerHours: 1, hasDate: true, posts: 1 },
  { localHours: 1, providerHours: -1, hasDate: true, posts: 1 },
  { localHours: 1, providerHours: 1, hasDate: false, posts: 1 },
])(
  "$localHours h later here and $providerHours h by the provider (Date: $hasDate), a blind replay makes $posts posts in all",
  async ({ localHours, providerHours, hasDate, posts }, { bank, payer }) => {
    bank.hasDate = hasDate;
    await loseReply(bank, () => payer({ now: () => 0 }).send([payout(1)]));
    bank.now += providerHours * HOUR;
    await payer({ now: () => localHours * HOUR }).replay();
    expect([bank.posts.length, bank.paid()]).toEqual([posts, ["po-1"]]);
  },
);

test("ONCEPROOF_NOW that was left set neither pays twice nor hides a payout's age", async ({ bank, payerCli }) => {
  const env = { ONCEPROOF_NOW: new Date(bank.now).toISOString() };
  bank.onPost = (pay) => pay() && [400, {}];
  await payerCli(["send"], { env, input: JSON.stringify(payout(1)) });
  Object.assign(bank, { now: bank.now + 60 * HOUR, isLookupDown: true });
  expect(await payerCli(["replay"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ONCEPROOF_NOW is 60 h behind"),
  });
  const { ageSeconds, isProtected } = JSON.parse((await payerCli(["queue"], { env })).stdout);
  expect([Math.round(ageSeconds / 3600), isProtected, bank.posts.length]).toEqual([60, false, 1]);
});
