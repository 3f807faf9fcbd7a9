import pLimit from "p-limit";
import { Problem } from "../base/problem.ts";
import { type Entry, isFinished } from "./books.ts";
import { Clock } from "./clock.ts";
import type { Context } from "./context.ts";
import { createInvoiceGuard } from "./invoice-guard.ts";
import { checkIds, checkInvoices } from "./invoices.ts";
import { Journal } from "./journal.ts";
import { checkPayouts, type Fields, type Payout, quoted } from "./payout.ts";
import type { Provider } from "./provider.ts";
import { type Reconciliation, reconcile } from "./reconcile.ts";
import { settle } from "./settle.ts";
import { tie } from "./tie.ts";

export interface PayerOptions {
  provider: Provider;
  /** Where the journal is kept. It must be on a local disk. */
  folder: string;
  /** How long the provider keeps an idempotency key. It has no default, because providers differ. */
  keyLifetimeSeconds: number;
  /** Tries for one payout in one call, before it goes to the dead letter queue; 4 by default. */
  attempts?: number;
  /** Payouts in the air at once; 16 by default. */
  concurrency?: number;
  /** The local clock, in milliseconds since 1970. A provider's own time counts before it. */
  now?(): number;
  /** Your word that the provider is the journal's own account, at a new address or with a new key. */
  isSameProvider?: boolean;
  /** Told the numbers of journal lines that were torn or damaged, and so passed over. */
  onDamage?(lines: number[]): void;
}

/** A payout in the dead letter queue. */
export interface DeadLetter extends Payout {
  /** Since its first attempt, or since it was queued if it has had none. */
  ageSeconds: number;
  windowSeconds: number;
  /** Its key is young enough to protect a resend even if the lookup fails. */
  isProtected: boolean;
  /** `open` if the provider has shown no payment of it. Only then is it ever sent again. */
  state: Exclude<Entry["state"], "paid" | "canceled">;
  reason: string;
}

export interface Outcome {
  /** The ids that are known to be paid, now or earlier. */
  paid: string[];
  unfinished: DeadLetter[];
  /** The ids that are canceled, if any are. */
  canceled?: string[];
}

export interface SendOptions {
  /** The ids that are meant as a further payment of an invoice. */
  again?: string[];
  /** Names a payout's place in the input, for errors. */
  placeOf?(id: string): string | undefined;
}

export interface Payer {
  /** Pays each payout at most once, however often it is given. A bad one rejects the batch before any is paid. */
  send(payouts: Iterable<Payout | (Payout & Fields)>, options?: SendOptions): Promise<Outcome>;
  /** Works off the dead letter queue. */
  replay(): Promise<Outcome>;
  /** Stops payouts for good. Each is canceled, and frees its invoice, once it is certain that it moved no money. */
  cancel(...ids: string[]): Promise<Outcome>;
  queue(): DeadLetter[];
  reconcile(): Promise<Reconciliation>;
}

export function createPayer(options: PayerOptions): Payer {
  const { provider, folder, keyLifetimeSeconds, attempts = 4, concurrency = 16, now = Date.now } = options;
  const { onDamage, isSameProvider = false } = options;
  if (!Number.isFinite(keyLifetimeSeconds) || keyLifetimeSeconds <= 0) {
    throw new Problem(
      "keyLifetimeSeconds is required: how long your provider keeps an idempotency key, from its docs.",
    );
  }
  const clock = new Clock(provider, now, keyLifetimeSeconds);

  /** Read anew for each call, since another process may have written to it. */
  const open = (): Context => {
    const journal = new Journal(folder);
    if (journal.damaged.size > 0) onDamage?.([...journal.damaged]);
    return { provider, journal, clock };
  };
  const deadLetters = (entries: Entry[]): DeadLetter[] =>
    entries.flatMap(({ payout, state, queuedAt, firstAttempt, isDuplicate, reason = "not attempted yet" }) => {
      if (state === "paid" || state === "canceled") return [];
      const since = firstAttempt ?? queuedAt;
      const ageSeconds = Math.round((clock.ageMs(since) ?? now() - since.local) / 1000);
      const isProtected = state === "open" && !isDuplicate && clock.isYoung(firstAttempt);
      return { ...payout, ageSeconds, windowSeconds: keyLifetimeSeconds, isProtected, state, reason };
    });
  const workOff = async (context: Context, entries: Entry[]): Promise<Outcome> => {
    const inTurn = pLimit(concurrency);
    const work = { ...context, attempts, inTurn, guardInvoice: createInvoiceGuard(context, entries) };
    await Promise.all(entries.map((entry) => settle(work, entry))).finally(inTurn.clearQueue);
    const idsOf = (wanted: Entry["state"]): string[] =>
      entries.filter(({ state }) => state === wanted).map(({ payout }) => payout.id);
    const canceled = idsOf("canceled");
    return { paid: idsOf("paid"), unfinished: deadLetters(entries), ...(canceled.length > 0 && { canceled }) };
  };

  return {
    async send(given, { again: asked = [], placeOf } = {}) {
      const byId = checkPayouts([...given], (at) => `Payout ${at + 1}`);
      const batch = [...byId].map(([id, { payout, place }]) => ({ payout, place: placeOf?.(id) ?? place }));
      const [again, stranger] = [new Set(asked), asked.find((id) => !byId.has(id))];
      if (stranger !== undefined) {
        throw new Problem(`--again names ${quoted(stranger)}, which is not in the batch. Nothing was paid.`);
      }
      const context = open();
      const { journal } = context;
      await tie(context, isSameProvider);
      checkIds(journal.books, batch);
      checkInvoices(journal.books, batch, again);

      // The whole batch is on disk first, so that after a crash a replay finishes it without the input.
      // Further payments come last, since each is on top of the payouts before it.
      const payouts = batch.map(({ payout }) => payout);
      const isNew = ({ id }: Payout): boolean => !again.has(id) && journal.books.entries.get(id)?.lacksExtras !== false;
      const queued = [...payouts.filter(isNew), ...payouts.filter(({ id }) => again.has(id))].map((payout) =>
        journal.save({ event: "queued", payout, at: clock.now(), isAgain: again.has(payout.id) || undefined }),
      );
      await Promise.all(queued);
      // Another process may have taken one of the ids just before.
      checkIds(journal.books, batch);
      return workOff(
        context,
        payouts.map(({ id }) => journal.books.entries.get(id) as Entry),
      );
    },

    async replay() {
      const context = open();
      const { entries } = context.journal.books;
      if (entries.size > 0) await tie(context, isSameProvider);
      return workOff(
        context,
        [...entries.values()].filter((entry) => !isFinished(entry)),
      );
    },

    async cancel(...ids) {
      const context = open();
      const { journal } = context;
      const entries = [...new Set(ids)].map((id) => {
        const entry = journal.books.entries.get(id);
        if (!entry) throw new Problem(`The journal has no payout with the id ${quoted(id)}. Nothing was canceled.`);
        return entry;
      });
      await tie(context, isSameProvider);
      // The stop is on disk before the provider is asked, so no attempt can start behind the answer.
      await Promise.all(entries.map(({ payout }) => journal.save({ event: "stopped", payout, at: clock.now() })));
      return workOff(context, entries);
    },

    queue: () => deadLetters([...open().journal.books.entries.values()]),
    reconcile: async () => reconcile(provider, open().journal.books.entries),
  };
}
