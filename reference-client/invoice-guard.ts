import { Problem, reasonOf } from "../base/problem.ts";
import { type Entry, isOnTopOf } from "./books.ts";
import type { Moment } from "./clock.ts";
import type { Context } from "./context.ts";
import { stateOf } from "./finding.ts";
import { InvoiceIndex } from "./invoice-index.ts";
import { heldFor } from "./invoices.ts";
import { createIdKey, createInvoiceKey } from "./keys.ts";
import { invoiceOf, quoted } from "./payout.ts";
import type { Payment } from "./provider.ts";

/** For this long, a list that had only this journal's payments substitutes for one that cannot be read. */
const LIST_FALLBACK_MS = 5 * 60_000;
/** A long batch reads the list again after this share of the clock's margin, before another payer's key can expire. */
const LIST_MAX_AGE_SHARE = 1 / 4;

/** Either the key to send a payout with, or the reason to hold it. */
export type InvoiceDecision = { key: string } | { reason: string; isDuplicate?: boolean };
export type InvoiceGuard = (entry: Entry) => Promise<InvoiceDecision>;

/** Returns the provider's payments of each entry's invoice. */
async function readList({ provider, journal, clock }: Context, entries: Entry[]): Promise<Map<Entry, Payment[]>> {
  const paymentsByEntry = new Map(entries.map((entry) => [entry, [] as Payment[]]));
  const index = new InvoiceIndex<Payment[]>();
  for (const [{ payout }, payments] of paymentsByEntry) index.addValue(payout, payments);
  const at = clock.now();
  let hasOnlyOwnPayments = true;
  for await (const payment of provider.list()) {
    for (const payments of index.findValues(payment)) payments.push(payment);
    const owner = journal.books.entries.get(payment.reference);
    hasOnlyOwnPayments &&=
      owner !== undefined &&
      invoiceOf(owner.payout) === invoiceOf(payment) &&
      (owner.state !== "canceled" || stateOf(payment.status) === "failed");
  }
  if (hasOnlyOwnPayments) await journal.save({ event: "listed", at });
  return paymentsByEntry;
}

function decideFromList({ journal }: Context, entry: Entry, payments: Payment[]): InvoiceDecision {
  const isFailed = ({ status }: Payment): boolean => stateOf(status) === "failed";
  const duplicate = payments.find(
    (payment) =>
      !isFailed(payment) &&
      payment.reference !== entry.payout.id &&
      !isOnTopOf(journal.books.entries.get(payment.reference), entry),
  );
  if (duplicate) {
    const description = `the provider's payment ${duplicate.id}, with the reference ${quoted(duplicate.reference)}`;
    return { reason: heldFor(entry, description), isDuplicate: true };
  }
  if (entry.hasLegacyKey) return { key: createIdKey(entry.payout.id) };
  // A payment under this payout's own reference, which the lookup does not show yet, must not change its key.
  const failedPayments = payments.filter((payment) => isFailed(payment) && payment.reference !== entry.payout.id);
  const failedPaymentIds = failedPayments.map(({ id }) => String(id));
  return { key: createInvoiceKey(entry.payout, failedPaymentIds) };
}

/** A list that cannot be read is not an empty list. */
function decideWithoutList(context: Context, entry: Entry, error: unknown): InvoiceDecision {
  const { journal, clock } = context;
  if (!entry.isDuplicate) {
    // The invoice was checked before the first attempt, and any later payer used the same key, which is still kept.
    if (entry.key && clock.isYoung(entry.firstAttempt)) return { key: entry.key };
    const hasEarlierPayout = journal.books.findInvoiceEntries(entry.payout).some(({ state }) => state === "canceled");
    if (!hasEarlierPayout && clock.isWithin(LIST_FALLBACK_MS, journal.books.listedAt)) {
      return decideFromList(context, entry, []);
    }
  }
  return { reason: `the list failed, so its invoice could not be checked: ${reasonOf(error)}` };
}

/** The provider can be searched only by reference, so the guard reads its whole list, when a payout first needs it. */
export function createInvoiceGuard(context: Context, entries: Entry[]): InvoiceGuard {
  const { clock } = context;
  let list: { requestedAt: Moment; paymentsByEntry: Promise<Map<Entry, Payment[]>> } | undefined;
  return async (entry) => {
    if (entry.againSince) return { key: entry.key && !entry.isDuplicate ? entry.key : createIdKey(entry.payout.id) };
    if (!list || !clock.isFresh(list.requestedAt, clock.marginMs * LIST_MAX_AGE_SHARE)) {
      list = { requestedAt: clock.now(), paymentsByEntry: readList(context, entries) };
    }
    try {
      return decideFromList(context, entry, (await list.paymentsByEntry).get(entry) ?? []);
    } catch (error) {
      if (error instanceof Problem) throw error;
      return decideWithoutList(context, entry, error);
    }
  };
}
