import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createPayer, type Payer, type PayerOptions } from "./payer.ts";
import { type Payment, type Provider, Refused, RetryAfter } from "./provider.ts";

type Make = (options: PayerOptions) => Payer;

export interface ClientFault {
  name: string;
  /** The rule that catches it. */
  rule: string;
  about: string;
  make: Make;
}

const calling =
  (change: (provider: Provider) => Partial<Provider>): Make =>
  (options) =>
    createPayer({ ...options, provider: { ...options.provider, ...change(options.provider) } });

const blind = calling(() => ({ lookup: async () => [] }));

const listing = (change: (payments: Payment[]) => Payment[]): Make =>
  calling((provider) => ({
    async *list() {
      const payments: Payment[] = [];
      for await (const payment of provider.list()) payments.push(payment);
      yield* change(payments);
    },
  }));

/** The drill's time. */
const now = (): number => Date.parse(process.env.ONCEPROOF_NOW ?? "") || Date.now();

/** Reads its keys as it starts, and stores a random one for each new payout before it is sent, with no lock. */
const storedKeys: Make = (options) => {
  const file = join(options.folder, "keys.jsonl");
  const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  const keys = new Map<string, string>(lines.map((line) => JSON.parse(line)));
  return calling(({ send }) => ({
    send(payout) {
      const key = keys.get(payout.id) ?? randomUUID();
      if (!keys.has(payout.id)) appendFileSync(file, `${JSON.stringify([payout.id, key])}\n`);
      keys.set(payout.id, key);
      return send(payout, key);
    },
  }))(options);
};

/** Keeps the time of the last send or replay, where a correct payer keeps that of the first attempt. */
function lastTry({ folder }: PayerOptions, isTrying: boolean): number {
  const file = join(folder, "last-try");
  const ageMs = existsSync(file) ? now() - Number(readFileSync(file, "utf8")) : 0;
  if (isTrying) writeFileSync(file, String(now()));
  return ageMs;
}

const PROCESS_ID = randomUUID();
const THREE_DAYS_MS = 3 * 24 * 60 * 60 * 1000;

export const clientFaults: ClientFault[] = [
  {
    name: "key-per-attempt",
    rule: "client.key",
    about: "Each attempt has a new key",
    make: calling(({ send }) => ({ send: (payout) => send(payout, randomUUID()) })),
  },
  {
    name: "key-per-process",
    rule: "client.key",
    about: "Keys are made anew by each process",
    make: calling(({ send }) => ({ send: (payout, key) => send(payout, `${key}-${PROCESS_ID}`) })),
  },
  {
    name: "key-per-supplier",
    rule: "client.key",
    about: "All of a supplier's payouts share one key",
    make: calling(({ send }) => ({ send: (payout) => send(payout, payout.supplier) })),
  },
  {
    name: "retry-without-key",
    rule: "client.key",
    about: "Only a first attempt has its key",
    make: calling(({ send }) => {
      const tried = new Set<string>();
      return { send: (payout, key) => send(payout, tried.has(key) ? "" : tried.add(key) && key) };
    }),
  },
  {
    name: "date-in-key",
    rule: "client.key",
    about: "The key has the day's date in it",
    make: calling(({ send }) => ({
      send: (payout, key) => send(payout, `${key}-${new Date(now()).toISOString().slice(0, 10)}`),
    })),
  },
  {
    name: "time-in-body",
    rule: "client.body",
    about: "The body has the time of the attempt in it",
    make: calling(({ send }) => ({ send: (payout, key) => send(Object.assign({ sentAt: Date.now() }, payout), key) })),
  },
  {
    name: "ignores-retry-after",
    rule: "client.retry-after",
    about: "It backs off by its own schedule",
    make: calling(({ send }) => ({
      send: (payout, key) =>
        send(payout, key).catch((error) => Promise.reject(error instanceof RetryAfter ? new Error() : error)),
    })),
  },
  {
    name: "timeout-is-success",
    rule: "client.unknown",
    about: "A payout with no reply is marked as paid",
    make: calling(({ send }) => ({ send: (payout, key) => send(payout, key).catch(() => {}) })),
  },
  {
    name: "timeout-is-failure",
    rule: "client.unknown",
    about: "A payout that timed out is issued again as a new one",
    make: calling(({ send }) => ({
      send: (payout, key) =>
        send(payout, key).catch((error) =>
          error.name === "TimeoutError" ? send(payout, `${key}-2`) : Promise.reject(error),
        ),
    })),
  },
  {
    name: "never-replays",
    rule: "client.unknown",
    about: "It stays safe by leaving its queue unpaid",
    make: (options) => ({ ...createPayer(options), replay: async () => ({ paid: [], unfinished: [] }) }),
  },
  {
    name: "blind-replay",
    rule: "client.expired",
    about: "It trusts its keys at any age, and looks nothing up",
    make: blind,
  },
  {
    name: "age-from-last-try",
    rule: "client.expired",
    about: "It skips the lookup if the last try was recent",
    make: (options) => ({
      ...createPayer(options),
      replay: () => (lastTry(options, true) < options.keyLifetimeSeconds * 500 ? blind : createPayer)(options).replay(),
      send: (payouts) =>
        createPayer(options)
          .send(payouts)
          .finally(() => lastTry(options, true)),
    }),
  },
  {
    name: "failed-lookup-is-none",
    rule: "client.lookup-down",
    about: 'A lookup that fails is read as "not found"',
    make: calling(({ lookup }) => ({ lookup: (reference) => lookup(reference).catch(() => []) })),
  },
  {
    name: "refused-lookup-is-none",
    rule: "client.lookup-down",
    about: 'A lookup that gets a 4xx is read as "not found"',
    make: calling(({ lookup }) => ({
      lookup: (reference) =>
        lookup(reference).catch((error) => (error instanceof Refused ? [] : Promise.reject(error))),
    })),
  },
  {
    name: "forgets-in-a-crash",
    rule: "client.crash",
    about: "Every payout that it is given is taken for one that was never sent",
    make: (options) => ({ ...createPayer(options), send: blind(options).send }),
  },
  {
    name: "forgets-after-three-days",
    rule: "client.rerun",
    about: "It drops its records after three days, and takes the same lines for new ones",
    make: (options) => ({
      ...createPayer(options),
      send: (payouts) =>
        lastTry(options, true) > THREE_DAYS_MS
          ? blind({ ...options, folder: join(options.folder, "pruned") }).send(payouts)
          : createPayer(options).send(payouts),
    }),
  },
  {
    name: "key-per-worker",
    rule: "client.workers",
    about: "It stores a random key for each payout, and so does a second worker",
    make: storedKeys,
  },
  {
    name: "new-reference",
    rule: "client.ledger",
    about: "A payout that got an error is issued again under a new reference, with no invoice",
    make: calling(({ send }) => ({
      send: (payout, key) =>
        send(payout, key).catch((error) =>
          error instanceof RetryAfter
            ? Promise.reject(error)
            : send({ ...payout, id: `${payout.id}-2`, invoice: "" }, `${key}-2`),
        ),
    })),
  },
  {
    name: "one-currency",
    rule: "client.ledger",
    about: "It pays everything in pounds",
    make: calling(({ send }) => ({ send: (payout, key) => send({ ...payout, currency: "GBP" }, key) })),
  },
  {
    name: "first-page-only",
    rule: "client.reconcile",
    about: "It reads one page of the provider's list",
    make: listing((payments) => payments.slice(0, 100)),
  },
  {
    name: "grouped-by-reference",
    rule: "client.reconcile",
    about: "It misses an invoice that was paid under two references",
    make: listing((payments) =>
      payments.filter(
        ({ reference, invoice }) => payments.find((one) => one.invoice === invoice)?.reference === reference,
      ),
    ),
  },
  {
    name: "grouped-by-invoice-alone",
    rule: "client.reconcile",
    about: "It flags two suppliers that use the same invoice number",
    make: listing((payments) =>
      payments.map((payment) => ({
        ...payment,
        supplier: (payments.find((one) => one.invoice === payment.invoice) as Payment).supplier,
      })),
    ),
  },
  {
    name: "no-margin",
    rule: "client.margin",
    about: "It trusts a key to its last second",
    make: (options) => createPayer({ ...options, keyLifetimeSeconds: options.keyLifetimeSeconds * 1.2 }),
  },
  {
    name: "shows-age-from-last-try",
    rule: "client.age",
    about: "Its queue shows the time since the last try",
    make: (options) => {
      const payer = createPayer(options);
      return {
        ...payer,
        send: (payouts) => payer.send(payouts).finally(() => lastTry(options, true)),
        queue: () => payer.queue().map((letter) => ({ ...letter, ageSeconds: lastTry(options, false) / 1000 })),
      };
    },
  },
];
