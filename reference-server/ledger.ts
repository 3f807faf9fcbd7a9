/** `failed` means that nothing went out. Such an entry keeps its position, and is left out of lookups and lists. */
export type PayoutStatus = "unknown" | "paid" | "failed";

export interface LedgerPayout {
  appId: string;
  reference: string;
  /** The payout's fields, as a JSON object with no `status`. */
  fieldsJson: string;
  /** Identifies the call, so that its entry can be found even if the response to `addPayout` was lost. */
  token: string;
}

/** Writes the lists of payouts, which are kept for good and read with `Records.range`. */
export interface Ledger {
  /**
   * In one atomic step, appends `payout` as `unknown` to its app's list, and its 1-based position to its reference's
   * index. Returns that position. If it rejects, an entry that was written all the same is later set to `failed`.
   */
  addPayout(payout: LedgerPayout): Promise<number>;
  /** Sets the final status of `payout`. Never rejects. */
  resolvePayout(payout: LedgerPayout, status: PayoutStatus): Promise<void>;
}

export const getLedgerName = (appId: string): string => `${appId}:ledger`;
export const getIndexName = (appId: string, reference: string): string => `${appId}:reference:${reference}`;

/** A paid entry has no `status`, as in formats 1 and 2, which stored no other kind. */
export function encodeEntry({ fieldsJson }: LedgerPayout, status: PayoutStatus): string {
  return status === "paid" ? fieldsJson : `{"status":"${status}",${fieldsJson.slice(1)}`;
}

export const isFailedEntry = (entry: string): boolean => entry.startsWith('{"status":"failed"');

/** Returns the JSON of the payout at `position`. The entry is not parsed, so that its numbers stay exact. */
export function renderEntry(position: number, entry: string): string {
  const impliedStatus = entry.startsWith('{"status":') ? "" : '"status":"paid",';
  return `{"id":"pay_${position}",${impliedStatus}${entry.slice(1)}`;
}

/** Returns the position in a payout's `id`, or NaN if `id` is not one. */
export const parsePosition = (id: string): number => Number(/^pay_([1-9]\d{0,14})$/.exec(id)?.[1]);
