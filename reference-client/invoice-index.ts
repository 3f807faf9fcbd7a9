import type { Payout } from "./payout.ts";
import { getCellForms } from "./spreadsheet.ts";

const MAX_CACHED_CELLS = 10_000;

export type Invoice = Pick<Payout, "supplier" | "invoice">;

/** A cell is stored under its outputs and conversions, and is searched for with the two swapped. */
type CellTokens = Record<"store" | "search", string[]>;

function createCellTokens(text: string): CellTokens {
  const { outputs, conversions } = getCellForms(text);
  const tagTokens = (outputTokens: string[], conversionTokens: string[]): string[] => [
    ...outputTokens.map((token) => `<${token}`),
    ...conversionTokens.map((token) => `>${token}`),
  ];
  // The first output, the cell's own text, is also one of its conversions, so it needs storing only once.
  const otherConversions = conversions.filter((token) => token !== outputs[0]);
  return { store: tagTokens(outputs, otherConversions), search: tagTokens(conversions, outputs) };
}

/**
 * Finds values by invoice, in every spelling that a spreadsheet round trip may give its supplier and number. The
 * relation is not transitive: `3-4` and `4-3` both match `04-Mar`, but not each other.
 */
export class InvoiceIndex<Value> {
  /** By invoice token, then by supplier token. */
  readonly #values = new Map<string, Map<string, Value[]>>();
  readonly #tokensByText = new Map<string, CellTokens>();

  addValue({ supplier, invoice }: Invoice, value: Value): void {
    for (const invoiceToken of this.#getTokens(invoice).store) {
      const valuesBySupplier = this.#values.get(invoiceToken) ?? new Map<string, Value[]>();
      this.#values.set(invoiceToken, valuesBySupplier);
      for (const supplierToken of this.#getTokens(supplier).store) {
        const values = valuesBySupplier.get(supplierToken);
        if (values) values.push(value);
        else valuesBySupplier.set(supplierToken, [value]);
      }
    }
  }

  findValues({ supplier, invoice }: Invoice): Value[] {
    const matches = new Set<Value>();
    for (const invoiceToken of this.#getTokens(invoice).search) {
      const valuesBySupplier = this.#values.get(invoiceToken);
      for (const supplierToken of valuesBySupplier ? this.#getTokens(supplier).search : []) {
        for (const value of valuesBySupplier?.get(supplierToken) ?? []) matches.add(value);
      }
    }
    return [...matches];
  }

  #getTokens(text: string): CellTokens {
    let tokens = this.#tokensByText.get(text);
    if (!tokens) {
      if (this.#tokensByText.size >= MAX_CACHED_CELLS) this.#tokensByText.clear();
      tokens = createCellTokens(text);
      this.#tokensByText.set(text, tokens);
    }
    return tokens;
  }
}
