import fc from "fast-check";
import { expect } from "vitest";
import { startPayouts } from "../api/drill-provider.ts";
import { serve } from "../api/serve.ts";
import { Provider } from "../runner/drill/provider.ts";
import { Bank, test as base, HOUR, payout } from "../testing/payer-bank.ts";
import { httpProvider } from "./http-provider.ts";
import { createInvoiceKey } from "./keys.ts";

const DUPLICATE = { state: "open", reason: expect.stringMatching(/^duplicate/) };
const payAndRespond = (pay) => [201, pay()];
const dropRequest = () => undefined;
const createPayout = (id) => payout(1, { id });

const test = base.extend({
  /** Returns the payer whose journal is in the directory `name`. */
  openPayer: ({ payer, folder }, use) => use((name, options) => payer({ folder: `${folder}/${name}`, ...options })),
  /** Sends each batch from its own journal. No payer posts before all have read the provider's list. */
  sendAtOnce: ({ bank, openPayer }, use) =>
    use((batches, { url = bank.url, apiKey = "sk_first_key" } = {}) => {
      let remainingCount = Object.keys(batches).length;
      let releaseBarrier = () => {};
      const barrier = new Promise((resolve) => {
        releaseBarrier = resolve;
      });
      const outcomes = Object.entries(batches).map(([name, payouts]) => {
        const provider = httpProvider({ url, apiKey });
        async function* list() {
          yield* provider.list();
          if (--remainingCount === 0) releaseBarrier();
          await barrier;
        }
        return openPayer(name, { provider: { ...provider, list } }).send(payouts);
      });
      return Promise.all(outcomes);
    }),
});

test("an invoice's key is the same in every release and every lossless spelling", () => {
  const key = "invoice-55b5c406f539643f3e18f1930d3397b2";
  expect([createInvoiceKey(payout(1), []), createInvoiceKey({ supplier: " S1", invoice: "'I1" }, [])]).toEqual([
    key,
    key,
  ]);
});

const PROVIDERS = {
  "the reference server": async ({ keep }) => ({
    url: (await keep(serve({ contract: "payouts", rateLimit: false }))).url,
    apiKey: "demo-key-a",
  }),
  async "the drills' provider"({ keep }) {
    const provider = new Provider();
    return { url: (await keep(startPayouts(provider))).url, apiKey: provider.apiKey };
  },
  "a provider that compares no bodies": ({ bank }) => ({ url: bank.url, apiKey: "sk_first_key" }),
};

test.for(Object.keys(PROVIDERS))(
  "two payers at once pay each of 50 invoices once at %s",
  async (name, { bank, keep, sendAtOnce }) => {
    const account = await PROVIDERS[name]({ bank, keep });
    const numbers = Array.from({ length: 50 }, (_, index) => index + 1);
    const outcomes = await sendAtOnce(
      {
        a: numbers.map((n) => payout(n, { id: `a-${n}`, invoice: `00${n}` })),
        b: numbers.map((n) => payout(n, { id: `b-${n}`, invoice: `${n}` })).reverse(),
      },
      account,
    );
    const payments = [];
    for await (const payment of httpProvider(account).list()) payments.push(payment);
    expect(payments.map(({ invoice }) => Number(invoice)).sort((first, second) => first - second)).toEqual(numbers);
    expect(outcomes.flatMap(({ paid }) => paid).sort()).toEqual(payments.map(({ reference }) => reference).sort());
    expect(outcomes.flatMap(({ unfinished }) => unfinished)).toMatchObject(Array(50).fill(DUPLICATE));
  },
);

/** Races the payers `a` and `b`, whose payouts have those ids, and returns which of them the provider accepted. */
async function runRace(bank, sendAtOnce) {
  bank.comparesBodies = true;
  await sendAtOnce({ a: [createPayout("a")], b: [createPayout("b")] });
  const winner = bank.payments[0].metadata.reference;
  return { winner, loser: winner === "a" ? "b" : "a" };
}

test.for([{}, { isListDown: true }, { isLookupDown: true }])(
  "the payout that lost the race is not sent again, before or after the key expires, with %j",
  async (outage, { bank, sendAtOnce, openPayer }) => {
    const { winner, loser } = await runRace(bank, sendAtOnce);
    Object.assign(bank, outage);
    for (const hours of [1, 60]) {
      bank.now += hours * HOUR;
      expect((await openPayer(loser).replay()).paid).toEqual([]);
    }
    Object.assign(bank, { isListDown: false, isLookupDown: false });
    expect((await openPayer(loser).replay()).unfinished[0].reason).toContain(`reference "${winner}"`);
    expect((await openPayer(loser).cancel(loser)).canceled).toEqual([loser]);
    expect([bank.posts.length, bank.paid()]).toEqual([2, [winner]]);
  },
);

test("the payout that lost the race is paid with --again, once", async ({ bank, sendAtOnce, openPayer }) => {
  const { winner, loser } = await runRace(bank, sendAtOnce);
  for (const name of [loser, loser, "c"]) {
    expect((await openPayer(name).send([createPayout(loser)], { again: [loser] })).paid).toEqual([loser]);
  }
  expect(bank.paid()).toEqual([winner, loser]);
});

test.for(["failed", "returned"])(
  "after a payment has %s, its replacement and the other payer's retry share the next key",
  async (status, { bank, sendAtOnce, openPayer }) => {
    const { winner, loser } = await runRace(bank, sendAtOnce);
    bank.payments[0].status = status;
    await openPayer(winner).cancel(winner);
    await sendAtOnce({ [winner]: [createPayout("replacement")], [loser]: [createPayout(loser)] });
    expect([bank.posts.length, new Set(bank.posts.map(({ key }) => key)).size, bank.paid().length]).toEqual([4, 2, 1]);
  },
);

test("a key is not replaced while an attempt under it may still be paid", async ({ bank, openPayer }) => {
  bank.onPost = dropRequest;
  await openPayer("a").send([createPayout("a")]);
  bank.onPost = payAndRespond;
  bank.add(createPayout("manual"), "failed");
  expect((await openPayer("a").replay()).unfinished[0].reason).toContain("A replay in 4 h");
  bank.now += 5 * HOUR;
  expect([(await openPayer("a").replay()).paid, bank.posts.length]).toEqual([["a"], 2]);
});

test.for([
  ["pays", false, ["a"]],
  ["is refused", true, ["b"]],
])(
  "a 409 is retried with the same key, while the request in flight %s",
  async ([, isRefused, expected], { bank, openPayer }) => {
    bank.comparesBodies = true;
    let payFirst = () => {};
    bank.onPost = (pay) => {
      payFirst = pay;
    };
    await openPayer("a").send([createPayout("a")]);
    bank.onPost = () => {
      if (!isRefused) payFirst();
      bank.onPost = payAndRespond;
      return [409, {}];
    };
    const { paid } = await openPayer("b", { attempts: 2 }).send([createPayout("b")]);
    expect([bank.paid(), paid]).toEqual([expected, isRefused ? ["b"] : []]);
    expect([bank.posts.length, new Set(bank.posts.map(({ key }) => key)).size]).toEqual([3, 1]);
  },
);

test("an old payout is held while the list fails, since another payer may have paid it", async ({
  bank,
  openPayer,
}) => {
  bank.onPost = dropRequest;
  await openPayer("a").send([createPayout("a")]);
  bank.onPost = payAndRespond;
  await openPayer("b").send([createPayout("b")]);
  Object.assign(bank, { now: bank.now + 25 * HOUR, isListDown: true });
  expect((await openPayer("a").replay()).unfinished[0].reason).toContain("the list failed");
  expect(bank.paid()).toEqual(["b"]);
});

test("a payout that was found to be a duplicate is not resent when the lookup fails", async ({ bank, payer }) => {
  bank.onPost = dropRequest;
  await payer().send([payout(1)]);
  bank.onPost = payAndRespond;
  bank.add(createPayout("manual"));
  await payer().replay();
  bank.isLookupDown = true;
  expect((await payer().replay()).unfinished).toMatchObject([{ isProtected: false }]);
  expect(bank.paid()).toEqual(["manual"]);
});

test("no sequence of commands and faults on two journals pays an invoice twice", async ({ host, openPayer }) => {
  const step = fc.record({
    journal: fc.constantFrom("a", "b"),
    command: fc.constantFrom("send", "send", "replay", "replay", "cancel"),
    suffix: fc.constantFrom("x", "y"),
    onPost: fc.constantFrom(
      payAndRespond,
      dropRequest,
      dropRequest,
      (pay) => pay() && [500, {}],
      () => [400, {}],
    ),
    status: fc.constantFrom("paid", "unknown", "failed"),
    isLookupDown: fc.constantFrom(false, false, false, true),
    isListDown: fc.constantFrom(false, false, true),
    hours: fc.constantFrom(0, 0, 5, 19, 60),
  });
  const banks = [];
  const url = await host((request, response) => banks.at(-1).listener(request, response));
  const checkSteps = async (comparesBodies, steps) => {
    const bank = Object.assign(new Bank(), { comparesBodies });
    const runNumber = banks.push(bank);
    for (const { journal, command, suffix, hours, ...faults } of steps) {
      Object.assign(bank, faults, { now: bank.now + hours * HOUR });
      const id = `${journal}-${suffix}`;
      const commandArguments = { send: [[createPayout(id)]], replay: [], cancel: [id] }[command];
      const { paid } = await openPayer(`${runNumber}-${journal}`, { url })
        [command](...commandArguments)
        .catch((error) => (error.name === "Problem" ? { paid: [] } : Promise.reject(error)));
      expect(bank.paid()).toEqual(expect.arrayContaining(paid));
      expect(bank.payments.filter(({ status }) => status !== "failed").length).toBeLessThan(2);
    }
  };
  const steps = fc.array(step, { minLength: 10, maxLength: 10 });
  await fc.assert(fc.asyncProperty(fc.boolean(), steps, checkSteps), { seed: 1, numRuns: 25 });
  expect(banks.filter(({ posts }) => posts.length > 1).length).toBeGreaterThan(2);
});
