import { cpSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { startPayouts } from "../api/drill-provider.ts";
import { REPLY_LOST, SERVED } from "../runner/drill/handling.ts";
import { Provider } from "../runner/drill/provider.ts";
import { test as base, ROOT } from "../testing/machine.ts";
import { createPayer, Refused, RetryAfter } from "./index.ts";
import { createInvoiceKey } from "./keys.ts";

const HOUR = 3_600_000;
const payout = (n) => ({ id: `po-${n}`, supplier: `s${n}`, invoice: `i${n}`, amount: 100 + n, currency: "GBP" });
const createKey = (n) => createInvoiceKey(payout(n), []);
const lines = (payouts) => payouts.map((one) => `${JSON.stringify(one)}\n`).join("");
const fail = () => Promise.reject(new Error("down"));

const test = base.extend({
  /** A payer over a provider of plain functions, which a test may swap, and a clock that it may set. */
  rig({ folder }, use) {
    const rig = { now: 0, sent: [], lookup: async () => [], send: fail, list: () => [] };
    const provider = {
      lookup: (id) => rig.lookup(id),
      list: () => rig.list(),
      send: (one, key) => rig.send(rig.sent.push(key) && one),
    };
    rig.payer = (options) =>
      createPayer({ provider, folder, keyLifetimeSeconds: 86_400, attempts: 1, now: () => rig.now, ...options });
    return use(rig);
  },
  /** `onceproof payer` against a real provider with a ledger. */
  async bank({ keep, cli, folder }, use) {
    const provider = new Provider();
    const { url } = await keep(startPayouts(provider));
    const payer = (step, options) =>
      cli(["payer", step], {
        ...options,
        env: {
          ONCEPROOF_URL: url,
          ONCEPROOF_API_KEY: provider.apiKey,
          ONCEPROOF_STATE: `${folder}/state`,
          ONCEPROOF_NOW: new Date(provider.now()).toISOString(),
        },
      });
    const paid = () =>
      provider.log
        .filter(({ isPayment }) => isPayment)
        .map(({ body }) => body.metadata.reference)
        .sort();
    await use({ provider, payer, paid });
  },
});

test.for([
  [24, 20 * HOUR - 1, true],
  [24, 20 * HOUR, false],
  [6, 5 * HOUR - 1, true],
  [6, 5 * HOUR, false],
  [24, -1, false],
])(
  "with keys kept %i h and the lookup down, a resend at %i ms is made: %s",
  async ([hours, now, isResent], { rig }) => {
    const payer = rig.payer({ keyLifetimeSeconds: hours * 3600 });
    await payer.send([payout(1)]);
    Object.assign(rig, { now, lookup: fail });
    const { unfinished } = await payer.replay();
    expect(rig.sent).toEqual(Array(isResent ? 2 : 1).fill(createKey(1)));
    expect(unfinished).toMatchObject([{ ageSeconds: Math.round(now / 1000), isProtected: isResent }]);
  },
);

test("the age is checked before each attempt, and after the lookup", async ({ rig }) => {
  await rig.payer().send([payout(1)]);
  rig.now = 19.5 * HOUR;
  rig.lookup = () => {
    rig.now += 0.2 * HOUR;
    return fail();
  };
  await rig.payer({ attempts: 4 }).replay();
  expect(rig.sent).toHaveLength(3);
});

test("a payout that the journal has never seen is held back until a lookup works", async ({ rig }) => {
  Object.assign(rig, { lookup: fail, send: async () => {} });
  await rig.payer().send([payout(1)]);
  await rig.payer().replay();
  rig.lookup = async () => [{ reference: "another" }];
  await rig.payer().replay();
  expect(rig.sent).toEqual([]);
  rig.lookup = async () => [];
  expect(await rig.payer().replay()).toEqual({ paid: ["po-1"], unfinished: [] });
});

test("the intent is on disk before the first attempt, and nothing is sent if it cannot be", async ({
  rig,
  folder,
  file,
}) => {
  rig.send = async () => void expect(readFileSync(`${folder}/journal.jsonl`, "utf8")).toContain('"event":"attempt"');
  expect((await rig.payer().send([payout(1)])).paid).toEqual(["po-1"]);
  await expect(rig.payer({ folder: file("not-a-folder", "") }).send([payout(2)])).rejects.toThrow(
    "Cannot write the journal",
  );
  expect(rig.sent).toHaveLength(1);
});

test("a refusal, or a long Retry-After, ends the retries and keeps the payout", async ({ rig }) => {
  rig.send = ({ id }) => Promise.reject(id === "po-1" ? new Refused("no such supplier") : new RetryAfter(3600));
  const { unfinished } = await rig.payer({ attempts: 4 }).send([payout(1), payout(2)]);
  expect(unfinished.map(({ reason }) => reason)).toEqual([
    "refused: no such supplier",
    "unknown: the provider asked to wait 3600 s",
  ]);
  await rig.payer().replay();
  expect(rig.sent).toEqual([1, 2, 1].map(createKey));
});

test("the key's lifetime is required, and an id cannot be used for another payout", async ({ rig }) => {
  expect(() => rig.payer({ keyLifetimeSeconds: undefined })).toThrow("keyLifetimeSeconds is required");
  await rig.payer().send([payout(1), payout(1)]);
  await expect(rig.payer().send([payout(2), { ...payout(1), amount: 5 }])).rejects.toThrow(
    "another payout with the id po-1",
  );
  expect(rig.sent).toEqual([createKey(1)]);
});

test("a journal that is torn at any byte of its last write loses nothing, and can be added to", async ({
  rig,
  folder,
}) => {
  await rig.payer().send([payout(1)]);
  const journal = `${folder}/journal.jsonl`;
  const whole = readFileSync(journal);
  Object.assign(rig, { now: 60 * HOUR, lookup: fail });
  for (let length = whole.lastIndexOf("\n\n") + 1; length < whole.length; length += 7) {
    writeFileSync(journal, whole);
    truncateSync(journal, length);
    await rig.payer().send([payout(2)]);
    expect(
      rig
        .payer()
        .queue()
        .map(({ id, ageSeconds }) => [id, ageSeconds]),
    ).toEqual([
      ["po-1", 216_000],
      ["po-2", 0],
    ]);
  }
});

test("a journal of format 1 opens whole, and one of a later format is refused", ({ rig, folder, file }) => {
  cpSync(`${ROOT}testing/stored/journal-1.jsonl`, `${folder}/journal.jsonl`);
  rig.now = 60 * HOUR;
  expect(rig.payer().queue()).toMatchObject([{ ...payout(2), ageSeconds: 216_000, reason: "unknown: down" }]);
  file("journal.jsonl", '{"format":4}');
  expect(rig.payer().queue).toThrow("newer onceproof");
});

test("a journal of format 2 opens whole", ({ rig, folder }) => {
  cpSync(`${ROOT}testing/stored/journal-2.jsonl`, `${folder}/journal.jsonl`);
  const damaged = [];
  const queue = rig.payer({ onDamage: (lines) => damaged.push(...lines) }).queue();
  expect(damaged).toEqual([]);
  expect(queue.map(({ id, state, reason }) => [id, state, reason.split(":")[0]])).toEqual([
    ["po-2", "pending", "pending"],
    ["po-3", "failed", "failed"],
    ["po-5", "open", "stopped"],
  ]);
  expect(queue[0]).toMatchObject({ iban: "GB02" });
});

test("a provider of plain functions may tell a status, and a lookup with none does not overrule it", async ({
  rig,
}) => {
  const statuses = { "po-1": "failed", "po-2": "pending", "po-3": "succeeded", "po-4": 201 };
  rig.send = async ({ id }) => ({ status: statuses[id] });
  rig.lookup = async (id) =>
    rig.sent.includes(createKey(Number(id.at(-1)))) ? [{ ...payout(Number(id.at(-1))), reference: id }] : [];
  expect((await rig.payer().send([1, 2, 3, 4].map(payout))).paid).toEqual(["po-4"]);
  expect(await rig.payer().replay()).toMatchObject({
    paid: ["po-3"],
    unfinished: [{ state: "failed" }, { state: "pending" }],
  });
  expect(rig.sent).toHaveLength(4);
});

test("reconcile compares both ways", async ({ rig }) => {
  rig.send = async ({ id }) => (id === "po-4" ? fail() : undefined);
  await rig.payer().send([1, 2, 3, 4].map(payout));
  const payment = (id, n, changes) => ({ ...payout(n), id, reference: `po-${n}`, ...changes });
  rig.list = () => [
    payment("a", 1),
    payment("a", 1),
    payment("b", 1, { reference: "by-hand" }),
    payment("c", 3, { amount: 9 }),
    payment("d", 4),
  ];
  expect(await rig.payer().reconcile()).toMatchObject({
    paidTwice: [{ supplier: "s1", invoice: "i1", payments: [{ id: "a" }, { id: "b" }] }],
    missing: [payout(2)],
    different: [{ id: "c" }],
    foreign: [{ id: "b" }],
    unrecorded: [payout(4)],
  });
});

test.for([
  ['{"id":', "line 3 is not JSON"],
  [JSON.stringify({ ...payout(2), amount: 12.5 }), "line 3: amount"],
  [JSON.stringify({ ...payout(2), id: "a\tb" }), "line 3: id"],
  [JSON.stringify({ ...payout(1), amount: 7 }), "line 3: the id po-1"],
])("the bad input line %s is named before anything is paid", async ([line, message], { bank }) => {
  expect(await bank.payer("send", { input: `${lines([payout(1)])}\n${line}\n` })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect(bank.provider.log).toEqual([]);
});

test("input with a BOM and CRLF is paid like any other", async ({ bank }) => {
  expect(
    (await bank.payer("send", { input: `\uFEFF${lines([payout(1), payout(2)]).replaceAll("\n", "\r\n")}` })).code,
  ).toBe(0);
  expect(bank.paid()).toEqual(["po-1", "po-2"]);
});

test("kill -9 at any point, with the keys expired each time, and then two replays at once, pay each payout once", async ({
  bank,
}) => {
  const { provider, payer, paid } = bank;
  const payouts = Array.from({ length: 150 }, (_, n) => payout(n));
  for (const one of payouts) provider.expect(one);
  for (const [round, requests] of [1, 17, 20, 31, 45, 70].entries()) {
    const until = provider.log.length + requests;
    const onStart = (child) => {
      const ending = (usual) => () => (provider.log.length >= until && child.kill("SIGKILL") ? SERVED : usual);
      Object.assign(provider, { onPayout: ending(round % 2 ? REPLY_LOST : SERVED), onLookup: ending(SERVED) });
    };
    await payer(round < 2 ? "send" : "replay", { input: lines(payouts), onStart });
    await sleep(50);
    provider.jumpTo((round + 1) * 60 * 3600);
  }
  expect(paid().length).toBeLessThan(payouts.length);
  Object.assign(provider, { onPayout: () => SERVED, onLookup: () => SERVED });
  await Promise.all([payer("replay"), payer("replay")]);
  expect(paid()).toEqual(payouts.map(({ id }) => id).sort());
  expect([(await payer("queue")).stdout, (await payer("reconcile")).code]).toEqual(["", 0]);
});
