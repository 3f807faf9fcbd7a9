import type { Moment } from "./clock.ts";
import type { Finding } from "./finding.ts";
import { InvoiceIndex } from "./invoice-index.ts";
import { createIdKey } from "./keys.ts";
import { differenceOf, invoiceOf, type Payout } from "./payout.ts";
import type { Account } from "./provider.ts";
import type { Event, Snapshot } from "./records.ts";

/** All that is known of one payout. */
export interface Entry {
  payout: Payout;
  /** `open` until the provider shows a payment under its reference. Only an open payout is ever sent. */
  state: "open" | Finding["state"] | "canceled";
  paymentId?: string;
  /** Why it is not finished. */
  reason?: string;
  queuedAt: Moment;
  /** An attempt is written before it is made, so one may have happened if and only if this is set. */
  firstAttempt?: Moment;
  lastAttempt?: Moment;
  attemptCount: number;
  /** The idempotency key of its last attempt. */
  key?: string;
  /** It was first recorded in format 1 or 2, and keeps the key that is made from its id. */
  hasLegacyKey: boolean;
  /** Since its last attempt began, the provider has shown another payout's payment of its invoice, or claim on its key. */
  isDuplicate?: boolean;
  /** The attempts that were not refused, and so may have paid or may yet pay. */
  unrefused: number;
  /** The provider asked not to be called between these local times. */
  wait?: { from: number; until: number };
  /** When `cancel` was asked for. No attempt starts after it. */
  stoppedAt?: Moment;
  /** The number of its first record. */
  since: number;
  /** The number of the record that made it a further payment of its invoice, on purpose. */
  againSince?: number;
  /** It is from format 1, which dropped a payout's further fields. */
  lacksExtras: boolean;
}

export const isFinished = ({ state }: Entry): boolean => state === "paid" || state === "canceled";

/** The provider has shown a payment of this payout. */
export const wasTaken = ({ state }: Entry): boolean => !["open", "conflict", "canceled"].includes(state);

/** `other` was asked for as a further payment when `entry` was already there, so both are meant to be paid. */
export const isOnTopOf = (other: Entry | undefined, entry: Entry): boolean => (other?.againSince ?? 0) > entry.since;

/** The first field in which a payout is not the one that the journal has under its id. */
export function clashOf({ payout: known, lacksExtras }: Entry, payout: Payout): string | undefined {
  return differenceOf(lacksExtras ? { ...payout, ...known } : known, payout);
}

/**
 * What the journal's records add up to. Every process reads the same records in the same order, so all agree on which
 * of two came first. That decides every race, and takes no lock.
 */
export class Books {
  readonly entries = new Map<string, Entry>();
  account: Account | undefined;
  /** When the provider's list last held no payment but the journal's own. */
  listedAt: Moment | undefined;
  readonly #byInvoice = new InvoiceIndex<Entry>();
  #records = 0;

  /** Returns the entries of this invoice, in any spelling, including the canceled ones. */
  findInvoiceEntries(payout: Payout): Entry[] {
    return this.#byInvoice.findValues(payout);
  }

  /** The payouts of this invoice that are not canceled. */
  ofInvoice(payout: Payout): Entry[] {
    return this.findInvoiceEntries(payout).filter(({ state }) => state !== "canceled");
  }

  /** Returns the other payouts that have paid the invoice of `entry`, or may have. */
  findRivals(entry: Entry): Entry[] {
    if (entry.againSince) return [];
    return this.ofInvoice(entry.payout).filter(
      (other) => other !== entry && (other.firstAttempt || wasTaken(other)) && !isOnTopOf(other, entry),
    );
  }

  /** Returns false if the record came too late to count. */
  add(record: Event | Snapshot, format: number): boolean {
    this.#records++;
    if (record.event === "tied") [this.account, this.listedAt] = [record.account, undefined];
    else if (record.event === "listed") this.listedAt = record.at;
    else if (record.event === "snapshot") this.#restore(record);
    else return this.#apply(this.#entryOf(record.payout, record.at, format), record);
    return true;
  }

  #entryOf(payout: Payout, queuedAt: Moment, format: number): Entry {
    const known = this.entries.get(payout.id);
    if (known) return known;
    const entry: Entry = {
      payout,
      state: "open",
      queuedAt,
      attemptCount: 0,
      unrefused: 0,
      since: this.#records,
      lacksExtras: false,
      hasLegacyKey: format < 3,
    };
    this.entries.set(payout.id, entry);
    this.#byInvoice.addValue(payout, entry);
    return entry;
  }

  /** Must give the result that the record's writer got, or an attempt that was made would be forgotten. */
  #isAttemptAllowed(entry: Entry, { key, attemptCount = 0 }: Extract<Event, { event: "attempt" }>): boolean {
    if (entry.state !== "open" || entry.stoppedAt) return false;
    const rivals = this.findRivals(entry);
    // Format 2 compared invoices only by `invoiceOf`.
    if (key === undefined) return !rivals.some(({ payout }) => invoiceOf(payout) === invoiceOf(entry.payout));
    // A key may not be replaced by a process that has missed an attempt under it.
    return rivals.length === 0 && (key === entry.key || attemptCount >= entry.attemptCount);
  }

  #apply(entry: Entry, record: Exclude<Event, { event: "tied" | "listed" }>): boolean {
    const { at } = record;
    switch (record.event) {
      case "queued":
        if (clashOf(entry, record.payout)) return false;
        if (record.isAgain) entry.againSince ??= this.#records;
        // Once it has been attempted, its body must stay as it was.
        if (!entry.firstAttempt) Object.assign(entry, { payout: record.payout, lacksExtras: false });
        return true;
      case "attempt":
        if (!this.#isAttemptAllowed(entry, record)) return false;
        entry.key = record.key ?? createIdKey(entry.payout.id);
        entry.isDuplicate = false;
        entry.attemptCount++;
        entry.firstAttempt ??= record.first ?? at;
        entry.unrefused++;
        Object.assign(entry, { lastAttempt: at, reason: "unknown: an attempt was started", wait: undefined });
        return true;
      case "refused":
        entry.unrefused--;
        entry.isDuplicate ||= record.isDuplicate;
        if (entry.state === "open") entry.reason = record.reason;
        return true;
      case "held":
        entry.isDuplicate ||= record.isDuplicate;
        // What the provider said of a payment tells more than why it could not be asked again.
        if (entry.state === "open" || entry.stoppedAt) entry.reason = record.reason;
        entry.wait = record.waitMs === undefined ? undefined : { from: at.local, until: at.local + record.waitMs };
        return true;
      case "found":
        if (entry.state === "canceled" && (record.state === "failed" || record.state === "conflict")) return false;
        Object.assign(entry, { state: record.state, reason: record.reason, wait: undefined });
        entry.paymentId = record.paymentId ?? entry.paymentId;
        if (record.state === "paid") entry.stoppedAt = undefined;
        return true;
      case "stopped":
        entry.stoppedAt ??= at;
        return true;
      case "canceled":
        if (entry.state === "paid" || entry.state === "pending") return false;
        entry.state = "canceled";
        return true;
    }
  }

  /** Format 1 did not count attempts, so one that was attempted may have been paid, whatever its last reply was. */
  #restore({ payout, queuedAt, firstAttemptAt, notBefore, isPaid, reason }: Snapshot): void {
    const entry = this.#entryOf(payout, { local: queuedAt }, 1);
    Object.assign(entry, { reason, lacksExtras: true, wait: notBefore && { from: queuedAt, until: notBefore } });
    if (isPaid) entry.state = "paid";
    if (firstAttemptAt === undefined) return;
    entry.firstAttempt = { local: Math.min(firstAttemptAt, entry.firstAttempt?.local ?? firstAttemptAt) };
    entry.key = createIdKey(payout.id);
    entry.unrefused = Math.max(entry.unrefused, 1);
  }
}
