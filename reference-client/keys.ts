import { createHash } from "node:crypto";
import type { Invoice } from "./invoice-index.ts";
import { normalizeCell } from "./spreadsheet.ts";

/**
 * The key of a further payment (`again`), and of a payout from a journal of format 1 or 2. Percent-encoding is one to
 * one, so two ids never share a key.
 */
export function createIdKey(id: string): string {
  return `payout-${encodeURIComponent(id)}`;
}

/**
 * The key that every payer derives for an invoice, whatever its journal and its payout's id, so that the provider
 * accepts only one of their requests. A failed payment has used its key up, so `failedPaymentIds`, the provider's ids
 * of this invoice's failed payments, select the next one.
 */
export function createInvoiceKey({ supplier, invoice }: Invoice, failedPaymentIds: string[]): string {
  const parts = [normalizeCell(supplier), normalizeCell(invoice), ...[...new Set(failedPaymentIds)].sort()];
  return `invoice-${createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32)}`;
}
