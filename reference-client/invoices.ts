import { Problem } from "../base/problem.ts";
import { type Books, clashOf, type Entry } from "./books.ts";
import { InvoiceIndex } from "./invoice-index.ts";
import { invoiceOf, type Payout, type Placed, quoted } from "./payout.ts";
import { isProbablySameCell } from "./spreadsheet.ts";

const named = ({ supplier, invoice }: Payout): string => `the invoice ${quoted(invoice)} of ${quoted(supplier)}`;
const onPurpose = ({ id }: Payout): string => `To pay the invoice once more on purpose, send with --again ${id}`;

export function checkIds(books: Books, batch: Placed[]): void {
  for (const { payout, place } of batch) {
    const known = books.entries.get(payout.id);
    const field = known && clashOf(known, payout);
    if (field === undefined) continue;
    throw new Problem(
      `${place}: the journal has another payout with the id ${payout.id}, with another ${field}. To correct that one, cancel it first. Then give this one a new id. Nothing was paid.`,
    );
  }
}

function describeDuplicate(payout: Payout, original: Payout): string {
  if (invoiceOf(payout) === invoiceOf(original)) return `${named(payout)} is already`;
  return `${named(payout)} is a probable duplicate: a spreadsheet may have changed it from or to ${named(original)}, which is already`;
}

/** Refuses a batch in which a new id has an invoice that the batch or the journal has under another. */
export function checkInvoices(books: Books, batch: Placed[], again: Set<string>): void {
  const inBatch = new InvoiceIndex<Placed>();
  for (const placed of batch) {
    const { payout, place } = placed;
    if (books.entries.has(payout.id) || again.has(payout.id)) continue;
    const refuse = (original: Payout, where: string): never => {
      const duplicate = describeDuplicate(payout, original);
      throw new Problem(`${place}: ${duplicate} ${where}. ${onPurpose(payout)}. Nothing was paid.`);
    };
    const entries = books.findInvoiceEntries(payout);
    const known = entries.find(({ state }) => state !== "canceled");
    if (known?.state === "paid") refuse(known.payout, `paid, as ${known.payout.id}`);
    if (known) refuse(known.payout, `in the queue, as ${known.payout.id}. To replace that one, cancel it first`);
    // A canceled payout frees its invoice for a new id, but not for its own id in another spelling.
    const canceled = entries.find((entry) => isProbablySameCell(entry.payout.id, payout.id))?.payout;
    if (canceled)
      refuse(canceled, `canceled, as ${canceled.id}. To replace that one, use an id that does not resemble it`);
    const [earlier] = inBatch.findValues(payout);
    if (earlier) refuse(earlier.payout, `in this batch, as ${earlier.payout.id} (${earlier.place.toLowerCase()})`);
    inBatch.addValue(payout, placed);
  }
}

export const heldFor = ({ payout }: Entry, other: string): string =>
  `duplicate: ${named(payout)} is also ${other}. Cancel the one that is not wanted. ${onPurpose(payout)}`;
