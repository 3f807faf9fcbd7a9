import { type Entry, isFinished } from "./books.ts";
import { mismatchOf, stateOf } from "./finding.ts";
import { InvoiceIndex } from "./invoice-index.ts";
import type { Payout } from "./payout.ts";
import type { Payment, Provider } from "./provider.ts";

export interface Reconciliation {
  /** Each invoice that a supplier was paid for more than once, under one reference or several, unasked. */
  paidTwice: { supplier: string; invoice: string; payments: Payment[] }[];
  /** Paid by our journal, and absent from the provider's list. */
  missing: Payout[];
  /** Paid by our journal, and failed, returned or pending by the provider's list. */
  unpaid: Payout[];
  /** Canceled by our journal, and paid or under way by the provider's list. */
  uncanceled: Payout[];
  /** Payments whose supplier, invoice or money is not our payout's. */
  different: Payment[];
  /** Payments whose reference our journal has never seen. */
  foreign: Payment[];
  /** Paid by the provider's list, and still in our queue. A replay finishes them. */
  unrecorded: Payout[];
  /** Payments of our payouts whose status, such as `unknown`, says neither paid, failed nor pending. */
  unknown: Payment[];
  /** Payments of our payouts that the provider lists as pending. */
  pending: Payment[];
  /** Attempted with an unknown outcome, and absent from the provider's list. */
  unconfirmed: Payout[];
}

/** Compares the provider's list with the journal, both ways. If the list cannot be read to its end, it rejects. */
export async function reconcile(provider: Provider, entries: Map<string, Entry>): Promise<Reconciliation> {
  const byInvoice = new InvoiceIndex<Payment[]>();
  const byReference = new Map<string, Payment[]>();
  const groups: Payment[][] = [];
  const ids = new Set<string>();
  /** The references with any payment, with one of ours that has not failed, and with one that is paid. */
  const [listed, live, paid] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const different: Payment[] = [];
  const foreign: Payment[] = [];
  const unknown: Payment[] = [];
  const pending: Payment[] = [];

  for await (const payment of provider.list()) {
    // A list that grows while it is paged may show one payment twice.
    if (ids.has(payment.id)) continue;
    const { reference } = payment;
    const [ours, state] = [entries.get(reference), stateOf(payment.status)];
    ids.add(payment.id);
    listed.add(reference);
    if (state === "failed") continue;
    if (state === "paid") paid.add(reference);
    if (ours && state === "unclear") unknown.push(payment);
    if (ours && state === "pending") pending.push(payment);

    if (ours && !mismatchOf(ours.payout, payment)) live.add(reference);
    else if (ours && ours.state !== "canceled") different.push(payment);
    else foreign.push(payment);

    // A further payment that was asked for may be made once, beside the invoice's others.
    const isByInvoice = payment.invoice && !ours?.againSince;
    const referenceName = reference || `#${payment.id}`;
    const group = (isByInvoice ? byInvoice.findValues(payment)[0] : byReference.get(referenceName)) ?? [];
    if (group.push(payment) > 1) continue;
    groups.push(group);
    if (isByInvoice) byInvoice.addValue(payment, group);
    else byReference.set(referenceName, group);
  }

  const ours = (holds: (entry: Entry, id: string) => boolean): Payout[] =>
    [...entries].filter(([id, entry]) => holds(entry, id)).map(([, { payout }]) => payout);
  const paidTwice = groups
    .filter(({ length }) => length > 1)
    .map((payments) => ({
      supplier: (payments[0] as Payment).supplier,
      invoice: (payments[0] as Payment).invoice,
      payments,
    }));
  return {
    paidTwice,
    missing: ours(({ state }, id) => state === "paid" && !listed.has(id)),
    unpaid: ours(({ state }, id) => state === "paid" && listed.has(id) && !paid.has(id)),
    uncanceled: ours(({ state }, id) => state === "canceled" && live.has(id)),
    different,
    foreign,
    unrecorded: ours((entry, id) => !isFinished(entry) && live.has(id) && paid.has(id)),
    unknown,
    pending,
    unconfirmed: ours((entry, id) => !isFinished(entry) && entry.unrefused > 0 && !listed.has(id)),
  };
}
