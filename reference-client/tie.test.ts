import { cpSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { ROOT } from "../testing/machine.ts";
import { Bank, payout, test } from "../testing/payer-bank.ts";

const ROTATED = { apiKey: "sk_second_key" };

test("a sandbox journal is refused by live, at another URL or under another key", async ({ bank, payer, host }) => {
  await payer().send([payout(1)]);
  const live = new Bank();
  live.add(payout(9));
  await expect(payer({ url: await host(live.listener) }).send([payout(1), payout(2)])).rejects.toThrow(
    `made against ${bank.url}`,
  );
  bank.payments = [];
  await expect(payer(ROTATED).replay()).rejects.toThrow("another API key");
  expect([live.posts.length, bank.posts.length]).toEqual([0, 1]);
});

test("a rotated key and a new port are recognised by the payments, and no key is stored", async ({
  bank,
  payer,
  host,
  folder,
}) => {
  await payer().send([payout(1)]);
  expect((await payer(ROTATED).send([payout(2)])).paid).toEqual(["po-2"]);
  expect((await payer({ url: await host(bank.listener) }).send([payout(1), payout(3)])).paid).toEqual(["po-1", "po-3"]);
  expect(bank.paid()).toEqual(["po-1", "po-2", "po-3"]);
  expect(readFileSync(`${folder}/journal.jsonl`, "utf8")).not.toMatch(/first_key|second_key/);
});

test("with no payment to go by, another key takes --same-provider, once", async ({ bank, payer, payerCli }) => {
  bank.onPost = () => undefined;
  await payer().send([payout(1)]);
  bank.onPost = (pay) => [201, pay()];
  const env = { ONCEPROOF_API_KEY: ROTATED.apiKey };
  expect(await payerCli(["replay"], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--same-provider"),
  });
  expect((await payerCli(["replay", "--same-provider"], { env })).code).toBe(0);
  expect((await payer(ROTATED).send([payout(1)])).paid).toEqual(bank.paid());
});

test("a wrong key that reached nothing does not tie the journal", async ({ bank, payer }) => {
  bank.isLookupDown = true;
  await payer({ apiKey: "typo" }).send([payout(1)]);
  bank.isLookupDown = false;
  expect((await payer().replay()).paid).toEqual(["po-1"]);
});

test("a provider that has lost a payment is not said to have paid it, and is not sent it again", async ({
  bank,
  payer,
}) => {
  await payer().send([payout(1)]);
  bank.payments = [];
  expect(await payer().send([payout(1)])).toMatchObject({ paid: [], unfinished: [{ state: "unclear" }] });
  await payer().replay();
  expect(bank.posts).toHaveLength(1);
});

test("a journal of format 1 is believed only by a provider that has its payments", async ({ bank, payer, folder }) => {
  const stored = `${ROOT}testing/stored/journal-1.jsonl`;
  cpSync(stored, `${folder}/journal.jsonl`);
  await expect(payer().send([payout(1)])).rejects.toThrow("does not have its payment of po-1");
  bank.isListDown = true;
  await expect(payer().send([payout(1)])).rejects.toThrow("list could not be read");

  bank.isListDown = false;
  bank.add(payout(1));
  // Its file may have had fields that format 1 dropped. An attempted payout keeps the body that it had.
  expect((await payer().send([1, 2].map((n) => payout(n, { iban: "GB01" })))).paid).toEqual(["po-1", "po-2"]);
  expect(bank.posts.map(({ key, body }) => [key, body.metadata])).toEqual([
    ["payout-po-2", { reference: "po-2", invoice: "i2" }],
  ]);
  expect(readFileSync(`${folder}/journal.jsonl`, "utf8").startsWith(readFileSync(stored, "utf8"))).toBe(true);
});

test.for([
  ["failed", [["po-1", "failed"]]],
  ["absent", [["po-1", "unclear"]]],
])("format 1's paid goes back to the queue if the payment is %s", async ([status, queue], { bank, payer, folder }) => {
  cpSync(`${ROOT}testing/stored/journal-1.jsonl`, `${folder}/journal.jsonl`);
  if (status === "failed") bank.add(payout(1), status);
  const { unfinished } = await payer({ isSameProvider: status === "absent" }).replay();
  expect([unfinished.map(({ id, state }) => [id, state]), bank.paid()]).toEqual([queue, ["po-2"]]);
});
